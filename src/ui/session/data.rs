use crate::data::{DataInfo, Items};
use crate::lab::service::protocol::Opened;

/// What the screen has of a session's data set.
pub struct Data {
    pub info: DataInfo,
    /// The training items that it may draw.
    pub shown: Items,
    pub held_out: usize,
}

impl Data {
    pub(super) fn of(opened: &Opened) -> Self {
        Self { info: opened.data.clone(), shown: opened.shown.clone(), held_out: opened.held_out }
    }

    pub fn has_classes(&self) -> bool {
        !self.info.classes.is_empty()
    }

    /// Whether the model was opened without the data that it was trained on.
    pub fn is_absent(&self) -> bool {
        self.shown.count() == 0
    }

    /// How many items a measurement can use: the held-out ones, or else those trained on.
    pub fn measurable(&self) -> usize {
        if self.held_out > 0 { self.held_out } else { self.info.count }
    }
}
