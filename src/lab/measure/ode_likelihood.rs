//! The exact likelihood of points, by the probability-flow ODE.

use std::f64::consts::LN_2;

use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::context::{Measure, MeasureContext};
use super::eval_flag::{EvalFlag, Flag, Takes};
use crate::diffusion::{Mean, Plan, ode};
use crate::error::{Error, Result};
use crate::lab::model::abilities::{Need, Task};
use crate::lab::sampling::ChainRequest;
use crate::lab::sampling::chain::ChainProgram;
use crate::lab::training::scores::unit_cost;

pub(super) const NEEDS_POINTS: Need =
    Need::Points("its divergence takes two calls of the network for each value of an item, at every step");
/// The points that go through the ODE together.
pub(super) const BATCH: usize = 900;
/// Runge–Kutta steps, of four calls each.
const STEPS: usize = 32;

/// −log p of some items, each given its class, in bits/dim in the data's own units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OdeLikelihood(pub Mean);

impl Measure for OdeLikelihood {
    /// How many items.
    type Settings = usize;

    const TASK: Task = Task { name: "the ODE's likelihood", needs: &[NEEDS_POINTS, Need::Data] };

    const FLAG: Option<EvalFlag<Self::Settings, Self>> = Some(EvalFlag {
        flag: Flag {
            name: "likelihood",
            method: Some("ode"),
            help: "Also measure −log p itself, for points, as nll in bits/dim",
            takes: Takes::Nothing,
        },
        settings: |options| options.items,
        entries: |Self(bits)| {
            let error = bits.error().map(|error| ("nll_error", json!(error)));
            [("nll", json!(bits.value))].into_iter().chain(error).collect()
        },
    });

    async fn measure(count: &Self::Settings, context: MeasureContext<'_>, _: &mut dyn FnMut(&Self)) -> Result<Self> {
        let items = context.unseen().spread(*count);
        let mut bits = Mean::default();
        for first in (0..items.count()).step_by(BATCH) {
            let part = items.select(first..items.count().min(first + BATCH));
            let points = Vec::from_iter(part.values(0..part.count()).chunks(2).map(|x| Vec2::from_slice(x).as_dvec2()));
            for log in log_densities(context, &points, part.labels.as_deref().unwrap_or_default(), STEPS).await? {
                bits.add((unit_cost(context.chain.data) - log / 2.0) / LN_2);
            }
        }
        Ok(Self(bits))
    }
}

pub(super) async fn log_densities(
    context: MeasureContext<'_>,
    points: &[DVec2],
    labels: &[u32],
    steps: usize,
) -> Result<Vec<f64>> {
    let levels = ode::rising_levels(context.chain.schedule, 2 * steps);
    let labels = labels.iter().flat_map(|&label| ode::STENCIL.map(|_| label)).collect();
    let blank = vec![0.0; 2 * ode::STENCIL.len() * points.len()];
    let request =
        ChainRequest::from_states(context.denoiser.clone(), context.chain.data, blank, labels, Plan::calls(&levels));
    let chain = ChainProgram::new(&request, context.chain);
    let (mut loaded, mut pacer) = context.device.load(&chain.program)?;
    context.device.host.compiled().await;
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
