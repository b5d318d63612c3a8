//! Lists that give each file of one image, by its name, a class or a split.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::columns::{is_label_name, is_split_name};
use super::folders::FileClasses;
use super::label_files::{LabelFiles, column, labels_in, look_like_classes, records};
use super::labels::{GivenLabels, one_hot};
use super::names::{own_name, stem, words};
use super::records::Record;
use super::splits::Split;
use super::{File, Kind, Outcome, ReadReport, decode_text};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Label,
    Split,
}

/// The column that has this role, in a table whose column `names` has the files' names.
fn place_of(role: Role, list: &File, header: &[&str], names: usize) -> Option<usize> {
    let other = (header.len() == 2).then(|| 1 - names);
    let label = header.iter().position(|name| is_label_name(name));
    let title = own_name(&list.name);
    let is_partition = words(title).iter().any(|word| matches!(word.as_str(), "partition" | "split"))
        && Split::named_in(title) != Some(Split::Training);
    let split =
        header.iter().position(|name| is_split_name(name)).or(other.filter(|_| is_partition && label.is_none()));
    if role == Role::Split { split } else { label.or(other.filter(|_| split.is_none())) }
}

/// The cell beside each name in a table that has some of these stems.
fn cells_by_stem(list: &File, stems: &HashSet<&str>, role: Role) -> Outcome<HashMap<String, Option<String>>> {
    let records = if list.kind() == Kind::Text { records(list)? } else { Vec::new() };
    let rows: Vec<Vec<&str>> = records.iter().map(Record::cells).collect();
    let width = rows.first().map_or(0, Vec::len).min(100);
    let known = |place| {
        let names = column(&rows, place).into_iter().map(stem);
        names.filter(|name| stems.contains(name)).collect::<HashSet<_>>().len()
    };
    let names = (0..width).rev().max_by_key(|&place| known(place)).filter(|&place| width > 1 && known(place) > 0);
    let names = names.ok_or("it has no column of the pictures' names beside its labels")?;
    let place = place_of(role, list, &rows[0], names).ok_or("it has several columns, and none is named label")?;
    let mut cells = HashMap::new();
    for (name, cell) in column(&rows, names).into_iter().zip(labels_in(&column(&rows, place))?) {
        let stem = stem(name);
        let is_header = cells.is_empty() && rows[0].get(names) == Some(&name) && !stems.contains(stem);
        if !is_header
            && cells.insert(stem.to_owned(), cell.clone()).is_some_and(|other| other != cell)
            && stems.contains(stem)
        {
            return Err(format!("it gives {stem} two labels"));
        }
    }
    Ok(cells)
}

fn stems<'a>(files: &[&'a File]) -> HashSet<&'a str> {
    files.iter().map(|file| stem(&file.name)).collect()
}

/// The split of each file, by its stem, if `list` gives them: in words, or as CelebA does, with 0 for most.
pub fn splits(list: &File, files: &[&File]) -> Option<HashMap<String, Split>> {
    let split = |cell: &str| match cell {
        "0" => Some(Split::Training),
        "1" => Some(Split::Validation),
        "2" => Some(Split::Test),
        _ => Split::named_in(cell),
    };
    let cells = cells_by_stem(list, &stems(files), Role::Split).ok()?;
    let is_numbered = cells.values().flatten().any(|cell| cell == "0");
    let splits: HashMap<_, _> = cells
        .into_iter()
        .filter(|(_, cell)| cell.is_some())
        .map(|(stem, cell)| Some((stem, split(&cell?)?)))
        .collect::<Option<_>>()?;
    let training = splits.values().filter(|&&split| split == Split::Training).count();
    (training > 0 && !(is_numbered && 2 * training < splits.len())).then_some(splits)
}

/// The classes in a `dataset.json`, as StyleGAN and EDM write it. It may say that there are none.
pub fn manifest_classes(file: &File) -> Option<FileClasses> {
    let folder = file.name.strip_suffix("dataset.json")?;
    let manifest: Value = serde_json::from_str(&decode_text(&file.bytes)).ok()?;
    let class = |label: &Value| match label {
        Value::String(name) => Some(name.clone()),
        Value::Array(row) => {
            one_hot(row.iter().map(|value| value.as_f64().unwrap_or(f64::NAN))).map(|at| at.to_string())
        }
        _ => label.as_i64().map(|number| number.to_string()),
    };
    let labels = manifest.get("labels")?;
    let entries = if labels.is_null() { &[][..] } else { labels.as_array()? };
    let named = |entry: &Value| Some((format!("{folder}{}", entry[0].as_str()?.replace('\\', "/")), entry[1].clone()));
    let named = entries.iter().map(named).collect::<Option<Vec<_>>>()?;
    Some(named.into_iter().filter_map(|(name, label)| Some((name, class(&label)?))).collect())
}

/// The label of each file: from `classes`, or else from a table of their names. Their order in a folder means nothing.
pub fn labels<'a>(
    files: &[&'a File],
    classes: &FileClasses,
    label_files: &LabelFiles<'a>,
    report: &mut ReadReport,
) -> Outcome<Option<GivenLabels>> {
    let chosen = label_files.chosen;
    if !classes.is_empty() && !chosen {
        return Ok(Some(files.iter().map(|file| classes.get(&file.name).cloned()).collect()));
    }
    let stems = stems(files);
    let texts = label_files.files.iter().copied().filter(|file| chosen || file.kind() == Kind::Text);
    LabelFiles { files: texts.collect(), chosen }.fitting(report, |list| {
        let labels = cells_by_stem(list, &stems, Role::Label)?;
        if stems.len() < files.len() {
            return Err("several pictures have the same name".into());
        }
        let listed = stems.iter().filter(|&&stem| labels.contains_key(stem)).count();
        if !chosen && (listed < stems.len() || !look_like_classes(list, labels.values())) {
            return Err(format!("it gives a class to {listed} of {} pictures", stems.len()));
        }
        Ok(files.iter().map(|file| labels.get(stem(&file.name)).cloned().flatten()).collect())
    })
}
