//! Against PyTorch: `tests/fixtures/make_twin_fixtures.py` makes these files.

use glam::DVec2;
use safetensors::SafeTensors;
use strum::VariantArray as _;

use super::*;
use crate::compute::gpu::Tiles;
use crate::compute::testing::{assert_close, assert_matches_reference, every_executor, gpu, run};
use crate::lab::training::program::TrainingProgram;
use crate::nn::{Network, OptimiserKind};

/// With the tiles that a hardware GPU gets. The others take minutes to compile for a whole U-Net.
fn usual_executors() -> [Executor; 2] {
    [Executor::Cpu, Executor::Gpu(gpu(), Tiles::SmallWorkgroup)]
}

fn check(executors: &[Executor], file: &[u8]) {
    let model = Model::from_bytes(file).unwrap();
    let tensors = SafeTensors::deserialize(file).unwrap();
    let tensor = |name: &str| -> Vec<f32> {
        tensors.tensor(name).unwrap().data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
    };
    let raw = tensor("data");
    let labels = Some((0..model.data.count as u32).map(|item| item % 3).collect());
    let items = if model.data.shape.is_image() {
        Items::images(model.data.shape, &raw.iter().map(|&level| level as u8).collect::<Vec<_>>(), labels)
    } else {
        let points: Vec<DVec2> = raw.chunks(2).map(|point| glam::Vec2::from_slice(point).as_dvec2()).collect();
        Dataset::from_points(&points, points.len(), labels, Vec::new()).unwrap().training
    };

    let parameters = Network::new(&model.architecture()).parameters;
    let plain = TrainingProgram::new(&model, &items).unwrap();
    let fused = TrainingProgram::new(&model, &items).unwrap().fused();
    assert!(fused.program.ops.len() < plain.program.ops.len());
    assert_matches_reference(&executors[..1], &plain.program, plain.uniforms(&model, 0), 1e-4);
    assert_matches_reference(executors, &fused.program, fused.uniforms(&model, 0), 1e-3);

    for executor in executors {
        let views = [fused.views.output, fused.views.gradients];
        let read =
            run(executor.load(&fused.program).unwrap().as_mut(), &fused.program, fused.uniforms(&model, 0), &views);
        assert_close(&read[0], &tensor("output"), 1e-4, format_args!("output on {executor}"));
        for (id, parameter) in parameters.iter().filter(|(_, parameter)| parameter.name != "frequencies") {
            let gradient: Vec<f32> = parameters.positions(id).into_iter().map(|position| read[1][position]).collect();
            assert_close(
                &gradient,
                &tensor(&format!("gradient.{}", parameter.name)),
                1e-4,
                format_args!("{} on {executor}", parameter.name),
            );
        }
        for &kind in OptimiserKind::VARIANTS {
            let mut start = model.clone();
            start.experiment.optimiser.kind = kind;
            let trained = train(executor, start, &items, 10);
            assert_close(
                &trained.losses,
                &tensor(&format!("{kind}.losses")),
                5e-4,
                format_args!("{kind}'s losses on {executor}"),
            );
            let samples = sample(executor, &trained, 0..4, 9).unwrap();
            assert_close(
                &samples,
                &tensor(&format!("{kind}.samples")),
                1e-2,
                format_args!("{kind}'s samples on {executor}"),
            );
        }
    }
}

#[test]
fn the_image_network_matches_pytorch() {
    check(&usual_executors(), include_bytes!("../../../tests/fixtures/twin_image.safetensors"));
}

#[test]
fn the_point_network_matches_pytorch() {
    check(&every_executor(), include_bytes!("../../../tests/fixtures/twin_point.safetensors"));
}

#[test]
fn the_other_outputs_and_the_learned_variance_match_pytorch() {
    check(&usual_executors(), include_bytes!("../../../tests/fixtures/twin_image_variance.safetensors"));
    check(&usual_executors(), include_bytes!("../../../tests/fixtures/twin_point_variance.safetensors"));
}

#[test]
fn the_mixer_the_skip_connection_and_the_draws_of_t_match_pytorch() {
    check(&usual_executors(), include_bytes!("../../../tests/fixtures/twin_image_mixer.safetensors"));
    check(&usual_executors(), include_bytes!("../../../tests/fixtures/twin_point_skip.safetensors"));
}

#[test]
fn score_matching_edm_flows_and_their_samplers_match_pytorch() {
    check(&usual_executors(), include_bytes!("../../../tests/fixtures/twin_point_score.safetensors"));
    check(&usual_executors(), include_bytes!("../../../tests/fixtures/twin_point_edm.safetensors"));
    check(&usual_executors(), include_bytes!("../../../tests/fixtures/twin_point_flow.safetensors"));
    check(&usual_executors(), include_bytes!("../../../tests/fixtures/twin_point_learned.safetensors"));
}

#[test]
fn a_model_whose_every_line_is_typed_matches_pytorch() {
    check(&usual_executors(), include_bytes!("../../../tests/fixtures/twin_point_typed.safetensors"));
    check(&[Executor::Cpu], include_bytes!("../../../tests/fixtures/twin_point_typed_skip.safetensors"));
}
