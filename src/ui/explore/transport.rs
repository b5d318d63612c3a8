//! Play, step and scrub. Right is always toward the data.

use egui::{FocusDirection, Id, Key, Modifiers, Sense, Ui, WidgetInfo, pos2, vec2};

use crate::diffusion::Level;
use crate::ui::session::{Action, Direction, Session, Slot};
use crate::ui::settings::model::train_button;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{
    Icon, Named as _, button, figure_sense, icon_button, scrubbed_at, segmented, slider_range, theme,
};

const ROW: f32 = 26.0;
/// Below this width the scrubber gets a row of its own.
const WIDE: f32 = 600.0;

/// What there is besides the buttons and the scrubber.
#[derive(Clone, Copy, Default)]
pub struct Transport {
    pub directions: bool,
    /// For a screen whose own Train button is out of view.
    pub train: bool,
}

/// What the stage can show.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Chain(Direction),
    Training,
}

#[derive(Clone, Copy)]
struct Scrubber {
    id: Id,
    /// The t that a screen reader was last given.
    said: f64,
}

/// Keys act on the chain unless a control other than the scrubber has the keyboard.
pub fn keys(ui: &Ui, session: &Session) {
    super::announcement::announce_step(ui, session);
    let scrubber = ui.data(|data| data.get_temp(Id::NULL)).map(|scrubber: Scrubber| scrubber.id);
    let is_taken = |memory: &egui::Memory| memory.focused().is_some_and(|id| Some(id) != scrubber);
    if ui.memory(|memory| is_taken(memory) || memory.top_modal_layer().is_some()) || !session.is_ready() {
        return;
    }
    let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)).cast_signed();
    let frames = presses(Key::ArrowRight) - presses(Key::ArrowLeft)
        + (presses(Key::End) - presses(Key::Home)) * session.stage().timeline().visits.len().cast_signed();
    if frames != 0 {
        // egui would also take an arrow to the next control.
        ui.memory_mut(|memory| memory.move_focus(FocusDirection::None));
        session.send(Action::MoveBy(frames));
    }
    if presses(Key::Space) % 2 == 1 {
        session.send(Action::TogglePlayback);
    }
    if let Some(count) = session.stage().chain().map(|chain| chain.count()).filter(|_| presses(Key::F) > 0) {
        session.send(Action::Follow(session.stage().followed_item().map_or(0, |item| (item + 1) % count)));
    }
}

#[derive(Clone, Copy, Default)]
struct WantsFocus;

/// Moves the keyboard's focus to the first control of the next transport that is drawn.
pub fn ask_for_focus(ui: &Ui) {
    ui.data_mut(|data| data.insert_temp(Id::NULL, WantsFocus));
    // The key that asked would press that control too.
    ui.input_mut(|input| [Key::Enter, Key::Space].map(|key| input.consume_key(Modifiers::NONE, key)));
}

fn take_focus_if_asked(ui: &Ui) {
    if ui.data_mut(|data| data.remove_temp::<WantsFocus>(Id::NULL)).is_some() {
        ui.memory_mut(|memory| {
            memory.focused().into_iter().for_each(|id| memory.surrender_focus(id));
            memory.move_focus(FocusDirection::Next);
        });
    }
}

impl Transport {
    fn is_one_row(self, width: f32) -> bool {
        width >= WIDE + if self.train { 120.0 } else { 0.0 }
    }

    pub fn height(self, width: f32) -> f32 {
        if self.is_one_row(width) { ROW } else { 2.0 * ROW + 6.0 }
    }

    pub fn show(self, ui: &mut Ui, session: &Session) {
        take_focus_if_asked(ui);
        let is_one_row = self.is_one_row(ui.available_width());
        let first = |ui: &mut Ui, session: &Session| {
            if self.directions {
                subjects(ui, session);
            }
            ui.scope(|ui| buttons(ui, session));
        };
        let second = |ui: &mut Ui, session: &Session| {
            if self.train {
                train_button(ui, session);
            }
            scrubber(ui, session);
        };
        ui.add_enabled_ui(session.is_ready(), |ui| {
            ui.horizontal(|ui| {
                first(ui, session);
                if is_one_row {
                    second(ui, session);
                }
            });
            if !is_one_row {
                ui.horizontal(|ui| second(ui, session));
            }
        });
    }
}

fn subjects(ui: &mut Ui, session: &Session) {
    let mut subject =
        if session.stage().is_live() { Subject::Training } else { Subject::Chain(session.choices.direction) };
    let subjects = [
        (Subject::Chain(Direction::Forward), "Forward", "The fixed process that turns data into noise."),
        (Subject::Chain(Direction::Reverse), "Reverse", "The model's chain, from noise to data."),
        (Subject::Training, "Learning", "Samples from the same noise, at each stage of training."),
    ];
    let has_learned = session.stage().is_live() || session.training.previews.all().len() > 1;
    ui.spacing_mut().button_padding.x = 6.0;
    if segmented(ui, &mut subject, &subjects[..2 + usize::from(has_learned)]) {
        match subject {
            Subject::Chain(direction) => {
                session.send(Action::SetDirection(direction));
                session.send(Action::HoldWeights);
            }
            Subject::Training => session.send(Action::WatchTraining),
        }
    }
}

fn buttons(ui: &mut Ui, session: &Session) {
    let direction = session.choices.direction;
    ui.spacing_mut().item_spacing.x = 3.0;
    if icon_button(ui, Icon::End, true, "To noise", "Go to the noisiest frame (Home).") {
        session.send(Action::Seek(session.training.schedule.noisiest().time));
    }
    if icon_button(ui, Icon::Step, true, "Previous", "One frame toward noise (←).") {
        session.send(Action::MoveBy(-1));
    }
    let icon = if session.stage().is_playing() { Icon::Pause } else { Icon::Play };
    let label = if session.stage().is_playing() { "Pause playback" } else { "Play" };
    if icon_button(ui, icon, direction == Direction::Forward, label, "Play or pause the chain (Space).") {
        session.send(Action::TogglePlayback);
    }
    if icon_button(ui, Icon::Step, false, "Next", "One frame toward the data (→).") {
        session.send(Action::MoveBy(1));
    }
    if icon_button(ui, Icon::End, false, "To data", "Go to the last frame (End).") {
        session.send(Action::Seek(0.0));
    }
}

/// The rail is filled as far as the chain has been computed.
fn scrubber(ui: &mut Ui, session: &Session) {
    let palette = Palette::of(ui);
    let last = session.training.schedule.timesteps() as f32;
    let t = session.stage().level();
    let computing = session.jobs.is_running(Slot::Reverse) || session.jobs.is_running(Slot::Beside);
    let (subject, label_width) = if session.stage().is_live() { ("samples at ", 104.0) } else { ("", 64.0) };
    let size = vec2(ui.available_width() - label_width, 24.0);
    let (rect, response) = ui.allocate_exact_size(size, figure_sense(ui) | Sense::FOCUSABLE);
    // A screen reader says each new value of the slider that has the focus, so in playback that holds still.
    let held = ui.data(|data| data.get_temp(Id::NULL)).filter(|_| session.stage().is_playing() && response.has_focus());
    let said = held.map_or(t.time, |held: Scrubber| held.said);
    response.widget_info(|| WidgetInfo::slider(true, said, "t"));
    slider_range(&response, 0.0..=last.into());
    ui.data_mut(|data| data.insert_temp(Id::NULL, Scrubber { id: response.id, said }));
    let rail = rect.left() + 12.0..=rect.right() - 10.0;
    let x_of = |level: Level| egui::remap(level.time as f32, last..=0.0, rail.clone());
    ui.painter().hline(rail.clone(), rect.center().y, (4.0, palette.control));
    if let Some((first, newest)) =
        session.stage().chain().and_then(|chain| chain.frames.first().zip(chain.frames.last()))
    {
        ui.painter().hline(
            egui::Rangef::new(x_of(first.level), x_of(newest.level)).as_positive(),
            rect.center().y,
            (4.0, palette.state.gamma_multiply(0.4)),
        );
    }
    ui.painter().circle(pos2(x_of(t), rect.center().y), 7.0, palette.state, (1.5, palette.page));
    let help = "Drag, or press ← and →, to move through the chain. Space plays it, and F follows a sample.";
    if let Some(pointer) = scrubbed_at(ui, &response.named("Scrubber", help)) {
        session.send(Action::Seek(egui::remap_clamp(pointer.x, rail, last..=0.0).into()));
    }
    if computing && session.stage().timeline().visits.len() > 200 {
        if button(ui, "Stop", "Stop computing this chain, and keep its frames so far.") {
            session.send(Action::StopComputing);
        }
    } else {
        ui.label(egui::RichText::new(format!("{subject}t = {t}")).font(theme::bold(13.0)));
    }
}
