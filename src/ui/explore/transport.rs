//! Play, step and scrub. Right is always toward the data.

use egui::{Key, Modifiers, Sense, Ui, WidgetInfo, pos2, vec2};

use crate::diffusion::Level;
use crate::ui::session::{Direction, Session, Slot};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Icon, Named as _, button, icon_button, segmented, theme};

const ROW: f32 = 26.0;
/// Below this width the scrubber gets a row of its own.
const WIDE: f32 = 560.0;

pub fn height(width: f32) -> f32 {
    if width < WIDE { 2.0 * ROW + 6.0 } else { ROW }
}

/// Keys act on the chain unless a control has the keyboard.
pub fn keys(ui: &Ui, session: &mut Session) {
    if ui.memory(|memory| memory.focused().is_some() || memory.top_modal_layer().is_some()) || !session.is_ready() {
        return;
    }
    let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)).cast_signed();
    let frames = presses(Key::ArrowRight) - presses(Key::ArrowLeft)
        + (presses(Key::End) - presses(Key::Home)) * session.timeline().visits.len().cast_signed();
    if frames != 0 {
        session.move_by(frames);
    }
    if presses(Key::Space) % 2 == 1 {
        session.toggle_playback();
    }
    if let Some(count) = session.main_chain().map(|chain| chain.count()).filter(|_| presses(Key::F) > 0) {
        session.follow(session.followed_item().map_or(0, |item| (item + 1) % count));
    }
}

pub fn show(ui: &mut Ui, session: &mut Session, both_ways: bool) {
    let wide = ui.available_width() >= WIDE;
    ui.add_enabled_ui(session.is_ready(), |ui| {
        ui.horizontal(|ui| {
            buttons(ui, session, both_ways);
            if wide {
                scrubber(ui, session);
            }
        });
        if !wide {
            ui.horizontal(|ui| scrubber(ui, session));
        }
    });
}

fn buttons(ui: &mut Ui, session: &mut Session, both_ways: bool) {
    let mut direction = session.choices.direction;
    let directions = [
        (Direction::Forward, "Forward", "The fixed process that turns data into noise."),
        (Direction::Reverse, "Reverse", "The model's chain, from noise to data."),
    ];
    if both_ways && segmented(ui, &mut direction, &directions) {
        session.set_direction(direction);
    }
    ui.spacing_mut().item_spacing.x = 3.0;
    if icon_button(ui, Icon::End, true, "To noise", "Go to the noisiest frame (Home).") {
        session.seek_noise();
    }
    if icon_button(ui, Icon::Step, true, "Previous", "One frame toward noise (←).") {
        session.move_by(-1);
    }
    let icon = if session.is_playing() { Icon::Pause } else { Icon::Play };
    let label = if session.is_playing() { "Pause playback" } else { "Play" };
    if icon_button(ui, icon, direction == Direction::Forward, label, "Play or pause the chain (Space).") {
        session.toggle_playback();
    }
    if icon_button(ui, Icon::Step, false, "Next", "One frame toward the data (→).") {
        session.move_by(1);
    }
    if icon_button(ui, Icon::End, false, "To data", "Go to the last frame (End).") {
        session.seek(0.0);
    }
}

/// The rail is filled as far as the chain has been computed.
fn scrubber(ui: &mut Ui, session: &mut Session) {
    let palette = Palette::of(ui);
    let last = session.training.schedule.timesteps() as f32;
    let t = session.level();
    let computing = session.jobs.is_running(Slot::Reverse) || session.jobs.is_running(Slot::Beside);
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width() - 64.0, 24.0), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::slider(true, t.time, "t"));
    let rail = rect.left() + 12.0..=rect.right() - 10.0;
    let x_of = |level: Level| egui::remap(level.time as f32, last..=0.0, rail.clone());
    ui.painter().hline(rail.clone(), rect.center().y, (4.0, palette.control));
    if let Some((first, newest)) = session.main_chain().and_then(|chain| chain.frames.first().zip(chain.frames.last()))
    {
        ui.painter().hline(
            egui::Rangef::new(x_of(first.level), x_of(newest.level)).as_positive(),
            rect.center().y,
            (4.0, palette.state.gamma_multiply(0.4)),
        );
    }
    ui.painter().circle(pos2(x_of(t), rect.center().y), 7.0, palette.state, (1.5, palette.page));
    if let Some(pointer) =
        response.named("Scrubber", "Drag to move through the chain. The plots share this t.").interact_pointer_pos()
    {
        session.seek(egui::remap_clamp(pointer.x, rail, last..=0.0).into());
    }
    if computing && session.timeline().visits.len() > 200 {
        if button(ui, "Stop", "Stop computing this chain, and keep its frames so far.") {
            session.stop_computing();
        }
    } else {
        ui.label(egui::RichText::new(format!("t = {t}")).font(theme::bold(13.0)));
    }
}
