//! A schedule that the user draws, or that training learns.

use std::collections::BTreeSet;

use egui::{Key, Rect, Sense, Ui, Vec2, WidgetInfo};

use crate::diffusion::{LEARNED_KNOTS, Schedule, ScheduleKind, ScheduleSettings};
use crate::lab::measure::bound::{BoundSettings, Scores};
use crate::lab::model::abilities::Task;
use crate::lab::training::schedule_learning::INTERVAL;
use crate::lab::{Chosen, Experiment, MeasurementKind, Recipe, Setting};
use crate::ui::explore::over_time;
use crate::ui::figure::canvas::Canvas;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::export::is_offscreen;
use crate::ui::figure::panels::figures;
use crate::ui::item_options::ItemOptions;
use crate::ui::session::{Action, FlowsChoices, Session, Topic};
use crate::ui::widgets::layout::{paragraph, sentence};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, Undoable, button, note, primary_button, slider_range};

const REACH: f64 = FlowsChoices::CURVE_REACH;

/// It keeps the earlier states of the chosen curve, so that Undo also brings back one that a view has replaced.
#[derive(Default)]
pub struct SchedulePage {
    history: Undoable<Option<Vec<f64>>>,
}

fn undrawn_curve() -> Vec<f64> {
    Experiment::new("", Recipe::Ddpm).build_schedule().expect("a recipe is sound").curve(FlowsChoices::KNOTS)
}

/// The length of the chain that a drawn or a learned schedule has.
fn timesteps(session: &Session) -> usize {
    session.training.experiment.schedule.most_steps()
}

/// Starts a new model on this schedule, after a question if that would lose training.
fn train_on(session: &Session, kind: ScheduleKind, curve: Vec<f64>) {
    session.send(Action::TrainWith(Chosen::from_iter([
        Setting::Schedule(kind),
        Setting::Curve(curve),
        Setting::Timesteps(timesteps(session)),
    ])));
}

impl SchedulePage {
    pub fn show(&mut self, ui: &mut Ui, session: &Session) {
        paragraph(
            ui,
            format!(
                "Drag the dots to draw a schedule, and train on it. Or let training find one: every {INTERVAL} steps it moves the two ends to lower the bound, and the shape to make every step cost the same. Equal costs make an estimate from one random t as steady as it can be."
            ),
        );
        self.history.set(session.choices.flows.curve.clone());
        let curve = self.history.value.clone().unwrap_or_else(undrawn_curve);
        let settings = ScheduleSettings::new(ScheduleKind::Custom, timesteps(session));
        let refusal = Schedule::along(&curve, &settings).err().map(|error| sentence(&error.to_string()));
        ui.horizontal_wrapped(|ui| {
            let help = refusal
                .as_deref()
                .unwrap_or("Start a new model on the drawn curve, with the other settings as they are.");
            if ui
                .add_enabled_ui(refusal.is_none() && !session.data.is_absent(), |ui| {
                    primary_button(ui, "Train on my curve", 132.0, help)
                })
                .inner
            {
                train_on(session, ScheduleKind::Custom, curve.clone());
            }
            if ui
                .add_enabled_ui(!session.data.is_absent(), |ui| {
                    button(ui, "Learn a schedule", "Start a new model whose schedule moves as it trains.")
                })
                .inner
            {
                train_on(session, ScheduleKind::Learned, Vec::new());
            }
            self.history.undo_button(ui);
        });
        let own = format!(
            "Blue is your model's {} schedule, and orange the drawn one.",
            session.training.experiment.schedule.kind
        );
        note(ui, refusal.unwrap_or(own));
        figures(ui, 2, 2, |ui, index| {
            if index == 0 {
                self.history.edit(ui, |ui, drawn| {
                    let mut moved = curve.clone();
                    editor(ui, &session.training.schedule, settings.timesteps, &mut moved);
                    if moved != curve {
                        *drawn = Some(moved);
                    }
                });
            } else {
                costs(ui, session);
            }
        });
        session.choose(|choices| choices.flows.curve.clone_from(&self.history.value));
    }
}

fn editor(ui: &mut Ui, own: &Schedule, timesteps: usize, curve: &mut [f64]) {
    let palette = Palette::of(ui);
    let last = timesteps as f64;
    let canvas =
        Canvas::new(ui, ui.max_rect(), "log SNR", "t", [[1.03 * last, -0.03 * last], [-REACH - 1.0, REACH + 1.0]]);
    let spread = |curve: &[f64]| {
        Vec::from_iter(
            (0..)
                .zip(curve)
                .map(|(knot, &value)| [1.0 + (last - 1.0) * f64::from(knot) / (curve.len() - 1) as f64, value]),
        )
    };
    canvas.line(spread(&own.curve(201)).into_iter(), (2.4, palette.state));
    canvas.line(spread(curve).into_iter(), (1.6, palette.noise));
    for (knot, point) in spread(curve).into_iter().enumerate() {
        let centre = canvas.place(point);
        let mut radius = 5.0;
        if !is_offscreen(ui) {
            let name = format!("log SNR at t = {:.0}", point[0]);
            let handle =
                ui.interact(Rect::from_center_size(centre, Vec2::splat(26.0)), ui.scope_id().with(knot), Sense::drag());
            handle.widget_info(|| WidgetInfo::slider(true, point[1], &name));
            slider_range(&handle, -REACH..=REACH);
            if let Some(pointer) = handle.interact_pointer_pos().filter(|_| handle.dragged()) {
                curve[knot] = canvas.y_at(pointer.y);
            }
            if handle.has_focus() {
                ui.memory_mut(|memory| {
                    memory.set_focus_lock_filter(
                        handle.id,
                        egui::EventFilter { vertical_arrows: true, ..Default::default() },
                    )
                });
                curve[knot] += 0.25
                    * ui.input(|input| {
                        input.num_presses(Key::ArrowUp) as f64 - input.num_presses(Key::ArrowDown) as f64
                    });
            }
            curve[knot] = curve[knot].clamp(-REACH, REACH);
            radius += 2.0 * f32::from(handle.hovered() || handle.dragged() || handle.has_focus());
            handle.named(&name, "");
        }
        canvas.painter.circle(centre, radius, palette.noise, (1.5, palette.page));
    }
}

/// From the largest down: the first few steps, and those on each side of every knot. Between two knots all steps
/// are equally long in log SNR, so the costliest is at one end.
fn cost_times(last: usize) -> Vec<usize> {
    let gaps = LEARNED_KNOTS - 1;
    let knots = (0..=gaps).map(|knot| 1 + (knot * (last - 1) + gaps / 2) / gaps);
    let times = BTreeSet::from_iter(knots.flat_map(|t| [t, t + 1]).chain([2, 5, 8, 14]));
    times.into_iter().rev().filter(|t| (2..=last).contains(t)).collect()
}

fn costs(ui: &mut Ui, session: &Session) {
    if let Err(error) = session.training.experiment.abilities().check(Task::STEP_COSTS) {
        return paragraph(ui, sentence(&error.to_string()));
    }
    let colour = Palette::of(ui).state;
    let last = session.training.schedule.timesteps();
    let count = ItemOptions::of(session.training.origin.shape).cost_items;
    let kind = MeasurementKind::Scores(BoundSettings { count, times: cost_times(last) });
    let variance = session.training.experiment.bound_variance();
    let measure = || session.measurements().follow(Topic::second::<Scores>(), variance, kind);
    let measurement = (!session.data.is_absent()).then(measure).flatten();
    let scores = measurement.as_ref().and_then(|measurement| measurement.found::<Scores>());
    let terms = scores.iter().flat_map(|scores| &scores.times).filter(|at| (2..=last).contains(&at.t));
    let series = vec![Series::new("step terms", colour, Mark::Solid, terms.map(|at| [at.t as f64, at.term.value]))];
    let help = "Your model's term of the bound at each t, in bits/dim. A learned schedule evens these out.";
    over_time(
        ui,
        session,
        Chart { title: "each step's cost in the bound", help, series, log: true, ..Chart::default() },
    );
}
