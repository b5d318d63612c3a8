//! Optimal transport and reflow.

use super::*;

use crate::compute::Shape;
use crate::compute::testing::{assert_close, both_executors, normals};
use crate::data::ImageSet;
use crate::diffusion::{Coupling, Sampler, optimal_pairing};
use crate::lab::measure::straightness::Straightness;
use crate::lab::model::teacher::PairPlan;
use crate::lab::sampling::inspection::root_mean_square_gap;
use crate::lab::training::reflow::PairMaker;

fn orders(count: usize) -> Vec<Vec<usize>> {
    let longer =
        |order: Vec<usize>| (0..count).map(move |place| [&order[..place], &[count - 1], &order[place..]].concat());
    if count == 0 { vec![Vec::new()] } else { orders(count - 1).into_iter().flat_map(longer).collect() }
}

#[test]
fn the_pairing_is_the_best_of_all_that_keep_to_the_labels() {
    for seed in 0..20 {
        let [items, noises] = [2 * seed, 2 * seed + 1].map(|seed| normals(seed, 24));
        let labels = if seed % 2 == 0 { [0; 6] } else { [1, 0, 1, 1, 0, 1] };
        let cost = |order: &Vec<usize>| {
            root_mean_square_gap(
                &items,
                &Vec::from_iter(order.iter().flat_map(|&noise| &noises[4 * noise..][..4]).copied()),
            )
        };
        let allowed = orders(6).into_iter().filter(|order| order.iter().map(|&noise| labels[noise]).eq(labels));
        assert_eq!(Some(optimal_pairing(&items, &noises, &labels)), allowed.min_by(|a, b| cost(a).total_cmp(&cost(b))));
    }
}

fn flow(data: &str, coupling: Coupling, steps: u32) -> (Model, Dataset) {
    let (mut model, data) = point_model(data, Recipe::Flow);
    model.experiment.coupling = coupling;
    model.experiment.optimiser.batch = 64;
    (train(&Executor::Cpu, model, &data.training, steps), data)
}

fn straightness(model: &Model) -> Straightness {
    let context =
        ChainContext { schedule: &model.experiment.build_schedule().unwrap(), data: &model.data, training: None };
    block_on(Straightness::of(&device(&Executor::Cpu), &Denoiser::Network(model.frozen().into()), context, 0)).unwrap()
}

#[test]
fn both_couplings_straighten_the_paths_and_reflow_keeps_their_ends() {
    let (teacher, data) = flow("moons", Coupling::Independent, 1000);
    let reflowed = train(&Executor::Cpu, teacher.reflowed().unwrap(), &data.training, 600);
    let [before, after, paired] =
        [&teacher, &reflowed, &flow("moons", Coupling::OptimalTransport, 1000).0].map(straightness);
    assert!(
        after.value < 0.05 * before.value && paired.value < 0.2 * before.value,
        "{:?}",
        [before.value, after.value, paired.value]
    );
    let gaps = [&before, &after].map(|model| root_mean_square_gap(&model.few_steps[0], &before.ends));
    assert!(gaps[0] > 0.5 && gaps[1] < 0.2, "{gaps:?}");
}

/// For standard normal data z is √(τ² + (1 − τ)²) times its start, and ends there. Its squared speed integrates to 2 − π/2.
#[test]
fn the_bend_of_standard_normal_data_is_its_closed_form() {
    let (mut model, _) = point_model("moons", Recipe::Fast);
    model.average = vec![0.0; model.weights.len()].into();
    let bend = straightness(&model).value;
    assert!((bend - (2.0 - std::f64::consts::FRAC_PI_2)).abs() < 0.04, "{bend}");
}

#[test]
fn a_pairs_line_passes_through_the_noise_that_the_teacher_made_its_sample_of() {
    let (teacher, _) = flow("labelled-pinwheel", Coupling::Independent, 200);
    let student = teacher.reflowed().unwrap();
    let schedule = teacher.experiment.build_schedule().unwrap();
    let source = PairMaker::of(&student).unwrap();
    assert!(block_on(source.make_round(&device(&Executor::Cpu), 200)).unwrap());
    let pairs = source.batch(&schedule, 0, 200, 50);
    let last = schedule.noisiest();
    let starts = sampling::inspection::combine(&[(last.signal(), &pairs.clean), (last.noise(), &pairs.noise)]);
    let plan = Sampler::even_euler(1000, false).plan(&schedule);
    let request = ChainRequest::from_states(
        Denoiser::Network(teacher.frozen().into()),
        &teacher.data,
        starts,
        pairs.labels,
        plan,
    );
    let context = ChainContext { schedule: &schedule, data: &teacher.data, training: None };
    let ends = block_on(last_frame(&device(&Executor::Cpu), &request, context)).unwrap();
    assert!(root_mean_square_gap(&ends, &pairs.clean) < 0.03);
}

#[test]
fn a_coupled_run_resumes_from_its_file_exactly_and_wgsl_agrees_with_it() {
    let (teacher, data) = flow("labelled-pinwheel", Coupling::Independent, 20);
    for start in [teacher.reflowed().unwrap(), flow("labelled-pinwheel", Coupling::OptimalTransport, 0).0] {
        let run = |executor: &Executor, model: &Model, steps| {
            train(executor, Model::from_bytes(&model.to_bytes()).unwrap(), &data.training, steps)
        };
        let whole = run(&Executor::Cpu, &start, 25);
        assert_eq!(run(&Executor::Cpu, &run(&Executor::Cpu, &start, 13), 12), whole);
        assert_eq!(Model::from_bytes(&whole.to_bytes()).unwrap(), whole);
        assert_close(&run(&both_executors()[1], &start, 25).losses, &whole.losses, 2e-3, "losses");
    }
}

#[test]
fn a_reflow_goes_on_by_the_plan_that_its_file_records() {
    let (teacher, data) = flow("moons", Coupling::Independent, 5);
    let with_plan = |pairs| {
        let mut student = teacher.reflowed().unwrap();
        student.teacher.as_mut().unwrap().pairs = pairs;
        Model::from_bytes(&student.to_bytes())
    };
    let plan = PairPlan { round: 7, interval: 2, rounds: 3, steps: 2 };
    let made = |steps| {
        let student = train(&Executor::Cpu, with_plan(plan).unwrap(), &data.training, steps);
        student.teacher.unwrap().made.lock().len() / 2
    };
    // The last step is checked by one more.
    assert_eq!([1, 2, 10].map(made), [7, 14, 21]);
    for unsound in
        [PairPlan { round: 0, ..plan }, PairPlan { interval: 0, ..plan }, PairPlan { rounds: 1 << 30, ..plan }]
    {
        assert!(with_plan(unsound).unwrap_err().to_string().contains("damaged"), "{unsound:?}");
    }
}

/// Checkpoints that record no plan were trained by these.
#[test]
fn the_usual_plan_of_pairs_is_that_of_the_first_release() {
    let plans = [Shape::POINT, ImageSet::SHAPE, Shape { height: 32, width: 32, channels: 3 }].map(PairPlan::usual);
    let numbers = plans.map(|plan| (plan.round, plan.interval, plan.round * plan.rounds, plan.steps));
    assert_eq!(numbers, [(256, 10, 32_768, 40), (16, 2, 16_384, 12), (16, 2, 5456, 12)]);
}
