//! Saving the stage as an animation. It steps through the chain, and waits at each frame for its overlays.

use egui::{Context, Id, ProgressBar, Vec2};

use super::items::ItemPane;
use super::{stage, stage_bar};
use crate::ui::figure::export::Animation;
use crate::ui::session::{Action, Cursor, Direction, Session};
use crate::ui::widgets::layout::dialog;
use crate::ui::widgets::{Named as _, button, note, offer_file};

const MOST_FRAMES: usize = 40;
const FRAME_SECONDS: f64 = 0.12;
/// A short chain is slowed to last this long, and every chain rests as long at its end.
const LEAST_SECONDS: f64 = 2.0;

pub struct Recording {
    animation: Animation,
    frames: Vec<Cursor>,
    done: usize,
    /// Whether the stage has been sent to the next frame.
    is_there: bool,
    /// Where the cursor goes back to.
    cursor: Cursor,
}

#[derive(Clone, Copy, Default)]
struct Wanted;

/// Has the next stage that is drawn record itself.
pub fn record_stage(context: &Context) {
    context.data_mut(|data| data.insert_temp(Id::NULL, Wanted));
}

impl Recording {
    fn new(context: &Context, session: &Session, size: Vec2) -> Self {
        let timeline = session.stage().timeline();
        let states = timeline.telling_states(session.training.origin.shape, MOST_FRAMES);
        let mut frames = Vec::from_iter(states.into_iter().map(|index| timeline.cursor(index)));
        if session.choices.direction == Direction::Forward {
            frames.reverse();
        }
        Self {
            animation: Animation::new(context, size, stage_bar::subtitle(session)),
            frames,
            done: 0,
            is_there: false,
            cursor: session.stage().cursor(),
        }
    }

    /// Starts one if that is wanted, and takes any that is under way one frame on.
    pub fn update(
        recording: &mut Option<Self>,
        context: &Context,
        session: &Session,
        items: &mut dyn ItemPane,
        size: Vec2,
    ) {
        if context.data(|data| data.get_temp::<Wanted>(Id::NULL)).is_some() {
            // The caption names the chain's weights, so it waits for them.
            let stage = session.stage();
            if stage.is_live() || stage.is_playing() {
                session.send(Action::GoTo(stage.cursor()));
            } else if stage.chain().is_some() {
                context.data_mut(|data| data.remove::<Wanted>(Id::NULL));
                *recording = Some(Self::new(context, session, size));
            }
        }
        let Some(current) = recording else { return };
        let goes_on = current.show_progress(context);
        if goes_on && current.done < current.frames.len() {
            context.request_repaint();
            return current.take_frame(session, items);
        }
        session.send(Action::GoTo(current.cursor));
        if let Some(bytes) = recording.take().filter(|_| goes_on).and_then(|finished| finished.animation.finish()) {
            offer_file(context, "stage.gif".into(), bytes);
        }
    }

    fn take_frame(&mut self, session: &Session, items: &mut dyn ItemPane) {
        if !std::mem::replace(&mut self.is_there, true) {
            return session.send(Action::GoTo(self.frames[self.done]));
        }
        if session.stage().is_busy() {
            return;
        }
        self.is_there = false;
        self.done += 1;
        let share = if self.done == self.frames.len() { 1.0 } else { 1.0 / self.frames.len() as f64 };
        self.animation.add_frame((LEAST_SECONDS * share).max(FRAME_SECONDS), |ui| stage::show(ui, session, items));
    }

    /// Returns whether to go on.
    fn show_progress(&self, context: &Context) -> bool {
        dialog(context, "Saving the animation", 280.0, |ui| {
            ui.add(ProgressBar::new(self.done as f32 / self.frames.len() as f32).desired_height(6.0))
                .named("Progress of the animation", "");
            note(ui, format!("{} of {} frames", self.done, self.frames.len()));
            !button(ui, "Cancel", "")
        })
    }
}
