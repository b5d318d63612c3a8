//! The correct samples beside the broken ones, and a third figure that shows the cause.

use egui::{RichText, Ui, vec2};

use super::cases::Case;
use super::{ChainPair, OpenDemo, cards, clusters};
use crate::diffusion::Visit;

use crate::lab::sampling::inspection::combine;
use crate::ui::explore::coordinates;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::export::main_figure;
use crate::ui::figure::items::titled_samples;
use crate::ui::session::{ChainFrames, Session, Slip, Slot};
use crate::ui::widgets::layout::{height_in_view, side_by_side};
use crate::ui::widgets::theme::{self, Palette};

/// While `is_hidden`, only the correct chain's end is on show.
pub fn show(ui: &mut Ui, demo: OpenDemo, is_hidden: bool) {
    let width = ui.available_width();
    let wide = width > 800.0;
    let height = if wide { (height_in_view(ui) - 44.0).clamp(240.0, 0.42 * width) } else { 0.58 * width };
    let has_row_below = !wide && !is_hidden;
    let cause = |ui: &mut Ui| match demo.slip {
        Slip::ShortChain => starts(ui, demo.broken),
        Slip::NoAnnealing => shares(ui, demo),
        _ => sizes(ui, demo),
    };
    let caption = Case::of(demo.slip).change;
    main_figure(ui, "Broken chain", caption, height + if has_row_below { 206.0 } else { 0.0 }, |ui| {
        side_by_side(ui, if wide && !is_hidden { 3 } else { 2 }, height, |ui, column| match column {
            1 if is_hidden => {
                ui.vertical_centered(|ui| {
                    ui.label(RichText::new("broken").font(theme::bold(13.0)).color(Palette::of(ui).noise))
                });
                cards::blank(ui, ui.available_rect_before_wrap());
            }
            0 | 1 => samples(ui, demo, column == 1, is_hidden),
            _ => cause(ui),
        });
        if has_row_below {
            ui.allocate_ui(vec2(width, 200.0), cause);
        }
    });
}

fn samples(ui: &mut Ui, demo: OpenDemo, broken: bool, at_end: bool) {
    let palette = Palette::of(ui);
    let colour = if broken { palette.noise } else { palette.estimate };
    let mut title = String::from(if broken { "broken" } else { "correct" });
    let mut values = Vec::new();
    if let Some(pair) = demo.chains()
        && let chain = if broken { pair.broken } else { pair.correct }
        && let Some(frame) = chain.frames.get(pair.index).filter(|_| !at_end).or(chain.frames.last())
    {
        let stopped = chain.failure.is_some() && pair.index + 1 >= chain.frames.len();
        let chosen = demo.correct.choices.coordinates;
        let level = coordinates::reading(chosen, Visit { level: frame.level, predicted: false });
        title +=
            &format!(", {}{} = {level}", if stopped { "stopped at " } else { "" }, coordinates::letters(chosen)[1]);
        values = combine(&[(chosen.scale(frame.level), &frame.x.items(0..chain.count()))]);
    }
    if demo.slip == Slip::NoAnnealing {
        return clusters::show(ui, title, colour, &demo.broken.data.shown, &values);
    }
    titled_samples(ui, RichText::new(title).color(colour), &demo.broken.data.shown, &values, &[]);
}

/// Where the short forward chain ends, beside where sampling starts.
fn starts(ui: &mut Ui, session: &Session) {
    let data = &session.data;
    let height = ui.available_height();
    let end = session.forward_chain().filter(|chain| chain.is_complete()).and_then(|chain| chain.frames.last());
    let start = session.jobs.chain(Slot::Reverse).and_then(|chain| chain.frames.first());
    side_by_side(ui, 2, height, |ui, place| {
        let (title, frame) = [("forward, at T", end), ("true noise", start)][place];
        let values = frame.map_or_else(Vec::new, |frame| frame.x.items(0..8));
        titled_samples(ui, title.into(), &data.shown, &values, &[]);
    });
}

fn shares(ui: &mut Ui, demo: OpenDemo) {
    let palette = Palette::of(ui);
    let Some(ChainPair { correct, broken, index }) = demo.chains() else { return };
    let chains = [("correct", palette.estimate, correct), ("broken", palette.noise, broken)];
    crate::ui::lessons::shares::chart(ui, &demo.correct.data.shown, &chains, Some(index as f64));
}

fn sizes(ui: &mut Ui, demo: OpenDemo) {
    let palette = Palette::of(ui);
    let session = demo.broken;
    let curve = |chain: &ChainFrames| {
        chain
            .frames
            .iter()
            .enumerate()
            .step_by(2)
            .map(|(index, frame)| [frame.level.time, chain.size(index)])
            .collect::<Vec<_>>()
    };
    let series = demo.chains().into_iter().flat_map(|ChainPair { correct, broken, .. }| {
        [
            Series::new("correct", palette.estimate, Mark::Solid, curve(correct)),
            Series::new("broken", palette.noise, Mark::Solid, curve(broken)),
        ]
    });
    let x_span = [session.training.schedule.timesteps() as f64, 0.0];
    let cursor = Some(session.stage().level().time);
    let help = "The root mean square of the samples' distances from the origin.";
    let title = "size of the samples, ‖xₜ‖";
    let log = demo.slip == Slip::PlusSign;
    Chart {
        title,
        help,
        x_label: "t",
        x_span,
        log,
        legend: true,
        series: series.collect(),
        cursor,
        ..Chart::default()
    }
    .show(ui);
}
