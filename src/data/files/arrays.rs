//! Arrays of points or of images: one with its labels, the pieces of a set, one for each class, or one for each image.

use std::collections::{HashMap, HashSet};

use glam::DVec2;

use super::array::Array;
use super::array_layout::{self, Rows, image_axes, item_count, item_form, one_image};
use super::columns::{self, MOST_POINT_COLUMNS};
use super::folders::{self, FileClasses};
use super::label_files::{LabelFiles, is_named_labels};
use super::labels::{GivenLabels, LabelOf, Labels};
use super::names::{is_piece_word, outer_stem, stem, tokens, words};
use super::pixel_columns::{self, PixelColumns};
use super::pixels::{Images, square_shape};
use super::splits::Split;
use super::stack::{self, Geometry, Stack};
use super::{
    ArrayContents, File, Kind, MAX_COLUMNS, MAX_POINTS, Outcome, ReadReport, Reading, file_lists, points,
    too_many_points,
};
use crate::data::Dataset;

struct Part<'a> {
    file: &'a File,
    array: Array<'a>,
    /// Where its pixels lie, if it is one image.
    image: Option<Geometry>,
    label: Option<LabelOf<'a>>,
}

impl Part<'_> {
    fn count(&self) -> usize {
        self.image.map_or_else(|| item_count(&self.array), |_| 1)
    }

    fn take_labels(&mut self, labels: Option<GivenLabels>) {
        self.label = labels.map(|labels| Box::new(move |item: usize| labels[item].clone()) as LabelOf);
    }

    fn take_class(&mut self, class: Option<String>) {
        self.label = Some(Box::new(move |_| class.clone()));
    }
}

fn check_whole(parts: &[Part]) -> Outcome<()> {
    let named = |part: &Part, cause| if parts.len() > 1 { format!("{}: {cause}", part.file.name) } else { cause };
    parts.iter().try_for_each(|part| part.array.check_whole().map_err(|cause| named(part, cause)))
}

/// `columns` says where the rows of arrays of rank 2 hold their images.
fn read_images<'a>(
    parts: &'a [Part<'a>],
    columns: Option<&'a PixelColumns>,
    reading: &Reading,
    report: &mut ReadReport,
) -> Outcome<Dataset> {
    let stack = |part: &'a Part<'a>| {
        let rows = Rows::of(&part.array).zip(columns);
        let of_rows =
            rows.map(|(rows, columns)| Geometry::of_rows(rows.count, columns.shape, columns.first, rows.strides));
        let given = part.label.as_ref().map(|label| Box::new(label) as LabelOf);
        Stack {
            geometry: part
                .image
                .or(of_rows)
                .or_else(|| image_axes(&part.array))
                .expect("the parts hold images of one form"),
            number: |at| part.array.number(at),
            label: given.or_else(|| rows.and_then(|(rows, columns)| Some(rows.label(columns.label.as_ref()?)))),
        }
    };
    let stacks: Vec<_> = parts.iter().map(stack).collect();
    Images::check(stacks.iter().map(|stack| stack.geometry.count).sum(), stacks[0].geometry.shape)?;
    check_whole(parts)?;
    stack::read(stacks, reading, report)
}

fn read_points(parts: &[Part], reading: &Reading, report: &mut ReadReport) -> Outcome<Dataset> {
    let tables: Vec<(&Part, Rows)> = parts.iter().filter_map(|part| Some((part, Rows::of(&part.array)?))).collect();
    if tables.iter().map(|(_, rows)| rows.count).sum::<usize>() > MAX_POINTS {
        return Err(too_many_points());
    }
    check_whole(parts)?;
    let columns = tables[0].1.columns();
    let chosen = if columns.len() == 2 && reading.columns.is_empty() {
        vec![0, 1]
    } else {
        columns::choose(&columns, reading, report)?
    };
    let mut points = Vec::new();
    let mut places = Vec::new();
    let mut labels = Labels::new(reading);
    for &(part, rows) in &tables {
        for row in 0..rows.count {
            let point = DVec2::from([0, 1].map(|axis| rows.array.number(rows.at(row, chosen[axis]))));
            let in_row = || chosen.get(2).map(|&column| rows.array.number_label(rows.at(row, column)));
            let label = part.label.as_ref().map(|label| label(row)).or_else(in_row);
            if !point.is_finite() || label == Some(None) {
                report.skipped += 1;
                continue;
            }
            points.push(point);
            places.push((part.file, row));
            label.flatten().map(|label| labels.push(&label)).transpose()?;
        }
    }
    let place = |point: usize| format!("row {} of {}", places[point].1 + 1, places[point].0.name);
    points::finish(&points, labels, &[], &place, reading, report)
}

fn read_parts(parts: &[Part], reading: &Reading, report: &mut ReadReport) -> Outcome<Dataset> {
    let array = &parts[0].array;
    // Labels that are given take the place of any in the rows.
    let reading = &Reading { unlabelled: reading.unlabelled || parts[0].label.is_some(), ..reading.clone() };
    let neither = || {
        format!(
            "its shape {:?} is neither that of points, N×2, nor that of images, such as N×28×28, N×784 or N×32×32×3",
            array.shape
        )
    };
    match Rows::of(array) {
        _ if parts[0].image.is_some() => read_images(parts, None, reading, report),
        None if image_axes(array).is_some() => read_images(parts, None, reading, report),
        Some(Rows { width: 2..=MOST_POINT_COLUMNS, .. }) => read_points(parts, reading, report),
        Some(rows) if let Some(shape) = square_shape(rows.width) => {
            read_images(parts, Some(&PixelColumns { shape, first: 0, label: None }), reading, report)
        }
        Some(rows) if rows.width <= MAX_COLUMNS => {
            check_whole(parts)?;
            let columns = pixel_columns::find(&rows.columns(), reading, report)?.ok_or_else(neither)?;
            read_images(parts, Some(&columns), reading, report)
        }
        _ => Err(neither()),
    }
}

/// Gives each array the labels whose name has what tells that array from the others, as `y_2` has for `x_2`.
fn pair<'a>(parts: &mut [Part<'a>], label_files: &LabelFiles<'a>, report: &mut ReadReport) -> Outcome<()> {
    let mut uses = HashMap::<String, usize>::new();
    for token in parts.iter().flat_map(|part| HashSet::<String>::from_iter(tokens(&part.file.name))) {
        *uses.entry(token).or_default() += 1;
    }
    uses.retain(|_, uses| *uses < parts.len());
    let key = |file: &File| Vec::from_iter(tokens(&file.name).into_iter().filter(|token| uses.contains_key(token)));
    let mut by_key = HashMap::<Vec<String>, Vec<&File>>::new();
    for &file in label_files.files.iter().filter(|file| file.kind() == Kind::Array) {
        by_key.entry(key(file)).or_default().push(file);
    }
    for part in parts {
        let files = by_key.remove(&key(part.file)).unwrap_or_default();
        part.take_labels(LabelFiles { files, chosen: label_files.chosen }.in_order(part.count(), report)?);
    }
    Ok(())
}

/// Makes each array a class, by its folder or else its name, unless they are pieces of one set, as batch_1 and batch_2 are.
/// Returns whether they are.
fn class_each(parts: &mut [Part], report: &mut ReadReport) -> bool {
    let folders = folders::classes(&Vec::from_iter(parts.iter().map(|part| part.file)), None);
    let share_a_name = parts.iter().all(|part| stem(&part.file.name) == stem(&parts[0].file.name));
    let name = if share_a_name { outer_stem } else { stem };
    let first = name(&parts[0].file.name);
    let names_a_piece = words(first).iter().any(|word| is_piece_word(word) || Split::named_in(word).is_some());
    let is_like_first = |own: &str| own == first || (names_a_piece && words(own) == words(first));
    if folders.is_empty() && parts.iter().all(|part| is_like_first(name(&part.file.name))) {
        return true;
    }
    report.notes.push(format!("Each {} is a class.", if folders.is_empty() { "array" } else { "folder" }));
    for part in parts {
        part.take_class(Some(folders.get(&part.file.name).map_or(name(&part.file.name), String::as_str).into()));
    }
    false
}

/// Labels several arrays, of which the one at `largest` is the likeliest to own a lone file of labels. If only some have
/// labels, the others are dropped. Returns whether they are pieces of one set.
fn label_several<'a>(
    parts: &mut Vec<Part<'a>>,
    largest: usize,
    classes: &FileClasses,
    label_files: &LabelFiles<'a>,
    report: &mut ReadReport,
) -> Outcome<bool> {
    let any_labelled = |parts: &[Part]| parts.iter().any(|part| part.label.is_some());
    pair(parts, label_files, report)?;
    if !any_labelled(parts) && parts[0].image.is_some() {
        let files = Vec::from_iter(parts.iter().map(|part| part.file));
        let labels = file_lists::labels(&files, classes, label_files, report)?;
        parts.iter_mut().zip(labels.into_iter().flatten()).for_each(|(part, label)| part.take_class(label));
        return Ok(false);
    }
    if !any_labelled(parts) {
        let chosen = label_files.chosen;
        let files = label_files.files.iter().copied().filter(|file| chosen || file.kind() == Kind::Array).collect();
        let labels = LabelFiles { files, chosen }.in_order(parts[largest].count(), report)?;
        parts[largest].take_labels(labels);
    }
    if !any_labelled(parts) {
        return Ok(class_each(parts, report));
    }
    if let Some(part) = parts.iter().find(|part| part.label.is_none()) {
        report.warnings.push(format!("Arrays that have no labels are not read, such as {}.", part.file.name));
    }
    parts.retain(|part| part.label.is_some());
    Ok(true)
}

/// Drops the last pieces of a set of images that is over the limit, as CIFAR-10's five batches are.
fn keep_what_fits(parts: &mut Vec<Part>, report: &mut ReadReport) {
    let (shape, width) = item_form(&parts[0].array);
    let Some(shape) = shape.or(width.and_then(square_shape)) else { return };
    let counts = parts.iter().scan(0, |sum, part| {
        *sum += part.count();
        Some(*sum)
    });
    let fitting = counts.take_while(|&count| Images::check(count, shape).is_ok()).count();
    if (1..parts.len()).contains(&fitting) {
        report.warnings.push(format!(
            "Only the first {fitting} of {} arrays are read, since more are over the limit of 120 MiB of pixels.",
            parts.len()
        ));
        parts.truncate(fitting);
    }
}

/// The arrays of numbers. One of objects, such as a dictionary of metadata, is passed over unless it is the largest.
fn readable<'a>(files: &[&'a File], report: &mut ReadReport) -> Result<Vec<Part<'a>>, (&'a File, String)> {
    let most_bytes = files.iter().map(|file| file.bytes.len()).max().unwrap_or(0);
    let mut parts = Vec::new();
    for &file in files {
        match Array::claimed(&file.bytes) {
            Ok(array) => parts.push(Part { file, array, image: None, label: None }),
            Err(cause) if file.bytes.len() == most_bytes || !Array::has_header(&file.bytes) => {
                return Err((file, cause));
            }
            Err(cause) if is_named_labels(file) => {
                report.warnings.push(format!("{} is not used for labels: {cause}.", file.name));
            }
            Err(_) => {}
        }
    }
    Ok(parts)
}

/// The place of the largest array. Beside a stack of images, a square matrix is a statistic of them, whatever its size.
fn largest(parts: &[Part]) -> usize {
    let has_stack = parts.iter().any(|part| part.array.shape.len() > 2);
    let size = |array: &Array| if has_stack && matches!(array.shape[..], [a, b] if a == b) { 0 } else { array.len() };
    (0..parts.len()).rev().max_by_key(|&place| size(&parts[place].array)).expect("there is an array")
}

/// Keeps the arrays whose items are like those of the largest.
fn keep_alike(parts: &mut Vec<Part>, contents: ArrayContents, report: &mut ReadReport) {
    let main = &parts[largest(parts)];
    let name = &main.file.name;
    let rank = main.array.shape.len();
    let form = item_form(&main.array);
    for part in parts.iter_mut().filter(|_| contents == ArrayContents::Image) {
        part.image = one_image(&part.array);
    }
    let is_alike = |part: &Part| match contents {
        ArrayContents::Image => part.image.is_some(),
        ArrayContents::Set => item_form(&part.array) == form,
    };
    // One of another rank is plainly something else.
    if let Some(other) = parts.iter().find(|part| !is_alike(part) && part.array.shape.len() == rank) {
        report
            .warnings
            .push(format!("Arrays whose items differ from those of {name} are not read, such as {}.", other.file.name));
    }
    parts.retain(is_alike);
}

/// Reads the largest array, and the others whose items are like its own. `classes` are for arrays of one image each.
pub fn read<'a>(
    files: &[&'a File],
    classes: &FileClasses,
    label_files: &LabelFiles<'a>,
    reading: &Reading,
    report: &mut ReadReport,
) -> Outcome<Dataset> {
    let alone = files.len() + label_files.files.len() == 1;
    let named = |file: &File, cause: String| if alone { cause } else { format!("{}: {cause}", file.name) };
    let mut parts = readable(files, report).map_err(|(file, cause)| named(file, cause))?;
    let Part { file, ref array, .. } = parts[largest(&parts)];
    if matches!(array.shape[..], [_] | [_, 1]) {
        return Err("it is a single column, such as labels; open it with its images or points".into());
    }
    let peers =
        Vec::from_iter(parts.iter().map(|part| &part.array).filter(|other| other.shape.len() == array.shape.len()));
    let contents = array_layout::contents(array, &peers, label_files, reading, report)?;
    keep_alike(&mut parts, contents, report);
    let largest = largest(&parts);
    let are_pieces = match &mut parts[..] {
        _ if reading.unlabelled => contents == ArrayContents::Set && class_each(&mut parts, &mut ReadReport::default()),
        [part] if contents == ArrayContents::Set => {
            part.take_labels(label_files.in_order(part.count(), report).map_err(|cause| named(file, cause))?);
            false
        }
        _ => label_several(&mut parts, largest, classes, label_files, report)?,
    };
    if reading.unlabelled {
        parts.iter_mut().for_each(|part| part.label = None);
    }
    if are_pieces && parts.len() > 1 {
        keep_what_fits(&mut parts, report);
        report.notes.push(format!("{} arrays are read as one set.", parts.len()));
    }
    report.files_read.extend(parts.iter().map(|part| part.file.name.clone()));
    let data = read_parts(&parts, reading, report);
    if report.skipped > 0 {
        report.notes.push(format!(
            "Skipped {} of its items for a missing label or a value that is not finite.",
            report.skipped
        ));
    }
    data.map_err(|cause| if parts.len() == 1 { named(file, cause) } else { cause })
}
