//! How a device is fed and timed, also when its answers come late, as in Firefox.

use std::cell::Cell;
use std::rc::Rc;

use futures::FutureExt as _;
use futures::future::LocalBoxFuture;

use super::*;
use crate::compute::gpu::Tiles;
use crate::compute::testing::gpu;
use crate::compute::{BufferView, Kernel, LoadedProgram, Op, Operand, Pending, Program, Uniforms};

/// A device in simulated time. Each op takes `op_seconds`, and answers come `latency` late.
#[derive(Clone)]
struct Simulation {
    clock: Rc<Cell<f64>>,
    busy_until: f64,
    op_seconds: f64,
    latency: f64,
    longest_queue: f64,
    /// When each fence that is still out will be answered.
    fences: Vec<f64>,
    most_fences: usize,
}

impl Simulation {
    fn new(op_seconds: f64, latency: f64) -> Self {
        let clock = Rc::default();
        Self { clock, busy_until: 0.0, op_seconds, latency, longest_queue: 0.0, fences: Vec::new(), most_fences: 0 }
    }

    fn device(&self) -> Device {
        let mut device = Device::prompt(Rc::new(self.clone()), Executor::Cpu);
        device.latency = self.latency;
        device
    }

    /// Runs the program so many times, and waits. Returns the share of that time for which the device was busy.
    fn job(&mut self, device: &Device, runs: usize) -> f64 {
        let program = hundred_ops();
        let start = self.now();
        let mut pacer = device.pacer(&program);
        (0..runs).for_each(|_| block_on(pacer.run(self)).unwrap());
        block_on(self.read(&[])).unwrap();
        (runs * program.ops.len()) as f64 * self.op_seconds / (self.now() - start)
    }
}

impl Host for Simulation {
    fn store(&self, _: &str, _: Vec<u8>) {
        unreachable!("pacing needs no blob store")
    }

    fn fetch(&self, _: &str) -> LocalBoxFuture<'static, Result<Vec<u8>>> {
        unreachable!("pacing needs no blob store")
    }

    fn now(&self) -> f64 {
        self.clock.get()
    }

    fn yield_now(&self) -> LocalBoxFuture<'static, ()> {
        async {}.boxed_local()
    }

    fn asset(&self, _: &str) -> LocalBoxFuture<'static, Result<Vec<u8>>> {
        unreachable!("pacing needs no assets")
    }
}

impl LoadedProgram for Simulation {
    fn set_uniforms(&mut self, _: Uniforms) {}

    fn write(&mut self, _: BufferView, _: &[f32]) {}

    fn run(&mut self, ops: std::ops::Range<usize>) {
        self.clock.set(self.now() + 5e-5);
        self.busy_until = self.busy_until.max(self.now()) + ops.len() as f64 * self.op_seconds;
        self.longest_queue = self.longest_queue.max(self.busy_until - self.now());
    }

    fn read(&mut self, _: &[BufferView]) -> Pending<Vec<Vec<f32>>> {
        let clock = self.clock.clone();
        let due = self.busy_until + self.latency;
        self.fences.retain(|&answered| answered > clock.get());
        self.fences.push(due);
        self.most_fences = self.most_fences.max(self.fences.len());
        let mut last_poll = f64::NAN;
        std::future::poll_fn(move |context| {
            // Two polls with no work between them mean that the pacer is waiting.
            if std::mem::replace(&mut last_poll, clock.get()) == clock.get() {
                clock.set(clock.get().max(due));
            }
            context.waker().wake_by_ref();
            if clock.get() >= due { std::task::Poll::Ready(Ok(Vec::new())) } else { std::task::Poll::Pending }
        })
        .boxed_local()
    }
}

fn hundred_ops() -> Program {
    let mut program = Program::new(1);
    let y = program.zeros(1_000_000);
    (0..100).for_each(|_| program.push(Op::new(Kernel::Noise { len: 2 }).writes(Operand::Y, y)));
    program
}

#[test]
fn the_device_stays_busy_with_a_short_queue_even_when_answers_are_late() {
    for (op_seconds, latency, longest) in [(2e-5, 0.002, 0.06), (2e-5, 0.1, 0.3), (2e-3, 0.1, 0.3), (0.05, 0.002, 0.11)]
    {
        let mut simulation = Simulation::new(op_seconds, latency);
        let use_share = simulation.job(&simulation.device(), (0.3 / op_seconds) as usize);
        let Simulation { longest_queue, most_fences, .. } = simulation;
        // The pacer's four, and the job's own wait.
        assert!(
            use_share > 0.95 && longest_queue < longest && most_fences <= 5,
            "{op_seconds} s an op, {latency} s late: {use_share} busy, {longest_queue} s queued, {most_fences} fences"
        );
    }
}

#[test]
fn a_second_job_starts_at_the_pace_that_the_first_found() {
    let mut simulation = Simulation::new(2e-5, 0.1);
    let device = simulation.device();
    let [first, second] = [0; 2].map(|_| simulation.job(&device, 500));
    assert!(first < 0.65 && second > 0.85, "{first} busy, then {second}");
}

#[test]
fn a_timing_is_right_to_a_tenth_when_answers_come_on_a_timer() {
    for (seconds, phase) in [(1e-5, 0.0), (3e-4, 0.03), (0.004, 0.07), (0.19, 0.099), (0.56, 0.05)] {
        let simulation = Simulation::new(0.0, 0.1);
        simulation.clock.set(phase);
        let repeat = async |runs: usize| {
            simulation.clock.update(|now| ((now + runs as f64 * seconds) * 10.0).ceil() / 10.0);
            Ok(())
        };
        let measured = block_on(simulation.device().time_repeats(0.02, repeat)).unwrap();
        assert!((measured / seconds - 1.0).abs() <= 0.1, "{measured} s for {seconds} s");
    }
}

#[test]
fn many_steps_share_a_submit_and_each_has_its_own_uniforms() {
    let gpu = gpu();
    let mut program = Program::new(1);
    let y = program.batch(2);
    program.push(Op::new(Kernel::Noise { len: 2 }).writes(Operand::Y, y));
    // More steps than have room for their uniforms in one submit.
    let draws = |executor: Executor| {
        let mut loaded = executor.load(&program).unwrap();
        let step = |counter| {
            let mut uniforms = Uniforms::default();
            uniforms.random.counter = counter;
            loaded.set_uniforms(uniforms);
            loaded.run(0..1);
            loaded.read(&[y])
        };
        let answers = Vec::from_iter((0..1500).map(step));
        drop(loaded);
        Vec::from_iter(answers.into_iter().flat_map(|answer| block_on(answer).unwrap().concat()))
    };
    let actual = draws(Executor::Gpu(gpu.clone(), Tiles::SmallRegister));
    crate::compute::testing::assert_close(&actual, &draws(Executor::Cpu), 1e-4, "the noise of each step");
    assert_eq!(gpu.submit_count(), 2);
}
