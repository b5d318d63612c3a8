//! What an array's shape says of how it holds its items.

use super::array::Array;
use super::columns::{Column, FIRST_ROWS, sample_size};
use super::label_files::LabelFiles;
use super::labels::{LabelOf, one_hot};
use super::pixel_columns::LabelColumns;
use super::pixels::square_shape;
use super::stack::Geometry;
use super::{ArrayContents, Outcome, ReadReport, Reading};
use crate::compute::Shape;

/// The values in an image of MNIST and of CIFAR.
const USUAL_ROWS: [usize; 2] = [784, 3072];
const SHORTEST_SIDE: usize = 8;
/// An array with one side more than this many times the other is a list of items, unless the user says otherwise.
const LONGEST_RATIO: usize = 4;

/// An array of rank 2 as a table.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub array: &'a Array<'a>,
    pub count: usize,
    pub width: usize,
    pub strides: [usize; 2],
}

impl<'a> Rows<'a> {
    /// Two long rows are the x and the y of points.
    pub fn of(array: &'a Array<'a>) -> Option<Self> {
        let (&[count, width], &[row, column]) = (&array.shape[..], &array.strides[..]) else { return None };
        let is_two_images = USUAL_ROWS.contains(&width) && array.as_bytes().is_some();
        Some(if count == 2 && width > 3 && !is_two_images {
            Self { array, count: width, width: 2, strides: [column, row] }
        } else {
            Self { array, count, width, strides: [row, column] }
        })
    }

    pub fn at(self, row: usize, column: usize) -> usize {
        row * self.strides[0] + column * self.strides[1]
    }

    pub fn columns(self) -> Vec<Column> {
        let gap = self.count.div_ceil(sample_size(self.width));
        let rows = (0..self.count.min(FIRST_ROWS)).chain((FIRST_ROWS..self.count).step_by(gap));
        let values = |column| rows.clone().map(move |row| self.array.number(self.at(row, column)));
        let column = |column| Column::of_numbers(None, values(column).filter(|value| value.is_finite()).collect());
        (0..self.width).map(column).collect()
    }

    pub fn label(self, label: &'a LabelColumns) -> LabelOf<'a> {
        Box::new(move |row| match label {
            LabelColumns::One(column) => self.array.number_label(self.at(row, *column)),
            LabelColumns::OneHot(columns) => {
                let values = columns.clone().map(|column| self.array.number(self.at(row, column)));
                one_hot(values).map(|class| class.to_string())
            }
        })
    }
}

/// How an array of rank 3 or 4 holds images.
pub fn image_axes(array: &Array) -> Option<Geometry> {
    let images = |[count, height, width, channels]: [usize; 4], strides| {
        Some(Geometry { count, shape: Shape { height, width, channels }, first: 0, strides, flat: false })
    };
    let flat = |count, pixels: usize, channels, [item, pixel, channel]: [usize; 3]| {
        let side = square_shape(pixels).filter(|shape| shape.channels == 1 && pixels != count)?.width;
        images([count, side, side, channels], [item, side * pixel, pixel, channel])
    };
    match (&array.shape[..], &array.strides[..]) {
        (&[count, pixels @ (8..), channels @ (1 | 3)], &[item, pixel, channel])
        | (&[count, channels @ (1 | 3), pixels @ (8..)], &[item, channel, pixel]) => {
            flat(count, pixels, channels, [item, pixel, channel])
        }
        // MATLAB counts the images last.
        (&[height, width, count], &[row, column, item]) if height == width && count > 4 * width => {
            images([count, height, width, 1], [item, row, column, 0])
        }
        (&[count, height, width], &[item, row, column]) => images([count, height, width, 1], [item, row, column, 0]),
        (&[count, channels @ (1 | 3 | 4), height, width], &[item, channel, row, column]) if !matches!(width, 1 | 3) => {
            images([count, height, width, channels], [item, row, column, channel])
        }
        (&[count, height, width, channels @ (1 | 3 | 4)], &[item, row, column, channel])
        | (&[height, width, channels @ (1 | 3), count], &[row, column, channel, item]) => {
            images([count, height, width, channels], [item, row, column, channel])
        }
        _ => None,
    }
}

pub fn item_count(array: &Array) -> usize {
    let of_rows = || Rows::of(array).map(|rows| rows.count);
    image_axes(array).map(|geometry| geometry.count).or_else(of_rows).unwrap_or(array.shape[0])
}

/// Equal for arrays that hold items of one kind.
pub fn item_form(array: &Array) -> (Option<Shape>, Option<usize>) {
    (image_axes(array).map(|geometry| geometry.shape), Rows::of(array).map(|rows| rows.width))
}

/// How an array would hold one image: as H×W, H×W×C or C×H×W.
pub fn one_image(array: &Array) -> Option<Geometry> {
    let (shape, strides) = match (&array.shape[..], &array.strides[..]) {
        (&[height, width], &[row, column]) => (Shape { height, width, channels: 1 }, [0, row, column, 0]),
        (&[height, width, channels @ (1 | 3 | 4)], &[row, column, channel])
        | (&[channels @ (1 | 3 | 4), height, width], &[channel, row, column]) => {
            (Shape { height, width, channels }, [0, row, column, channel])
        }
        _ => return None,
    };
    let geometry = Geometry { count: 1, shape, first: 0, strides, flat: false };
    (shape.height.min(shape.width) >= SHORTEST_SIDE).then_some(geometry)
}

/// Whether an array that could be one image would also make sense as many. That every file should hold just as many
/// images as each has pixels, or just one or three, would be a coincidence.
fn could_be_a_set(array: &Array) -> bool {
    match array.shape[..] {
        // A row may have a label, or ten of them one-hot.
        [rows, width] => {
            rows != width && [0, 1, 10].iter().any(|&spare| square_shape(width.saturating_sub(spare)).is_some())
        }
        [1 | 3, _, _] => false,
        _ => image_axes(array).is_some_and(|images| images.shape.width >= SHORTEST_SIDE),
    }
}

/// None if both readings are plausible.
fn likely_contents(largest: &Array, peers: &[&Array], label_files: &LabelFiles) -> Option<ArrayContents> {
    let is_proportionate =
        |Geometry { shape, .. }| shape.height.max(shape.width) <= LONGEST_RATIO * shape.height.min(shape.width);
    let mut label_counts = label_files
        .files
        .iter()
        .filter(|file| file.kind() == super::Kind::Array)
        .map(|file| Array::claimed(&file.bytes).ok().and_then(|labels| labels.label_count()));
    let count = item_count(largest);
    let is_alone = peers.len() == 1 && item_form(largest) != (None, None);
    if is_alone
        || !peers.iter().all(|array| one_image(array).is_some_and(is_proportionate))
        || (count > 1 && label_counts.any(|labels| labels == Some(count)))
    {
        return Some(ArrayContents::Set);
    }
    if !peers.iter().any(|array| could_be_a_set(array))
        || peers.iter().any(|array| item_form(array) != item_form(largest))
    {
        return Some(ArrayContents::Image);
    }
    let has_usual_rows = USUAL_ROWS.iter().any(|len| (*len..=len + 1).contains(&largest.shape[1]));
    (has_usual_rows || peers.iter().any(|array| item_count(array) != count)).then_some(ArrayContents::Set)
}

/// Whether each array is one image or a set of items. `peers` are the arrays of the same rank as the `largest`.
pub fn contents(
    largest: &Array,
    peers: &[&Array],
    label_files: &LabelFiles,
    reading: &Reading,
    report: &mut ReadReport,
) -> Outcome<ArrayContents> {
    let shape = &largest.shape;
    let could_be_image = one_image(largest).is_some();
    report.arrays_could_be_images = could_be_image && (peers.len() > 1 || reading.each_array.is_some());
    let chosen = reading.each_array.or((!reading.columns.is_empty()).then_some(ArrayContents::Set));
    let unclear = || format!("it is unclear whether each array, of shape {shape:?}, is one image or a set of them");
    let contents = chosen.or_else(|| likely_contents(largest, peers, label_files)).ok_or_else(unclear)?;
    if contents == ArrayContents::Image {
        if !could_be_image {
            return Err(format!("the shape {shape:?} is not that of one image: H×W, H×W×C or C×H×W"));
        }
        report.notes.push("Each array is one image.".into());
    }
    report.used.each_array = Some(contents);
    Ok(contents)
}
