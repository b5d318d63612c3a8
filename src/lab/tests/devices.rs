use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::FutureExt as _;
use futures::future::LocalBoxFuture;

use super::*;
use crate::compute::gpu::Tiles;
use crate::compute::testing::{every_executor, gpu};
use crate::compute::{BufferView, Kernel, LoadedProgram, Op, Pending, Program, Shape, Uniforms};
use crate::data::ImageSet;
use crate::lab::runtime::pacer::Pacer;
use crate::nn::Architecture;

/// The executor that is chosen from these, and what the user is told.
fn choose(executors: &[Executor], architecture: Architecture) -> (Result<Executor>, Vec<String>) {
    let notices = Rc::new(RefCell::new(Vec::new()));
    let told = notices.clone();
    let selector = DeviceSelector::with_devices(
        NativeHost::shared(),
        executors.iter().map(device).collect(),
        false,
        move |notice| told.borrow_mut().push(notice),
    );
    (block_on(selector.device_for(architecture)).map(|device| device.executor), notices.take())
}

#[test]
fn every_tile_set_passes_the_check_on_the_default_networks() {
    for executor in every_executor() {
        for (shape, classes, width) in [(ImageSet::SHAPE, 10, 32), (Shape::POINT, 0, 128)] {
            assert_eq!(choose(std::slice::from_ref(&executor), Architecture::new(shape, classes, width)).1, [""; 0]);
        }
    }
}

#[test]
fn a_tile_set_that_computes_wrongly_is_passed_over_with_a_notice() {
    let architecture = Architecture::new(Shape::POINT, 0, 16);
    let broken = |file, from, to| {
        let gpu = gpu().sabotaged(file, from, to);
        vec![Executor::Gpu(gpu.clone(), Tiles::SmallWorkgroup), Executor::Gpu(gpu, Tiles::SmallRegister), Executor::Cpu]
    };
    let (chosen, notices) = choose(&broken("weight_gradient_workgroup.wgsl", "bias +=", "bias ="), architecture);
    assert_eq!(chosen.unwrap().tiles(), Some(Tiles::SmallRegister));
    assert!(
        notices.len() == 1
            && notices[0].contains("small-workgroup tiles failed its check: its gradient of layers.0.bias"),
        "{notices:?}"
    );

    let all_wrong = broken("epilogue.wgsl", "(1.0 - s)", "(1.0 + s)");
    let (chosen, notices) = choose(&all_wrong, architecture);
    assert!(chosen.unwrap().name() == "cpu" && notices[1].ends_with("Trying CPU."));
    assert!(choose(&all_wrong[..2], architecture).0.is_err());
}

#[test]
fn sines_as_rough_as_wgsl_allows_pass_the_check() {
    let rough = "select(cos(angle), sin(angle), index < 17u) + sign(sin(1e4 * angle)) / 2048.0";
    let gpu = gpu().sabotaged("features.wgsl", "select(cos(angle), sin(angle), index < 17u)", rough);
    let executor = Executor::Gpu(gpu, Tiles::SmallRegister);
    assert_eq!(choose(&[executor], Architecture::new(Shape::POINT, 0, 128)).1, [""; 0]);
}

#[test]
fn the_check_covers_both_optimisers() {
    let image = Shape { height: 8, width: 8, channels: 1 };
    for (shape, file, from, to) in [
        (image, "matmul.wgsl", "i == j", "i != j"),
        (image, "normalise_gram.wgsl", "scale * scale", "scale"),
        (Shape::POINT, "update.wgsl", "* first[at]", "* g"),
    ] {
        let broken = Executor::Gpu(gpu().sabotaged(file, from, to), Tiles::SmallRegister);
        let (_, notices) = choose(&[broken, Executor::Cpu], Architecture::new(shape, 0, 16));
        assert!(notices.len() == 1 && notices[0].contains("its update of"), "{file}: {notices:?}");
    }
}

/// A device in simulated time. Each op takes `op_seconds`, and answers come `latency` late.
#[derive(Clone)]
struct Simulation {
    clock: Rc<Cell<f64>>,
    busy_until: f64,
    op_seconds: f64,
    latency: f64,
    longest_queue: f64,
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

#[test]
fn the_device_stays_busy_with_a_short_queue_even_when_answers_are_late() {
    let mut program = Program::new(1);
    let y = program.zeros(1_000_000);
    (0..100).for_each(|_| program.push(Op::new(Kernel::Noise { len: 2 }).writes("y", y)));
    for (op_seconds, latency, longest) in [(2e-5, 0.002, 0.06), (2e-5, 0.1, 0.3), (2e-3, 0.1, 0.3), (0.05, 0.002, 0.11)]
    {
        let mut simulation =
            Simulation { clock: Rc::default(), busy_until: 0.0, op_seconds, latency, longest_queue: 0.0 };
        let mut pacer = Pacer::new(Rc::new(simulation.clone()), latency, &program);
        let mut steps = 0.0;
        while simulation.now() < 30.0 {
            block_on(pacer.run(&mut simulation)).unwrap();
            steps += 1.0;
        }
        let use_share = steps * 100.0 * op_seconds / simulation.busy_until;
        assert!(
            use_share > 0.95 && simulation.longest_queue < longest,
            "{op_seconds} s an op, {latency} s late: {use_share} busy, {} s queued",
            simulation.longest_queue
        );
    }
}

/// Browsers refuse a shader past this limit, and the native compiler does not.
#[test]
fn no_shader_needs_more_workgroup_memory_than_webgpu_promises() {
    use wgpu::naga::{AddressSpace, front::wgsl::parse_str};
    let colour = Shape { height: 32, width: 32, channels: 3 };
    for (shape, width) in [(ImageSet::SHAPE, 8), (colour, 128), (Shape::POINT, 16), (Shape::POINT, 512)] {
        let (model, items) = runtime::device_check::synthetic_model(Architecture::new(shape, 10, width), 2);
        let step = crate::lab::training::program::TrainingProgram::new(&model, &items).unwrap().fused();
        for tiles in [Tiles::SmallWorkgroup, Tiles::LargeWorkgroup] {
            for (name, source) in step.program.ops.iter().flat_map(|op| crate::compute::gpu::wgsl(op, 2, tiles)) {
                let module = parse_str(&source).unwrap();
                let shared =
                    module.global_variables.iter().filter(|(_, global)| global.space == AddressSpace::WorkGroup);
                let bytes: u32 = shared.map(|(_, global)| module.types[global.ty].inner.size(module.to_ctx())).sum();
                assert!(bytes <= wgpu::Limits::default().max_compute_workgroup_storage_size, "{name}: {bytes} bytes");
            }
        }
    }
}
