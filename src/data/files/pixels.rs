//! Images of any size, as bytes of one shape that the network takes.

use image::imageops::FilterType;
use image::{DynamicImage, GrayImage, RgbImage, RgbaImage};

use super::labels::Labels;
use super::{Background, Outcome, ReadReport, Reading};
use crate::compute::Shape;
use crate::data::{Dataset, Items};

const MAX_PIXEL_BYTES: usize = 120 << 20;
/// Larger images are shrunk to this unless the user says otherwise, since a step of training costs as their pixels do.
const USUAL_SIDE: usize = 32;
/// A JPEG of a grey picture has channels that differ by this much.
const GREY_TOLERANCE: u8 = 2;
/// What holds for a whole set is judged by about this many of its images.
const JUDGED_IMAGES: usize = 50;

/// The indices of the images to judge a set of `count` by.
pub fn judged(count: usize) -> impl Iterator<Item = usize> {
    (0..count).step_by(count.div_ceil(JUDGED_IMAGES).max(1))
}

/// The square image, grey or colour, that a row of this many values holds.
pub fn square_shape(len: usize) -> Option<Shape> {
    let shape = |channels: usize| Shape { height: (len / channels).isqrt(), width: (len / channels).isqrt(), channels };
    [1, 3].map(shape).into_iter().find(|shape| shape.len() == len && shape.width >= 8)
}

fn check_bytes(count: usize, shape: Shape) -> Outcome<()> {
    if count.saturating_mul(shape.len()) > MAX_PIXEL_BYTES {
        return Err(format!("{count} {shape} are over the limit of 120 MiB of pixels"));
    }
    Ok(())
}

fn check_side(side: usize) -> Outcome<usize> {
    let step = Shape::SIDE_STEP;
    let most = Shape::LARGEST_IMAGE.width;
    if !(step..=most).contains(&side) || !side.is_multiple_of(step) {
        return Err(format!("size must be a multiple of {step} from {step} to {most}, not {side}"));
    }
    Ok(side)
}

pub struct Images {
    /// Grey until a colour is met, unless a model has fixed it.
    shape: Shape,
    fixed: bool,
    /// Whether images are cut to the shape's proportions, not squeezed.
    crop: bool,
    background: Background,
    expected: usize,
    pixels: Vec<u8>,
}

impl Images {
    /// The shape for images of these widths and heights: their own proportions if they share them, or else square. Its
    /// longer side is `side`, if that is given.
    fn shape_for(sizes: &[[usize; 2]], side: Option<usize>) -> Shape {
        let longest = sizes.iter().flatten().copied().max().unwrap_or(1).max(1);
        let size =
            sizes.first().filter(|first| sizes.iter().all(|size| size == *first)).copied().unwrap_or([longest; 2]);
        let resized = side.unwrap_or(longest.min(USUAL_SIDE));
        let steps = |side: usize| side as f64 * resized as f64 / longest as f64 / Shape::SIDE_STEP as f64;
        let [width, height] = size.map(|side| Shape::SIDE_STEP * (steps(side).round() as usize).max(1));
        Shape { height, width, channels: 1 }
    }

    /// Refuses `count` images of this shape if, resized as usual, they would pass the limit.
    pub fn check(count: usize, shape: Shape) -> Outcome<()> {
        let resized = Self::shape_for(&[[shape.width, shape.height]], None);
        check_bytes(count, Shape { channels: shape.channels.min(3), ..resized })
    }

    pub fn new(count: usize, sizes: &[[usize; 2]], reading: &Reading, report: &mut ReadReport) -> Outcome<Self> {
        let given = reading.shape.filter(|shape| shape.is_image());
        let own = Self::shape_for(sizes, reading.size.map(check_side).transpose()?);
        let shape = given.unwrap_or(own);
        let differ = sizes.iter().any(|size| *size != sizes[0]);
        let crop = differ || own.width * shape.height != own.height * shape.width;
        if given.is_none() {
            let longest = sizes.iter().flatten().copied().max().unwrap_or(0);
            report.used.size = Some(shape.width.max(shape.height));
            report.largest_size = (longest / Shape::SIDE_STEP * Shape::SIDE_STEP).min(Shape::LARGEST_IMAGE.width);
        }
        check_bytes(count, shape)?;
        match sizes {
            _ if crop => report.notes.push(format!(
                "The images {}, so each is cut to its middle and resized to {}×{}.",
                if differ { "differ in size" } else { "have other proportions than the model's" },
                shape.width,
                shape.height
            )),
            [[width, height], ..] if [*width, *height] != [shape.width, shape.height] => {
                report
                    .notes
                    .push(format!("The images are resized from {width}×{height} to {}×{}.", shape.width, shape.height));
            }
            _ => {}
        }
        let background = Background::White;
        Ok(Self { shape, fixed: given.is_some(), crop, background, expected: count, pixels: Vec::new() })
    }

    /// Unless the user chose: white, or black if most of these images of the set are nearly white drawings.
    pub fn choose_background(
        &mut self,
        some: impl Iterator<Item = RgbaImage>,
        reading: &Reading,
        report: &mut ReadReport,
    ) {
        let is_pale = |image: RgbaImage| {
            image.pixels().all(|pixel| pixel[3] == 0 || pixel.0[..3].iter().all(|&level| level > 200))
        };
        let pale: Vec<bool> = some.filter(|image| image.pixels().any(|pixel| pixel[3] < 255)).map(is_pale).collect();
        let are_pale = 2 * pale.iter().filter(|&&pale| pale).count() > pale.len();
        self.background = reading.background.unwrap_or(if are_pale { Background::Black } else { Background::White });
        if !pale.is_empty() || reading.background.is_some() {
            report.notes.push(format!("What is transparent is made {}.", <&str>::from(self.background)));
            report.used.background = Some(self.background);
        }
    }

    /// One image as [y, x, channel], with 1, 3 or 4 channels.
    pub fn push_values(&mut self, shape: Shape, values: Vec<u8>) -> Outcome<()> {
        if shape == self.shape {
            self.pixels.extend(values);
            return Ok(());
        }
        let width = shape.width as u32;
        let height = shape.height as u32;
        let image: Option<DynamicImage> = match shape.channels {
            1 => GrayImage::from_raw(width, height, values).map(Into::into),
            3 => RgbImage::from_raw(width, height, values).map(Into::into),
            _ => RgbaImage::from_raw(width, height, values).map(Into::into),
        };
        self.push(image.expect("the values fill their shape"))
    }

    pub fn push(&mut self, image: DynamicImage) -> Outcome<()> {
        let width = self.shape.width as u32;
        let height = self.shape.height as u32;
        let mut image = DynamicImage::from(if image.color().has_alpha() {
            flattened(&image.into_rgba8(), self.background)
        } else {
            image.into_rgb8()
        });
        if self.crop {
            let scale =
                (f64::from(image.width()) / f64::from(width)).min(f64::from(image.height()) / f64::from(height));
            let [wide, tall] = [width, height].map(|side| ((f64::from(side) * scale) as u32).max(1));
            image = image.crop_imm((image.width() - wide) / 2, (image.height() - tall) / 2, wide, tall);
        }
        let image = if (image.width(), image.height()) == (width, height) {
            image
        } else {
            image.resize_exact(width, height, FilterType::Triangle)
        };
        let coloured = || {
            image
                .as_bytes()
                .chunks_exact(3)
                .any(|pixel| pixel[1..].iter().any(|level| level.abs_diff(pixel[0]) > GREY_TOLERANCE))
        };
        if self.shape.channels == 1 && !self.fixed && coloured() {
            self.shape.channels = 3;
            check_bytes(self.expected, self.shape)?;
            self.pixels = self.pixels.iter().flat_map(|&level| [level; 3]).collect();
        }
        self.pixels.extend(if self.shape.channels == 1 { image.into_luma8().into_raw() } else { image.into_bytes() });
        Ok(())
    }

    pub fn finish(self, labels: Labels) -> Outcome<Dataset> {
        if self.pixels.is_empty() {
            return Err("it holds no complete image".into());
        }
        let (labels, classes) = labels.sorted();
        Ok(Dataset::whole(Items::images(self.shape, &self.pixels, labels), classes, None))
    }
}

fn flattened(image: &RgbaImage, background: Background) -> RgbImage {
    let ground = if background == Background::Black { 0 } else { 255 };
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image.get_pixel(x, y).0.map(u32::from);
        image::Rgb([red, green, blue].map(|level| ((level * alpha + ground * (255 - alpha) + 127) / 255) as u8))
    })
}
