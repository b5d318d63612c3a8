//! What the model says about p_θ(x₀) itself: by forward chains, by its decoder, and on a grid.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::compute::Shape;
use crate::compute::random::{Purpose, Stream};
use crate::data::{DataInfo, Items};
use crate::diffusion::bound::{Decoder, log_gaussian};
use crate::diffusion::{DensityGrid, Schedule, strided_times};
use crate::error::Result;
use crate::lab::device::Workload;
use crate::lab::training::scorer::{ModelSteps, ScoredRow, Scorer, Subject};
use crate::lab::training::scores::unit_cost;

const GRID_REACH: f64 = 3.6;
const GRID_CELLS: usize = 120;
pub const DENSITY_STEPS: usize = 50;
/// Cells with less of the probability than this are not followed.
const LEAST_MASS: f64 = 1e-7;

/// Takes x to step t of forward chain number `chain`, and returns log q(xₜ | xₜ₋₁).
fn step_forward(schedule: &Schedule, seed: u32, chain: usize, t: usize, x: &mut [f64]) -> f64 {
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
    let usual = Workload::of(item.shape).scoring_batch;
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

/// The last step's Gaussian for each of an item's values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decoding {
    pub shape: Shape,
    pub decoder: Decoder,
    pub clean: Vec<f32>,
    pub means: Vec<f64>,
    pub variances: Vec<f64>,
}

impl Decoding {
    pub async fn of(subject: Subject<'_>, item: &Items) -> Result<Self> {
        let clean = item.item(0);
        let mut x: Vec<f64> = clean.iter().map(|&value| value.into()).collect();
        step_forward(subject.schedule, subject.seed, 0, 1, &mut x);
        let ModelSteps { means, variances, .. } =
            Scorer::new(subject, item, 1)?.step_from(&[ScoredRow { item: 0, t: 1 }], &x).await?;
        Ok(Self { shape: item.shape, decoder: item.decoder(), clean, means, variances })
    }

    /// The log of the mass of this pixel level, or of the density of this coordinate, for value number `at`.
    pub fn log_probability(&self, at: usize, value: f64) -> f64 {
        self.decoder.log_probability(value, self.means[at], self.variances[at])
    }
}

/// Carries N(0, I) down the reverse chain on a grid of the plane, with no class, in up to
/// [`DENSITY_STEPS`] strides. `report` sees each t and its density.
pub async fn density(subject: Subject<'_>, mut report: impl FnMut(usize, &DensityGrid)) -> Result<()> {
    let schedule = subject.schedule;
    let point = Items::patterned(Shape::POINT, 1, 0);
    let empty = DensityGrid::empty([-GRID_REACH, GRID_REACH].map(DVec2::splat), [GRID_CELLS; 2]);
    let mut grid = empty.clone();
    let area = empty.cell_size().element_product();
    let usual = 1000;
    grid.add(DVec2::ZERO, DVec2::ONE, 1.0);
    let mut scorer = Scorer::new(subject, &point, usual)?;
    for pair in strided_times(schedule.timesteps(), DENSITY_STEPS.min(schedule.timesteps())).windows(2) {
        let t = pair[0];
        let s = pair[1];
        let mut next = empty.clone();
        let cells: Vec<usize> =
            (0..grid.values.len()).filter(|&cell| f64::from(grid.values[cell]) * area > LEAST_MASS).collect();
        let stride = schedule.stride(t, s);
        for cells in cells.chunks(usual) {
            let x: Vec<f64> = cells.iter().flat_map(|&cell| grid.centre(cell).to_array()).collect();
            let step = scorer.step_from(&vec![ScoredRow { item: 0, t }; cells.len()], &x).await?;
            for (index, &cell) in cells.iter().enumerate() {
                let x = DVec2::from_slice(&x[2 * index..]);
                let estimate = DVec2::from_slice(&step.estimates[2 * index..]);
                let share = DVec2::from_slice(&step.shares[2 * index..]);
                let deviation =
                    share.map(|share| (stride.posterior_variance.powf(1.0 - share) * stride.beta.powf(share)).sqrt());
                let centre = stride.posterior_from_x0 * estimate + stride.posterior_from_xt * x;
                next.add(centre, if s == 0 { DVec2::ZERO } else { deviation }, f64::from(grid.values[cell]) * area);
            }
        }
        grid = next;
        report(s, &grid);
    }
    Ok(())
}
