//! The built-in point sets. They are the same for every seed, and checkpoints hold their hashes.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, dvec2};
use rand::RngExt as _;

use super::Dataset;
use crate::compute::random::{Purpose, Sequence, Stream};

const TRAINING: usize = 4000;
const HELD_OUT: usize = 1000;
const PINWHEEL_ARMS: usize = 5;

pub struct PointSet {
    pub name: &'static str,
    pub about: &'static str,
    /// Point i has class i mod this, unless it is 0.
    classes: usize,
    point: fn(usize, &mut Sequence) -> DVec2,
}

pub const POINT_SETS: [PointSet; 8] = [
    PointSet { name: "spiral", about: "One thin arm, wound twice.", classes: 0, point: spiral },
    PointSet { name: "moons", about: "Two interlocking half circles.", classes: 0, point: moons },
    PointSet { name: "gaussians", about: "Eight tight clusters on a circle.", classes: 0, point: gaussians },
    PointSet { name: "rings", about: "Two circles, one inside the other.", classes: 0, point: rings },
    PointSet { name: "checkerboard", about: "Eight filled squares with sharp edges.", classes: 0, point: checkerboard },
    PointSet { name: "pinwheel", about: "Five curved arms.", classes: 0, point: pinwheel },
    PointSet {
        name: "labelled-pinwheel",
        about: "Five curved arms, each a class, for trying guidance.",
        classes: PINWHEEL_ARMS,
        point: pinwheel,
    },
    PointSet {
        name: "two-modes",
        about: "Two far clusters, one four times as heavy as the other.",
        classes: 0,
        point: two_modes,
    },
];

impl PointSet {
    pub fn named(name: &str) -> Option<&'static Self> {
        POINT_SETS.iter().find(|set| set.name == name)
    }

    pub fn dataset(&self) -> Dataset {
        let mut random = Stream::new(0, Purpose::Data, 0).in_order();
        let points: Vec<DVec2> = (0..TRAINING + HELD_OUT).map(|index| (self.point)(index, &mut random)).collect();
        let labels = (self.classes > 0).then(|| (0..points.len()).map(|index| (index % self.classes) as u32).collect());
        let classes = (0..self.classes).map(|class| class.to_string()).collect();
        Dataset::from_points(&points, TRAINING, labels, classes).expect("a built-in set is sound")
    }
}

fn jitter(random: &mut Sequence, deviation: f64) -> DVec2 {
    deviation * DVec2::from(random.normal_pair())
}

fn spiral(_: usize, random: &mut Sequence) -> DVec2 {
    // The root spreads points evenly along the arm, not evenly over its angle.
    let along = (0.02 + 0.98 * random.random::<f64>()).sqrt();
    along * DVec2::from_angle(2.25 * TAU * along) + jitter(random, 0.015)
}

fn moons(index: usize, random: &mut Sequence) -> DVec2 {
    let arc = DVec2::from_angle(PI * random.random::<f64>()) + jitter(random, 0.045);
    if index.is_multiple_of(2) { arc } else { dvec2(1.0, 0.5) - arc }
}

fn gaussians(index: usize, random: &mut Sequence) -> DVec2 {
    DVec2::from_angle(TAU * (index % 8) as f64 / 8.0) + jitter(random, 0.06)
}

fn rings(index: usize, random: &mut Sequence) -> DVec2 {
    let radius = if index.is_multiple_of(3) { 0.5 } else { 1.0 };
    radius * DVec2::from_angle(TAU * random.random::<f64>()) + jitter(random, 0.025)
}

fn checkerboard(index: usize, random: &mut Sequence) -> DVec2 {
    let row = index / 2 % 4;
    dvec2((2 * (index % 2) + row % 2) as f64, row as f64) + dvec2(random.random(), random.random()) - 2.0
}

fn pinwheel(index: usize, random: &mut Sequence) -> DVec2 {
    let along = 0.25 + 0.75 * random.random::<f64>();
    let angle = TAU * (index % PINWHEEL_ARMS) as f64 / PINWHEEL_ARMS as f64 + 1.4 * along;
    along * DVec2::from_angle(angle) + jitter(random, 0.05 * along)
}

fn two_modes(_: usize, random: &mut Sequence) -> DVec2 {
    DVec2::splat(if random.random::<f64>() < 0.8 { -1.0 } else { 1.0 }) + jitter(random, 0.12)
}
