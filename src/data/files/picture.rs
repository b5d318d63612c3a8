//! PNG, JPEG, WebP, GIF and BMP files.

use std::io::Cursor;

use image::error::ImageFormatHint;
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageDecoder, ImageError, ImageReader, ImageResult};

use super::folders::FileClasses;
use super::label_files::LabelFiles;
use super::labels::Labels;
use super::levels::{LEAST_SPAN, Levels};
use super::pixels::{Images, judged};
use super::{File, Outcome, ReadReport, Reading, check_sizes, file_lists};
use crate::data::Dataset;

const BYTES: Levels = Levels([0.0, 255.0]);
const WORDS: Levels = Levels([0.0, 65_535.0]);

fn decoder(file: &File) -> ImageResult<(impl ImageDecoder, Orientation)> {
    let mut decoder = ImageReader::new(Cursor::new(&file.bytes)).with_guessed_format()?.into_decoder()?;
    let orientation = decoder.orientation()?;
    Ok((decoder, orientation))
}

/// Its width and height when upright, and its bytes once decoded.
fn measure(file: &File) -> ImageResult<([usize; 2], u64)> {
    let (decoder, orientation) = decoder(file)?;
    let (width, height) = decoder.dimensions();
    let sideways = matches!(
        orientation,
        Orientation::Rotate90 | Orientation::Rotate270 | Orientation::Rotate90FlipH | Orientation::Rotate270FlipH
    );
    Ok((if sideways { [height, width] } else { [width, height] }.map(|side| side as usize), decoder.total_bytes()))
}

fn decode(file: &File) -> ImageResult<DynamicImage> {
    let (decoder, orientation) = decoder(file)?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

fn fault(file: &File, error: &ImageError) -> String {
    match error {
        ImageError::Limits(_) => format!("once decoded, {} is over the limit of 256 MiB for a file", file.name),
        // A file that ends within its signature has no known format.
        ImageError::Unsupported(cause) if cause.format_hint() != ImageFormatHint::Unknown => {
            format!("{} is of a kind that cannot be decoded ({error})", file.name)
        }
        _ => format!("{} is cut short or damaged ({error})", file.name),
    }
}

/// Applies `change` to each value but the alpha, as a value of 16 bits.
fn change_values(image: &mut DynamicImage, mut change: impl FnMut(u16) -> u16) {
    let channels = usize::from(image.color().channel_count());
    let colours = channels - usize::from(image.color().has_alpha());
    let (bytes, words): (&mut [u8], &mut [u16]) = match image {
        DynamicImage::ImageLuma8(values) => (values, &mut []),
        DynamicImage::ImageLumaA8(values) => (values, &mut []),
        DynamicImage::ImageRgb8(values) => (values, &mut []),
        DynamicImage::ImageRgba8(values) => (values, &mut []),
        DynamicImage::ImageLuma16(values) => (&mut [], values),
        DynamicImage::ImageRgb16(values) => (&mut [], values),
        DynamicImage::ImageLumaA16(values) => (&mut [], values),
        DynamicImage::ImageRgba16(values) => (&mut [], values),
        _ => unreachable!("none of these formats holds floats"),
    };
    for byte in bytes.chunks_exact_mut(channels).flat_map(|pixel| &mut pixel[..colours]) {
        *byte = (change(257 * u16::from(*byte)) / 257) as u8;
    }
    for word in words.chunks_exact_mut(channels).flat_map(|pixel| &mut pixel[..colours]) {
        *word = change(*word);
    }
}

fn visit_values(image: &mut DynamicImage, visit: &mut dyn FnMut(f64)) {
    change_values(image, |value| {
        visit(value.into());
        value
    });
}

/// Cameras and scanners put 10 or 12 bits into a file of 16, or use a narrow band of its values.
fn depth_in_use(files: &[&File]) -> Levels {
    let images = || files.iter().filter_map(|file| decode(file).ok());
    let mut low = f64::INFINITY;
    let mut high = 0.0_f64;
    for mut image in images() {
        visit_values(&mut image, &mut |value| {
            low = low.min(value);
            high = high.max(value);
        });
        if image.color().has_alpha() || (Levels::of_depth(high) == Some(WORDS) && high - low >= LEAST_SPAN * WORDS.0[1])
        {
            return WORDS;
        }
    }
    let scan = |visit: &mut dyn FnMut(f64)| images().for_each(|mut image| visit_values(&mut image, visit));
    Levels::of_depth(high).unwrap_or(WORDS).or_narrower(&scan, low, high)
}

fn colour_type(file: &File) -> Option<ColorType> {
    decoder(file).ok().map(|(decoder, _)| decoder.color_type())
}

/// What holds for the pictures of every split.
pub struct Pictures {
    /// The range of the files' own values. It is that of 16 bits only if all have those.
    full: Levels,
}

impl Pictures {
    pub fn of(files: &[&File]) -> Self {
        let is_deep = |colour: ColorType| colour.bytes_per_pixel() > colour.channel_count();
        Self { full: if files.iter().filter_map(|file| colour_type(file)).all(is_deep) { WORDS } else { BYTES } }
    }

    pub fn read<'a>(
        &self,
        files: &[&'a File],
        classes: &FileClasses,
        label_files: &LabelFiles<'a>,
        reading: &Reading,
        report: &mut ReadReport,
    ) -> Outcome<Dataset> {
        let given = if reading.unlabelled { None } else { file_lists::labels(files, classes, label_files, report)? };
        let mut sound = Vec::new();
        let mut sound_labels = Vec::new();
        let mut sizes = Vec::new();
        let mut failures = Vec::new();
        for (index, &file) in files.iter().enumerate() {
            match (measure(file), &given) {
                (_, Some(labels)) if labels[index].is_none() => failures.push(format!("{} has no class", file.name)),
                (Ok((size, bytes)), _) => {
                    check_sizes([(format!("once decoded, {}", file.name).as_str(), bytes)].into_iter())?;
                    sound.push(file);
                    sound_labels.push(given.as_ref().and_then(|labels| labels[index].as_deref()));
                    sizes.push(size);
                }
                (Err(error), _) => failures.push(fault(file, &error)),
            }
        }
        let levels = match reading.range {
            Some(range) => Levels(range),
            None if self.full == WORDS => depth_in_use(&sound),
            None => self.full,
        };
        report.used.range = (!sound.is_empty()).then_some(levels.0);
        if levels != self.full && !sound.is_empty() {
            levels.report(report);
        }
        let mut images = Images::new(sound.len(), &sizes, reading, report)?;
        let with_alpha =
            Vec::from_iter(sound.iter().filter(|file| colour_type(file).is_some_and(ColorType::has_alpha)));
        let some = judged(with_alpha.len()).filter_map(|at| decode(with_alpha[at]).ok());
        images.choose_background(some.map(DynamicImage::into_rgba8), reading, report);
        let mut labels = Labels::new(reading);
        let unit = WORDS.0[1] / self.full.0[1];
        for (file, label) in sound.into_iter().zip(sound_labels) {
            match decode(file) {
                Ok(mut image) => {
                    if levels != self.full {
                        change_values(&mut image, |value| 257 * u16::from(levels.byte(f64::from(value) / unit)));
                    }
                    images.push(image)?;
                    label.map(|label| labels.push(label)).transpose()?;
                }
                Err(error) => failures.push(fault(file, &error)),
            }
        }
        report.skipped = failures.len();
        match failures.first() {
            Some(first) if failures.len() == files.len() => return Err(first.clone()),
            Some(first) => {
                report.notes.push(format!("Skipped {} of {} images: for one, {first}.", failures.len(), files.len()))
            }
            None => {}
        }
        images.finish(labels)
    }
}
