//! How items are drawn and picked on the stage.

use egui::{Pos2, Rect, Response, Sense, Ui};
use glam::Vec2;

use crate::compute::Shape;
use crate::diffusion::{Coordinates, Level};
use crate::lab::model::abilities::Abilities;
use crate::ui::session::{ChainFrames, Choices, Session, Shown, Zoom};

pub trait ItemPane {
    fn sense(&self, ui: &Ui) -> Sense;

    /// Tells it the size of the whole stage, before any pane is drawn.
    fn make_room(&mut self, size: egui::Vec2);

    /// Whether the stage, as last drawn, has room for xₜ beside x̂₀.
    fn fits_two(&self) -> bool;

    /// Never [`Shown::Fitting`].
    fn shown(&self, chosen: Shown) -> Shown {
        match chosen {
            Shown::Fitting if self.fits_two() => Shown::Both,
            Shown::Fitting => Shown::State,
            chosen => chosen,
        }
    }

    /// Draws x̂₀ over a thumbnail of xₜ, where both can be seen at once.
    fn mark_estimates(&self, _ui: &Ui, _thumbnail: Rect, _values: &[f32]) {}

    /// Draws a frame in the response's rectangle.
    fn show(&mut self, ui: &Ui, response: &Response, session: &Session, frame: &PaneFrame) -> PaneResponse;

    /// Whether the nearest training items get a pane of their own, with [`PaneContent::Nearest`].
    fn has_nearest_pane(&self) -> bool;

    /// Whether the filmstrip shows only the followed item, if there is one.
    fn filmstrip_follows(&self) -> bool;

    /// The Overlays menu's entries that come before the forward or the reverse chain's own.
    fn overlay_menu(&self, ui: &mut Ui, choices: &mut Choices, abilities: Abilities);
}

#[derive(Clone, Copy, PartialEq)]
pub enum PaneContent {
    State,
    Estimate,
    /// The training item nearest to each finished sample.
    Nearest,
}

#[derive(Clone, Copy)]
pub struct PaneFrame<'a> {
    pub chain: &'a ChainFrames,
    /// Of a frame that has been computed.
    pub index: usize,
    /// The part of the way to the next frame that playback has come.
    pub glide: f32,
    pub content: PaneContent,
    pub shape: Shape,
    pub coordinates: Coordinates,
}

/// The factor from x to these coordinates, within what a screen can draw.
pub fn drawn_scale(coordinates: Coordinates, level: Level) -> f32 {
    coordinates.scale(level).min(1e6) as f32
}

/// The chosen coordinates, and the factor to them from the values of a frame on show.
#[derive(Clone, Copy)]
pub struct Units {
    pub coordinates: Coordinates,
    pub scale: f32,
}

impl Units {
    pub const OF_X: Self = Self { coordinates: Coordinates::Preserving, scale: 1.0 };
}

impl PaneFrame<'_> {
    pub fn units(&self) -> Units {
        Units { coordinates: self.coordinates, scale: self.scale() }
    }

    /// The factor from its values to the chosen coordinates, on its way to the next frame's. An estimate is the same in all.
    pub fn scale(&self) -> f32 {
        let at = |index: usize| {
            drawn_scale(self.coordinates, self.chain.frames[index.min(self.chain.frames.len() - 1)].level)
        };
        if self.content == PaneContent::State {
            egui::lerp(at(self.index)..=at(self.index + 1), self.glide)
        } else {
            1.0
        }
    }

    /// Of every item, or none if this frame has no estimate to show.
    pub fn values(&self) -> Vec<f32> {
        let Self { chain, index, content, .. } = *self;
        let values =
            if content == PaneContent::Estimate { chain.estimate(index) } else { Some(&chain.frames[index].x) };
        values.map_or_else(Vec::new, |values| values.items(0..chain.count()))
    }

    /// The same on their way to the next frame, so that they move smoothly.
    pub fn gliding_values(&self) -> Vec<f32> {
        let mut values = self.values();
        if self.glide > 0.0 && self.index + 1 < self.chain.frames.len() {
            let next = Self { index: self.index + 1, ..*self }.values();
            values.iter_mut().zip(next).for_each(|(value, next)| *value += self.glide * (next - *value));
        }
        values
    }
}

pub struct PaneResponse {
    /// The middle of the left end of the title.
    pub title_at: Pos2,
    pub click: Option<PaneClick>,
    /// The corners of the plane in view, if it is one.
    pub field_area: Option<[Vec2; 2]>,
    /// If the user has just changed it.
    pub zoom: Option<Zoom>,
}

pub enum PaneClick {
    Item(usize),
    /// An empty place, where a particle could start.
    Space(Vec2),
    Nothing,
}
