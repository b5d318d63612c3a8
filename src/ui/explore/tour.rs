//! Five stops through the user's own run.

use crate::ui::session::{Direction, Field, Session};
use crate::ui::view::{Tab, View};

pub struct TourStop {
    pub title: &'static str,
    pub text: &'static str,
    /// The name of the control or region that it points at.
    pub target: &'static str,
    arrange: fn(&mut Session),
}

pub static TOUR_STOPS: [TourStop; 5] = [
    TourStop {
        title: "Noising",
        target: "Scrubber",
        text: "Each step shrinks the data a little and adds a little noise, until only noise is left. This part is fixed, and needs no training. Drag the scrubber to go back and forth.",
        arrange: |session| {
            session.set_direction(Direction::Forward);
            session.seek(0.0);
            // Nothing that was learned belongs in this picture.
            session.choices.overlays.field = Field::Off;
            session.choices.followed = None;
            if session.autoplay {
                session.restart_playback();
            }
        },
    },
    TourStop {
        title: "One training example",
        target: "Inspector",
        text: "A clean item x₀ is mixed with noise ε to make xₜ. The network sees only xₜ and t, and must guess ε. Its squared error is the loss. A single guess can be far off, since many items could have led to xₜ. Press on other points in the picture to see theirs.",
        arrange: |session| {
            session.set_direction(Direction::Forward);
            session.seek(200.0);
            session.follow(0);
        },
    },
    TourStop {
        title: "Training",
        target: "Previews",
        text: "A network now learns from such examples, a batch at a time. These pictures show what it makes of the same noise as it improves. Go on once you can see the data's shape.",
        arrange: Session::train_own,
    },
    TourStop {
        title: "One reverse step",
        target: "Inspector",
        text: "The network guesses the noise in xₜ, which gives an estimate x̂₀ of the clean item. The step moves a little toward that, to μ, and adds fresh noise σz. Next, beside the play button, takes the next step.",
        arrange: |session| {
            session.training.pause();
            session.sample();
            session.choices.overlays.field = Field::Score;
            session.seek(200.0);

            session.follow(0);
        },
    },
    TourStop {
        title: "The three plots",
        target: "The three plots",
        text: "ᾱₜ is how much of the data is left at t, βₜ and β̃ₜ are the noise of a step forward and back, and wₜ is how much each t counts in the loss. Press on any of them to move t.",
        arrange: |session| {
            session.seek((session.training.schedule.timesteps() / 2) as f64);
        },
    },
];

#[derive(Default)]
pub struct Tour {
    stop: Option<usize>,
}

impl Tour {
    /// The index in [`TOUR_STOPS`], while the tour is on.
    pub fn stop(&self) -> Option<usize> {
        self.stop
    }

    pub fn go_to(&mut self, stop: usize, session: &mut Session, view: &mut View) {
        self.stop = Some(stop);
        view.tab = Tab::Explore;
        (TOUR_STOPS[stop].arrange)(session);
    }

    pub fn end(&mut self) {
        self.stop = None;
    }
}
