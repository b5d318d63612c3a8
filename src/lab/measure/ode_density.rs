//! A model's exact density on a grid of the plane, by the probability-flow ODE.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use super::ode_likelihood::{BATCH, NEEDS_POINTS, log_densities};
use crate::data::Classes;
use crate::diffusion::DensityGrid;
use crate::error::Result;
use crate::lab::model::abilities::Task;

/// Runge–Kutta steps, of four calls each.
const STEPS: usize = 16;
const REACH: f64 = 2.5;
const CELLS: usize = 90;

/// With no class given. It fills from the bottom.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OdeDensity(pub DensityGrid);

impl Measure for OdeDensity {
    type Settings = ();

    const TASK: Task = Task { name: "the ODE's density", needs: &[NEEDS_POINTS] };

    async fn measure(_: &Self::Settings, context: MeasureContext<'_>, progress: &mut dyn FnMut(&Self)) -> Result<Self> {
        let data = context.chain.data;
        let mut map = Self(DensityGrid::empty([-REACH, REACH].map(DVec2::splat), [CELLS; 2]));
        for first in (0..CELLS * CELLS).step_by(BATCH) {
            let cells = first..(first + BATCH).min(CELLS * CELLS);
            let points = Vec::from_iter(cells.clone().map(|cell| map.0.centre(cell)));
            let labels = data.labels(cells.clone(), Classes::None);
            let logs = log_densities(context, &points, &labels, STEPS).await?;
            map.0.values[cells].iter_mut().zip(logs).for_each(|(value, log)| *value = log.exp() as f32);
            progress(&map);
        }
        Ok(map)
    }
}
