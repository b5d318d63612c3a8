use std::f64::consts::{SQRT_2, TAU};

use glam::{DVec2, IVec2, Vec2};
use serde::{Deserialize, Serialize};

/// A smaller probability has lost its digits.
const LEAST_MASS: f64 = 1e-280;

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
    pub(super) fn gaps(&self, points: &[f32]) -> Vec<f32> {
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

    /// The allowed part of each row, as rectangles. Each gives the lines at its lower left and upper right corners.
    /// Line 0 is at −∞, so the ring of squares stands for all the rest of the plane.
    fn rectangles(&self) -> Vec<[[usize; 2]; 2]> {
        let mut rectangles: Vec<[[usize; 2]; 2]> = Vec::new();
        for square in Self::squares().filter(|&square| self.is_painted(square) != self.avoid) {
            let [x, y] = (square + 1).to_array().map(|line| line as usize);
            match rectangles.last_mut() {
                Some([_, end]) if *end == [x, y + 1] => end[0] += 1,
                _ => rectangles.push([[x, y], [x + 1, y + 1]]),
            }
        }
        rectangles
    }

    /// For a Gaussian around each point, the gradient of −log of its mass on what is allowed.
    pub(super) fn gradient(&self, points: &[f32], variance: f64) -> Vec<f32> {
        let rectangles = self.rectangles();
        let gradient = |point: &[f32]| {
            let [across, up] = [0, 1].map(|axis| Marginal::new(point[axis].into(), variance.sqrt()));
            let mut mass = 0.0;
            let mut slope = DVec2::ZERO;
            for &[[left, bottom], [right, top]] in &rectangles {
                let [x_mass, x_slope] = across.between(left, right);
                let [y_mass, y_slope] = up.between(bottom, top);
                mass += x_mass * y_mass;
                slope += DVec2::new(x_slope * y_mass, x_mass * y_slope);
            }
            // From so far away, only the nearest place counts.
            if mass < LEAST_MASS {
                Vec2::from_slice(&self.gaps(point)) / variance as f32
            } else {
                (-slope / mass).as_vec2()
            }
        };
        points.chunks_exact(2).flat_map(|point| gradient(point).to_array()).collect()
    }
}

const LINES: usize = Region::SQUARES as usize + 3;

/// One axis of a Gaussian, at each line between the squares.
struct Marginal {
    /// The mass below the line, as 0 or 1 and a small remainder. Kept apart, they lose no digits in either tail.
    below: [(f64, f64); LINES],
    density: [f64; LINES],
}

impl Marginal {
    fn new(mean: f64, deviation: f64) -> Self {
        let place = |line: usize| match line {
            0 => f64::NEG_INFINITY,
            _ if line + 1 == LINES => f64::INFINITY,
            _ => f64::from((line - 1) as f32 * Region::SIDE - Region::REACH),
        };
        let scores: [f64; LINES] = std::array::from_fn(|line| (place(line) - mean) / deviation);
        let below = |z: f64| {
            let tail = libm::erfc(z.abs() / SQRT_2) / 2.0;
            if z > 0.0 { (1.0, -tail) } else { (0.0, tail) }
        };
        Self { below: scores.map(below), density: scores.map(|z| (-z * z / 2.0).exp() / (TAU.sqrt() * deviation)) }
    }

    /// The mass between two lines, and its slope in the mean.
    fn between(&self, low: usize, high: usize) -> [f64; 2] {
        let [start, end] = [self.below[low], self.below[high]];
        [(end.0 - start.0) + (end.1 - start.1), self.density[low] - self.density[high]]
    }
}
