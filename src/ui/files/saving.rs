//! Work on its way out: autosaves, checkpoints and exported samples.

use super::SavedRun;
use crate::lab::model::export::{Format, Samples};
use crate::lab::model::import::FileContents;
use crate::lab::runtime::protocol::{RunCommand, RunId, SAVED_KEY, Saving, snapshot_key};
use crate::ui::session::{ChainFrames, Session};
use crate::ui::shell::Workspace;

impl Workspace {
    /// The host keeps a copy of each snapshot that holds training or the learner's own data.
    pub fn take_snapshot(&mut self, run: RunId, step: u32) {
        self.stored_keys.insert(snapshot_key(run));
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
            self.file_host.autosave(&saved, &snapshot_key(run), data);
        } else if self.own_data.is_none() {
            self.file_host.discard(None);
        }
    }

    /// Opens one of [`Workspace::saved`], or deletes it.
    pub fn settle_saved(&mut self, index: usize, restore: bool) {
        if restore {
            self.file_host.restore(&self.saved[index].slot)
        } else {
            self.file_host.discard(Some(&self.saved.remove(index).slot))
        }
    }

    pub fn save(&mut self, saving: Saving) {
        self.main.training.send(&self.client, RunCommand::Save(saving));
    }

    pub fn hand_over(&self, saving: Saving, step: u32) {
        let ending = if saving == Saving::Checkpoint { ".safetensors" } else { "-pytorch.zip" };
        self.file_host
            .save(&format!("{}-{step}{ending}", self.main.file_stem()), FileContents::Stored(SAVED_KEY.into()));
    }

    pub fn forget_unused_blobs(&mut self) {
        if self.stored_keys.is_empty() {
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
        self.stored_keys.extract_if(|key| !needed.contains(key)).for_each(|key| self.file_host.forget(&key));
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
    pub fn finished_chain(&self) -> Option<&ChainFrames> {
        self.main_chain().filter(|chain| chain.is_complete() && chain.times.last() == Some(&0))
    }

    /// The finished chain as a file, with its name.
    pub fn export(&self, format: Format) -> Option<(String, Vec<u8>)> {
        let chain = self.finished_chain()?;
        let data = &self.data.as_ref()?.info;
        let frames = if format.shows_chain() { &chain.frames[..] } else { &chain.frames[chain.frames.len() - 1..] };
        // An animation shows no more steps than this, and a long chain of f64 would be large.
        let chosen = crate::diffusion::strided_times(frames.len() - 1, (frames.len() - 1).clamp(1, 100));
        let mut samples = Samples::blank(data, chosen.len(), chain.count());
        for (place, frame) in chosen.iter().rev().map(|&index| &frames[index]).enumerate() {
            let values = frame.exact.as_ref().map_or_else(|| frame.x.items(0..chain.count()), |exact| exact.x.clone());
            samples.fill(data, (place, 0), frame.t, &values);
        }
        let name = format!(
            "{}-{}.{}",
            self.file_stem(),
            if format.shows_chain() { "chain" } else { "samples" },
            <&str>::from(format)
        );
        Some((name, format.encode(&samples, data, &chain.request.labels)))
    }
}
