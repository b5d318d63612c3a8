//! Five stops through the learner's own run.

use crate::ui::session::{Direction, Session, Shown};
use crate::ui::shell::{Tab, Workspace};

pub struct Stop {
    pub title: &'static str,
    pub text: &'static str,
    arrange: fn(&mut Session),
}

pub static TOUR: [Stop; 5] = [
    Stop {
        title: "Noising",
        text: "Each step shrinks the data a little and adds a little noise, until only noise is left. Nothing is learned here. Drag the scrubber to go back and forth.",
        arrange: |session| {
            session.set_direction(Direction::Forward);
            session.seek(0);
            if session.autoplay {
                session.restart_playback();
            }
        },
    },
    Stop {
        title: "One training example",
        text: "A clean item x₀ is mixed with noise ε to make xₜ. The network sees only xₜ and t, and must guess ε. Its squared error is the loss. Click other items to see theirs.",
        arrange: |session| {
            session.set_direction(Direction::Forward);
            session.seek(200);
            session.follow(0);
        },
    },
    Stop {
        title: "Training",
        text: "The network now learns from such examples, a batch at a time. The stage shows what it makes of the same noise as it improves. Go on once you can see the data's shape.",
        arrange: Session::train,
    },
    Stop {
        title: "One reverse step",
        text: "The network guesses the noise in xₜ, which gives an estimate x̂₀ of the clean item. The step moves a little toward that, to μ, and adds fresh noise σz. Press → for the next step.",
        arrange: |session| {
            session.pause();
            session.sample();
            session.seek(200);
            session.choices.shown = Shown::State;
            session.follow(0);
        },
    },
    Stop {
        title: "The three plots",
        text: "Below the stage: ᾱₜ is how much of the data is left at t, βₜ and β̃ₜ are the noise of a step forward and back, and wₜ is how much each t counts in the loss. Drag any of them to move t.",
        arrange: |session| {
            session.choices.followed = None;
            session.seek(session.training.schedule.timesteps() / 2);
        },
    },
];

impl Workspace {
    /// Goes to a stop, or ends the tour if there is none of that number.
    pub fn visit(&mut self, stop: usize) {
        self.tour = TOUR.get(stop).map(|place| {
            self.showcase = None;
            self.view.tab = Tab::Explore;
            (place.arrange)(&mut self.main);
            stop
        });
    }
}
