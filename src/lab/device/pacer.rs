//! Feeds a device without flooding it or letting it idle.
//!
//! Ops go out in slices, each one submit that ends in a fence. The window of unfinished work is sized so that
//! a slice takes `target` seconds to come back. That needs no estimate of the device's speed, and
//! holds its rate when completions are reported late.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

use futures::FutureExt as _;

use super::Host;
use super::timer::Timer;
use crate::compute::{LoadedProgram, Pending, Program};
use crate::error::Result;

const SLICES_IN_WINDOW: f64 = 3.0;
pub const FIRST_WINDOW: f64 = 2e7;
/// Safari on iOS is reported to crash with many submits unfinished.
const MOST_SLICES_IN_FLIGHT: usize = 4;
/// On Metal, wgpu spends three command buffers on each run of a program, and only 4,096 may be unfinished.
const MOST_RUNS_IN_SLICE: f64 = 128.0;
/// Seconds of work before messages and other jobs get a turn.
const TURN: f64 = 0.01;

struct Slice {
    cost: f64,
    /// All unfinished work when it was sent, its own included.
    queued: f64,
    sent: f64,
    done: Pending<Vec<Vec<f32>>>,
}

pub struct Pacer {
    host: Rc<dyn Host>,
    costs: Vec<f64>,
    target: f64,
    /// It outlasts the pacer, since finding it takes a dozen answers.
    window: Rc<Cell<f64>>,
    largest_window: f64,
    compiled: bool,
    in_flight: VecDeque<Slice>,
    /// The cost of the ops since the last fence, and when the first was sent.
    open: Option<(f64, f64)>,
    turn: Timer,
}

/// The oldest answer, if it has arrived.
pub fn arrived<T>(answers: &mut VecDeque<Pending<T>>) -> Option<Result<T>> {
    let answer = answers.front_mut()?.now_or_never()?;
    answers.pop_front();
    Some(answer)
}

impl Pacer {
    /// `latency` is how long an idle device takes to answer.
    pub fn new(host: Rc<dyn Host>, latency: f64, program: &Program, window: Rc<Cell<f64>>) -> Self {
        let costs: Vec<f64> = program.ops.iter().map(|op| op.cost(program.items)).collect();
        Self {
            largest_window: SLICES_IN_WINDOW * MOST_RUNS_IN_SLICE * costs.iter().sum::<f64>(),
            costs,
            // Short, since the page draws on the same GPU and waits behind this queue.
            target: (2.0 * latency + 0.025).min(0.25),
            window,
            compiled: false,
            in_flight: VecDeque::new(),
            open: None,
            turn: Timer::new(TURN, host.now()),
            host,
        }
    }

    /// Queues the whole program, waiting whenever the window is full.
    pub async fn run(&mut self, loaded: &mut dyn LoadedProgram) -> Result<()> {
        self.run_from(loaded, 0).await
    }

    pub async fn run_from(&mut self, loaded: &mut dyn LoadedProgram, start: usize) -> Result<()> {
        self.run_ops(loaded, start..self.costs.len()).await
    }

    pub async fn run_ops(&mut self, loaded: &mut dyn LoadedProgram, ops: std::ops::Range<usize>) -> Result<()> {
        let mut start = ops.start;
        if !std::mem::replace(&mut self.compiled, true) {
            self.host.compiled().await;
        }
        while start < ops.end {
            let (mut cost, sent) = self.open.take().unwrap_or_else(|| (0.0, self.host.now()));
            let mut end = start;
            let full = |cost: f64| cost * SLICES_IN_WINDOW >= self.window.get();
            while end < ops.end && (end == start || !full(cost)) {
                cost += self.costs[end];
                end += 1;
            }
            loaded.run(start..end);
            start = end;
            if full(cost) {
                let queued = self.queued() + cost;
                self.in_flight.push_back(Slice { cost, queued, sent, done: loaded.read(&[]) });
                self.retire().await?;
            } else {
                self.open = Some((cost, sent));
            }
            if self.turn.is_due(self.host.now()) {
                self.host.yield_now().await;
                self.turn.restart(self.host.now());
            }
        }
        Ok(())
    }

    /// Forgets its timings after a wait, which would otherwise pass for a slow device.
    pub fn resume(&mut self) {
        self.in_flight.clear();
        self.open = None;
    }

    fn queued(&self) -> f64 {
        self.in_flight.iter().map(|slice| slice.cost).sum()
    }

    async fn retire(&mut self) -> Result<()> {
        loop {
            // One slice always stays queued, so that the device has work while we prepare more.
            let window = self.window.get();
            let slices = self.in_flight.len();
            let must_wait = slices >= MOST_SLICES_IN_FLIGHT || (slices > 1 && self.queued() >= window);
            let Some(oldest) = self.in_flight.front_mut() else { return Ok(()) };
            match (&mut oldest.done).now_or_never() {
                Some(answer) => answer?,
                None if must_wait => (&mut oldest.done).await?,
                None => return Ok(()),
            };
            let fitting = oldest.queued * self.target / (self.host.now() - oldest.sent).max(1e-4);
            self.window.set(fitting.clamp(window / 2.0, window * 2.0).min(self.largest_window));
            self.in_flight.pop_front();
        }
    }
}
