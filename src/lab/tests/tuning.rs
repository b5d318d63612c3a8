//! The choice of a design for each size of convolution, as a hardware adapter makes it for a large network.

use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value;

use super::*;
use crate::compute::Shape;
use crate::compute::gpu::{Gpu, Tiles};
use crate::compute::testing::{assert_close, gpu};
use crate::lab::service::device_check::synthetic_model;
use crate::nn::Architecture;

/// Its convolutions are on 12×12 and 6×6 pixels, with 32 and 64 channels.
fn model() -> Model {
    let (model, _) = synthetic_model(Architecture::new(Shape { height: 24, width: 24, channels: 1 }, 0, 32), 1);
    Model { average: model.weights.clone(), ..model }
}

fn tuned(host: &Rc<dyn Host>, gpu: &Gpu) -> Option<Executor> {
    let device = Device::prompt(host.clone(), Executor::Gpu(gpu.clone(), Tiles::SmallRegister));
    let selector = DeviceSelector::with_devices(host.clone(), vec![device], false, drop);
    block_on(selector.tuned_for(&Arc::new(model().frozen()))).unwrap().map(|device| device.executor)
}

#[test]
fn each_size_is_timed_once_and_only_a_design_that_passes_the_check_is_used() {
    let host = HurriedHost::shared(|| ());
    assert!(tuned(&host, &gpu()).is_some());
    let mut timings: Value = serde_json::from_str(&block_on(host.recall_timings()).unwrap()).unwrap();
    let sizes = timings["designs"].as_array_mut().unwrap();
    let described = |size: &Value| [&size[0]["width"], &size[0]["inputs"]].map(|it| it.as_u64().unwrap());
    assert_eq!(Vec::from_iter(sizes.iter().map(described)), [[6, 64], [12, 32]]);

    // As if this adapter had found f16 the fastest, and image tiles in f32 the next.
    for size in sizes {
        let designs = size[1].as_array_mut().unwrap();
        assert_eq!(designs.len(), 5);
        designs.sort_by_key(|design| (design["half"] == false, design["tiles"] != "image-tile"));
    }
    host.remember_timings(&timings.to_string());
    let half = tuned(&host, &gpu()).unwrap();
    assert!(half.to_string().contains("f16"), "{half}");
    let mut model = model();
    model.experiment.sampler.steps = 3;
    let [rough, exact] = [&half, &Executor::Cpu].map(|executor| sample(executor, &model, 0..1, 0).unwrap());
    assert_close(&rough, &exact, 5e-3, "a chain in f16");

    let wrong_in_f16 =
        gpu().sabotaged("conv_by_image_tile.wgsl", "Staged(value)", "Staged({{ 2 if half else 1 }} * value)");
    assert!(!tuned(&host, &wrong_in_f16).unwrap().to_string().contains("f16"));
    let wrong = gpu().sabotaged("conv_by_image_tile.wgsl", "Staged(value)", "Staged(2 * value)");
    assert!(tuned(&host, &wrong).is_none());
}
