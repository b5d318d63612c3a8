//! A link that restores what is on the screen, and the page's address, which follows it.

use super::fragment::{FORMAT, Fragment};
use crate::lab::measure::gradient_check::GradientCheck;
use crate::ui::lessons::LessonDemo;
use crate::ui::session::{Session, Topic};
use crate::ui::shell::Workspace;
use crate::ui::view::Tab;

pub struct ShareLink {
    /// Only the fragment, where the host has no address.
    pub url: String,
    /// A sentence for each thing that it cannot carry.
    pub left_out: Vec<String>,
}

impl ShareLink {
    /// There is none until the user's model is open.
    pub fn of(workspace: &Workspace) -> Option<Self> {
        Self::new(workspace, false)
    }

    /// For a pin, which carries any training beside it.
    pub fn of_pin(workspace: &Workspace) -> Option<Self> {
        Self::new(workspace, true)
    }

    fn new(workspace: &Workspace, is_beside_training: bool) -> Option<Self> {
        let session = workspace.main.session()?;
        let mut fragment = fragment_of(workspace, session);
        fragment.view.lessons_done.clear();
        let training = &session.training;
        let mut left_out = Vec::new();
        // The other tabs have models of their own.
        if training.holds_work() && !is_beside_training && workspace.view.tab.shows_users_model() {
            left_out.push("The trained weights: save a checkpoint for those.".into());
            left_out.push(match training.unreflowed() {
                Some(_) => "The reflow: it holds the settings from before that.".into(),
                None => "Changes made mid-run: it holds the settings as they are now.".into(),
            });
        }
        if let Some(source) = fragment.source.as_ref().filter(|source| source.revision.is_none()) {
            left_out.push(format!("The model, {}: send that separately.", source.name));
        }
        if fragment.drawing.is_none() && !fragment.has_built_in_data() && !fragment.experiment.came_without_data() {
            left_out.push(format!("The data, {}: send that separately.", training.experiment.data));
        }
        let tab_part = match workspace.view.tab {
            Tab::Explore if session.choices.guide.is_some() => Some("Autoguidance, which needs earlier weights."),
            Tab::Compare if fragment.compared.is_some() && is_beside_training => None,
            Tab::Compare if fragment.compared.is_some() => Some("The training of the two runs: they open at step 0."),
            Tab::Compare => Some("The two runs, since they are on other data."),
            Tab::Network if session.jobs.measurement(Topic::of::<GradientCheck>()).is_some() => {
                Some("The check of the backward pass: press its button again.")
            }
            Tab::Lessons if workspace.lesson_demo.as_ref().is_some_and(LessonDemo::is_trained) => {
                Some("The training steps that you took in this figure.")
            }
            _ => None,
        };
        left_out.extend(tab_part.map(Into::into));
        let address = workspace.files.host.address().unwrap_or_default();
        Some(Self { url: format!("{address}#s={}", fragment.encode()), left_out })
    }
}

/// Keeps the page's address a link to what is on the screen.
#[derive(Default)]
pub struct AddressFollower {
    /// Until the user acts, the address stays as it was typed.
    has_input: bool,
    followed: Option<Fragment>,
}

impl AddressFollower {
    pub fn update(&mut self, context: &egui::Context, workspace: &Workspace) {
        let is_act = |event: &egui::Event| matches!(event, egui::Event::PointerButton { .. } | egui::Event::Key { .. });
        self.has_input |= context.input(|input| input.events.iter().any(is_act));
        let Some(session) = workspace.main.session().filter(|session| session.is_ready()) else { return };
        let is_playing = workspace.demo_session().into_iter().chain([session]).any(|shown| shown.stage().is_playing());
        let is_at_rest = !is_playing && !workspace.files.importer.holds_link() && !workspace.files.hub.is_pending();
        if !self.has_input || !is_at_rest || workspace.view.embedded.is_some() {
            return;
        }
        let fragment = fragment_of(workspace, session);
        if self.followed.as_ref() != Some(&fragment) {
            workspace.files.host.follow(&fragment.encode());
            self.followed = Some(fragment);
        }
    }
}

/// `session` is the user's own.
fn fragment_of(workspace: &Workspace, session: &Session) -> Fragment {
    let training = &session.training;
    let comparison = workspace
        .comparison
        .as_ref()
        .filter(|pair| workspace.view.tab == Tab::Compare && pair.is_on_data_of(&training.origin));
    Fragment {
        format: FORMAT,
        experiment: training.unreflowed().filter(|_| !training.is_as_shipped()).unwrap_or(&training.experiment).clone(),
        shape: training.origin.shape,
        pretrained: training.shipped().map(Into::into),
        source: training.source.clone(),
        view: workspace.view.clone(),
        model_view: session.view(),
        demo: workspace.demo_session().map(Session::demo_view),
        drawing: training.origin.drawing.clone().filter(|_| !session.data.is_absent()),
        compared: comparison.map(|pair| pair.pairing.experiments.clone()),
        three_seeds: comparison.is_some_and(|pair| pair.pairing.three_seeds),
    }
}
