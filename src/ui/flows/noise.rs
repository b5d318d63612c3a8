//! Noise that the user drags, and what a few steps make of it.

use egui::{Rect, RichText, Sense, Ui, vec2};
use glam::Vec2;

use super::straighten::offer_reflowed;
use crate::compute::Shape;
use crate::compute::random::{Purpose, Stream};
use crate::lab::sampling::inspection::combine;
use crate::ui::figure::panels::figures;
use crate::ui::figure::plane::{Plane, USUAL_REACH};
use crate::ui::figure::{numbers, pictures};
use crate::ui::session::{FlowsChoices, Session};
use crate::ui::widgets::layout::{paragraph, warning};
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{Named as _, segmented};

const POINTS: usize = 1200;
/// One for each class, if there are no more.
const MOST_IMAGES: usize = 10;

fn normals(draw: u32, count: usize) -> Vec<f32> {
    let stream = Stream::new(0, Purpose::Start, draw);
    (0..count as u32 / 2).flat_map(|index| stream.normal_pair(index)).map(|value| value as f32).collect()
}

/// A point is the place itself. An image is on a plane through three noises, and is rescaled to stay standard normal.
fn noise_at(place: Vec2, shape: Shape) -> Vec<f32> {
    if !shape.is_image() {
        return place.to_array().into();
    }
    let shares = place.extend(1.0).normalize().as_dvec3();
    let [first, second, third] = [1, 2, 3].map(|draw| normals(draw, shape.len()));
    combine(&[(shares.x, &first), (shares.y, &second), (shares.z, &third)])
}

pub fn show(ui: &mut Ui, session: &Session) {
    let place = Vec2::from(session.choices.flows.noise);
    let chosen_steps = session.choices.flows.noise_steps;
    let shape = session.training.origin.shape;
    paragraph(
        ui,
        "With no fresh noise on the way, a sample is a function of its starting noise. Drag the marked noise. A reflowed model computes that function in a step or two, where an ordinary one gives a blur.",
    );
    ui.horizontal_wrapped(|ui| {
        let labels = FlowsChoices::NOISE_STEPS.map(|steps| (steps, numbers::steps(steps)));
        let offered = labels.each_ref().map(|(steps, label)| (*steps, label.as_str(), ""));
        session.choose(|choices| segmented(ui, &mut choices.flows.noise_steps, &offered));
        offer_reflowed(ui, session);
    });
    let classes = session.data.info.classes.len();
    let images = if session.choices.class.is_some() { 1 } else { classes.clamp(1, MOST_IMAGES) };
    let own = noise_at(place, shape);
    let noise = if shape.is_image() { own.repeat(images) } else { [own.clone(), normals(0, 2 * POINTS)].concat() };
    let chain = session.decode(noise.clone(), chosen_steps);
    chain.iter().filter_map(|chain| chain.failure.as_deref()).for_each(|failure| warning(ui, failure));
    let samples = chain.and_then(|chain| chain.exact(1)).map(|frame| &frame.x);
    let steps = chain.map_or(chosen_steps, |chain| chain.request.plan.transitions.len());
    let each = if images > 1 { ", for each class" } else { "" };
    let titles = ["the noise: drag it".into(), format!("its sample after {steps} of Euler's steps{each}")];
    let palette = Palette::of(ui);
    let colour = |item: usize| {
        let angle = Vec2::from_slice(&noise[2 * item..]).to_angle();
        palette.class((2.5 * (1.0 + angle / std::f32::consts::PI)) as u32 % 5).gamma_multiply(0.55)
    };

    figures(ui, 2, 2, |ui, side| {
        ui.label(RichText::new(&titles[side]).font(theme::bold(13.0)));
        let (rect, response) =
            ui.allocate_exact_size(ui.available_size(), if side == 0 { Sense::drag() } else { Sense::hover() });
        let plane = Plane::new(ui.painter(), rect, Vec2::ZERO, USUAL_REACH);
        let Some(values) = (if side == 0 { Some(&noise) } else { samples }) else {
            return pictures::placeholder(ui.painter(), rect, "Computing…", &palette);
        };
        if !shape.is_image() {
            plane.axes(&palette);
            plane.dots(values, 1.8, colour);
            handle(&plane, Vec2::from_slice(values), &palette);
        } else if side == 0 {
            let square = Rect::from_center_size(rect.center(), vec2(1.0, 1.0) * rect.size().min_elem());
            pictures::signed_image(ui.painter(), pictures::fitted(square, shape), shape, &own, 5.0, &palette);
            handle(&plane, place, &palette);
        } else {
            // Ten would fill only two long rows.
            let cells = if images == MOST_IMAGES { 12 } else { images };
            pictures::images(ui.painter(), &pictures::grid(rect, cells, 4.0), shape, values);
        }
        if let Some(pointer) = (side == 0).then(|| response.named("Noise", "").interact_pointer_pos()).flatten() {
            session.choose(|choices| choices.flows.noise = plane.point(rect.clamp(pointer)).into());
        }
    });
}

fn handle(plane: &Plane, place: Vec2, palette: &Palette) {
    plane.painter.circle(plane.place(place), 8.0, palette.text, (2.5, palette.page));
}
