//! Every sampler on one model and from the same noise, at equal numbers of network calls.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::context::{Measure, MeasureContext};
use super::eval_flag::{EvalFlag, Flag, Takes};
use super::quality::Reference;
use crate::data::Classes;
use crate::diffusion::{Sampler, SamplerKind, Spacing};
use crate::error::{Error, Result};
use crate::lab::device::Workload;
use crate::lab::model::abilities::{Need, Task};
use crate::lab::sampling::{ChainRequest, last_frame};

/// DDIM is left out, since it is Euler.
pub const RACERS: [SamplerKind; 7] = [
    SamplerKind::Euler,
    SamplerKind::Heun,
    SamplerKind::DpmSolver,
    SamplerKind::Ddpm,
    SamplerKind::Sde,
    SamplerKind::PredictorCorrector,
    SamplerKind::Langevin,
];
pub const FEWEST_CALLS: usize = 4;
const LANGEVIN_MOVES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RaceEntry {
    pub sampler: SamplerKind,
    pub network_calls: usize,
    /// The mean absolute gap to the many-step solution. A sampler that adds noise has none, nor one that diverged.
    pub error: Option<f64>,
    /// From real items, unless it diverged.
    pub distance: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Race {
    pub entries: Vec<RaceEntry>,
    /// The distance of as many real items.
    pub floor: f64,
    /// Of the many-step solution, which is Heun's with Karras's spacing.
    pub solution_calls: usize,
}

/// A mean of squares would be ruled by the few samples that end on another mode, and would hide a solver's order.
fn mean_gap(ours: &[f32], theirs: &[f32]) -> f64 {
    ours.iter().zip(theirs).map(|(ours, theirs)| f64::from((ours - theirs).abs())).sum::<f64>() / ours.len() as f64
}

fn within(calls: usize, kind: SamplerKind, shared: Sampler) -> Sampler {
    let (steps, langevin_steps) = match kind {
        SamplerKind::Heun | SamplerKind::PredictorCorrector => (calls / 2, None),
        SamplerKind::Langevin => (calls / LANGEVIN_MOVES, Some(LANGEVIN_MOVES)),
        _ => (calls, None),
    };
    Sampler { kind, steps, langevin_steps, ..shared }
}

impl Measure for Race {
    /// All take their spacing, guidance and clipping from this one. Any that the model cannot run stays away.
    type Settings = Sampler;

    const TASK: Task = Task { name: "the race of samplers", needs: &[Need::Data] };

    const FLAG: Option<EvalFlag<Self::Settings, Self>> = Some(EvalFlag {
        flag: Flag {
            name: "race",
            method: None,
            help: "Also run every sampler at several numbers of network calls, with the spacing and guidance of the flags of `sample`",
            takes: Takes::Sampler,
        },
        settings: |options| options.sampler,
        entries: |race| vec![("race", json!(race))],
    });

    async fn measure(
        &shared: &Self::Settings,
        context: MeasureContext<'_>,
        progress: &mut dyn FnMut(&Self),
    ) -> Result<Self> {
        let MeasureContext { device, denoiser, chain, data, abilities, seed, .. } = context;
        let Workload { race_samples, race_calls, .. } = context.workload();
        let host = device.host.as_ref();
        let request = |sampler: Sampler| ChainRequest {
            seed,
            ..ChainRequest::new(
                denoiser.clone(),
                &data.info,
                &sampler,
                sampler.plan(chain.schedule),
                0..race_samples,
                Classes::Shares,
            )
        };
        let solving =
            request(within(4 * race_calls, SamplerKind::Heun, Sampler { spacing: Spacing::Karras, ..shared }));
        let solution = last_frame(device, &solving, chain).await?;
        let reference = Reference::of(host, data, race_samples).await?;
        let mut race = Self { entries: Vec::new(), floor: reference.floor, solution_calls: solving.network_calls() };
        for calls in (0..).map(|doublings| FEWEST_CALLS << doublings).take_while(|&calls| calls <= race_calls) {
            for kind in RACERS {
                let sampler = within(calls, kind, shared);
                if abilities.check_sampler(&sampler).is_err() {
                    continue;
                }
                let request = request(sampler);
                let mut entry =
                    RaceEntry { sampler: kind, network_calls: request.network_calls(), error: None, distance: None };
                match last_frame(device, &request, chain).await {
                    Ok(samples) => {
                        entry.error = (!sampler.adds_noise(chain.schedule)).then(|| mean_gap(&samples, &solution));
                        entry.distance = Some(reference.distance(host, &samples).await);
                    }
                    Err(Error::Diverged(_)) => {}
                    Err(error) => return Err(error),
                }
                race.entries.push(entry);
                progress(&race);
            }
        }
        Ok(race)
    }
}
