//! Five stops through the user's own run.

use crate::ui::session::{Action, Direction, ModelSlot, ModelView, Session};
use crate::ui::view::{Region, Tab, View};

pub struct TourStop {
    pub title: &'static str,
    pub text: &'static str,
    /// The name of the control or region that it points at.
    pub target: &'static str,
    /// The part of the tab that holds it.
    pub region: Region,
    /// What takes the user's run there.
    actions: fn(&Session, autoplay: bool) -> Vec<Action>,
}

pub static TOUR_STOPS: [TourStop; 5] = [
    TourStop {
        title: "Noising",
        target: "Scrubber",
        region: Region::Transport,
        text: "Each step shrinks the data a little and adds a little noise, until only noise is left. This part is fixed, and needs no training. Drag the scrubber to go back and forth.",
        actions: |session, autoplay| {
            let mut view = noising(session, 0);
            view.choices.followed = None;
            [Action::Show(view.into())].into_iter().chain(autoplay.then_some(Action::PlayFromStart)).collect()
        },
    },
    TourStop {
        title: "One training example",
        target: "Inspector",
        region: Region::Step,
        text: "A clean item x₀ is mixed with noise ε to make xₜ. The network sees only xₜ and t, and must guess ε. Its squared error is the loss. A single guess can be far off, since many items could have led to xₜ. Press on other points in the picture to see theirs.",
        actions: |session, _| vec![Action::Show(noising(session, 200).into())],
    },
    TourStop {
        title: "Training",
        target: "Previews",
        region: Region::Filmstrip,
        text: "A network now learns from such examples, a batch at a time. These pictures show what it makes of the same noise as it improves. Go on once you can see the data's shape.",
        actions: |_, _| vec![Action::ShowUsual, Action::TrainOwn],
    },
    TourStop {
        title: "One reverse step",
        target: "Inspector",
        region: Region::Step,
        text: "The network guesses the noise in xₜ, which gives an estimate x̂₀ of the clean item. The step, here a stride from t to s, moves a little toward that, to μ, and adds fresh noise σz. Next, beside the play button, takes another.",
        actions: |session, _| vec![Action::Pause, Action::Show(sampling(session, 200).into())],
    },
    TourStop {
        title: "The three plots",
        target: "The three plots",
        region: Region::Plots,
        text: "ᾱₜ is how much of the data is left at t, βₜ and β̃ₜ are the noise of a step forward and back, and wₜ is how much each t counts in the loss. The ringed dot is the noise of this whole stride, and the grey curves are other weights. Press on any of them to move t.",
        actions: |session, _| vec![Action::Show(sampling(session, session.training.schedule.timesteps() / 2).into())],
    },
];

fn sampling(session: &Session, t: usize) -> ModelView {
    let mut view = ModelView { t, ..session.usual_view() };
    view.choices.direction = Direction::Reverse;
    view
}

fn noising(session: &Session, t: usize) -> ModelView {
    let mut view = ModelView { t, ..session.usual_view() };
    view.choices.direction = Direction::Forward;
    view
}

#[derive(Default)]
pub struct Tour {
    stop: Option<usize>,
}

impl Tour {
    /// The index in [`TOUR_STOPS`], while the tour is on.
    pub fn stop(&self) -> Option<usize> {
        self.stop
    }

    pub fn go_to(&mut self, stop: usize, model: &mut ModelSlot, view: &mut View) {
        let Some(session) = model.session() else { return };
        self.stop = Some(stop);
        view.tab = Tab::Explore;
        (TOUR_STOPS[stop].actions)(session, model.autoplay).into_iter().for_each(|action| model.carry_out(action));
    }

    pub fn end(&mut self) {
        self.stop = None;
    }
}
