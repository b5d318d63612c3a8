//! The loss at each t and the variational bound, measured item by item.

use std::collections::VecDeque;
use std::f64::consts::LN_2;

use serde::{Deserialize, Serialize};

use super::scorer::{ScoredRow, Scorer, Subject};
use crate::compute::Term;
use crate::data::{DataInfo, Items};
use crate::diffusion::bound::prior_term;
use crate::diffusion::{Mean, Schedule};
use crate::error::{Error, Result};
use crate::lab::device::pacer::arrived;
use crate::lab::sampling::Denoiser;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AtTime {
    pub t: usize,
    /// The mean of (ε − ε_θ)².
    pub noise_error: Mean,
    /// Lₜ₋₁.
    pub term: Mean,
    /// L_T and every term from T down to this one.
    pub running_sum: Mean,
    /// Where σₜ² lies from β̃ₜ (0) to βₜ (1).
    pub variance_share: Mean,
}

/// Means over items. Terms are in bits/dim, for points in the data's own units. Their sums are the
/// bound's only if every t was scored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// From the largest t down.
    pub times: Vec<AtTime>,
    pub prior: Mean,
    pub steps: Mean,
    pub decoder: Mean,
    pub bound: Mean,
}

/// What standardising took off −log p(x₀), in nats a value.
pub fn unit_cost(data: &DataInfo) -> f64 {
    data.scaling.map_or(0.0, |scaling| scaling.deviation.map(f64::ln).iter().sum::<f64>() / 2.0)
}

impl Scores {
    /// The noise's error for t = 1…T. Between the scored times, which run from T to 1, its log is
    /// taken as linear in log SNR.
    pub fn noise_errors(&self, schedule: &Schedule) -> Vec<f64> {
        let between = |pair: &[AtTime]| {
            let high = pair[0];
            let low = pair[1];
            let snr = move |t| schedule.level(t).log_snr();
            (low.t + 1..=high.t).map(move |t| {
                let share = (snr(t) - snr(low.t)) / (snr(high.t) - snr(low.t));
                low.noise_error.value.powf(1.0 - share) * high.noise_error.value.powf(share)
            })
        };
        self.times
            .last()
            .map(|first| first.noise_error.value)
            .into_iter()
            .chain(self.times.windows(2).rev().flat_map(between))
            .collect()
    }

    /// The variance of an estimate of the step terms' sum from one item at one random t, as training makes it. It
    /// holds only if every t was scored.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn single_draw_variance(&self) -> f64 {
        let steps = || self.times.iter().filter(|at| at.t > 1);
        steps().count() as f64 * steps().map(|at| at.term.mean_square()).sum::<f64>() - self.steps.value.powi(2)
    }

    /// `terms` gives the item's [`Term`]s at the index of a time.
    fn add<'a>(&mut self, subject: &Subject, data: &DataInfo, clean: &[f32], terms: impl Fn(usize) -> &'a [f32]) {
        let prior: Mean = clean.iter().map(|&value| prior_term(subject.schedule, value.into()) / LN_2).collect();
        let mut steps = 0.0;
        let mut decoder = 0.0;
        for (index, at) in self.times.iter_mut().enumerate() {
            let error = f64::from(terms(index)[Term::ERROR]);
            let nats = f64::from(terms(index)[Term::NATS]);
            let share = f64::from(terms(index)[Term::SHARE]);
            let bits = (nats + if at.t == 1 { unit_cost(data) } else { 0.0 }) / LN_2;
            *(if at.t == 1 { &mut decoder } else { &mut steps }) += bits;
            at.noise_error.add(
                error * subject.denoiser.output().to_noise(subject.schedule, subject.schedule.level(at.t))[1].powi(2),
            );
            at.term.add(bits);
            at.running_sum.add(prior.value + steps + decoder);
            at.variance_share.add(share);
        }
        self.prior.add(prior.value);
        self.steps.add(steps);
        self.decoder.add(decoder);
        self.bound.add(prior.value + steps + decoder);
    }
}

/// How items and times share batches. A row's noise follows from its batch and its place there.
#[derive(Clone, Copy, PartialEq)]
pub enum Batching {
    /// Many times in a batch, so that the first items are soon complete.
    ItemByItem,
    /// One time in a batch. The exact denoiser always takes them so, and then meets the same noise.
    TimeByTime,
}

/// Scores every item at each of `times`, with one draw of noise each. `report` sees the means so far
/// after each group of items.
pub async fn score(
    subject: Subject<'_>,
    data: &DataInfo,
    items: &Items,
    times: &[usize],
    batching: Batching,
    mut report: impl FnMut(&Scores),
) -> Result<Scores> {
    let usual = subject.denoiser.workload(items.shape).scoring_batch;
    let (group, span) = if batching == Batching::TimeByTime || *subject.denoiser == Denoiser::Exact {
        (usual.min(250), 1)
    } else {
        ((usual / times.len()).max(1), times.len().div_ceil(times.len().div_ceil(usual)))
    };
    let group = group.min(items.count());
    let mut scorer = Scorer::new(subject, items, group * span)?;
    let mut scores =
        Scores { times: times.iter().map(|&t| AtTime { t, ..AtTime::default() }).collect(), ..Scores::default() };
    for first in (0..items.count()).step_by(group) {
        let members = first..items.count().min(first + group);
        let mut pending = VecDeque::new();
        let mut terms = Vec::new();
        for times in times.chunks(span) {
            let rows: Vec<ScoredRow> =
                times.iter().flat_map(|&t| members.clone().map(move |item| ScoredRow { item, t })).collect();
            pending.push_back(scorer.score(&rows).await?);
            while let Some(answer) = arrived(&mut pending) {
                terms.extend(answer?.remove(0));
            }
        }
        for answer in pending {
            terms.extend(answer.await?.remove(0));
        }
        if !terms.iter().all(|term| term.is_finite()) {
            return Err(Error::Diverged(
                "the model's errors on this data overflow, so its bound cannot be measured".into(),
            ));
        }
        for (place, item) in members.clone().enumerate() {
            scores
                .add(&subject, data, &items.item(item), |index| &terms[(index * members.len() + place) * Term::LEN..]);
        }
        report(&scores);
    }
    Ok(scores)
}
