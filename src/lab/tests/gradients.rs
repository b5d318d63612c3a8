use strum::VariantArray as _;

use super::*;
use crate::compute::Shape;
use crate::compute::gpu::Tiles;
use crate::compute::testing::{assert_matches_reference, both_executors, gpu};
use crate::diffusion::{Output, Weighting};
use crate::lab::measure::gradient_check::{LayerCheck, TOLERANCE, check};
use crate::lab::training::program::TrainingProgram;
use crate::nn::Architecture;

const IMAGE: Shape = Shape { height: 4, width: 8, channels: 1 };

/// T is so small that a stratified batch holds every t, the decoder's too, and the variance's
/// loss is not lost beside the mean's. Some of the logits are far enough out to be penalised.
fn trial(shape: Shape, output: Output) -> (Model, Items) {
    let (mut model, items) = service::device_check::synthetic_model(
        Architecture { learned_variance: true, mixer: shape.is_image(), ..Architecture::new(shape, 2, 8) },
        5,
    );
    let experiment = &mut model.experiment;
    experiment.schedule.timesteps = 5;
    experiment.sampler.steps = 5;
    experiment.objective.output = output;
    experiment.objective.weighting = Weighting::MinSnr;
    (with_variance_biases(model, &[-12.0, 0.0, 12.0]), items)
}

fn checks(executor: &Executor, model: &Model, items: &Items) -> Vec<LayerCheck> {
    let mut checks = Vec::new();
    block_on(check(&device(executor), model, items, |layer| checks.push(layer))).unwrap();
    checks
}

#[test]
fn every_output_and_the_learned_variance_pass_the_gradient_check() {
    for executor in both_executors() {
        for (shape, &output) in [IMAGE, Shape::POINT]
            .into_iter()
            .flat_map(|shape| Output::VARIANTS.iter().map(move |output| (shape, output)))
        {
            let (model, items) = trial(shape, output);
            let checks = checks(&executor, &model, &items);
            assert_eq!(checks[0].name, "variance");
            for LayerCheck { name, pairs, error } in checks {
                assert!(error < 1e-3 && pairs[0][0].abs() > 1e-8, "{name} with {output} on {executor}: {pairs:?}");
            }
        }
    }
}

#[test]
fn a_step_with_a_learned_variance_matches_the_reference() {
    let (model, items) = trial(IMAGE, Output::V);
    let mut step = TrainingProgram::new(&model, &items).unwrap().fused();
    let ops = step.gradient_ops();
    step.program.ops.truncate(ops);
    assert_matches_reference(&both_executors(), &step.program, step.uniforms(&model, 0), 1e-3);
}

#[test]
fn an_untrained_network_is_checked_in_earnest() {
    let (model, items) = trial(IMAGE, Output::V);
    let untrained = Model::untrained(model.experiment, model.data).unwrap();
    let checks = checks(&Executor::Cpu, &untrained, &items);
    assert_eq!(checks.len(), Network::new(&untrained.architecture()).parameters.layers().len());
    assert!(checks.iter().all(|layer| layer.pairs[0][1] != 0.0 && layer.error < 1e-3));
}

#[test]
fn the_check_fails_when_a_backward_op_is_broken() {
    let (model, items) = trial(IMAGE, Output::V);
    for (file, from, to, spoiled) in [
        ("epilogue.wgsl", "(1.0 - s)", "(1.0 + s)", "stem"),
        ("bound_terms.wgsl", "above * (1.0 - share)", "above", "variance"),
        ("bound_terms.wgsl", "+ PENALTY * excess", "", "variance"),
    ] {
        let checks = checks(&Executor::Gpu(gpu().sabotaged(file, from, to), Tiles::SmallRegister), &model, &items);
        let error = |name: &str| checks.iter().find(|layer| layer.name == name).unwrap().error;
        assert!(error(spoiled) > TOLERANCE && error("head") < TOLERANCE, "{file}: {checks:?}");
    }
}
