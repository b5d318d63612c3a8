use super::*;
use crate::lab::measure::floor::loss_floor;

/// Between two points ±a, the posterior's variance is a²(1 − E tanh(s + √s z)), with s = a²/σ².
#[test]
fn the_floor_of_two_points_is_its_closed_form_and_of_one_point_a_class_is_zero() {
    let host = NativeHost::shared();
    let data = crate::data::PointSet::named("labelled-pinwheel").unwrap().dataset().training.balanced(2);
    let mut unlabelled = data.clone();
    unlabelled.labels = None;
    let half_gap = f64::from(crate::compute::cpu::squared_distance(&data.item(0), &data.item(1))) / 4.0;
    let variance = |snr: f64| {
        let s = half_gap * snr;
        let term = |z: f64| (s + s.sqrt() * z).tanh() * (-z * z / 2.0).exp() * 0.01 / std::f64::consts::TAU.sqrt();
        half_gap * (1.0 - (-800..=800).map(|step| term(0.01 * f64::from(step))).sum::<f64>())
    };
    for recipe in [Recipe::Ddpm, Recipe::Fast] {
        let mut experiment = Experiment::new("labelled-pinwheel", recipe);
        experiment.optimiser.label_dropout = 0.0;
        let schedule = Schedule::new(&experiment.schedule).unwrap();
        let at = |t: usize| {
            let snr = schedule.level(t).log_snr().exp();
            let weight = if recipe == Recipe::Ddpm { 1.0 } else { 1.0 / schedule.alpha_bar(t) };
            weight * snr * variance(snr) / 2.0
        };
        let expected = (1..=1000).map(at).sum::<f64>() / 1000.0;
        let floor = |data| block_on(loss_floor(host.as_ref(), &experiment, &schedule, data));
        assert!((floor(&unlabelled) / expected - 1.0).abs() < 0.05, "{} against {expected}", floor(&unlabelled));
        assert!(floor(&data) < 1e-9);
    }
}
