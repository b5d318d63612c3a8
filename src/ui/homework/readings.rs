//! The numbers of a view, which a pin records.

use crate::diffusion::SamplerKind;
use crate::lab::measure::bound::Scores;
use crate::lab::measure::inversion::Inversion;
use crate::lab::measure::ode_likelihood::OdeLikelihood;
use crate::lab::measure::quality::Quality;
use crate::lab::measure::race::Race;
use crate::lab::measure::straightness::{FEW_STEPS, Straightness};
use crate::lab::{MeasurementResult, recent_loss};
use crate::ui::figure::numbers::{count, number};
use crate::ui::item_options::ItemOptions;
use crate::ui::session::{Session, Topic};
use crate::ui::view::{FlowsPage, Page, Tab, View};

/// Each with its name. A measurement counts only once it has run to its end.
pub fn readings(session: &Session, view: &View) -> Vec<(String, String)> {
    let topics: &[(Topic, &str)] = match (view.tab, view.page, view.flows) {
        (Tab::Compare | Tab::BreakIt | Tab::Lessons, ..) => return Vec::new(),
        (Tab::Explore, ..) if session.choices.overlays.quality => &[(Topic::of::<Quality>(), "")],
        (Tab::Objective, Page::Bound, _) => &[(Topic::of::<Scores>(), "")],
        (Tab::Flows, _, FlowsPage::Solvers) => &[(Topic::of::<Race>(), "")],
        (Tab::Flows, _, FlowsPage::Density) => &[(Topic::of::<OdeLikelihood>(), ""), (Topic::second::<Scores>(), "")],
        (Tab::Flows, _, FlowsPage::Inversion) => &[(Topic::of::<Inversion>(), "")],
        (Tab::Flows, _, FlowsPage::Straighten) => {
            &[(Topic::second::<Straightness>(), " before"), (Topic::of::<Straightness>(), "")]
        }
        _ => &[],
    };
    let mut values = if view.tab == Tab::Explore { of_stage(session) } else { Vec::new() };
    for &(topic, when) in topics {
        let outcome = session.jobs.measurement(topic).and_then(|measurement| measurement.outcome());
        values.extend(outcome.into_iter().flat_map(of_result).map(|(name, value)| (name + when, value)));
    }
    values.extend(recent_loss(&session.training.log.losses).map(|loss| ("loss".into(), loss)));
    let values = values.into_iter().map(|(name, value)| (name, number(value, 3)));
    let time = (view.tab == Tab::Explore).then(|| ("t".into(), session.stage().level().to_string()));
    time.into_iter().chain(values).chain([("training step".into(), count(session.training.step()))]).collect()
}

fn of_stage(session: &Session) -> Vec<(String, f64)> {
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

fn of_result(result: &MeasurementResult) -> Vec<(String, f64)> {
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
