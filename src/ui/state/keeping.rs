//! Work on its way out: autosaves, checkpoints and exported samples.

use super::{Film, SavedRun, Session, Workspace};
use crate::lab::export::{Format, Samples};
use crate::lab::import::Contents;
use crate::lab::protocol::{RunCommand, RunId, SAVED_KEY, Saving, snapshot_key};

impl Workspace {
    /// The host keeps a copy of each snapshot that holds training or the learner's own data.
    pub(super) fn take_snapshot(&mut self, run: RunId, step: u32) {
        self.shelved.insert(snapshot_key(run));
        let training = &self.main.training;
        if run != training.id {
            return;
        }
        let data = training.origin.own_data.as_deref();
        if training.holds_work() || data.is_some() {
            let drawing =
                self.own_data.as_ref().filter(|own| Some(own.key.as_str()) == data).and_then(|own| own.drawing.clone());
            // An autosave that this run was restored from gives way to this one.
            let restored = self.restored.take_if(|(key, _)| training.origin.keys().any(|own| own == key));
            let slot = restored.map(|(_, slot)| slot).unwrap_or_default();
            self.saved.retain(|run| run.slot != slot);
            let saved = SavedRun { slot, data: training.experiment.data.clone(), step, drawing };
            self.desk.autosave(&saved, &snapshot_key(run), data);
        } else if self.own_data.is_none() {
            self.desk.discard(None);
        }
    }

    /// Opens one of [`Workspace::saved`], or deletes it.
    pub fn settle_saved(&mut self, index: usize, restore: bool) {
        if restore {
            self.desk.restore(&self.saved[index].slot)
        } else {
            self.desk.discard(Some(&self.saved.remove(index).slot))
        }
    }

    pub fn save(&mut self, saving: Saving) {
        self.main.training.send(&self.client, RunCommand::Save(saving));
    }

    pub(super) fn hand_over(&self, saving: Saving, step: u32) {
        let ending = if saving == Saving::Checkpoint { ".safetensors" } else { "-pytorch.zip" };
        self.desk.save(&format!("{}-{step}{ending}", self.main.file_stem()), Contents::Shelved(SAVED_KEY.into()));
    }

    pub(super) fn tidy_shelf(&mut self) {
        if self.shelved.is_empty() {
            return;
        }
        let mut needed = vec![snapshot_key(self.main.training.id)];
        needed.extend(self.own_data.iter().map(|own| own.key.clone()));
        needed
            .extend(self.import.iter().flat_map(|import| &import.preview).flat_map(|preview| preview.keys()).cloned());
        for session in self.sessions() {
            needed.extend(
                session.proposed.iter().chain([&session.training.origin]).flat_map(|change| change.keys()).cloned(),
            );
        }
        self.shelved.extract_if(|key| !needed.contains(key)).for_each(|key| self.desk.forget(&key));
    }
}

impl Session {
    fn file_stem(&self) -> String {
        let name = self.training.experiment.data.rsplit(['/', '\\']).next().unwrap_or("");
        let stem: String = name
            .chars()
            .take_while(|&c| c != '.')
            .filter(|&c| c.is_alphanumeric() || "-_".contains(c))
            .take(40)
            .collect();
        if stem.is_empty() { "backstep".into() } else { stem }
    }

    /// The reverse chain on the stage, once it has reached the data.
    pub fn finished_chain(&self) -> Option<&Film> {
        self.main_film().filter(|film| film.is_complete() && film.times.last() == Some(&0))
    }

    /// The finished chain as a file, with its name.
    pub fn export(&self, format: Format) -> Option<(String, Vec<u8>)> {
        let (film, data) = (self.finished_chain()?, &self.data.as_ref()?.info);
        let frames = if format.shows_chain() { &film.frames[..] } else { &film.frames[film.frames.len() - 1..] };
        // An animation shows no more steps than this, and a long chain of f64 would be large.
        let chosen = crate::diffusion::strided_times(frames.len() - 1, (frames.len() - 1).clamp(1, 100));
        let mut samples = Samples::blank(data, chosen.len(), film.count());
        for (place, frame) in chosen.iter().rev().map(|&index| &frames[index]).enumerate() {
            let values = frame.exact.as_ref().map_or_else(|| frame.x.items(0..film.count()), |exact| exact.x.clone());
            samples.fill(data, (place, 0), frame.t, &values);
        }
        let name = format!(
            "{}-{}.{}",
            self.file_stem(),
            if format.shows_chain() { "chain" } else { "samples" },
            <&str>::from(format)
        );
        Some((name, format.encode(&samples, data, &film.request.labels)))
    }
}
