//! How straight a model's paths are in a flow's coordinates, and what a few long steps make of them.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::context::{Measure, MeasureContext};
use super::eval_flag::{EvalFlag, Flag, Takes};
use crate::data::Classes;
use crate::diffusion::{Coordinates, Sampler};
use crate::error::Result;
use crate::lab::device::{Device, Workload};
use crate::lab::model::abilities::Task;
use crate::lab::sampling::inspection::{combine, root_mean_square_gap};
use crate::lab::sampling::{ChainContext, ChainRequest, Denoiser, last_frame, run_chain};

pub const FEW_STEPS: [usize; 4] = [1, 2, 4, 8];
/// The paths that are kept to draw have at most this many values at each level.
const DRAWN_VALUES: usize = 160;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Straightness {
    /// The mean over τ and over values of the squared gap between a path's velocity and its chord's (Liu et al., 2022).
    /// It is 0 for straight paths at a steady speed.
    pub value: f64,
    /// The first few items' z at each level, from noise to data. Images are too large to have any.
    pub paths: Vec<Vec<f32>>,
    /// Where every path ends.
    pub ends: Vec<f32>,
    /// The samples of Euler's method with each of [`FEW_STEPS`], from the same noise.
    pub few_steps: Vec<Vec<f32>>,
}

impl Measure for Straightness {
    type Settings = ();

    const TASK: Task = Task { name: "straightness", needs: &[] };

    const FLAG: Option<EvalFlag<Self::Settings, Self>> = Some(EvalFlag {
        flag: Flag {
            name: "straightness",
            method: None,
            help: "Also measure how far the ODE's paths are from straight, and the errors of 1, 2, 4 and 8 of Euler's steps",
            takes: Takes::Nothing,
        },
        settings: |_| (),
        entries: |found| vec![("straightness", json!(found.value)), ("few_step_errors", json!(found.errors()))],
    });

    async fn measure(_: &Self::Settings, context: MeasureContext<'_>, _: &mut dyn FnMut(&Self)) -> Result<Self> {
        Self::of(context.device, context.denoiser, context.chain, context.seed).await
    }
}

impl Straightness {
    pub async fn of(device: &Device, denoiser: &Denoiser, context: ChainContext<'_>, seed: u32) -> Result<Self> {
        let shape = context.data.shape;
        let Workload { straightness_samples, straightness_steps, .. } = denoiser.workload(shape);
        let request = |steps: usize| {
            let sampler = Sampler::even_euler(steps, true);
            let plan = sampler.plan(context.schedule);
            ChainRequest {
                seed,
                ..ChainRequest::new(
                    denoiser.clone(),
                    context.data,
                    &sampler,
                    plan,
                    0..straightness_samples,
                    Classes::Shares,
                )
            }
        };
        let mut states = Vec::new();
        run_chain(
            device,
            &request(straightness_steps),
            context,
            |_| true,
            |frame| {
                states.push((frame.level.tau(), combine(&[(Coordinates::Straight.scale(frame.level), &frame.x)])));
            },
        )
        .await?;
        let velocity = |(from, start): &(f64, Vec<f32>), (to, end): &(f64, Vec<f32>)| {
            combine(&[(1.0 / (to - from), end), (-1.0 / (to - from), start)])
        };
        let chord = velocity(&states[0], &states[straightness_steps]);
        let bend = |[from, to]: &[(f64, Vec<f32>); 2]| {
            (from.0 - to.0) * root_mean_square_gap(&velocity(from, to), &chord).powi(2)
        };
        let value = states.array_windows().map(bend).sum::<f64>() / states[0].0;
        let mut few_steps = Vec::new();
        for steps in FEW_STEPS {
            few_steps.push(last_frame(device, &request(steps), context).await?);
        }
        let drawn = DRAWN_VALUES / shape.len() * shape.len();
        let paths = states.iter().map(|(_, z)| z[..drawn].into()).collect();
        Ok(Self { value, paths, ends: states.swap_remove(straightness_steps).1, few_steps })
    }

    /// For each of [`FEW_STEPS`], the root mean square gap to where the paths end.
    pub fn errors(&self) -> Vec<f64> {
        self.few_steps.iter().map(|samples| root_mean_square_gap(samples, &self.ends)).collect()
    }
}
