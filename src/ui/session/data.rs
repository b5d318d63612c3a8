use super::{ChainFrames, ModelSpec};
use crate::data::{DataInfo, Items};
use crate::lab::Start;
use crate::lab::service::protocol::Opened;

/// What a session's items are to its model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Provenance {
    /// Its training data.
    Training,
    /// The user's images, for a model that came without data.
    Supplied,
    /// Its own finished samples, for such a model.
    OwnSamples,
}

/// What the screen has of a session's data set.
pub struct Data {
    pub info: DataInfo,
    /// The items that it may draw.
    pub shown: Items,
    pub held_out: usize,
    pub provenance: Provenance,
}

impl Data {
    pub(super) fn of(opened: &Opened, origin: &ModelSpec) -> Self {
        let provenance = match origin.source {
            _ if opened.experiment.came_without_data() => Provenance::OwnSamples,
            Some(_) => Provenance::Supplied,
            None => Provenance::Training,
        };
        Self { info: opened.data.clone(), shown: opened.shown.clone(), held_out: opened.held_out, provenance }
    }

    pub fn has_classes(&self) -> bool {
        !self.info.classes.is_empty()
    }

    /// Whether there are no items: the model was opened without its data, or has yet to finish a sample.
    pub fn is_absent(&self) -> bool {
        self.shown.count() == 0
    }

    /// Whether there are items that the model did not make itself.
    pub fn is_real(&self) -> bool {
        !self.is_absent() && self.provenance != Provenance::OwnSamples
    }

    /// The lab does not have these, so each measurement takes them along.
    pub fn own_samples(&self) -> Option<&Items> {
        Some(&self.shown).filter(|_| self.provenance == Provenance::OwnSamples && !self.is_absent())
    }

    /// Whether views that need items have to wait for the model's first sample.
    pub fn awaits_samples(&self) -> bool {
        self.provenance == Provenance::OwnSamples && self.is_absent()
    }

    /// Why `view` has to wait, while there are no items. `name` is that of the model's data.
    pub fn why_absent(&self, view: &str, name: &str) -> String {
        match self.provenance {
            Provenance::OwnSamples => format!("{view} needs an image, so it waits for the model's first sample."),
            _ => format!("{view} needs the model's data: open {name}."),
        }
    }

    /// How many items a measurement can use: the held-out ones, or else those trained on.
    pub fn measurable(&self) -> usize {
        self.own_samples().map_or(if self.held_out > 0 { self.held_out } else { self.info.count }, Items::count)
    }

    /// Takes the ends of a finished chain from noise as a model's own samples, if they are more than it has.
    pub(super) fn take_samples(&mut self, chain: &ChainFrames) {
        let request = &chain.request;
        let is_plain = request.start == Start::Noise && request.inpainting.is_none() && request.steering.is_none();
        let is_wanted = self.provenance == Provenance::OwnSamples && is_plain && chain.count() > self.shown.count();
        let Some(end) = chain.exact(chain.timeline.last_index()).filter(|_| is_wanted) else { return };
        let pixels = Vec::from_iter(end.x.iter().map(|value| ((value + 1.0) * 127.5).round() as u8));
        let labels = self.has_classes().then(|| request.labels.as_slice().into());
        self.shown = Items::images(self.info.shape, &pixels, labels);
    }
}
