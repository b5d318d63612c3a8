//! PNG and JPEG files, with their folders as classes.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult};

use super::labels::Labels;
use super::pixels::Images;
use super::{File, Outcome, ReadReport, Reading, check_sizes};
use crate::data::Dataset;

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

fn folder(file: &File) -> &str {
    file.name.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn read(files: &[&File], reading: &Reading, report: &mut ReadReport) -> Outcome<Dataset> {
    let class = |file| folder(file).rsplit('/').next().unwrap_or("");
    let shallowest = files.iter().map(|file| folder(file)).min_by_key(|folder| folder.len()).unwrap_or("");
    let within = |file: &File| {
        shallowest.is_empty() || folder(file) == shallowest || folder(file).starts_with(&format!("{shallowest}/"))
    };
    // A picture beside the class folders belongs to none of them.
    let top = files.iter().all(|file| within(file)).then_some(shallowest);
    let mut classes = files.iter().filter(|file| Some(folder(file)) != top).map(|file| class(file));
    let labelled = !reading.unlabelled && classes.next().is_some_and(|first| classes.any(|other| other != first));

    let mut sound = Vec::new();
    let mut sizes = Vec::new();
    let mut failures = Vec::new();
    for &file in files {
        match measure(file) {
            _ if labelled && Some(folder(file)) == top => {
                failures.push(format!("{} is in no class's folder", file.name))
            }
            Ok((size, bytes)) => {
                check_sizes([(format!("once decoded, {}", file.name).as_str(), bytes)].into_iter())?;
                sound.push(file);
                sizes.push(size);
            }
            Err(error) => {
                failures.push(format!("{} is cut short, damaged or past the limit of 256 MiB ({error})", file.name))
            }
        }
    }
    let mut images = Images::new(sound.len(), &sizes, reading, report)?;
    let mut labels = Labels::default();
    for file in sound {
        match decode(file) {
            Ok(image) => {
                images.push(image)?;
                labelled.then(|| labels.push(class(file))).transpose()?;
            }
            Err(error) => failures.push(format!("{} is cut short or damaged ({error})", file.name)),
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
