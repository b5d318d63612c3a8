//! What `window.backstep` reads and commands.

use serde_json::{Value, json};

use super::{Change, Session};
use crate::lab::protocol::Command;

impl Session {
    /// Carries out one of the commands that `web/host.js` lists.
    pub fn obey(&mut self, command: &str) {
        match command {
            "train" => self.train(),
            "pause" => self.pause(),
            "reset" => self.apply(Change::Untrained(self.training.experiment.clone())),
            "sample" => self.sample(),
            "next" => self.move_by(1),
            "previous" => self.move_by(-1),
            "bench" => self.client.link.send(Command::Bench),
            unknown => self.error = Some(format!("there is no command {unknown:?}")),
        }
    }

    pub fn is_busy(&self) -> bool {
        !self.device.failed && (self.training.is_busy() || self.films.is_busy())
    }

    pub fn status(&self) -> Value {
        json!({
            "ready": self.is_ready(),
            "busy": self.is_busy(),
            "error": self.error,
            "backend": self.device.backend,
            "data": self.training.experiment.data,
            "step": self.training.step(),
            "samples_seen": self.training.samples_seen,
            "loss": crate::lab::recent_loss(&self.training.losses),
            "t": self.t(),
            "training": self.training.running,
            "executor": self.device.description,
            "notices": self.device.notices,
            "bench": self.bench.as_deref().and_then(|report| serde_json::from_str::<Value>(report).ok()),
        })
    }

    /// What the browser tests check besides.
    #[cfg(target_arch = "wasm32")]
    pub fn diagnostics(&self) -> Value {
        json!({
            "sampler": self.training.experiment.sampler.kind,
            "frames": self.main_film().map(|film| film.frames.len()),
            "failure": self.main_film().and_then(|film| film.failure.as_ref()),
            "inspecting": self.inspection().is_some() || self.example().is_some() || self.training.example.is_some(),
            "intervention": self.choices.intervention.as_ref().map(|intervention| &intervention.title),
            "confirming": self.proposed.is_some(),
        })
    }
}
