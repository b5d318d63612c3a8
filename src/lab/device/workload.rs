//! How much of each job is done at a time. An image costs about a thousand times as much as a point.

use crate::compute::Shape;
use crate::nn::Architecture;

#[derive(Clone, Copy)]
pub struct Workload {
    /// The steps that the screen trains for before it stops by itself, and that each extension adds.
    pub training_budget: u32,
    /// The samples on the stage, until the user chooses.
    pub stage_samples: usize,
    /// The futures of one state that a branch or an inpainting shows.
    pub futures: usize,
    /// The training items that the screen is given to draw.
    pub shown_items: usize,
    /// The same for a file that has been read but not yet accepted.
    pub file_preview_items: usize,
    /// The size of the chain that previews a run while it trains.
    pub preview_samples: usize,
    pub preview_steps: usize,
    /// The steps whose frames are kept of a whole chain, where many chains are.
    pub kept_steps: usize,
    /// The rows in a batch when the bound is measured.
    pub scoring_batch: usize,
    /// The held-out items whose distances to the training set the samples' are compared with.
    pub neighbour_baseline: usize,
    /// The batch whose gradient is shown, and the one that is checked against finite differences.
    pub gradient_batch: usize,
    pub gradient_check_batch: usize,
    /// The samples whose quality the screen measures.
    pub quality_samples: usize,
    /// The samples that go through a chain together, where there are many.
    pub sampling_batch: usize,
    /// The items on which a learned schedule is measured before each move.
    pub schedule_items: usize,
    /// The samples in a race of samplers, and the most network calls that each is given.
    pub race_samples: usize,
    pub race_calls: usize,
    /// The items that are taken to noise and back, and the steps each way.
    pub inverted_items: usize,
    pub inversion_steps: usize,
    /// The steps that the screen gives a reflow.
    pub reflow_budget: u32,
    /// The paths whose straightness is measured, and their steps.
    pub straightness_samples: usize,
    pub straightness_steps: usize,
    /// The items that `eval` measures, unless it is told.
    #[cfg(not(target_arch = "wasm32"))]
    pub evaluated_items: usize,
}

const POINTS: Workload = Workload {
    training_budget: 10_000,
    stage_samples: 2000,
    futures: 300,
    shown_items: 20_000,
    file_preview_items: 4000,
    preview_samples: 500,
    preview_steps: 20,
    kept_steps: 50,
    scoring_batch: 4000,
    neighbour_baseline: 1000,
    gradient_batch: 256,
    gradient_check_batch: 8,
    quality_samples: 1000,
    sampling_batch: 4096,
    schedule_items: 256,
    race_samples: 500,
    race_calls: 128,
    inverted_items: 1000,
    inversion_steps: 60,
    reflow_budget: 8000,
    straightness_samples: 1000,
    straightness_steps: 64,
    #[cfg(not(target_arch = "wasm32"))]
    evaluated_items: 2000,
};

const IMAGES: Workload = Workload {
    training_budget: 2000,
    stage_samples: 16,
    futures: 16,
    shown_items: 64,
    file_preview_items: 24,
    preview_samples: 16,
    preview_steps: 10,
    kept_steps: 10,
    scoring_batch: 50,
    neighbour_baseline: 64,
    gradient_batch: 8,
    gradient_check_batch: 1,
    quality_samples: 50,
    sampling_batch: 64,
    schedule_items: 8,
    race_samples: 16,
    race_calls: 32,
    inverted_items: 2,
    inversion_steps: 30,
    reflow_budget: 2000,
    straightness_samples: 10,
    straightness_steps: 24,
    #[cfg(not(target_arch = "wasm32"))]
    evaluated_items: 32,
};

/// One call of a large network costs as much as hundreds of our own.
const LARGE_NETWORK: Workload = Workload {
    stage_samples: 1,
    futures: 4,
    preview_samples: 1,
    scoring_batch: 4,
    quality_samples: 4,
    sampling_batch: 8,
    race_samples: 2,
    race_calls: 16,
    inverted_items: 1,
    inversion_steps: 10,
    straightness_samples: 1,
    straightness_steps: 10,
    #[cfg(not(target_arch = "wasm32"))]
    evaluated_items: 2,
    ..IMAGES
};

impl Workload {
    /// With no more items at a time than the network should take.
    pub fn of_network(architecture: &Architecture) -> Self {
        let mut workload = if architecture.is_large() { LARGE_NETWORK } else { *Self::of(architecture.shape) };
        let most = architecture.most_at_once();
        let Self {
            stage_samples,
            futures,
            preview_samples,
            scoring_batch,
            sampling_batch,
            race_samples,
            straightness_samples,
            ..
        } = &mut workload;
        for count in
            [stage_samples, futures, preview_samples, scoring_batch, sampling_batch, race_samples, straightness_samples]
        {
            *count = most.min(*count);
        }
        workload
    }

    pub fn of(shape: Shape) -> &'static Self {
        if shape.is_image() { &IMAGES } else { &POINTS }
    }
}
