use crate::lab::service::protocol::Progress;

/// What the lab has reported of a run's steps.
#[derive(Default)]
pub struct TrainingLog {
    pub losses: Vec<f32>,
    pub samples_seen: u64,
    /// Samples a second, as last measured.
    pub rate: Option<f64>,
    /// At some steps, the size of each trained layer's gradient.
    pub gradient_sizes: Vec<(u32, Vec<f32>)>,
}

impl TrainingLog {
    pub(super) fn take(&mut self, progress: Progress) {
        self.losses.truncate(progress.first);
        self.losses.extend(progress.losses);
        self.samples_seen = progress.samples_seen;
        self.rate = progress.rate.or(self.rate);
    }
}
