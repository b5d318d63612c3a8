//! Doing something now and then. Times are in seconds, from the host's clock.

/// Falls due a fixed time after it was last started.
pub struct Timer {
    interval: f64,
    started: f64,
}

impl Timer {
    pub fn new(interval: f64, started: f64) -> Self {
        Self { interval, started }
    }

    pub fn is_due(&self, now: f64) -> bool {
        now - self.started >= self.interval
    }

    pub fn restart(&mut self, now: f64) {
        self.started = now;
    }

    /// Whether it is due. If so, it starts again.
    pub fn tick(&mut self, now: f64) -> bool {
        let due = self.is_due(now);
        if due {
            self.restart(now);
        }
        due
    }
}

/// Samples a second, over the last one to two spans.
pub struct RateMeter {
    older: SampleCount,
    newer: SampleCount,
}

#[derive(Clone, Copy)]
struct SampleCount {
    at: f64,
    samples: u64,
}

impl RateMeter {
    const SPAN: f64 = 10.0;

    pub fn new(now: f64, samples: u64) -> Self {
        let count = SampleCount { at: now, samples };
        Self { older: count, newer: count }
    }

    pub fn rate(&mut self, now: f64, samples: u64) -> Option<f64> {
        if now - self.newer.at >= Self::SPAN {
            self.older = std::mem::replace(&mut self.newer, SampleCount { at: now, samples });
        }
        (samples > self.older.samples).then(|| (samples - self.older.samples) as f64 / (now - self.older.at))
    }
}
