//! Colour images: the settings that they get, and samples without grain.

use super::*;
use crate::compute::Shape;
use crate::diffusion::{Output, Weighting};

#[test]
fn fast_predicts_x0_of_colour_images_and_otherwise_resolves_as_for_grey_ones() {
    let resolved = |channels, settings: &[Setting]| {
        let choices = ExperimentChoices::new(Recipe::Fast, settings.iter().cloned());
        choices.resolve("photos", Shape { height: 32, width: 32, channels }).unwrap()
    };
    let usual = [1, 3].map(|channels| resolved(channels, &[]).objective).map(|it| (it.output, it.weighting));
    assert_eq!(usual, [(Output::V, Weighting::VError), (Output::X0, Weighting::MinSnr)]);
    let outputs = [Output::V, Output::Epsilon, Output::X0, Output::Mean, Output::Flow].map(Setting::Output);
    for setting in outputs.into_iter().chain([Setting::LearnedVariance(true)]).map(|setting| [setting]) {
        assert_eq!(resolved(3, &setting), resolved(1, &setting), "{setting:?}");
    }
}

/// The gap between neighbouring pixels, in levels, that this share of the gaps is under. Grain raises it, and edges do not.
fn grain(values: &[f32], share: f32) -> f32 {
    let mut gaps = Vec::from_iter(values.iter().zip(&values[3..]).map(|(left, right)| 127.5 * (left - right).abs()));
    gaps.sort_by(f32::total_cmp);
    gaps[(share * gaps.len() as f32) as usize]
}

#[test]
fn flat_colours_come_out_with_far_less_grain_than_under_output_v() {
    let shape = Shape { height: 8, width: 8, channels: 3 };
    let colours = [[200, 60, 50], [50, 170, 90], [70, 80, 210], [220, 200, 60]];
    let pixels = Vec::from_iter(colours.iter().flat_map(|colour| colour.repeat(shape.pixels())));
    let data = Dataset::whole(Items::images(shape, &pixels, None), Vec::new(), None);
    let [usual, with_v] = [None, Some(Setting::Output(Output::V))].map(|setting| {
        let experiment = ExperimentChoices::new(Recipe::Fast, setting).resolve("flat", shape).unwrap();
        let model = train(&Executor::Cpu, Model::untrained(experiment, data.info.clone()).unwrap(), &data.training, 60);
        // Half of the gaps lie within a folded 2×2, whose pixels can be equal by symmetry alone.
        grain(&sample(&Executor::Cpu, &model, 0..8, 0).unwrap(), 0.75)
    });
    assert!(usual < 0.5 * with_v, "{usual} levels, against {with_v}");
}

#[test]
fn the_shipped_emoji_have_no_grain() {
    let model = block_on(load_pretrained(NativeHost::shared().as_ref(), "noto-emoji")).unwrap();
    assert_eq!(model.experiment.recipe(model.data.shape), Some(Recipe::Fast));
    let grain = grain(&sample(&Executor::Cpu, &model, 0..5, 0).unwrap(), 0.5);
    assert!(grain < 3.0, "{grain} levels");
}
