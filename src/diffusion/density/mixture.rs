//! For a finite set of points, q(xₜ) and q(xₛ | xₜ) are mixtures of round Gaussians.

use std::collections::BTreeMap;

use glam::DVec2;

use super::DensityGrid;
use crate::diffusion::{Level, Stride};

pub struct Mixture {
    /// Each component's centre and weight, in the order of the data.
    pub components: Vec<(DVec2, f64)>,
    pub deviation: f64,
}

impl Mixture {
    /// q(xₜ): every data point, scaled and blurred alike.
    pub fn marginal(data: &[DVec2], level: Level) -> Self {
        let signal = level.signal();
        let components = data.iter().map(|&x0| (signal * x0, 1.0 / data.len() as f64));
        Self { components: components.collect(), deviation: level.noise() }
    }

    /// q(xₛ | xₜ = x): each data point's posterior, weighted by how likely it is to have led to x.
    pub fn reverse_step(data: &[DVec2], x: DVec2, t: Level, s: Level) -> Self {
        let stride = Stride::between(t, s);
        let signal = t.signal();
        let energy = |x0: DVec2| x.distance_squared(signal * x0) / (2.0 * t.noise_variance());
        let least = data.iter().map(|&x0| energy(x0)).fold(f64::INFINITY, f64::min);
        let total: f64 = data.iter().map(|&x0| (least - energy(x0)).exp()).sum();
        let component = |&x0: &DVec2| {
            (stride.posterior_from_x0 * x0 + stride.posterior_from_xt * x, (least - energy(x0)).exp() / total)
        };
        Self { components: data.iter().map(component).collect(), deviation: stride.posterior_variance.sqrt() }
    }

    /// The component in which the running sum of the weights passes `share`.
    pub fn component_at(&self, share: f64) -> usize {
        let mut sum = 0.0;
        let passes = |(_, weight): &(DVec2, f64)| {
            sum += weight;
            sum > share
        };
        self.components.iter().position(passes).unwrap_or(self.components.len() - 1)
    }

    /// Components within a third of a deviation of each other become one, which narrows it by under half a percent.
    pub fn merged(&self) -> Self {
        let mut cells = BTreeMap::<[i64; 2], (DVec2, f64)>::new();
        for &(centre, weight) in self.components.iter().filter(|(_, weight)| *weight > 1e-9) {
            let cell = (3.0 * centre / self.deviation.max(1e-6)).round().as_i64vec2();
            let (moment, total) = cells.entry(cell.into()).or_default();
            *moment += weight * centre;
            *total += weight;
        }
        Self { components: cells.into_values().map(|(moment, total)| (moment / total, total)).collect(), ..*self }
    }

    pub fn on_grid(&self, corners: [DVec2; 2], cells: [usize; 2]) -> DensityGrid {
        let mut grid = DensityGrid::empty(corners, cells);
        for &(centre, weight) in self.components.iter().filter(|(_, weight)| *weight > 1e-9) {
            grid.add(centre, DVec2::splat(self.deviation), weight);
        }
        grid
    }
}
