//! A model's exact density on the plane, by the probability-flow ODE.

use std::f64::consts::LN_2;

use glam::{DVec2, Vec2};

use crate::data::Items;
use crate::diffusion::{DensityGrid, Mean, Plan, ode};
use crate::error::{Error, Result};
use crate::lab::device::Device;
use crate::lab::sampling::chain::ChainProgram;
use crate::lab::sampling::{ChainContext, ChainRequest, Denoiser};
use crate::lab::training::scores::unit_cost;

pub const NEEDS_POINTS: &str = "the ODE's likelihood is for points only: its divergence takes two calls of the network \
    for each value of an item, at every step";
/// Runge–Kutta steps, of four calls each.
const STEPS: usize = 32;
const MAP_STEPS: usize = 16;
const MAP_REACH: f64 = 2.5;
const MAP_CELLS: usize = 90;
/// The points that go through the ODE together.
const BATCH: usize = 10 * MAP_CELLS;

#[derive(Clone, Copy)]
pub struct OdeLikelihood<'a> {
    pub device: &'a Device,
    pub denoiser: &'a Denoiser,
    pub context: ChainContext<'a>,
}

impl OdeLikelihood<'_> {
    async fn log_densities(self, points: &[DVec2], labels: &[u32], steps: usize) -> Result<Vec<f64>> {
        let levels = ode::rising_levels(self.context.schedule, 2 * steps);
        let labels = labels.iter().flat_map(|&label| ode::STENCIL.map(|_| label)).collect();
        let blank = vec![0.0; 2 * ode::STENCIL.len() * points.len()];
        let request =
            ChainRequest::from_states(self.denoiser.clone(), self.context.data, blank, labels, Plan::calls(&levels));
        let chain = ChainProgram::new(&request, self.context);
        let (mut loaded, mut pacer) = self.device.load(&chain.program)?;
        self.device.host.compiled().await;
        let denoise = async |index, x: Vec<DVec2>| {
            loaded.write(chain.x, &Vec::from_iter(x.iter().flat_map(|x| x.as_vec2().to_array())));
            loaded.set_uniforms(chain.uniforms(index));
            pacer.resume();
            pacer.run(loaded.as_mut()).await?;
            Ok(loaded.read(&[chain.estimate]).await?[0].chunks(2).map(|x| Vec2::from_slice(x).as_dvec2()).collect())
        };
        let logs = ode::log_densities(&levels, points, denoise).await?;
        if logs.iter().any(|log| !log.is_finite()) {
            return Err(Error::Diverged("the model's ODE diverges, so it has no likelihood".into()));
        }
        Ok(logs)
    }

    /// −log p of the items, each given its class, in bits/dim in the data's own units.
    pub async fn of(self, items: &Items) -> Result<Mean> {
        if items.shape.is_image() {
            return Err(Error::Setting(NEEDS_POINTS.into()));
        }
        let mut bits = Mean::default();
        for first in (0..items.count()).step_by(BATCH) {
            let part = items.select(first..items.count().min(first + BATCH));
            let points = Vec::from_iter(part.values(0..part.count()).chunks(2).map(|x| Vec2::from_slice(x).as_dvec2()));
            for log in self.log_densities(&points, part.labels.as_deref().unwrap_or_default(), STEPS).await? {
                bits.add((unit_cost(self.context.data) - log / 2.0) / LN_2);
            }
        }
        Ok(bits)
    }

    /// The density with no class given. `report` sees it fill from the bottom.
    pub async fn map(self, mut report: impl FnMut(&DensityGrid)) -> Result<()> {
        let data = self.context.data;
        let mut grid = DensityGrid::empty([-MAP_REACH, MAP_REACH].map(DVec2::splat), [MAP_CELLS; 2]);
        for first in (0..grid.values.len()).step_by(BATCH) {
            let cells = first..first + BATCH;
            let points = Vec::from_iter(cells.clone().map(|cell| grid.centre(cell)));
            let labels = data.labels_in_turn(cells.clone(), Some(data.classes.len() as u32));
            for (value, log) in
                grid.values[cells].iter_mut().zip(self.log_densities(&points, &labels, MAP_STEPS).await?)
            {
                *value = log.exp() as f32;
            }
            report(&grid);
        }
        Ok(())
    }
}
