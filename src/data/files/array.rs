//! NPY and IDX: arrays of points, of images, or of their labels.

use glam::DVec2;
use npyz::{DType, Endianness, Order, TypeChar};

use super::columns::{self, Column};
use super::labels::Labels;
use super::pixels::{Images, Levels, square_shape};
use super::{File, MAX_POINTS, Outcome, ReadReport, Reading, check_sizes, too_many_points};
use crate::compute::Shape;
use crate::data::Dataset;

pub struct Array<'a> {
    pub shape: Vec<usize>,
    /// In values, for each axis.
    strides: Vec<usize>,
    kind: TypeChar,
    size: usize,
    big_endian: bool,
    values: &'a [u8],
}

/// How an array holds images.
struct ImageLayout {
    shape: Shape,
    /// Of an item, a row, a column and a channel.
    strides: [usize; 4],
    /// Whether each image starts with its label.
    labelled: bool,
}

impl<'a> Array<'a> {
    /// Reads only the header, so the values may be cut short.
    fn claimed(file: &'a [u8]) -> Outcome<Self> {
        let (shape, order, (kind, size, big_endian), values): (Vec<u64>, _, _, _) =
            if let [0, 0, code, rank, rest @ ..] = file {
                let (sizes, values) =
                    rest.split_at_checked(4 * usize::from(*rank)).ok_or("its IDX header is cut short")?;
                let (kind, size) = match code {
                    8 => (TypeChar::Uint, 1),
                    9 => (TypeChar::Int, 1),
                    11 => (TypeChar::Int, 2),
                    12 => (TypeChar::Int, 4),
                    13 => (TypeChar::Float, 4),
                    _ => (TypeChar::Float, 8),
                };
                (
                    sizes.as_chunks().0.iter().map(|&size| u32::from_be_bytes(size).into()).collect(),
                    Order::C,
                    (kind, size, true),
                    values,
                )
            } else {
                let mut values = file;
                let header = npyz::NpyHeader::from_reader(&mut values)
                    .map_err(|error| format!("its NPY header is cut short or damaged ({error})"))?;
                let DType::Plain(dtype) = header.dtype() else {
                    return Err("it is a structured array; save a plain array of numbers".into());
                };
                let size = match (dtype.type_char(), dtype.size_field()) {
                    (TypeChar::Bool | TypeChar::Int | TypeChar::Uint, size @ 1..=8)
                    | (TypeChar::Float, size @ (2 | 4 | 8)) => size,
                    (TypeChar::UnicodeStr, length @ 1..=1000) if header.shape().len() == 1 => 4 * length,
                    _ => return Err(format!("its values are of type {dtype}; save an array of real numbers")),
                };
                (
                    header.shape().to_vec(),
                    header.order(),
                    (dtype.type_char(), size as usize, dtype.endianness() == Endianness::Big),
                    values,
                )
            };
        if shape.is_empty() || shape.contains(&0) {
            return Err(format!("it is an empty array, of shape {shape:?}"));
        }
        let bytes = shape.iter().fold(size as u64, |bytes, &len| bytes.saturating_mul(len));
        check_sizes([(format!("by its header, an array of shape {shape:?}, which").as_str(), bytes)].into_iter())
            .map_err(|cause| format!("it is, {cause}"))?;
        let shape: Vec<usize> = shape.into_iter().map(|len| len as usize).collect();
        let strides = (0..shape.len())
            .map(|axis| if order == Order::C { &shape[axis + 1..] } else { &shape[..axis] }.iter().product())
            .collect();
        Ok(Self { shape, strides, kind, size, big_endian, values })
    }

    pub fn new(file: &'a [u8]) -> Outcome<Self> {
        let array = Self::claimed(file)?;
        array.check_whole().map(|()| array)
    }

    fn len(&self) -> usize {
        self.shape.iter().product()
    }

    fn check_whole(&self) -> Outcome<()> {
        let promised = self.len() * self.size;
        let present = self.values.len();
        let fault = if present < promised { "cut short" } else { "longer than one array" };
        if promised == present {
            Ok(())
        } else {
            Err(format!("it is {fault}: its header promises {promised} bytes of values, and {present} follow"))
        }
    }

    pub fn as_bytes(&self) -> Option<&'a [u8]> {
        (self.kind == TypeChar::Uint && self.size == 1).then_some(self.values)
    }

    fn word(&self, bytes: &[u8]) -> u64 {
        let join = |word: u64, byte: &u8| word << 8 | u64::from(*byte);
        if self.big_endian { bytes.iter().fold(0, join) } else { bytes.iter().rev().fold(0, join) }
    }

    fn number(&self, at: usize) -> f64 {
        let word = self.word(&self.values[at * self.size..][..self.size]);
        match (self.kind, self.size) {
            (TypeChar::Float, 2) => half::f16::from_bits(word as u16).into(),
            (TypeChar::Float, 4) => f32::from_bits(word as u32).into(),
            (TypeChar::Float, _) => f64::from_bits(word),
            (TypeChar::Int, size) => ((word << (64 - 8 * size)).cast_signed() >> (64 - 8 * size)) as f64,
            _ => word as f64,
        }
    }

    fn label(&self, at: usize) -> String {
        if self.kind != TypeChar::UnicodeStr {
            return self.number(at).to_string();
        }
        let characters =
            self.values[at * self.size..][..self.size].chunks_exact(4).map(|bytes| self.word(bytes) as u32);
        characters.take_while(|&code| code != 0).filter_map(char::from_u32).collect()
    }

    fn is_labels(&self) -> bool {
        matches!(self.shape[..], [_] | [_, 1])
    }

    fn image_layout(&self) -> Option<ImageLayout> {
        let unlabelled = |[height, width, channels]: [usize; 3], strides| {
            Some(ImageLayout { shape: Shape { height, width, channels }, strides, labelled: false })
        };
        match (&self.shape[..], &self.strides[..]) {
            (&[count, len], &[item, value]) if count != 2 => {
                let (square, labelled) =
                    square_shape(len).map(|square| (square, false)).or_else(|| Some((square_shape(len - 1)?, true)))?;
                let strides = [item, value * square.width, value, value * square.pixels()];
                Some(ImageLayout { shape: square, strides, labelled })
            }
            (&[2, len], &[item, value]) if len == 784 && self.kind == TypeChar::Uint => {
                unlabelled([28, 28, 1], [item, value * 28, value, 0])
            }
            (&[_, height, width], &[item, row, column]) => unlabelled([height, width, 1], [item, row, column, 0]),
            (&[_, channels @ (1 | 3 | 4), height, width], &[item, channel, row, column]) if !matches!(width, 1 | 3) => {
                unlabelled([height, width, channels], [item, row, column, channel])
            }
            (&[_, height, width, channels @ (1 | 3 | 4)], &[item, row, column, channel]) => {
                unlabelled([height, width, channels], [item, row, column, channel])
            }
            _ => None,
        }
    }

    fn images(
        &self,
        ImageLayout { shape, strides, labelled }: ImageLayout,
        given: Option<&Self>,
        reading: &Reading,
        report: &mut ReadReport,
    ) -> Outcome<Dataset> {
        let count = self.shape[0];
        Images::check(count, shape)?;
        self.check_whole()?;
        let place = |at: usize| {
            let pixel = at / shape.channels;
            (pixel / shape.width) * strides[1]
                + (pixel % shape.width + usize::from(labelled)) * strides[2]
                + at % shape.channels * strides[3]
        };
        let places: Vec<usize> = (0..shape.len()).map(place).collect();
        let values = |item: usize| places.iter().map(move |place| self.number(item * strides[0] + place));
        let levels = match self.as_bytes().filter(|_| !labelled) {
            Some(bytes) => Levels::of(bytes.iter().max().map(|&level| level.into()).into_iter(), report),
            None => Levels::of((0..count).flat_map(values), report),
        };
        let mut images = Images::new(count, &[[shape.width, shape.height]], reading, report)?;
        let mut labels = Labels::default();
        for item in 0..count {
            let pixels = match self.as_bytes().filter(|_| levels.are_bytes()) {
                Some(bytes) => Some(places.iter().map(|place| bytes[item * strides[0] + place]).collect()),
                None => values(item).map(|value| value.is_finite().then(|| levels.byte(value))).collect(),
            };
            let Some(pixels) = pixels else {
                report.skipped += 1;
                continue;
            };
            images.push_values(shape, pixels)?;
            let label = given
                .map(|given| given.label(item))
                .or_else(|| (labelled && !reading.unlabelled).then(|| self.label(item * strides[0])));
            label.map(|label| labels.push(&label)).transpose()?;
        }
        images.finish(labels)
    }

    fn points(&self, given: Option<&Self>, reading: &Reading, report: &mut ReadReport) -> Outcome<Dataset> {
        let (count, width, [row, column]) = match (&self.shape[..], &self.strides[..]) {
            (&[2, count], &[column, row]) if count > 3 => (count, 2, [row, column]),
            (&[count, width @ 2..64], &[row, column]) => (count, width, [row, column]),
            (shape, _) => {
                return Err(format!(
                    "its shape {shape:?} is neither that of points, N×2, nor that of images, such as N×28×28, N×784 or N×32×32×3"
                ));
            }
        };
        if count > MAX_POINTS {
            return Err(too_many_points());
        }
        self.check_whole()?;
        let glance = |place: usize| {
            Column::of_numbers(
                None,
                (0..count.min(300))
                    .map(|item| self.number(item * row + place * column))
                    .filter(|value| value.is_finite()),
            )
        };
        let chosen = if width == 2 && reading.columns.is_empty() {
            vec![0, 1]
        } else {
            columns::choose(&(0..width).map(glance).collect::<Vec<_>>(), reading, report)?
        };
        let mut points = Vec::new();
        let mut labels = Labels::default();
        for item in 0..count {
            let value = |role: usize| self.number(item * row + chosen[role] * column);
            if !(0..chosen.len()).all(|role| value(role).is_finite()) {
                report.skipped += 1;
                continue;
            }
            points.push(DVec2::new(value(0), value(1)));
            let label = given
                .filter(|given| given.len() == count)
                .map(|given| given.label(item))
                .or_else(|| (chosen.len() > 2).then(|| value(2).to_string()));
            label.map(|label| labels.push(&label)).transpose()?;
        }
        let (labels, classes) = labels.sorted();
        Dataset::from_points(&points, points.len(), labels, classes).map_err(|error| error.to_string())
    }
}

/// Reads the largest array, with the array of labels that is as long, if there is one.
pub fn read(files: &[&File], reading: &Reading, report: &mut ReadReport) -> Outcome<Dataset> {
    let named = |file: &File, cause: String| if files.len() > 1 { format!("{}: {cause}", file.name) } else { cause };
    let arrays = files.iter().map(|&file| Ok((file, Array::claimed(&file.bytes).map_err(|cause| named(file, cause))?)));
    let (labels, data): (Vec<_>, Vec<_>) =
        arrays.collect::<Outcome<Vec<_>>>()?.into_iter().partition(|(_, array)| array.is_labels());
    let (file, array) = data
        .iter()
        .rev()
        .max_by_key(|(_, array)| array.len())
        .ok_or("it is a single column, such as labels; open it with its images or points")?;
    let matching = labels.iter().find(|(_, labels)| labels.len() == array.shape[0]).filter(|_| !reading.unlabelled);
    match (matching, labels.first()) {
        (Some((labels_file, labels)), _) => {
            labels.check_whole().map_err(|cause| named(labels_file, cause))?;
            report
                .notes
                .push(format!("The items are those of {}, with the labels of {}.", file.name, labels_file.name));
        }
        (None, Some((other, labels))) if !reading.unlabelled => {
            return Err(format!(
                "{} has {} items, but {} has {} labels",
                file.name,
                array.shape[0],
                other.name,
                labels.len()
            ));
        }
        _ if data.len() > 1 => report.notes.push(format!("Of several arrays, the largest is read: {}.", file.name)),
        _ => {}
    }
    let labels = matching.map(|(_, labels)| labels);
    let data = match array.image_layout() {
        Some(layout) => array.images(layout, labels, reading, report),
        None => array.points(labels, reading, report),
    };
    if report.skipped > 0 {
        report.notes.push(format!("Skipped {} of its items for a value that is not finite.", report.skipped));
    }
    data.map_err(|cause| named(file, cause))
}
