//! The correct samples beside the broken ones, and the figures that show the cause.

use egui::{Align2, RichText, Ui, vec2};

use super::cases::Case;
use super::demo::TRAINING_STEPS;
use super::writing::texts;
use super::{ChainPair, OpenDemo, clusters, coefficients};
use crate::diffusion::Visit;
use crate::diffusion::formula::{Line, Verdict};
use crate::lab::sampling::inspection::combine;
use crate::ui::explore::coordinates;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::export::main_figure;
use crate::ui::figure::items::titled_samples;
use crate::ui::figure::numbers::count;
use crate::ui::session::{ChainFrames, Session, Slip, Slot};
use crate::ui::view::Lines;
use crate::ui::widgets::layout::{sentence, side_by_side};
use crate::ui::widgets::note;
use crate::ui::widgets::theme::{self, Palette};

const CHART_HEIGHT: f32 = 160.0;
const LEAST_CHART_WIDTH: f32 = 170.0;

/// For a mistake that is in no line. While `is_hidden`, only the correct chain's end is on show.
pub fn of_models(ui: &mut Ui, demo: OpenDemo, is_hidden: bool, room: f32) {
    let width = ui.available_width();
    let wide = width > 800.0;
    let height = if wide { room.clamp(240.0, 0.42 * width) } else { 0.58 * width };
    let has_row_below = !wide && !is_hidden;
    let cause = |ui: &mut Ui| match demo.slip {
        Some(Slip::ShortChain) => starts(ui, demo.broken),
        Some(Slip::NoAnnealing) => shares(ui, demo),
        _ => sizes(ui, demo),
    };
    let caption = demo.slip.map_or("", |slip| Case::of(slip).change);
    main_figure(ui, "Broken chain", caption, height + if has_row_below { 206.0 } else { 0.0 }, |ui| {
        side_by_side(ui, if wide && !is_hidden { 3 } else { 2 }, height, |ui, column| match column {
            0 | 1 => samples(ui, demo, column == 1, is_hidden),
            _ => cause(ui),
        });
        if has_row_below {
            ui.allocate_ui(vec2(width, 200.0), cause);
        }
    });
}

/// The charts of a line's coefficients and of the samples' size, in rows.
struct Charts {
    check: Option<(Line, Verdict)>,
    terms: usize,
    columns: usize,
    rows: usize,
}

impl Charts {
    /// There are none while a line cannot run.
    fn of(ui: &Ui, demo: OpenDemo, lines: &Lines) -> Option<Self> {
        let check = coefficients::telling_check(ui, lines);
        let terms = check.as_ref().map_or(0, |(_, verdict)| verdict.curves.len());
        let count = terms + 1;
        let columns = if ui.available_width() >= count as f32 * LEAST_CHART_WIDTH { count } else { 2 };
        demo.refusal.is_none().then_some(Self { check, terms, columns, rows: count.div_ceil(columns) })
    }

    fn show(&self, ui: &mut Ui, demo: OpenDemo) {
        for row in 0..self.rows {
            ui.push_id(row, |ui| {
                side_by_side(ui, self.columns, CHART_HEIGHT, |ui, column| {
                    match (&self.check, row * self.columns + column) {
                        (Some(check), term) if term < self.terms => coefficients::chart(ui, check, term),
                        (_, chart) if chart == self.terms => sizes(ui, demo),
                        _ => {}
                    }
                });
            });
        }
    }
}

/// Of charts, for any line.
fn most_rows(ui: &Ui) -> f32 {
    if ui.available_width() < 4.0 * LEAST_CHART_WIDTH { 2.0 } else { 1.0 }
}

pub fn samples_height(width: f32, room: f32) -> f32 {
    room.max(240.0).min(0.56 * width)
}

/// The two sets of samples over their charts.
pub fn of_lines(ui: &mut Ui, demo: OpenDemo, lines: &Lines, is_hidden: bool, room: f32) {
    let charts = Charts::of(ui, demo, lines).filter(|_| !is_hidden);
    let pitch = CHART_HEIGHT + ui.spacing().item_spacing.y;
    let height = samples_height(ui.available_width(), room - most_rows(ui) * pitch - 20.0);
    let rows = charts.as_ref().map_or(0, |charts| charts.rows);
    main_figure(ui, "Broken chain", &caption(demo, lines), height + rows as f32 * pitch, |ui| {
        side_by_side(ui, 2, height, |ui, side| samples(ui, demo, side == 1, is_hidden));
        charts.iter().for_each(|charts| charts.show(ui, demo));
    });
    note(ui, setting(demo));
}

/// On a narrow screen the samples come before the lines, and [`below_lines`] has the rest.
pub fn of_samples(ui: &mut Ui, demo: OpenDemo, lines: &Lines, is_hidden: bool) {
    let height = samples_height(ui.available_width(), f32::INFINITY);
    main_figure(ui, "Broken chain", &caption(demo, lines), height, |ui| {
        side_by_side(ui, 2, height, |ui, side| samples(ui, demo, side == 1, is_hidden));
    });
}

pub fn below_lines(ui: &mut Ui, demo: OpenDemo, lines: &Lines) {
    ui.scope(|ui| {
        // If the page became shorter while a line is unfinished, it would scroll under the user's cursor.
        ui.set_min_height(CHART_HEIGHT * most_rows(ui));
        Charts::of(ui, demo, lines).iter().for_each(|charts| charts.show(ui, demo));
    });
    note(ui, setting(demo));
}

/// A saved or pinned figure has no fields beside it, so this also gives the text of each changed line.
fn caption(demo: OpenDemo, lines: &Lines) -> String {
    let changed = texts(lines).filter(|(line, _)| lines.contains_key(line));
    let changed = changed.map(|(line, text)| format!(" {}: {}.", line.label(), text.replace(char::is_control, " ")));
    setting(demo) + &String::from_iter(changed)
}

/// What the two sides have in common, and what the correct one is.
fn setting(demo: OpenDemo) -> String {
    let Some(writing) = demo.writing else { return String::new() };
    let networks = match (&writing.training, demo.is_training) {
        (None, _) => "One pretrained network, the same noise".into(),
        (Some(_), true) => format!("Training two networks for {} steps on the same batches", count(TRAINING_STEPS)),
        (Some(_), false) => "Two networks trained on the same batches, the same noise".into(),
    };
    let steps = demo.leader().stage().timeline().steps();
    format!("{networks}, {steps} strides. Correct is the paper's training, sampled by {}.", writing.rule)
}

fn side_name(demo: OpenDemo, broken: bool) -> &'static str {
    match (broken, demo.slip) {
        (false, _) => "correct",
        (true, Some(_)) => "broken",
        (true, None) => "yours",
    }
}

/// In place of samples that the user has yet to predict, or to write the lines for.
fn blank(ui: &mut Ui, title: RichText, reason: Option<&str>) {
    let palette = Palette::of(ui);
    ui.vertical_centered(|ui| ui.label(title.font(theme::bold(13.0))));
    let rect = ui.available_rect_before_wrap();
    ui.painter().rect_filled(rect, 4, palette.page.lerp_to_gamma(palette.noise, 0.1));
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, "?", theme::bold(48.0), palette.noise);
    if let Some(reason) = reason {
        let below = rect.with_min_y(rect.center().y + 24.0).shrink(8.0);
        ui.place(below, egui::Label::new(sentence(reason)).wrap());
    }
}

/// The cursor's frame, or while they are computed the last that both have. Else equal chains would look different.
fn common_index(pair: &ChainPair) -> usize {
    let going = [pair.correct, pair.broken].into_iter().filter(|chain| !chain.is_complete() && chain.failure.is_none());
    going.map(|chain| chain.frames.len().saturating_sub(1)).fold(pair.index, usize::min)
}

fn samples(ui: &mut Ui, demo: OpenDemo, broken: bool, is_hidden: bool) {
    let palette = Palette::of(ui);
    let colour = if broken { palette.noise } else { palette.estimate };
    let mut title = String::from(side_name(demo, broken));
    if broken && (is_hidden || demo.refusal.is_some()) {
        return blank(ui, RichText::new(title).color(colour), demo.refusal);
    }
    let mut values = Vec::new();
    if let Some(pair) = demo.chains()
        && let chain = if broken { pair.broken } else { pair.correct }
        && let index = common_index(&pair)
        && let Some(frame) = chain.frames.get(index).filter(|_| !is_hidden).or(chain.frames.last())
    {
        let stopped = chain.failure.is_some() && pair.index + 1 >= chain.frames.len();
        let chosen = demo.correct.choices.coordinates;
        let level = coordinates::reading(chosen, Visit { level: frame.level, predicted: false });
        if let Some(step) = chain.training_step().filter(|_| demo.writing.is_some_and(|it| it.training.is_some())) {
            title += &format!(", step {}", count(step));
        }
        title +=
            &format!(", {}{} = {level}", if stopped { "stopped at " } else { "" }, coordinates::letters(chosen)[1]);
        if index < pair.index && !is_hidden {
            title += ", computing…";
        }
        values = combine(&[(chosen.scale(frame.level), &frame.x.items(0..chain.count()))]);
    }
    if demo.slip == Some(Slip::NoAnnealing) {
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
            Series::new(side_name(demo, true), palette.noise, Mark::Solid, curve(broken)),
        ]
    });
    let x_span = [session.training.schedule.timesteps() as f64, 0.0];
    let cursor = Some(session.stage().level().time);
    let help = "The root mean square of the samples' distances from the origin.";
    let title = "size of the samples, ‖xₜ‖";
    let log = demo.chains().is_some_and(|pair| pair.broken.failure.is_some());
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
