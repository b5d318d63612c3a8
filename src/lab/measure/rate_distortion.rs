//! The chain as a progressive code, with its bits and its error at each t: Figure 5 of Ho et al.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use super::figure_chains::FigureSize;
use crate::diffusion::Schedule;
use crate::error::Result;
use crate::lab::model::abilities::Task;
use crate::lab::training::scores::{Batching, Scores, score};

/// A pixel's range of −1 to 1 is 255 levels.
const LEVELS_IN_UNIT: f64 = 127.5;
/// The terms of the t up to this change too fast to be interpolated.
const LAST_STEPS: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RateDistortion {
    pub size: FigureSize,
    /// The items that have been measured, and all that will be.
    pub measured: usize,
    pub items: usize,
    /// For each t that is measured, from T down to 1. Empty until an item is done.
    pub points: Vec<RatePoint>,
    /// What it then costs to send x₀ exactly, in bits/dim.
    pub decoder: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RatePoint {
    pub t: usize,
    /// The bits/dim that send xₜ: L_T and the term of every step from T down to t.
    pub rate: f64,
    /// The root mean square of x₀ − x̂₀, in pixel levels. x̂₀ is not clipped.
    pub distortion: f64,
}

/// Every t if there are at most `most`. Otherwise about that many, half even in t and half in log SNR. They fall.
fn scored_times(schedule: &Schedule, most: usize) -> Vec<usize> {
    let last = schedule.timesteps();
    if last <= most {
        return (1..=last).rev().collect();
    }
    let half = (most - LAST_STEPS) / 2;
    let [clean, noisy] = [LAST_STEPS, last].map(|t| schedule.level(t).log_snr());
    let by_snr = |stop: usize| schedule.at_log_snr(clean + (noisy - clean) * stop as f64 / half as f64).time.round();
    let spread = (1..=half).flat_map(|stop| [stop * last / half, by_snr(stop) as usize]);
    BTreeSet::from_iter((1..=LAST_STEPS).chain(spread)).into_iter().rev().collect()
}

/// A step's term is nearly in proportion to the log SNR that it crosses, and that ratio is smooth. So between two scored
/// times, the ratio's log is taken as linear in log SNR.
fn points(scores: &Scores, schedule: &Schedule) -> Vec<RatePoint> {
    let snr = |t| schedule.level(t).log_snr();
    let crossed = |t| snr(t - 1) - snr(t);
    let mut rate = scores.prior.value;
    let mut points = Vec::new();
    for (index, high) in scores.times.iter().enumerate() {
        // The error of x̂₀ is σ times that of ε̂.
        let distortion = LEVELS_IN_UNIT * schedule.level(high.t).sigma() * high.noise_error.value.sqrt();
        points.push(RatePoint { t: high.t, rate, distortion });
        let Some(low) = scores.times.get(index + 1) else { break };
        rate += high.term.value;
        for t in low.t + 1..high.t {
            let share = (snr(t) - snr(low.t)) / (snr(high.t) - snr(low.t));
            let [below, above] = [low, high].map(|at| at.term.value.max(0.0) / crossed(at.t));
            rate += crossed(t) * below.powf(1.0 - share) * above.powf(share);
        }
    }
    points
}

impl Measure for RateDistortion {
    type Settings = Option<FigureSize>;

    const TASK: Task = Task::BOUND;

    const PROGRESS_INTERVAL: f64 = 0.25;

    async fn measure(
        &size: &Self::Settings,
        context: MeasureContext<'_>,
        progress: &mut dyn FnMut(&Self),
    ) -> Result<Self> {
        let size = FigureSize::of(size, context);
        let (count, most_times) = if size == FigureSize::Small { (2, 20) } else { (16, 100) };
        let schedule = context.chain.schedule;
        let items = context.unseen().spread(count);
        let found = |scores: &Scores| Self {
            size,
            measured: scores.bound.count,
            items: items.count(),
            points: points(scores, schedule),
            decoder: scores.decoder.value,
        };
        progress(&found(&Scores::default()));
        let times = scored_times(schedule, most_times);
        let report = |scores: &Scores| progress(&found(scores));
        Ok(found(&score(context.subject(), context.chain.data, &items, &times, Batching::ItemByItem, report).await?))
    }
}
