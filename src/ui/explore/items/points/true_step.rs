//! The true reverse step of the followed point.

use glam::{DVec2, Vec2};

use super::overlays::training_points;
use crate::diffusion::Mixture;
use crate::lab::Inspection;
use crate::ui::figure::plane::Plane;
use crate::ui::session::Session;
use crate::ui::widgets::theme::Palette;

/// q(xₛ|xₜ): a Gaussian for each training point.
pub struct TrueStep {
    data: Vec<DVec2>,
    mixture: Mixture,
}

impl TrueStep {
    /// A correction stays at one level, so it has none.
    pub fn new(session: &Session, step: &Inspection) -> Option<Self> {
        if step.step.from == step.step.to || session.data.is_absent() {
            return None;
        }
        let data = training_points(&session.data, session.stage().followed_label());
        let mixture = Mixture::reverse_step(&data, Vec2::from_slice(&step.x).as_dvec2(), step.step.from, step.step.to);
        Some(Self { data, mixture })
    }

    /// Successive draws visit the components in proportion to their weights, by way of the golden ratio.
    fn component(&self, draw: u32) -> usize {
        self.mixture.component_at((0.5 + 0.618_034 * f64::from(draw)).fract())
    }

    fn centre(&self, draw: u32) -> Vec2 {
        self.mixture.components[self.component(draw)].0.as_vec2()
    }

    /// Points around the bulk of it.
    pub fn extent(&self) -> impl Iterator<Item = Vec2> {
        let deviation = self.mixture.deviation as f32;
        (0..24)
            .map(|draw| self.centre(draw))
            .flat_map(move |centre| [centre + 1.8 * deviation, centre - 1.8 * deviation])
    }

    pub fn paint(&self, plane: &Plane, draw: u32, palette: &Palette) {
        plane.density(&self.mixture, palette.state.gamma_multiply(0.55));
        plane.circle(self.centre(draw), (self.mixture.deviation as f32).max(2.0 / plane.scale), palette.estimate);
        plane.marker(self.data[self.component(draw)].as_vec2(), r"\text{this }x_0", palette.estimate, palette);
    }
}
