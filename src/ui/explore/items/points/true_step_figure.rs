//! The figure that has the true reverse step alone.

use egui::{Align2, Rect, Sense, StrokeKind, Ui, vec2};
use glam::Vec2;

use super::step_close_up;
use super::true_step::TrueStep;
use crate::ui::explore::transport::Transport;
use crate::ui::figure::export::main_figure;
use crate::ui::figure::pictures;
use crate::ui::figure::plane::{Key, Plane, USUAL_REACH};
use crate::ui::session::{Action, Session};
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{Named as _, click_word, note};

/// With its controls, in `height` in all.
pub fn show(ui: &mut Ui, session: &Session, height: f32) {
    let [t, s] = session.stage().stride();
    let title = format!("One step back, close up: t = {t} → {s}");
    ui.label(egui::RichText::new(&title).font(theme::bold(14.0)));
    let height = height - 60.0 - Transport::default().height(ui.available_width());
    main_figure(ui, "True step", &title, height, |ui| figure(ui, session));
    Transport::default().show(ui, session);
    ui.horizontal_wrapped(|ui| {
        step_close_up::another_draw(ui, session);
        note(ui, format!("{} the small map to start somewhere else.", click_word(ui)));
    });
}

fn figure(ui: &mut Ui, session: &Session) {
    let palette = Palette::of(ui);
    let area = ui.max_rect();
    let mut in_view = None;
    if let Some(step) = session.stage().inspection() {
        let plane = step_close_up::paint(
            ui,
            area.height(),
            &step,
            TrueStep::new(session, &step).as_ref(),
            session.choices.inspector.posterior_draw,
        );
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
    let shown = &session.data.shown;
    map.dots(&shown.values(0..shown.count()), 0.7, |_| palette.muted.gamma_multiply(0.3));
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
        session.send(Action::DropParticle(map.point(pointer)));
    }
}
