//! The stochastic chain's density on a grid of the plane.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use crate::compute::Shape;
use crate::data::Items;
use crate::diffusion::{DensityGrid, strided_times};
use crate::error::Result;
use crate::lab::model::abilities::{Need, Task};
use crate::lab::training::scorer::{ScoredRow, Scorer, Subject};

const GRID_REACH: f64 = 3.6;
const GRID_CELLS: usize = 120;
pub const DENSITY_STEPS: usize = 50;
/// Cells with less of the probability than this are not followed.
const LEAST_MASS: f64 = 1e-7;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Density {
    /// How far down the chain it has come.
    pub t: usize,
    pub grid: DensityGrid,
}

impl Measure for Density {
    type Settings = ();

    const TASK: Task = Task {
        name: "the likelihood of the stochastic chain",
        needs: &[Need::IndependentNoise, Need::Points("its map is of the plane")],
    };

    async fn measure(_: &Self::Settings, context: MeasureContext<'_>, progress: &mut dyn FnMut(&Self)) -> Result<Self> {
        let grid = density(context.subject(), |t, grid| progress(&Self { t, grid: grid.clone() })).await?;
        Ok(Self { t: 0, grid })
    }
}

/// Carries N(0, I) down the reverse chain on a grid of the plane, with no class, in up to
/// [`DENSITY_STEPS`] strides. `report` sees each t and its density.
pub async fn density(subject: Subject<'_>, mut report: impl FnMut(usize, &DensityGrid)) -> Result<DensityGrid> {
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
    Ok(grid)
}
