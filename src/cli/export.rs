//! Samples as files.

use std::io::Cursor;
use std::path::Path;

use glam::DVec2;
use image::{ImageFormat, Rgb, RgbImage};
use npyz::WriterBuilder as _;

use crate::error::{Error, Result};
use crate::native::Samples;

const SCATTER_SIDE: u32 = 640;
const GAP: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Npy,
    Csv,
    Png,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("npy") => Ok(Self::Npy),
            Some("csv") => Ok(Self::Csv),
            Some("png") => Ok(Self::Png),
            _ => Err(Error::Setting(format!("{} must end in .npy, .csv or .png", path.display()))),
        }
    }

    pub fn encode(self, samples: &Samples) -> Vec<u8> {
        let mut bytes = Vec::new();
        match self {
            Self::Npy => npy(samples, &mut bytes).expect("memory takes any write"),
            Self::Csv => bytes = csv(samples).into_bytes(),
            Self::Png => {
                let picture = if let [count, channels, height, width] = samples.shape[..] {
                    grid(&samples.values, count, [channels, height, width])
                } else {
                    scatter(&samples.values)
                };
                picture.write_to(&mut Cursor::new(&mut bytes), ImageFormat::Png).expect("memory takes any write");
            }
        }
        bytes
    }
}

fn npy(samples: &Samples, bytes: &mut Vec<u8>) -> std::io::Result<()> {
    let shape: Vec<u64> = samples.shape.iter().map(|&len| len as u64).collect();
    let mut writer = npyz::WriteOptions::new().default_dtype().shape(&shape).writer(bytes).begin_nd()?;
    writer.extend(samples.values.iter().map(|&value| value as f32))?;
    writer.finish()
}

fn csv(samples: &Samples) -> String {
    let len = samples.values.len() / samples.shape[0];
    let header = if len == 2 {
        "x,y".into()
    } else {
        (0..len).map(|pixel| format!("pixel{pixel}")).collect::<Vec<_>>().join(",")
    };
    // Points keep f64's digits, which an offset such as a longitude needs.
    let cell = |&value: &f64| if len == 2 { value.to_string() } else { (value as f32).to_string() };
    let rows = samples.values.chunks_exact(len).map(|item| item.iter().map(cell).collect::<Vec<_>>().join(","));
    std::iter::once(header).chain(rows).map(|line| line + "\n").collect()
}

/// Rows are a multiple of ten long, so that each column holds one digit.
fn grid(values: &[f64], count: usize, [channels, height, width]: [usize; 3]) -> RgbImage {
    let columns = count.isqrt().next_multiple_of(10).min(count);
    let side = |cells: usize, len: usize| (cells * (len + GAP) + GAP) as u32;
    let mut picture = RgbImage::from_pixel(side(columns, width), side(count.div_ceil(columns), height), Rgb([64; 3]));
    for (index, item) in values.chunks_exact(channels * height * width).enumerate() {
        for pixel in 0..height * width {
            let level =
                |channel: usize| ((item[channel % channels * height * width + pixel] + 1.0) * 127.5).round() as u8;
            let (x, y) = (
                side(index % columns, width) + (pixel % width) as u32,
                side(index / columns, height) + (pixel / width) as u32,
            );
            picture.put_pixel(x, y, Rgb([0, 1, 2].map(level)));
        }
    }
    picture
}

/// Each axis spans the samples.
fn scatter(values: &[f64]) -> RgbImage {
    let points = || values.chunks_exact(2).map(DVec2::from_slice);
    let (low, high) =
        points().fold((DVec2::INFINITY, DVec2::NEG_INFINITY), |(low, high), point| (low.min(point), high.max(point)));
    let span = (high - low).max(DVec2::splat(f64::MIN_POSITIVE));
    let mut picture = RgbImage::from_pixel(SCATTER_SIDE, SCATTER_SIDE, Rgb([255; 3]));
    for point in points() {
        let at = ((0.5 + 0.9 * (point - (low + high) / 2.0) / span) * f64::from(SCATTER_SIDE)).as_uvec2();
        (0..4).for_each(|corner| {
            picture.put_pixel(at.x + corner % 2, SCATTER_SIDE - at.y - corner / 2, Rgb([0, 114, 178]))
        });
    }
    picture
}
