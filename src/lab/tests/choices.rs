//! What the user leaves open follows from what they chose.

use strum::VariantArray as _;

use super::*;
use crate::compute::Shape;
use crate::data::ImageSet;
use crate::diffusion::{
    BetaRange, Coupling, Output, Sampler, SamplerKind, ScheduleKind, Spacing, TimeDraw, Variance, Weighting,
};
use crate::nn::OptimiserKind;

const DATA: &str = "two-modes";
/// Enough for the slowest choice to be far better than a blur.
const EXAMPLES: usize = 200 * 256;

fn each<T: strum::VariantArray + Copy>(setting: fn(T) -> Setting) -> impl Iterator<Item = Setting> {
    T::VARIANTS.iter().copied().map(setting)
}

/// Each value of every setting that has a list, and a value on each side of the usual for the numbers that others follow.
/// A hidden t is left out, since it is there to fail.
fn training_choices() -> Vec<Setting> {
    let numbers = [
        Setting::Timesteps(30),
        Setting::Timesteps(4000),
        Setting::BetaRange(BetaRange::Given { start: 1e-4, end: 0.005 }),
        Setting::GreatestSigma(30.0),
        Setting::LogSigmaMean(-0.5),
        Setting::Skip(false),
        Setting::LearnedVariance(true),
        Setting::Coupling(Coupling::OptimalTransport),
        Setting::Stratified(false),
        Setting::Width(64),
        Setting::Batch(64),
    ];
    let schedules = each(Setting::Schedule).filter(|setting| *setting != Setting::Schedule(ScheduleKind::Custom));
    let lists = schedules
        .chain(each::<Output>(Setting::Output))
        .chain(each::<Weighting>(Setting::Weighting))
        .chain(each::<TimeDraw>(Setting::Times))
        .chain(each::<OptimiserKind>(Setting::Optimiser));
    lists.chain(numbers).collect()
}

fn sampler_choices() -> Vec<Setting> {
    let others = [Setting::Steps(10), Setting::Variance(Variance::Beta), Setting::Guidance(0.0)];
    each::<SamplerKind>(Setting::Sampler).chain(each::<Spacing>(Setting::Spacing)).chain(others).collect()
}

fn resolved(recipe: Recipe, settings: impl IntoIterator<Item = Setting>, shape: Shape) -> Result<Experiment> {
    ExperimentChoices::new(recipe, settings).resolve(DATA, shape)
}

/// The share of `points` that lie within a sixth of a deviation of one of `targets`.
fn share_near(points: &[f32], targets: &[f32]) -> f64 {
    let is_near = |point: &&[f32]| targets.chunks(2).any(|to| (to[0] - point[0]).hypot(to[1] - point[1]) < 1.0 / 6.0);
    points.chunks(2).filter(is_near).count() as f64 / (points.len() / 2) as f64
}

/// Precision and recall.
fn scores(samples: &[f32], data: &Dataset) -> [f64; 2] {
    let real = data.training.values(0..1000);
    [share_near(samples, &real), share_near(&real, samples)]
}

fn trained(experiment: Experiment, data: &Dataset) -> Model {
    let steps = EXAMPLES / experiment.optimiser.batch;
    let model = Model::untrained(experiment, data.info.clone()).unwrap();
    let mut trainer = Trainer::new(device(&Executor::Cpu), model, &data.training).unwrap();
    for _ in 0..steps {
        block_on(trainer.learn_schedule(&data.training)).unwrap();
        block_on(trainer.step()).unwrap();
    }
    block_on(trainer.finish()).unwrap().0
}

#[test]
fn every_single_choice_from_every_recipe_draws_the_data() {
    let data = PointSet::named(DATA).unwrap().dataset();
    let normal = scores(&Items::patterned(Shape::POINT, 400, 0).values(0..400), &data);
    assert!(normal[0] < 0.2, "a plain Gaussian must fail: {normal:?}");
    let mut faults = Vec::new();
    for &recipe in Recipe::VARIANTS {
        let usual = trained(Experiment::new(DATA, recipe), &data);
        let mut judge = |setting: &Setting, model: &Model| {
            let scores = sample(&Executor::Cpu, model, 0..400, 0).map(|samples| scores(&samples, &data));
            if !scores.as_ref().is_ok_and(|&[precision, recall]| precision > 0.45 && recall > 0.8) {
                faults.push(format!("{recipe} with {setting:?}: {scores:?}"));
            }
        };
        for setting in sampler_choices() {
            let sampler = usual.experiment.sampler_with(&Chosen::from_iter([setting.clone()])).unwrap();
            judge(&setting, &Model { experiment: Experiment { sampler, ..usual.experiment.clone() }, ..usual.clone() });
        }
        for setting in training_choices() {
            let experiment = resolved(recipe, [setting.clone()], Shape::POINT).unwrap();
            if experiment != usual.experiment {
                judge(&setting, &trained(experiment, &data));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_single_choice_is_kept_needs_no_warning_and_can_be_told_from_its_model() {
    let usual = Recipe::VARIANTS.iter().flat_map(|it| [(it, Shape::POINT), (it, ImageSet::SHAPE)]);
    // Only Fast has settings of its own for colour.
    for (&recipe, shape) in usual.chain([(&Recipe::Fast, Shape { channels: 3, ..ImageSet::SHAPE })]) {
        for setting in training_choices().into_iter().chain(sampler_choices()) {
            let experiment = resolved(recipe, [setting.clone()], shape).unwrap();
            let case = format!("{recipe} on {shape} with {setting:?}");
            assert!(Setting::all_of(&experiment).contains(&setting), "{case}");
            let schedule = experiment.build_schedule().unwrap();
            let warnings =
                experiment.warnings(&schedule).chain(experiment.sampler_warning(&experiment.sampler, &schedule));
            // A loss that a few steps carry is what the user asked for, and importance sampling is all that can help.
            let is_asked_for = |warning: &String| {
                matches!(setting, Setting::Weighting(_))
                    && warning.ends_with("of the others")
                    && experiment.optimiser.times == TimeDraw::Importance
            };
            assert_eq!(warnings.filter(|warning| !is_asked_for(warning)).collect::<String>(), "", "{case}");
            if !shape.is_image() {
                assert_eq!(
                    ExperimentChoices::behind(&experiment, shape).resolve(DATA, shape),
                    Ok(experiment),
                    "{case}"
                );
            }
        }
    }
}

#[test]
fn too_few_steps_are_refused_with_the_fewest_that_work_unless_the_spacing_is_named_too() {
    let mut refusals = 0;
    for &recipe in Recipe::VARIANTS {
        let experiment = Experiment::new(DATA, recipe);
        let schedule = experiment.build_schedule().unwrap();
        for (&kind, steps) in SamplerKind::VARIANTS.iter().flat_map(|kind| [(kind, 4), (kind, 10)]) {
            let named = |steps| Chosen::from_iter([Setting::Sampler(kind), Setting::Steps(steps)]);
            let refusal = match experiment.sampler_with(&named(steps)) {
                Ok(sampler) => {
                    assert!(
                        (sampler.kind, sampler.steps) == (kind, steps) && sampler.works_on(&schedule),
                        "{sampler:?}"
                    );
                    continue;
                }
                Err(error) => error.to_string(),
            };
            refusals += 1;
            let fewest = refusal.split("at least ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
            assert!(experiment.sampler_with(&named(fewest)).is_ok(), "{recipe}: {refusal}");
            assert!(experiment.sampler_with(&named(fewest - 1)).is_err(), "{recipe}: {refusal}");
            let told = experiment
                .sampler_with(&named(steps).and(&Chosen::from_iter([Setting::Spacing(Spacing::Even)])))
                .unwrap();
            assert_eq!((told.kind, told.steps, told.spacing), (kind, steps, Spacing::Even));
            assert!(
                experiment.sampler_warning(&told, &schedule).unwrap().contains(&format!("at least {fewest} steps"))
            );
        }
    }
    assert!(refusals >= 20, "sde and pc never work in 4 or 10 steps: {refusals}");
}

#[test]
fn an_earlier_choice_of_steps_gives_way_to_a_sampler_but_not_the_reverse() {
    let then = |earlier, later| {
        ExperimentChoices::new(Recipe::Fast, [earlier]).then(&Chosen::from_iter([later]), DATA, Shape::POINT)
    };
    let (choices, experiment) = then(Setting::Steps(4), Setting::Sampler(SamplerKind::Sde)).unwrap();
    assert!(experiment.sampler.steps > 100 && !choices.chosen.has(SettingName::Steps));
    let back = choices.then(&Chosen::from_iter([Setting::Sampler(SamplerKind::Ddpm)]), DATA, Shape::POINT).unwrap();
    assert_eq!(back.1, Experiment::new(DATA, Recipe::Fast));
    assert!(then(Setting::Sampler(SamplerKind::Sde), Setting::Steps(4)).unwrap_err().to_string().contains("at least"));
}

#[test]
fn every_shipped_model_has_choices_that_give_a_new_one() {
    for shipped in &crate::lab::model::shipped::SHIPPED_MODELS {
        let Model { experiment, data, .. } =
            block_on(load_pretrained(NativeHost::shared().as_ref(), shipped.name)).unwrap();
        let anew = ExperimentChoices::behind(&experiment, data.shape).resolve(shipped.data, data.shape).unwrap();
        let wanted = if shipped.teacher().is_some() { Experiment::new(shipped.data, Recipe::Flow) } else { experiment };
        assert_eq!(anew, wanted, "{}", shipped.name);
    }
}

#[test]
fn a_stored_mean_has_a_skip_connection_only_if_it_says_so_by_its_own_key() {
    let stored = r#"{"output":"mean","skip":true,"weighting":"bound","learned_variance":false}"#;
    assert!(!serde_json::from_str::<crate::Objective>(stored).unwrap().has_skip());
    let new = resolved(Recipe::Ddpm, [Setting::Output(Output::Mean)], Shape::POINT).unwrap().objective;
    assert!(serde_json::from_value::<crate::Objective>(serde_json::to_value(new).unwrap()).unwrap().has_skip());
}

#[test]
fn every_field_of_an_experiment_is_a_setting() {
    fn values(json: &serde_json::Value) -> usize {
        match json {
            serde_json::Value::Object(fields) => fields.values().map(values).sum(),
            // A pair is two settings, and the curve is one.
            serde_json::Value::Array(items) => items.len().max(1),
            _ => 1,
        }
    }
    let experiment = Experiment::new(DATA, Recipe::Ddpm);
    let others = ["data", "x0_or_mean_skip"];
    assert_eq!(Setting::all_of(&experiment).len() + others.len(), values(&serde_json::to_value(&experiment).unwrap()));
}

#[test]
fn a_samplers_calls_are_those_of_its_plan() {
    let schedule = Experiment::new(DATA, Recipe::Fast).build_schedule().unwrap();
    for sampler in SamplerKind::VARIANTS.iter().map(|&kind| Sampler::plain(kind, 7)) {
        assert_eq!(sampler.calls(), sampler.plan(&schedule).transitions.len(), "{}", sampler.kind);
    }
}
