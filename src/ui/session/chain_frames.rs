//! A chain's frames as the screen keeps them, so that scrubbing never waits on the lab.

use super::client::Client;
use crate::lab::runtime::protocol::{Command, Job, JobEvent, JobId, RunId, ShownFrame};
use crate::lab::{ChainRequest, Frame, Quantised};

#[derive(Clone, Debug)]
pub struct ChainFrames {
    pub request: ChainRequest,
    /// Each frame's t, computed yet or not.
    pub times: Vec<usize>,
    pub frames: Vec<ShownFrame>,
    /// Why the frames stop short.
    pub failure: Option<String>,
}

impl ChainFrames {
    /// A chain with a frame for every step.
    pub fn of(request: ChainRequest) -> Self {
        let times = std::iter::once(request.transitions[0].from)
            .chain(request.transitions.iter().map(|step| step.to))
            .collect();
        Self { request, times, frames: Vec::new(), failure: None }
    }

    pub fn count(&self) -> usize {
        self.request.items.len()
    }

    pub fn is_complete(&self) -> bool {
        self.frames.len() == self.times.len()
    }

    /// The frame nearest to t, computed yet or not.
    pub fn index_at(&self, t: usize) -> usize {
        nearest_index(&self.times, t)
    }

    /// The computed frame nearest to t.
    pub fn computed_index_at(&self, t: usize) -> Option<usize> {
        self.frames.len().checked_sub(1).map(|last| self.index_at(t).min(last))
    }

    /// x̂₀ as seen from a frame. It is computed by the step that leaves it.
    pub fn estimate(&self, index: usize) -> Option<&Quantised> {
        if index + 1 == self.times.len() && self.times[index] == 0 {
            return self.frames.get(index).map(|frame| &frame.x);
        }
        self.frames.get((index + 1).min(self.times.len() - 1)).map(|frame| &frame.estimate)
    }

    pub fn exact(&self, index: usize) -> Option<&Frame> {
        self.frames.get(index)?.exact.as_ref()
    }

    /// For a forward chain: a frame's mean as a multiple of x₀, and its variance about that, by least squares over all values.
    pub fn moments(&self, index: usize) -> [f64; 2] {
        let [clean, noisy] = [0, index].map(|index| self.frames[index].x.items(0..self.count()));
        let mean = |term: &dyn Fn(f64, f64) -> f64| {
            clean.iter().zip(&noisy).map(|(&x0, &x)| term(x0.into(), x.into())).sum::<f64>() / clean.len() as f64
        };
        let factor = mean(&|x0, x| x0 * x) / mean(&|x0, _| x0 * x0);
        [factor, mean(&|x0, x| (x - factor * x0).powi(2))]
    }

    /// The root mean square of a frame's ‖xₜ‖.
    pub fn size(&self, index: usize) -> f64 {
        let squares = self.frames[index].x.items(0..self.count()).into_iter().map(|value| f64::from(value).powi(2));
        (squares.sum::<f64>() / self.count() as f64).sqrt()
    }

    /// The training step of the weights behind it.
    pub fn training_step(&self) -> Option<u32> {
        self.request.denoiser.frozen().map(|frozen| frozen.step)
    }
}

pub fn nearest_index(times: &[usize], t: usize) -> usize {
    (0..times.len()).min_by_key(|&index| times[index].abs_diff(t)).unwrap_or(0)
}

/// One chain and the job that fills it.
#[derive(Default)]
pub struct Slot {
    pub chain: Option<ChainFrames>,
    job: Option<JobId>,
    /// The last chain that [`Slot::want_next`] saw to its end.
    pub finished: Option<ChainFrames>,
}

impl Slot {
    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// Makes sure that this chain exists or is coming, dropping any other.
    pub fn want(&mut self, client: &Client, run: RunId, wanted: Option<ChainFrames>) {
        if self.chain.as_ref().map(|chain| (&chain.request, &chain.times))
            == wanted.as_ref().map(|chain| (&chain.request, &chain.times))
        {
            return;
        }
        self.cancel(client);
        if let Some(chain) = wanted.as_ref().filter(|chain| chain.failure.is_none()) {
            let id = *self.job.insert(client.fresh_id());
            client.link.send(Command::Job(
                run,
                id,
                Job::Chain { request: Box::new(chain.request.clone()), shown: chain.times.clone() },
            ));
        }
        self.chain = wanted;
    }

    /// For probes that follow the cursor: lets the job under way end first, so there is always an answer to show.
    pub fn want_next(&mut self, client: &Client, run: RunId, wanted: Option<ChainFrames>) {
        if wanted.is_none() {
            self.finished = None;
        }
        if !self.is_busy() || wanted.is_none() {
            self.want(client, run, wanted);
        }
    }

    /// Stops computing, and keeps the frames so far.
    pub fn cancel(&mut self, client: &Client) {
        if let Some((job, chain)) = self.job.take().zip(self.chain.as_mut()) {
            client.link.send(Command::Cancel(job));
            chain.failure = Some("you stopped this chain before its end".into());
        }
    }

    pub fn is_for(&self, job: JobId) -> bool {
        self.job == Some(job)
    }

    pub fn take(&mut self, event: JobEvent) {
        let Some(chain) = &mut self.chain else { return };
        match event {
            JobEvent::Frame(frame) => chain.frames.push(frame),
            JobEvent::Neighbours(_) | JobEvent::MeasurementResult(_) => {}
            JobEvent::Finished(failure) => {
                chain.failure = failure;
                self.job = None;
                // A probe is a single step; a long chain is not worth a second copy.
                self.finished = (chain.times.len() == 2 && chain.is_complete()).then(|| chain.clone());
            }
        }
    }
}
