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
use crate::ui::widgets::crosshair::pick_at;
use crate::ui::widgets::layout::{paragraph, warning};
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{Named as _, segmented};

const OTHER_POINTS: usize = 1200;
/// One for each class, if there are no more.
const MOST_IMAGES: usize = 10;

fn normals(draw: u32, count: usize) -> Vec<f32> {
    let stream = Stream::new(0, Purpose::Start, draw);
    (0..count as u32 / 2).flat_map(|index| stream.normal_pair(index)).map(|value| value as f32).collect()
}

/// What the page decodes and draws for points, and for images.
struct Style {
    /// The noise at the dragged place, for so many classes, and any others to decode with it.
    noise: fn(Vec2, Shape, usize) -> Vec<f32>,
    draw: fn(&Ui, &Pane),
}

/// One of the two pictures.
struct Pane<'a> {
    rect: Rect,
    plane: &'a Plane,
    shape: Shape,
    place: Vec2,
    noise: &'a [f32],
    /// None in the picture of the noise.
    samples: Option<&'a [f32]>,
}

const POINTS: Style =
    Style { noise: |place, _, _| [place.to_array().into(), normals(0, 2 * OTHER_POINTS)].concat(), draw: points };

const IMAGES: Style = Style { noise: |place, shape, count| image_noise(place, shape).repeat(count), draw: images };

/// It lies on a plane through three noises, and is rescaled to stay standard normal.
fn image_noise(place: Vec2, shape: Shape) -> Vec<f32> {
    let shares = place.extend(1.0).normalize().as_dvec3();
    let [first, second, third] = [1, 2, 3].map(|draw| normals(draw, shape.len()));
    combine(&[(shares.x, &first), (shares.y, &second), (shares.z, &third)])
}

fn points(ui: &Ui, &Pane { plane, noise, samples, .. }: &Pane) {
    let palette = Palette::of(ui);
    let colour = |item: usize| {
        let angle = Vec2::from_slice(&noise[2 * item..]).to_angle();
        palette.class((2.5 * (1.0 + angle / std::f32::consts::PI)) as u32 % 5).gamma_multiply(0.55)
    };
    let values = samples.unwrap_or(noise);
    plane.axes(&palette);
    plane.dots(values, 1.8, colour);
    handle(plane, Vec2::from_slice(values), &palette);
}

fn images(ui: &Ui, &Pane { rect, plane, shape, place, noise, samples }: &Pane) {
    let palette = Palette::of(ui);
    if let Some(samples) = samples {
        let count = noise.len() / shape.len();
        // Ten would fill only two long rows.
        let cells = if count == MOST_IMAGES { 12 } else { count };
        pictures::images(ui.painter(), &pictures::grid(rect, cells, 4.0), shape, samples);
    } else {
        let square = Rect::from_center_size(rect.center(), vec2(1.0, 1.0) * rect.size().min_elem());
        let own = &noise[..shape.len()];
        pictures::signed_image(ui.painter(), pictures::fitted(square, shape), shape, own, 5.0, &palette);
        handle(plane, place, &palette);
    }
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
    let style = if shape.is_image() { IMAGES } else { POINTS };
    let noise = (style.noise)(place, shape, images);
    let chain = session.decode(noise.clone(), chosen_steps);
    chain.iter().filter_map(|chain| chain.failure.as_deref()).for_each(|failure| warning(ui, failure));
    let samples = chain.and_then(|chain| chain.exact(1)).map(|frame| &frame.x[..]);
    let steps = chain.map_or(chosen_steps, |chain| chain.request.plan.transitions.len());
    let each = if images > 1 { ", for each class" } else { "" };
    let titles = ["the noise: drag it".into(), format!("its sample after {steps} of Euler's steps{each}")];
    figures(ui, 2, 2, |ui, side| {
        ui.label(RichText::new(&titles[side]).font(theme::bold(13.0)));
        let (rect, response) =
            ui.allocate_exact_size(ui.available_size(), if side == 0 { Sense::drag() } else { Sense::hover() });
        let response = response.named(["Noise", "Its sample"][side], "");
        let plane = Plane::new(ui.painter(), rect, Vec2::ZERO, USUAL_REACH);
        if side == 1 && samples.is_none() {
            return pictures::placeholder(ui.painter(), rect, "Computing…", &Palette::of(ui));
        }
        let samples = samples.filter(|_| side == 1);
        (style.draw)(ui, &Pane { rect, plane: &plane, shape, place, noise: &noise, samples });
        if let Some(pointer) = (side == 0).then(|| pick_at(&response, plane.place(place), [41; 2])).flatten() {
            session.choose(|choices| choices.flows.noise = plane.point(rect.clamp(pointer)).into());
        }
    });
}

fn handle(plane: &Plane, place: Vec2, palette: &Palette) {
    plane.painter.circle(plane.place(place), 8.0, palette.text, (2.5, palette.page));
}
