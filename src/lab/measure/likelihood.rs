//! The likelihood of one item, estimated from forward chains.

use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use crate::compute::random::{Purpose, Stream};
use crate::data::{DataInfo, Items};
use crate::diffusion::Schedule;
use crate::diffusion::bound::{Decoder, log_gaussian};
use crate::error::Result;
use crate::lab::model::abilities::{Need, Task};
use crate::lab::training::scorer::{ModelSteps, ScoredRow, Scorer, Subject};
use crate::lab::training::scores::unit_cost;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LikelihoodSettings {
    pub item: usize,
    pub chains: usize,
}

/// One for each chain. See [`log_weights`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogWeights(pub Vec<f64>);

impl Measure for LogWeights {
    type Settings = LikelihoodSettings;

    const TASK: Task =
        Task { name: "the likelihood of the stochastic chain", needs: &[Need::IndependentNoise, Need::Items] };

    async fn measure(
        settings: &Self::Settings,
        context: MeasureContext<'_>,
        progress: &mut dyn FnMut(&Self),
    ) -> Result<Self> {
        let mut all = Self(Vec::new());
        let keep = |more: Vec<f64>| {
            all.0.extend(more);
            progress(&all);
        };
        let item = context.unseen_from(settings.item, 1);
        log_weights(context.subject(), context.chain.data, &item, settings.chains, keep).await?;
        Ok(all)
    }
}

/// Takes x to step t of forward chain number `chain`, and returns log q(xₜ | xₜ₋₁).
pub(super) fn step_forward(schedule: &Schedule, seed: u32, chain: usize, t: usize, x: &mut [f64]) -> f64 {
    let stream = Stream::new(seed, Purpose::Forward, t as u32);
    let beta = schedule.beta(t);
    let pairs = x.len() / 2;
    let noise = (chain * pairs..).flat_map(|index| stream.normal_pair(index as u32));
    let mut squares = 0.0;
    for (x, noise) in x.iter_mut().zip(noise) {
        *x = (1.0 - beta).sqrt() * *x + beta.sqrt() * noise;
        squares += noise * noise;
    }
    x.len() as f64 * log_gaussian(0.0, 0.0, beta) - 0.5 * squares
}

/// For each of `chains` forward chains from the one `item`, reports the log of
/// p(x_T) ∏ p_θ(xₜ₋₁ | xₜ) / q(xₜ | xₜ₋₁), in nats for the whole item.
pub async fn log_weights(
    subject: Subject<'_>,
    data: &DataInfo,
    item: &Items,
    chains: usize,
    mut report: impl FnMut(Vec<f64>),
) -> Result<()> {
    let schedule = subject.schedule;
    let len = data.shape.len();
    let usual = subject.denoiser.workload(item.shape).scoring_batch;
    let last = schedule.timesteps();
    let clean: Vec<f64> = item.item(0).into_iter().map(f64::from).collect();
    let group = (usual / last).max(1);
    let mut scorer = Scorer::new(subject, item, usual.min(group * last))?;
    for first in (0..chains).step_by(group) {
        let steps: Vec<_> =
            (first..chains.min(first + group)).flat_map(|chain| (1..=last).map(move |t| (chain, t))).collect();
        let mut x = clean.clone();
        let mut weights = vec![-unit_cost(data) * len as f64; steps.len() / last];
        for steps in steps.chunks(usual) {
            let mut before = Vec::new();
            let mut after = Vec::new();
            for &(chain, t) in steps {
                before.extend(&x);
                weights[chain - first] -= step_forward(schedule, subject.seed, chain, t, &mut x);
                after.extend(&x);
                if t == last {
                    weights[chain - first] += x.iter().map(|&x| log_gaussian(x, 0.0, 1.0)).sum::<f64>();
                    x.clone_from(&clean);
                }
            }
            let rows: Vec<ScoredRow> = steps.iter().map(|&(_, t)| ScoredRow { item: 0, t }).collect();
            let ModelSteps { means, variances, .. } = scorer.step_from(&rows, &after).await?;
            for (at, &value) in before.iter().enumerate() {
                let (chain, t) = steps[at / len];
                let decoder = if t == 1 { item.decoder() } else { Decoder::Continuous };
                weights[chain - first] += decoder.log_probability(value, means[at], variances[at]);
            }
        }
        report(weights);
    }
    Ok(())
}
