//! The checks that a device must pass, and the choice that follows from them.

use std::cell::RefCell;
use std::rc::Rc;

use strum::VariantNames as _;

use super::*;
use crate::compute::gpu::{Tiles, required_limits};
use crate::compute::testing::{every_executor, gpu};
use crate::compute::{Kernel, Shape};
use crate::data::ImageSet;
use crate::lab::service::bench::Benchmark;
use crate::lab::service::device_check::{Check, synthetic_model};
use crate::lab::service::device_report;
use crate::lab::service::kernel_errors::KernelErrors;
use crate::nn::{Architecture, OptimiserKind};

const SMALL_IMAGE: Shape = Shape { height: 8, width: 8, channels: 1 };

/// The executor that `pick` gets from these, and what the user is told.
fn choose_by(
    executors: &[Executor],
    pick: impl AsyncFnOnce(&DeviceSelector) -> Result<Device>,
) -> (Result<Executor>, Vec<String>) {
    let notices = Rc::new(RefCell::new(Vec::new()));
    let told = notices.clone();
    let selector = DeviceSelector::with_devices(
        NativeHost::shared(),
        executors.iter().map(device).collect(),
        false,
        move |notice| told.borrow_mut().push(notice),
    );
    (block_on(pick(&selector)).map(|device| device.executor), notices.take())
}

/// The same for a network that is trained with the usual optimiser, and then sampled.
fn choose(executors: &[Executor], architecture: Architecture) -> (Result<Executor>, Vec<String>) {
    let (mut model, _) = synthetic_model(architecture, 1);
    model.experiment.optimiser.kind = Experiment::for_shape("", architecture.shape, Recipe::Fast).optimiser.kind;
    let denoiser = Denoiser::Network(model.frozen().into());
    choose_by(executors, async |selector| {
        selector.device_to_train(&model).await?;
        selector.device_to_denoise(&denoiser, architecture.shape).await
    })
}

/// WGSL with a fault in one file, and then the CPU.
fn faulty(file: &'static str, from: &str, to: &str) -> [Executor; 2] {
    [Executor::Gpu(gpu().sabotaged(file, from, to), Tiles::SmallRegister), Executor::Cpu]
}

#[track_caller]
fn assert_caught((chosen, notices): (Result<Executor>, Vec<String>), cause: &str) {
    assert!(notices.len() == 1 && notices[0].contains(cause), "no {cause:?} in {notices:?}");
    assert_eq!(chosen.unwrap().name(), "cpu");
}

#[test]
fn every_tile_set_passes_the_check_on_the_default_networks() {
    for executor in every_executor() {
        for benchmark in [Benchmark::images(1), Benchmark::points(1)] {
            let architecture = benchmark.unwrap().model.architecture();
            assert_eq!(choose(std::slice::from_ref(&executor), architecture).1, [""; 0]);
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
    let (chosen, notices) = choose(&broken("weight_gradient_by_patches.wgsl", "bias +=", "bias ="), architecture);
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
fn the_check_covers_the_optimiser_that_is_chosen() {
    for (shape, optimiser, file, from, to) in [
        (SMALL_IMAGE, OptimiserKind::Muon, "muon_iterate.wgsl", "scale * scale", "scale"),
        (Shape::POINT, OptimiserKind::Muon, "muon_iterate.wgsl", "i == j", "i != j"),
        (Shape::POINT, OptimiserKind::Adam, "update.wgsl", "* first[at]", "* g"),
    ] {
        let (mut model, _) = synthetic_model(Architecture::new(shape, 0, 16), 1);
        model.experiment.optimiser.kind = optimiser;
        let choice = choose_by(&faulty(file, from, to), async |selector| selector.device_to_train(&model).await);
        assert_caught(choice, "its update of");
    }
}

#[test]
fn the_check_covers_the_sampling_kernels() {
    let architecture = Architecture::new(Shape::POINT, 2, 8);
    assert_caught(choose(&faulty("noise.wgsl", "= normal_pair", "= 1.1 * normal_pair"), architecture), "its noise");
    let unguided = faulty("chain_step.wgsl", "step.guidance", "step.guidance / 2.0");
    assert_caught(choose(&unguided, architecture), "its sampling step");
}

#[test]
fn the_check_covers_the_exact_denoiser_and_forward_chains() {
    let known = Denoiser::Known([].into());
    for (denoiser, shape, file, from, to, cause) in [
        (&Denoiser::Exact, Shape::POINT, "exact_points.wgsl", "before.total *", "0.5 * before.total *", "output"),
        (&Denoiser::Exact, Shape::POINT, "exact.wgsl", "== data_labels[i]", "!= data_labels[i]", "output"),
        (&Denoiser::Exact, SMALL_IMAGE, "distances.wgsl", "uniforms.level.signal", "1.0", "output"),
        (&Denoiser::Exact, ImageSet::SHAPE, "blend.wgsl", "carried = before.total", "carried = 0.0", "output"),
        (&Denoiser::Exact, SMALL_IMAGE, "chain_step.wgsl", "step.next_noise", "0.0", "sampling step"),
        (&known, SMALL_IMAGE, "chain_step.wgsl", "step.sigma", "0.0", "sampling step"),
    ] {
        let choice = choose_by(&faulty(file, from, to), async |it| it.device_to_denoise(denoiser, shape).await);
        assert_caught(choice, &format!("{cause} differs"));
    }
}

/// Rounding in a distance grows with the image, and the softmax magnifies it.
#[test]
fn a_sound_device_passes_the_exact_check_from_points_to_the_largest_images() {
    let colour = Shape::LARGEST_IMAGE;
    let checks = [Shape::POINT, ImageSet::SHAPE, colour].map(|shape| [Check::Exact(shape), Check::Known(shape)]);
    let executors = [Executor::Gpu(gpu(), Tiles::SmallRegister)];
    assert_eq!(choose_by(&executors, async |it| it.device_passing(checks.as_flattened()).await).1, [""; 0]);
}

#[test]
fn sampling_compiles_and_checks_nothing_of_training() {
    let (model, _) = synthetic_model(Architecture::new(Shape::POINT, 0, 8), 1);
    let gpu = gpu();
    let executors = [Executor::Gpu(gpu.clone(), Tiles::SmallRegister)];
    sample(&executors[0], &model, 0..4, 0).unwrap();
    let needed = gpu.pipeline_count();
    let denoiser = Denoiser::Network(model.frozen().into());
    assert_eq!(choose_by(&executors, async |it| it.device_to_denoise(&denoiser, Shape::POINT).await).1, [""; 0]);
    assert_eq!(gpu.pipeline_count(), needed);
}

#[test]
fn the_checks_compile_nothing_that_the_work_would_not() {
    let (model, items) = synthetic_model(Architecture::new(Shape::POINT, 0, 8), 16);
    let gpu = gpu();
    let executor = Executor::Gpu(gpu.clone(), Tiles::SmallRegister);
    sample(&executor, &train(&executor, model.clone(), &items, 1), 0..4, 0).unwrap();
    let needed = gpu.pipeline_count();
    assert_eq!(choose(&[executor], model.architecture()).1, [""; 0]);
    assert_eq!(gpu.pipeline_count(), needed);
}

#[test]
fn a_shader_that_does_not_compile_costs_only_its_tile_set() {
    let gpu = gpu().sabotaged("conv_by_patches.wgsl", "workgroupBarrier()", "noSuchFunction()");
    let executors = [Tiles::SmallWorkgroup, Tiles::SmallRegister].map(|tiles| Executor::Gpu(gpu.clone(), tiles));
    let (chosen, notices) = choose(&executors, Architecture::new(Shape::POINT, 0, 8));
    assert_eq!(chosen.unwrap().tiles(), Some(Tiles::SmallRegister));
    assert!(notices.len() == 1 && notices[0].contains("noSuchFunction"), "{notices:?}");
}

#[test]
fn an_adapter_in_compatibility_mode_is_asked_for_no_more_than_it_has() {
    let offered = wgpu::Limits {
        max_compute_invocations_per_workgroup: 128,
        max_compute_workgroup_size_x: 128,
        max_compute_workgroup_size_y: 128,
        max_uniform_buffer_binding_size: 16 << 10,
        max_texture_dimension_1d: 4096,
        max_texture_dimension_2d: 4096,
        max_color_attachments: 4,
        max_inter_stage_shader_variables: 15,
        ..wgpu::Limits::default()
    };
    assert!(required_limits(&offered).check_limits(&offered));
    assert_eq!(required_limits(gpu().offered_limits()).max_compute_invocations_per_workgroup, 128);
}

#[test]
fn a_fault_shows_in_its_own_kernel_alone() {
    let [executor, _] = faulty("features.wgsl", "index < 17u", "index < 16u");
    let mut errors = KernelErrors::default();
    let check = Check::Training(Architecture::new(Shape::POINT, 0, 8), OptimiserKind::Adam);
    block_on(errors.measure(&device(&executor), check)).unwrap();
    assert_eq!(Vec::from_iter(errors.wrong()), ["features"]);
    assert!(errors.0.len() > 8, "{:?}", errors.0);
}

#[test]
fn the_report_holds_every_kernel_and_names_the_one_that_cost_a_device_its_place() {
    let host = HurriedHost::shared(|| ());
    let executors = faulty("update.wgsl", "* first[at]", "* g");
    let devices = executors.map(|executor| Device::prompt(host.clone(), executor));
    let selector = DeviceSelector::with_devices(host, devices.into(), false, drop);
    block_on(selector.device_passing(&[Check::Training(Architecture::new(Shape::POINT, 0, 128), OptimiserKind::Adam)]))
        .unwrap();
    let shares = RefCell::new(Vec::new());
    let report = block_on(device_report::write(&selector, |report| shares.borrow_mut().push(report.share)));

    let text = &report.text;
    let [cpu, wgsl] = &report.accuracies[..] else { panic!("{text}") };
    assert!(cpu.is_in_use && cpu.wrong.is_empty() && cpu.failed.is_empty(), "{text}");
    assert!(!wgsl.is_in_use && wgsl.wrong == ["update"] && wgsl.failed.is_empty(), "{text}");
    for kernel in Kernel::VARIANTS {
        assert_eq!(text.matches(&format!("\n  {kernel} ")).count(), 2, "{kernel} in {text}");
    }
    for part in ["Given up: WGSL on", "In use: CPU", "training on images: ", "sampling: ", "small-register: "] {
        assert!(text.contains(part), "no {part:?} in {text}");
    }
    assert!(report.stopped.is_none() && report.speeds.len() == 2);
    assert!(shares.borrow().is_sorted() && shares.borrow().last() < Some(&1.0));
}

/// Browsers refuse a shader past WebGPU's 16 KiB, and the native compiler does not. Firefox on Windows compiles slowly
/// well before that.
#[test]
fn no_shader_needs_more_than_half_the_workgroup_memory_that_webgpu_promises() {
    use wgpu::naga::{AddressSpace, front::wgsl::parse_str};
    let colour = Shape::LARGEST_IMAGE;
    for (shape, width) in [(ImageSet::SHAPE, 8), (colour, 128), (Shape::POINT, 16), (Shape::POINT, 512)] {
        let (model, items) =
            synthetic_model(Architecture { mixer: shape.is_image(), ..Architecture::new(shape, 10, width) }, 2);
        let step = crate::lab::training::program::TrainingProgram::new(&model, &items).unwrap().fused();
        for tiles in [Tiles::SmallWorkgroup, Tiles::LargeWorkgroup, Tiles::ImageTile] {
            for (name, source) in step.program.ops.iter().flat_map(|op| crate::compute::gpu::wgsl(op, 2, tiles)) {
                let module = parse_str(&source).unwrap();
                let shared =
                    module.global_variables.iter().filter(|(_, global)| global.space == AddressSpace::WorkGroup);
                let bytes: u32 = shared.map(|(_, global)| module.types[global.ty].inner.size(module.to_ctx())).sum();
                assert!(
                    2 * bytes <= wgpu::Limits::default().max_compute_workgroup_storage_size,
                    "{name}: {bytes} bytes"
                );
            }
        }
    }
}
