//! What `window.backstep` reads and commands.

use serde_json::{Value, json};

use super::Workspace;
use crate::lab::runtime::protocol::Command;

impl Workspace {
    /// Carries out, on the learner's run, one of the commands that `web/host.js` lists.
    pub fn obey(&mut self, command: &str) {
        let session = &mut self.main;
        self.showcase = None;
        match command {
            "train" => session.train(),
            "pause" => session.pause(),
            "reset" => session.apply(session.afresh()),
            "sample" => session.sample(),
            "next" => session.move_by(1),
            "previous" => session.move_by(-1),
            "bench" => self.client.link.send(Command::Bench),
            unknown => session.error = Some(format!("there is no command {unknown:?}")),
        }
        session.request_chains();
    }

    fn is_reading(&self) -> bool {
        self.import.as_ref().is_some_and(|import| import.preview.is_none())
    }

    /// Whether commands would reach the run that the address asked for.
    pub fn is_ready(&self) -> bool {
        self.main.is_ready() && self.import.as_ref().is_none_or(|import| import.needs_a_decision())
    }

    pub fn is_busy(&mut self) -> bool {
        let compares = self.comparison.as_ref().is_some_and(|comparison| comparison.is_busy());
        compares || self.is_reading() || self.sessions().any(|session| session.is_busy())
    }

    pub fn status(&mut self) -> Value {
        let busy = self.is_busy();
        let t = self.staged().t();
        let training = &self.main.training;
        json!({
            "ready": self.is_ready(),
            "busy": busy,
            "error": self.main.error,
            "backend": self.device.backend,
            "data": training.experiment.data,
            "step": training.step(),
            "samples_seen": training.samples_seen,
            "loss": crate::lab::recent_loss(&training.losses),
            "t": t,
            "training": training.running,
            "view": self.view.tab,
            "executor": self.device.description,
            "notices": self.device.notices.iter().chain(&self.news).collect::<Vec<_>>(),
            "bench": self.bench.as_deref().and_then(|report| serde_json::from_str::<Value>(report).ok()),
        })
    }

    /// What the browser tests check besides.
    #[cfg(target_arch = "wasm32")]
    pub fn diagnostics(&mut self) -> Value {
        let errors: Vec<String> = self.sessions().filter_map(|session| session.error.clone()).collect();
        let opened = self.sessions().all(|session| session.is_ready());
        let session = &self.main;
        let import = self.import.as_ref().and_then(|import| import.preview.as_ref());
        let results =
            |topic| session.measurements.get(topic).map(|measurement| measurement.results.clone()).unwrap_or_default();
        let checks = results(crate::ui::session::Topic::GradientCheck).into_iter();
        json!({
            "errors": errors,
            "opened": opened,
            "kept": session.training.kept,
            "experiment": session.training.experiment,
            "items": session.data.as_ref().map(|data| &data.info),
            "frames": session.main_chain().map(|chain| chain.frames.len()),
            "failure": session.main_chain().and_then(|chain| chain.failure.as_ref()),
            "inspecting": session.inspection().is_some() || session.example().is_some() || session.training.example.is_some(),
            "intervention": session.choices.intervention.as_ref().map(|intervention| &intervention.title),
            "confirming": session.proposed.is_some(),
            "bound": session.measurements.get(crate::ui::session::Topic::Bound).and_then(|found| Some(found.scores()?.bound)),
            "checks": checks.filter_map(|found| if let crate::lab::MeasurementResult::Check(check) = found { Some(check.error) } else { None }).collect::<Vec<_>>(),
            "import": import.map(|preview| json!({ "failure": preview.failure, "skipped": preview.account.skipped })),
            "saved": self.saved.iter().map(|run| (&run.data, run.step)).collect::<Vec<_>>(),
            "showcase": self.showcase.is_some(),
            "snapshots": self.comparison.as_ref().map(|comparison| comparison.steps().len()),
        })
    }
}
