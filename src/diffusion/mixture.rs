//! For a finite set of points, q(xₜ) and q(xₛ | xₜ) are mixtures of round Gaussians.

use glam::DVec2;

use super::Schedule;

pub struct Mixture {
    /// Each component's centre and weight, in the order of the data.
    pub components: Vec<(DVec2, f64)>,
    pub deviation: f64,
}

impl Mixture {
    /// q(xₜ): every data point, scaled and blurred alike.
    pub fn marginal(schedule: &Schedule, data: &[DVec2], t: usize) -> Self {
        let components = data.iter().map(|&x0| (schedule.signal(t) * x0, 1.0 / data.len() as f64));
        Self { components: components.collect(), deviation: schedule.spread(t) }
    }

    /// q(xₛ | xₜ = x): each data point's posterior, weighted by how likely it is to have led to x.
    pub fn reverse_step(schedule: &Schedule, data: &[DVec2], x: DVec2, t: usize, s: usize) -> Self {
        let stride = schedule.stride(t, s);
        let energy = |x0: DVec2| x.distance_squared(schedule.signal(t) * x0) / (2.0 * schedule.noise_variance(t));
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

    /// The density at the centres of `cells` between two corners, row by row from `low`.
    /// A deviation under half a cell is widened to that, so that no component falls between samples.
    pub fn on_grid(&self, low: DVec2, high: DVec2, cells: [usize; 2]) -> Vec<f32> {
        let cell = (high - low) / DVec2::new(cells[0] as f64, cells[1] as f64);
        let deviation = self.deviation.max(cell.max_element() / 2.0);
        let mut grid = vec![0.0; cells[0] * cells[1]];
        // A round Gaussian is a product of two curves, each needed only within five deviations.
        let curve = |axis: usize, centre: DVec2| {
            let edge = |offset: f64| {
                (((centre[axis] + offset - low[axis]) / cell[axis]).ceil().max(0.0) as usize).min(cells[axis])
            };
            let span = edge(-5.0 * deviation - cell[axis])..edge(5.0 * deviation);
            let height = |index: usize| {
                (-0.5 * ((low[axis] + (index as f64 + 0.5) * cell[axis] - centre[axis]) / deviation).powi(2) as f32)
                    .exp()
            };
            (span.start, span.map(height).collect::<Vec<f32>>())
        };
        for &(centre, weight) in self.components.iter().filter(|(_, weight)| *weight > 1e-9) {
            let ((left, across), (bottom, up)) = (curve(0, centre), curve(1, centre));
            let peak = (weight / (std::f64::consts::TAU * deviation * deviation)) as f32;
            for (row, height) in grid.chunks_exact_mut(cells[0]).skip(bottom).zip(up) {
                row[left..].iter_mut().zip(&across).for_each(|(density, factor)| *density += peak * height * factor);
            }
        }
        grid
    }
}
