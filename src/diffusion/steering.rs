//! Guidance by a loss (Chung et al., 2023): what samples are steered toward, and the loss ℓ that says how far off they are.

use std::sync::Arc;

use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};

use super::Level;
use crate::compute::Shape;

/// The deviation of what is observed, or of a region's edge.
const OBSERVATION_NOISE: f64 = 0.05;
/// In pixels.
const BLUR_DEVIATION: f32 = 2.0;
const BLUR_REACH: isize = 5;
const SHRINKING: usize = 4;

/// Squares of the plane that samples are to reach, or to avoid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Region {
    /// A bit for each square, from the bottom left.
    rows: [u32; Region::SQUARES as usize],
    pub avoid: bool,
}

impl Region {
    const SQUARES: i32 = 32;
    /// Of one square.
    pub const SIDE: f32 = 0.16;
    /// From the middle of the plane to the edge of the squares.
    pub const REACH: f32 = Self::SIDE * Self::SQUARES as f32 / 2.0;

    fn centre(square: IVec2) -> Vec2 {
        (square.as_vec2() + 0.5) * Self::SIDE - Self::REACH
    }

    /// With a ring of one square around them.
    fn squares() -> impl Iterator<Item = IVec2> {
        (-1..=Self::SQUARES).flat_map(|y| (-1..=Self::SQUARES).map(move |x| IVec2::new(x, y)))
    }

    fn exists(square: IVec2) -> bool {
        square.min_element() >= 0 && square.max_element() < Self::SQUARES
    }

    fn is_painted(&self, square: IVec2) -> bool {
        Self::exists(square) && self.rows[square.y as usize] >> square.x & 1 == 1
    }

    pub fn is_empty(&self) -> bool {
        self.rows.iter().all(|&row| row == 0)
    }

    /// Paints or rubs out the squares whose centres lie in a disc.
    pub fn paint(&mut self, centre: Vec2, radius: f32, painted: bool) {
        let is_touched = |square: &IVec2| Self::exists(*square) && Self::centre(*square).distance(centre) <= radius;
        for square in Self::squares().filter(is_touched) {
            let row = &mut self.rows[square.y as usize];
            *row = *row & !(1 << square.x) | u32::from(painted) << square.x;
        }
    }

    /// The centres of the painted squares.
    pub fn painted(&self) -> impl Iterator<Item = Vec2> {
        Self::squares().filter(|&square| self.is_painted(square)).map(Self::centre)
    }

    pub fn allows(&self, point: Vec2) -> bool {
        self.is_painted(((point + Self::REACH) / Self::SIDE).floor().as_ivec2()) != self.avoid
    }

    /// Each point less the nearest place that is allowed.
    fn gaps(&self, points: &[f32]) -> Vec<f32> {
        let is_edge = |&square: &IVec2| {
            let differs = |step: &IVec2| self.is_painted(square + *step) == self.avoid;
            self.is_painted(square) != self.avoid && [IVec2::X, IVec2::Y, -IVec2::X, -IVec2::Y].iter().any(differs)
        };
        let edge = Vec::from_iter(Self::squares().filter(is_edge).map(Self::centre));
        let half = Vec2::splat(Self::SIDE / 2.0);
        let gap = |point: Vec2| {
            let gaps = edge.iter().map(|&centre| point - point.clamp(centre - half, centre + half));
            gaps.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or_default()
        };
        let points = points.chunks_exact(2).map(Vec2::from_slice);
        points.flat_map(|point| if self.allows(point) { Vec2::ZERO } else { gap(point) }.to_array()).collect()
    }
}

/// A linear map that loses part of an item. Each is a symmetric matrix, so it is its own transpose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Degradation {
    Blur,
    /// Each block of 4×4 pixels becomes its mean.
    Shrink,
    /// Whether each value is lost.
    Mask(Vec<bool>),
}

impl Degradation {
    pub fn apply(&self, shape: Shape, item: &[f32]) -> Vec<f32> {
        let weight = |offset: isize| (-0.5 * (offset as f32 / BLUR_DEVIATION).powi(2)).exp();
        let total: f32 = (-BLUR_REACH..=BLUR_REACH).map(weight).sum();
        let along = |item: &[f32], stride: usize, side: usize| -> Vec<f32> {
            let value = |at: usize| {
                let place = at / stride % side;
                let line = |other: usize| item[at - place * stride + other * stride];
                if *self == Self::Shrink {
                    return (place / SHRINKING * SHRINKING..).take(SHRINKING).map(line).sum::<f32>() / SHRINKING as f32;
                }
                let tap =
                    |offset| Some(weight(offset) * line(place.checked_add_signed(offset).filter(|&to| to < side)?));
                (-BLUR_REACH..=BLUR_REACH).filter_map(tap).sum::<f32>() / total
            };
            (0..item.len()).map(value).collect()
        };
        match self {
            Self::Mask(lost) => item.iter().zip(lost).map(|(&value, &lost)| if lost { 0.0 } else { value }).collect(),
            _ => along(&along(item, shape.channels, shape.width), shape.channels * shape.width, shape.height),
        }
    }

    /// What is left of an image, to look at. Beyond its edges all is black, and what is masked is grey.
    pub fn shown(&self, shape: Shape, image: &[f32]) -> Vec<f32> {
        let black = if matches!(self, Self::Mask(_)) { 0.0 } else { -1.0 };
        let light = Vec::from_iter(image.iter().map(|value| value - black));
        self.apply(shape, &light).into_iter().map(|value| value + black).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Target {
    Region(Region),
    /// Samples are to look as `original` does once both are degraded. They learn nothing else of it.
    Observation {
        degradation: Degradation,
        original: Arc<[f32]>,
    },
}

/// ℓ = `strength` · d² / 2v, where d is the distance of x̂₀ from the target and v is [`Steering::variance`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Steering {
    pub target: Target,
    pub strength: f64,
}

impl Steering {
    pub const STRENGTHS: std::ops::RangeInclusive<f64> = 0.0..=10.0;

    /// x̂₀ is itself in doubt by 1 − ᾱ, if the data is standard normal (Song et al., 2023). Without that term, the pull
    /// at high noise would throw samples far past the target.
    fn variance(level: Level) -> f64 {
        OBSERVATION_NOISE.powi(2) + level.noise_variance()
    }

    /// The vectors whose lengths are the items' d.
    pub fn gaps(&self, shape: Shape, items: &[f32]) -> Vec<f32> {
        match &self.target {
            Target::Region(region) => region.gaps(items),
            Target::Observation { degradation, original } => {
                let error =
                    |item: &[f32]| Vec::from_iter(item.iter().zip(&**original).map(|(ours, theirs)| ours - theirs));
                items.chunks_exact(shape.len()).flat_map(|item| degradation.apply(shape, &error(item))).collect()
            }
        }
    }

    /// The gradient of ℓ in each x̂₀.
    pub fn gradient(&self, shape: Shape, estimates: &[f32], level: Level) -> Vec<f32> {
        let mut gradient = self.gaps(shape, estimates);
        if let Target::Observation { degradation, .. } = &self.target {
            gradient = gradient.chunks_exact(shape.len()).flat_map(|gap| degradation.apply(shape, gap)).collect();
        }
        let factor = (self.strength / Self::variance(level)) as f32;
        gradient.into_iter().map(|value| factor * value).collect()
    }

    /// Whether it can steer items of this shape. A link may hold anything.
    pub fn suits(&self, shape: Shape) -> bool {
        let fits = match &self.target {
            Target::Region(_) => !shape.is_image(),
            Target::Observation { degradation, original } => {
                let degrades = if let Degradation::Mask(lost) = degradation {
                    lost.len() == shape.len()
                } else {
                    shape.is_image()
                };
                degrades && original.len() == shape.len() && original.iter().all(|value| value.abs() < 1e3)
            }
        };
        fits && Self::STRENGTHS.contains(&self.strength)
    }
}
