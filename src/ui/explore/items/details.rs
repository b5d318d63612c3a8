//! How one item is shown in the inspector.

use egui::{Color32, Ui};

use crate::compute::Shape;

use crate::lab::measure::nearest::Neighbours;
use crate::lab::{Example, Inspection};
use crate::ui::session::{ChainFrames, Session};

pub trait ItemDetails {
    /// Says how to choose an item to follow.
    fn follow_hint(&self, ui: &Ui) -> &'static str;

    /// The geometry of a training example, where it can be drawn.
    fn example_figure(&self, _ui: &mut Ui, _session: &Session, _example: &Example) {}

    /// The geometry of a reverse step, where it can be drawn.
    fn step_figure(&self, _ui: &mut Ui, _session: &Session, _step: &Inspection) {}

    /// How well a finished inpainting fits the data, where that can be measured.
    fn inpainting_outcome(&self, _ui: &mut Ui, _session: &Session, _chain: &ChainFrames) {}

    /// Shows them side by side, with the value at index `picked` marked. Returns any index under the pointer.
    fn quantities(&self, ui: &mut Ui, shape: Shape, quantities: &[Quantity], picked: usize) -> Option<usize>;

    /// The training items that are nearest to one of the samples.
    fn nearest(&self, ui: &mut Ui, shape: Shape, neighbours: &Neighbours, sample: usize);
}

/// One quantity of a step, such as xₜ or ε.
pub struct Quantity<'a> {
    /// In TeX.
    pub symbol: String,
    pub colour: Color32,
    pub values: &'a [f32],
    pub is_noise: bool,
    pub help: &'static str,
}

impl<'a> Quantity<'a> {
    pub fn item(symbol: &str, colour: Color32, values: &'a [f32], help: &'static str) -> Self {
        Self { symbol: symbol.into(), colour, values, is_noise: false, help }
    }

    pub fn noise(symbol: &str, colour: Color32, values: &'a [f32], help: &'static str) -> Self {
        Self { is_noise: true, ..Self::item(symbol, colour, values, help) }
    }
}
