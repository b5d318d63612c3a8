//! The numbers of a view, which a pin records.

use super::on_show::{OnShow, Subject};
use super::pin::Readings;
use crate::diffusion::{Mean, SamplerKind};
use crate::lab::measure::ode_likelihood::OdeLikelihood;
use crate::lab::measure::quality::Quality;
use crate::lab::measure::straightness::{FEW_STEPS, Straightness};
use crate::lab::sampling::inspection::combine;
use crate::lab::{MeasurementResult, recent_loss};
use crate::ui::break_it::{ChainPair, OpenDemo};
use crate::ui::compare::{Comparison, Snapshot, snapshot_index};
use crate::ui::figure::numbers::{count, number};
use crate::ui::item_options::ItemOptions;
use crate::ui::lessons::DemoKind;
use crate::ui::lessons::shares::heavy_share;
use crate::ui::session::{Session, Slip, Slot, Topic};
use crate::ui::view::{FlowsPage, GaussianPair, Tab};

type Values = Vec<(String, f64)>;

/// A measurement counts only once it has run to its end.
pub fn readings(shown: OnShow) -> Readings {
    let session = if shown.is_of_main() { Some(shown.main) } else { shown.demo };
    let step = if shown.is_of_main() { shown.weights().map(|weights| weights.step) } else { None };
    let mut values = match (shown.lesson, session) {
        (Some(DemoKind::Gaussians { product }), _) => of_gaussians(shown.view.gaussians, product),
        (Some(DemoKind::Shares), Some(session)) => of_shares(session),
        (_, Some(session)) => of_model(shown, session, step),
        (_, None) => Vec::new(),
    };
    if let Some(comparison) = shown.comparison.filter(|_| shown.view.tab == Tab::Compare) {
        values.extend(of_comparison(comparison, snapshot_index(&shown.view.compare, &comparison.steps())));
    }
    if let Some(demo) = shown.break_it.filter(|demo| demo.refusal.is_none() && !shown.view.is_outcome_hidden()) {
        values.extend(of_break_it(demo));
    }
    let losses = &shown.main.training.log.losses;
    let losses = step.and_then(|step| losses.get(..step as usize)).unwrap_or(losses);
    values.extend(recent_loss(losses).filter(|_| shown.is_of_main()).map(|loss| ("loss".into(), loss)));

    let has_cursor = shown.subject() == Subject::Stage || shown.view.tab == Tab::BreakIt;
    let time = session.filter(|_| has_cursor).map(|session| ("t".into(), session.stage().level().to_string()));
    let values = values.into_iter().map(|(name, value)| (name, number(value, 3)));
    let step = if shown.is_of_main() { Some(losses.len() as u32) } else { shown.compared_step() };
    time.into_iter().chain(values).chain(step.map(|step| ("training step".into(), count(step)))).collect()
}

/// `step` is that of the weights on show, if the model may have others.
fn of_model(shown: OnShow, session: &Session, step: Option<u32>) -> Values {
    let of_topic = |topic| {
        let outcome = session.jobs.measurement(topic).and_then(|measurement| measurement.outcome());
        outcome.map_or_else(Vec::new, of_result)
    };
    match shown.subject() {
        Subject::Stage => {
            let quality = session.jobs.measurement(Topic::of::<Quality>());
            let is_shown = session.choices.overlays.quality && quality.is_some_and(|quality| quality.step() == step);
            [of_stage(session), if is_shown { of_topic(Topic::of::<Quality>()) } else { Vec::new() }].concat()
        }
        Subject::Flows(FlowsPage::Straighten) => {
            let before = of_topic(Topic::second::<Straightness>()).into_iter();
            before.map(|(name, value)| (name + " before", value)).chain(of_topic(Topic::of::<Straightness>())).collect()
        }
        _ => shown.long_measurements().into_iter().flat_map(of_topic).collect(),
    }
}

fn of_gaussians(GaussianPair([first, second]): GaussianPair, product: bool) -> Values {
    let result = if product { ("product", first.times(second)) } else { ("convolution", first.convolved(second)) };
    let moments = [("first", first), ("second", second), result].map(|(name, gaussian)| {
        [(format!("{name}'s mean"), gaussian.mean), (format!("{name}'s deviation"), gaussian.variance.sqrt())]
    });
    moments.concat()
}

fn of_shares(session: &Session) -> Values {
    let ends = session.jobs.chain(Slot::Reverse).and_then(|chain| chain.exact(chain.timeline.last_index()));
    let data = &session.data.shown;
    let samples = ends.map(|ends| ("samples' share in the heavy cluster".into(), heavy_share(&ends.x)));
    samples.into_iter().chain([("data's share".into(), heavy_share(&data.values(0..data.count())))]).collect()
}

/// At the cursor, or where a chain stopped.
fn of_break_it(demo: OpenDemo) -> Values {
    let Some(ChainPair { correct, broken, index }) = demo.chains() else { return Vec::new() };
    let values_an_item = demo.correct.training.origin.shape.len() as f64;
    let mut values = Vec::new();
    for (name, chain) in [("correct", correct), (if demo.slip.is_some() { "broken" } else { "yours" }, broken)] {
        let Some(index) = chain.frames.len().checked_sub(1).map(|last| last.min(index)) else { continue };
        values.push((format!("root mean square of xₜ, {name}"), chain.size(index) / values_an_item.sqrt()));
        if demo.slip == Some(Slip::NoAnnealing) {
            let frame = &chain.frames[index];
            let unscaled = combine(&[(frame.level.signal().recip(), &frame.x.items(0..chain.count()))]);
            values.push((format!("share in the heavy cluster, {name}"), heavy_share(&unscaled)));
        }
    }
    values
}

/// With several seeds, each score is their mean.
fn of_comparison(comparison: &Comparison, snapshot: usize) -> Values {
    let mut values = Vec::new();
    for (side, place) in ["left", "right"].into_iter().enumerate() {
        let mut add = |name: &str, score: fn(&Snapshot) -> Option<f64>| {
            let mean: Option<Mean> = comparison.seeds(side).map(|run| score(run.snapshots.get(snapshot)?)).collect();
            values.extend(mean.map(|mean| (format!("{name}, {place}"), mean.value)));
        };
        add("bound in bits/dim", |snapshot| Some(snapshot.bound?.value));
        add("distance", |snapshot| Some(snapshot.quality?.distance));
    }
    values
}

fn of_stage(session: &Session) -> Values {
    let level = session.stage().level();
    let shape = session.training.origin.shape;
    let mut values = vec![("ᾱ", level.signal().powi(2)), ("σ", level.sigma())];
    if let Some(chain) = session.stage().chain() {
        let size =
            chain.computed_index(session.stage().cursor()).map(|index| chain.size(index) / (shape.len() as f64).sqrt());
        values.extend(size.map(|size| ("root mean square of xₜ", size)));
        values.extend(chain.steering_gap(shape).map(|gap| ("final gap to the target", gap)));
    }
    if let Some(step) = session.stage().inspection().filter(|_| ItemOptions::of(shape).lie_on_a_plane) {
        let followed = [
            ("followed xₜ, across", step.x[0]),
            ("its ε̂, across", step.noise[0]),
            ("its x̂₀, across", step.estimate[0]),
        ];
        values.extend(followed.map(|(name, value)| (name, value.into())));
    }
    values.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

fn of_result(result: &MeasurementResult) -> Values {
    let named = |values: &[(&str, f64)]| Vec::from_iter(values.iter().map(|&(name, value)| (name.into(), value)));
    match result {
        MeasurementResult::Quality(it) => {
            named(&[("distance", it.distance), ("precision", it.precision), ("recall", it.recall)])
        }
        MeasurementResult::Scores(it) => named(&[
            ("prior", it.prior.value),
            ("steps", it.steps.value),
            ("decoder", it.decoder.value),
            ("bound in bits/dim", it.bound.value),
        ]),
        MeasurementResult::OdeLikelihood(OdeLikelihood(bits)) => named(&[("−log p in bits/dim", bits.value)]),
        MeasurementResult::RateDistortion(it) => it.points.last().map_or_else(Vec::new, |last| {
            named(&[("rate at t = 1", last.rate), ("distortion at t = 1", last.distortion), ("decoder", it.decoder)])
        }),
        MeasurementResult::Inversion(it) => named(&[("error on return", it.error())]),
        MeasurementResult::Straightness(it) => {
            let errors =
                FEW_STEPS.into_iter().zip(it.errors()).map(|(steps, error)| (format!("{steps}-step error"), error));
            named(&[("bend", it.value)]).into_iter().chain(errors).collect()
        }
        MeasurementResult::Race(race) => {
            let entries = race.entries.iter().filter(|entry| {
                matches!(entry.sampler, SamplerKind::Euler | SamplerKind::Heun) && entry.network_calls > 16
            });
            entries
                .filter_map(|it| {
                    Some((format!("{}'s error, {} calls", it.sampler.rule().label, it.network_calls), it.error?))
                })
                .collect()
        }
        _ => Vec::new(),
    }
}
