use crate::data::{DataInfo, Items};

/// What the screen has of a session's data set.
pub struct Data {
    pub info: DataInfo,
    /// The training items that it may draw.
    pub shown: Items,
    pub held_out: usize,
}

impl Data {
    /// Whether the model was opened without the data that it was trained on.
    pub fn is_absent(&self) -> bool {
        self.shown.count() == 0
    }

    /// How many items a measurement can use: the held-out ones, or else those trained on.
    pub fn measurable(&self) -> usize {
        if self.held_out > 0 { self.held_out } else { self.info.count }
    }
}
