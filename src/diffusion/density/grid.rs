use glam::DVec2;
use serde::{Deserialize, Serialize};

/// A density on the plane, at the centres of equal cells, row by row from the low corner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DensityGrid {
    pub corners: [[f64; 2]; 2],
    pub cells: [usize; 2],
    pub values: Vec<f32>,
}

impl DensityGrid {
    pub fn empty(corners: [DVec2; 2], cells: [usize; 2]) -> Self {
        Self { corners: corners.map(Into::into), cells, values: vec![0.0; cells[0] * cells[1]] }
    }

    pub fn cell_size(&self) -> DVec2 {
        (DVec2::from(self.corners[1]) - DVec2::from(self.corners[0]))
            / DVec2::from(self.cells.map(|count| count as f64))
    }

    pub fn centre(&self, index: usize) -> DVec2 {
        let place = DVec2::new((index % self.cells[0]) as f64, (index / self.cells[0]) as f64);
        DVec2::from(self.corners[0]) + (place + 0.5) * self.cell_size()
    }

    /// Adds a Gaussian of this mass. A deviation under half a cell is widened to that, so that it
    /// cannot fall between the centres.
    pub fn add(&mut self, centre: DVec2, deviation: DVec2, mass: f64) {
        let low = self.corners[0];
        let cell = self.cell_size();
        let deviation = deviation.max(DVec2::splat(cell.max_element() / 2.0));
        // It is a product of two curves, each needed only within five deviations.
        let [(left, across), (bottom, up)] = [0, 1].map(|axis| {
            let middle = (centre[axis] - low[axis]) / cell[axis] - 0.5;
            let width = deviation[axis] / cell[axis];
            let [start, end] =
                [-5.0, 5.0].map(|reach| ((middle + reach * width).ceil() as usize).min(self.cells[axis]));
            let height = |index: usize| (-0.5 * ((index as f64 - middle) / width).powi(2) as f32).exp();
            (start, (start..end).map(height).collect::<Vec<f32>>())
        });
        let peak = (mass / (std::f64::consts::TAU * deviation.element_product())) as f32;
        for (row, height) in self.values.chunks_exact_mut(self.cells[0]).skip(bottom).zip(up) {
            row[left..].iter_mut().zip(&across).for_each(|(density, factor)| *density += peak * height * factor);
        }
    }
}
