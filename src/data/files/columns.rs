//! Which columns are x, y and the label.

use std::collections::HashSet;

use super::{Outcome, ReadReport, Reading};

const AXES: [[&[&str]; 2]; 2] = [[&["x"], &["y"]], [&["lon", "lng", "long", "longitude"], &["lat", "latitude"]]];
const LABELS: [&str; 12] = [
    "label", "labels", "class", "category", "group", "cluster", "target", "species", "dataset", "digit", "kind", "type",
];
const INDICES: [&str; 9] = ["", "index", "idx", "id", "unnamed: 0", "...1", "row", "rownames", "row.names"];

/// What a column's first rows show.
pub struct Column {
    pub name: Option<String>,
    pub numeric: bool,
    filled: usize,
    pub distinct: usize,
    whole: bool,
    /// Whole numbers that count up from 0 or 1.
    counts: bool,
}

impl Column {
    pub fn of_numbers(name: Option<String>, values: impl Iterator<Item = f64>) -> Self {
        let values: Vec<f64> = values.collect();
        Self {
            name,
            numeric: true,
            filled: values.len(),
            distinct: values.iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len(),
            whole: values.iter().all(|value| value.fract() == 0.0),
            counts: matches!(values[..], [0.0 | 1.0, _, ..]) && values.windows(2).all(|pair| pair[1] == pair[0] + 1.0),
        }
    }

    pub fn of_texts<'a>(name: Option<String>, texts: impl Iterator<Item = &'a str>) -> Self {
        let texts: Vec<&str> = texts.filter(|text| !text.is_empty()).collect();
        Self {
            name,
            numeric: false,
            filled: texts.len(),
            distinct: texts.iter().collect::<HashSet<_>>().len(),
            whole: false,
            counts: false,
        }
    }

    fn is_named(&self, names: &[&str]) -> bool {
        self.name.as_ref().is_some_and(|own| names.iter().any(|name| own.eq_ignore_ascii_case(name)))
    }

    pub fn is_named_label(&self) -> bool {
        self.is_named(&LABELS)
    }

    pub fn is_named_index(&self) -> bool {
        self.is_named(&INDICES)
    }

    /// Its values repeat. A long run of different texts is names or notes.
    fn looks_like_labels(&self) -> bool {
        if self.numeric {
            self.whole && 2 * self.distinct <= self.filled
        } else {
            self.filled > 0 && (self.distinct < self.filled || self.filled <= 20)
        }
    }
}

fn find(columns: &[Column], wanted: &str) -> Option<usize> {
    let exact = columns.iter().position(|column| column.name.as_deref() == Some(wanted));
    let numbered = || {
        wanted.trim_start_matches("column ").parse::<usize>().ok().filter(|number| (1..=columns.len()).contains(number))
    };
    exact.or_else(|| columns.iter().position(|column| column.is_named(&[wanted]))).or_else(|| Some(numbered()? - 1))
}

fn guess_axes(columns: &[Column], candidates: &[usize]) -> Option<Vec<usize>> {
    let among = |places: &[usize], keep: &dyn Fn(&Column) -> bool| {
        places.iter().copied().filter(|&place| keep(&columns[place])).collect::<Vec<_>>()
    };
    for names in AXES {
        if let [[x], [y]] =
            names.map(|names| among(candidates, &|column| column.is_named(names))).each_ref().map(Vec::as_slice)
        {
            return Some(vec![*x, *y]);
        }
    }
    let numbers = among(candidates, &|column| column.numeric && !column.is_named_label());
    let measured = among(&numbers, &|column| !column.looks_like_labels());
    let uncounted = among(&measured, &|column| !column.counts);
    match (numbers.len(), measured.len(), uncounted.len()) {
        (2, ..) => Some(numbers),
        (3, 3, 2) | (4, 3, 2) if columns[numbers[0]].counts => Some(uncounted),
        (3, 2, 2) => Some(measured),
        _ => None,
    }
}

/// The places of x, y and any label. `report` lists the columns, also when the choice is unclear.
pub fn choose(columns: &[Column], reading: &Reading, report: &mut ReadReport) -> Outcome<Vec<usize>> {
    let name = |(place, column): (usize, &Column)| {
        column.name.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| format!("column {}", place + 1))
    };
    report.columns = columns.iter().enumerate().map(name).collect();
    let listed = format!("Its columns are {}", report.columns[..columns.len().min(40)].join(", "));
    let indexed = columns.len() > 2 && columns[0].is_named_index();
    let candidates: Vec<usize> =
        (usize::from(indexed)..columns.len()).filter(|&place| columns[place].filled > 0).collect();

    let asked = reading
        .columns
        .iter()
        .map(|wanted| find(columns, wanted).ok_or_else(|| format!("it has no column {wanted:?}. {listed}")));
    let mut chosen = asked.collect::<Outcome<Vec<usize>>>()?;
    if chosen.is_empty() {
        chosen = guess_axes(columns, &candidates)
            .ok_or_else(|| format!("it is unclear which columns are x and y. {listed}"))?;
    }
    report.chosen.clone_from(&chosen);
    if !(2..=3).contains(&chosen.len()) || chosen.iter().collect::<HashSet<_>>().len() < chosen.len() {
        return Err(format!("choose two different columns for x and y, and perhaps a third for the label. {listed}"));
    }
    if reading.unlabelled {
        chosen.truncate(2);
    } else if chosen.len() == 2 {
        let tests: [fn(&Column) -> bool; 3] =
            [Column::is_named_label, |column| !column.numeric && column.looks_like_labels(), Column::looks_like_labels];
        let passing = |test: fn(&Column) -> bool| {
            candidates
                .iter()
                .copied()
                .filter(|place| !chosen.contains(place) && test(&columns[*place]))
                .collect::<Vec<_>>()
        };
        match tests.map(passing).iter().find(|places| !places.is_empty()).map(Vec::as_slice) {
            Some(&[label]) => chosen.push(label),
            Some(_) if reading.columns.is_empty() => {
                return Err(format!("it is unclear which column holds the labels. {listed}"));
            }
            _ => {}
        }
    }
    report.chosen.clone_from(&chosen);
    let roles: Vec<String> = ["x", "y", "the label"]
        .iter()
        .zip(&chosen)
        .map(|(role, &place)| format!("{role} is {:?}", report.columns[place]))
        .collect();
    report.notes.push(format!("Of {} columns, {}.", columns.len(), roles.join(", ")));
    Ok(chosen)
}
