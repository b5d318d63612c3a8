//! The true reverse step of the followed point, and the figure that has it alone.

use egui::{Align2, Rect, Sense, StrokeKind, Ui, vec2};
use glam::{DVec2, Vec2};

use super::overlays::training_points;
use super::step_close_up;
use crate::diffusion::Mixture;
use crate::lab::Inspection;
use crate::ui::explore::transport::Transport;
use crate::ui::figure::export::main_figure;
use crate::ui::figure::pictures;
use crate::ui::figure::plane::{Key, Plane, USUAL_REACH};
use crate::ui::session::Session;
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{Named as _, click_word, note};

/// q(xₛ|xₜ): a Gaussian for each training point.
pub struct TrueStep {
    data: Vec<DVec2>,
    mixture: Mixture,
}

impl TrueStep {
    /// A correction stays at one level, so it has none.
    pub fn new(session: &Session, step: &Inspection) -> Option<Self> {
        if step.step.from == step.step.to || !session.has_data() {
            return None;
        }
        let data = training_points(session, session.followed_label());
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

/// `draw` counts how often another x₀ has been asked for.
#[derive(Default)]
pub struct TrueStepFigure {
    draw: u32,
}

impl TrueStepFigure {
    /// With its controls, in `height` in all.
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, height: f32) {
        let [t, s] = session.stride();
        let title = format!("One step back, close up: t = {t} → {s}");
        ui.label(egui::RichText::new(&title).font(theme::bold(14.0)));
        let height = height - 60.0 - Transport::default().height(ui.available_width());
        main_figure(ui, "True step", &title, height, |ui| self.figure(ui, session));
        Transport::default().show(ui, session);
        ui.horizontal_wrapped(|ui| {
            step_close_up::another_draw(ui, &mut self.draw);
            note(ui, format!("{} the small map to start somewhere else.", click_word(ui)));
        });
    }

    fn figure(&self, ui: &mut Ui, session: &mut Session) {
        let palette = Palette::of(ui);
        let area = ui.max_rect();
        let mut in_view = None;
        if let Some(step) = session.inspection() {
            let plane =
                step_close_up::paint(ui, area.height(), &step, TrueStep::new(session, &step).as_ref(), self.draw);
            let model = if step.step.sigma == 0.0 {
                Key::Dot.of(palette.text, "the model's step: the one point μ")
            } else {
                Key::Ring.of(palette.kick, "the model's Gaussian")
            };
            let legend = [
                Key::Shade.of(palette.state.gamma_multiply(0.5), "the true step: a mixture over all x₀"),
                Key::Ring.of(palette.estimate, "its part for one x₀: the posterior"),
                model,
            ];
            plane.legend(&legend, &palette);
            in_view = Some(plane.corners());
        } else {
            pictures::placeholder(
                ui.painter(),
                area,
                if session.is_busy() { "Computing…" } else { "The point has no step at this t." },
                &palette,
            );
        }

        let side = 0.28 * area.size().min_elem();
        let rect = Align2::RIGHT_BOTTOM.anchor_size(area.right_bottom() - vec2(8.0, 22.0), vec2(side, side));
        let map = Plane::new(ui.painter(), rect, Vec2::ZERO, USUAL_REACH);
        map.painter.rect(rect, 4, palette.page, (1.0, palette.muted), StrokeKind::Inside);
        if let Some(data) = &session.data {
            map.dots(&data.shown.values(0..data.shown.count()), 0.7, |_| palette.muted.gamma_multiply(0.3));
        }
        if let Some([low, high]) = in_view {
            map.painter.rect_stroke(
                Rect::from_two_pos(map.place(low), map.place(high)),
                0,
                (1.2, palette.state),
                StrokeKind::Middle,
            );
        }
        let response = ui
            .interact(rect, ui.scope_id().with("map"), Sense::CLICK)
            .named("Map", "The data, and the part that is enlarged.");
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.clicked()) {
            session.drop_particle(map.point(pointer));
        }
    }
}
