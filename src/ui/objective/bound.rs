//! The variational bound, term by term.

use egui::{RichText, Ui};

use super::item_pages::ItemPages;
use super::measuring::{
    choose_variance, chosen_variance, likelihood_tex, measure_button, measured_split, output_note, progress_note,
    with_error, with_error_band,
};
use crate::lab::MeasurementKind;
use crate::lab::measure::bound::BoundSettings;
use crate::lab::training::scores::Scores;
use crate::ui::explore::over_log_time;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::formula::{formula, tinted};

use crate::ui::figure::panels::figures;
use crate::ui::session::{Provenance, Session, Topic};
use crate::ui::widgets::layout::paragraph;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{note, theme};

pub fn show(ui: &mut Ui, session: &Session) {
    let pages = ItemPages::of(&session.data);
    introduce(ui, session);
    let count = session.data.measurable().min(pages.bound_items);
    let times = (1..=session.training.schedule.timesteps()).rev().collect();
    let controls = ui.horizontal_wrapped(|ui| {
        let kind = MeasurementKind::Scores(BoundSettings { count, times });
        let measurement = measure_button(ui, session, Topic::of::<Scores>(), "Measure", chosen_variance(session), kind);
        choose_variance(ui, session);
        measurement
    });
    let measurement = controls.inner;
    let nothing = Scores::default();
    let scores = measurement.as_ref().and_then(|measurement| measurement.found::<Scores>()).unwrap_or(&nothing);
    let progress =
        format!("{} of {count} {} items, each at every t", scores.bound.count, measured_split(&session.data));
    progress_note(ui, session, measurement.as_deref(), &progress);
    ui.horizontal_wrapped(|ui| totals(ui, scores));
    if session.data.provenance == Provenance::OwnSamples {
        note(
            ui,
            "These are the model's own samples, so this says nothing of how it fits real images. Open some to measure on those.",
        );
    }
    output_note(ui, session);
    if let Some(text) = pages.bound_note {
        note(ui, text);
    }
    figures(ui, 2, 2, |ui, index| [terms, running_sum][index](ui, session, scores));
}

fn introduce(ui: &mut Ui, session: &Session) {
    let palette = Palette::of(ui);
    let parts = [(palette.kick, "L_T"), (palette.state, r"\textstyle\sum_{t=2}^T L_{t-1}"), (palette.estimate, "L_0")]
        .map(|(colour, tex)| tinted(colour, tex));
    formula(ui, &format!(r"-\log {} \le {}", likelihood_tex(&session.data), parts.join(" + ")), 18.0);
    let given = if session.data.has_classes() { " once each item's class is known" } else { "" };
    paragraph(
        ui,
        format!(
            "The cost of describing unseen data with this model{given}, from above. The prior term pays for starting from pure noise, each step term for the model's step differing from the true posterior, and the decoder for the last step onto the data."
        ),
    );
}

fn totals(ui: &mut Ui, scores: &Scores) {
    let palette = Palette::of(ui);
    let named = [
        ("prior", scores.prior, palette.kick),
        ("+  steps", scores.steps, palette.state),
        ("+  decoder", scores.decoder, palette.estimate),
        ("=  bound", scores.bound, palette.text),
    ];
    for (name, mean, colour) in named {
        let text = RichText::new(format!("{name} {}", with_error(&mean))).font(theme::bold(14.0)).color(colour);
        ui.add(egui::Label::new(text).extend()).on_hover_text("The mean over items, and its standard error.");
    }
    ui.label("bits/dim");
}

fn terms(ui: &mut Ui, session: &Session, scores: &Scores) {
    let palette = Palette::of(ui);
    let last = session.training.schedule.timesteps() as f64;
    let steps = &scores.times[..scores.times.len().saturating_sub(1)];
    let mut series = with_error_band("step terms", palette.state, steps, |at| at.term);
    let ends = [("prior", palette.kick, last, scores.prior), ("decoder", palette.estimate, 1.0, scores.decoder)];
    series.extend(ends.map(|(name, colour, t, mean)| {
        Series::new(name, colour, Mark::Rings, (mean.count > 0).then_some([t, mean.value]))
    }));
    let help = "Faint lines lie one standard error to either side.";
    let chart = Chart { title: "each term, in bits/dim", help, series, log: true, legend: true, ..Chart::default() };
    over_log_time(ui, session, chart);
}

fn running_sum(ui: &mut Ui, session: &Session, scores: &Scores) {
    let colour = Palette::of(ui).text;
    let series = with_error_band("prior and all terms down to t", colour, &scores.times, |at| at.running_sum);
    let help = "It ends at the bound. Where it climbs is where the bits are spent.";
    over_log_time(
        ui,
        session,
        Chart { title: "running sum, in bits/dim", help, series, legend: true, ..Chart::default() },
    );
}
