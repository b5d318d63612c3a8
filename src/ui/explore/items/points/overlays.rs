//! What can be drawn under a cloud of points, and the menu of every overlay that only points have.

use egui::Ui;
use glam::{DVec2, Vec2};

use crate::diffusion::{Mixture, Steering, Target};
use crate::lab::model::abilities::{Abilities, Task};
use crate::ui::explore::items::{PaneContent, PaneFrame, Units, drawn_scale};
use crate::ui::figure::plane::{Key, LegendEntry, Plane, points};
use crate::ui::session::{ChainFrames, Choices, Data, Direction, Field, Session};
use crate::ui::widgets::layout::sentence;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{checkbox, note, segmented};

const TRAILS: usize = 24;
/// The longest trail, in the plane's units. At high noise one step is longer, and whole paths would be a scribble.
const TRAIL_LENGTH: f32 = 1.3;

/// The training points, of one class if `label` names one.
pub fn training_points(data: &Data, label: Option<u32>) -> Vec<DVec2> {
    let class = label.filter(|&label| (label as usize) < data.info.classes.len()).zip(data.shown.labels.as_ref());
    let values = data.shown.values(0..data.shown.count());
    points(&values)
        .enumerate()
        .filter(|(index, _)| class.is_none_or(|(label, labels)| labels[*index] == label))
        .map(|(_, point)| point.as_dvec2())
        .collect()
}

pub fn beneath(plane: &Plane, session: &Session, frame: &PaneFrame, legend: &mut Vec<LegendEntry>, palette: &Palette) {
    let PaneFrame { chain, index, content, .. } = *frame;
    let state = content == PaneContent::State;
    let data = &session.data;
    let is_noisy = !chain.frames[index].level.is_data();
    let overlays = session.choices.overlays;
    if overlays.density && state && is_noisy && !data.is_absent() {
        let class = session.choices.class.filter(|_| session.choices.direction == Direction::Reverse);
        let marginal = Mixture::marginal(&training_points(data, class), chain.frames[index].level);
        plane.density(&marginal, palette.state.gamma_multiply(0.22));
        legend.push(Key::Shade.of(palette.state.gamma_multiply(0.25), "the data, noised to t"));
    }
    if !data.is_absent() && (overlays.data || (overlays.neighbours && session.choices.direction == Direction::Reverse))
    {
        legend.push(Key::Dot.of(palette.muted.gamma_multiply(0.6), "training data"));
        let few = data.shown.count() <= 64;
        plane.in_units(frame.scale().recip()).called("training data").dots(
            &data.shown.values(0..data.shown.count()),
            if few { 4.5 } else { 2.4 },
            |_| palette.muted.gamma_multiply(if few { 0.6 } else { 0.1 }),
        );
    }
    if let Some(Steering { target: Target::Region(region), .. }) = &chain.request.steering {
        legend.push(super::target::shade(&plane.in_units(frame.scale().recip()), region, palette));
    }
    if overlays.trails && state && !session.stage().is_live() && index > 0 {
        let heads = frame.gliding_values();
        for (item, head) in points(&heads).enumerate().take(TRAILS) {
            plane
                .path(trail(chain, item, index, frame.units()).chain([head]), (1.0, palette.text.gamma_multiply(0.45)));
        }
        legend.push(Key::Line.of(palette.text.gamma_multiply(0.6), "some recent paths"));
    }
    let finished =
        chain.frames[index].level.is_data() && session.stage().chain().is_some_and(|main| std::ptr::eq(main, chain));
    if let Some(neighbours) = session.stage().neighbours().filter(|_| state && finished) {
        for (sample, nearest) in points(&chain.frames[index].x.items(0..chain.count())).zip(&neighbours.values) {
            plane.path([sample, Vec2::from_slice(nearest)].into_iter(), (1.0, palette.noise.gamma_multiply(0.6)));
        }
    }
}

/// One item's places, over the frames that lead up to `last`, in the units of the frame on show.
pub fn trail(chain: &ChainFrames, item: usize, last: usize, units: Units) -> impl Iterator<Item = Vec2> + use<> {
    let mut places: Vec<Vec2> = Vec::new();
    let mut length = 0.0;
    for frame in chain.frames.iter().take(last + 1).rev() {
        let place = Vec2::from_slice(&frame.x.items(item..item + 1))
            * (drawn_scale(units.coordinates, frame.level) / units.scale);
        length += places.last().map_or(0.0, |later| later.distance(place));
        if length > TRAIL_LENGTH {
            break;
        }
        places.push(place);
    }
    places.into_iter().rev()
}

pub fn menu(ui: &mut Ui, choices: &mut Choices, abilities: Abilities) {
    let obstacle = abilities.check(Task::SCORE).err();
    if let Some(obstacle) = &obstacle {
        ui.set_max_width(290.0);
        note(ui, sentence(&obstacle.to_string()));
    }
    let check = |ui: &mut Ui, value: &mut bool, label, help| {
        ui.add_enabled_ui(obstacle.is_none(), |ui| checkbox(ui, value, label, help));
    };
    let overlays = &mut choices.overlays;
    checkbox(ui, &mut overlays.data, "Training data", "The points that the network trains on, in grey.");
    checkbox(ui, &mut overlays.trails, "Trails", "The recent paths of some of the points.");
    check(
        ui,
        &mut overlays.density,
        "True density q(xₜ)",
        "Where the forward process puts the data at this t. A perfect chain follows it.",
    );
    ui.horizontal(|ui| {
        ui.label("Learned field");
        ui.spacing_mut().button_padding.x = 5.0;
        let fields = [
            (Field::Off, "off", ""),
            (Field::Noise, "ε̂", "The noise that the network predicts at each place."),
            (Field::Score, "score", "−ε̂ / √(1 − ᾱₜ): the network's estimate of the gradient of log q(xₜ)."),
            (
                Field::Velocity,
                "velocity",
                "x̂₀ − ε̂: how a flow's z moves toward the data. It is −u, since τ runs toward the noise.",
            ),
        ];
        segmented(
            ui,
            &mut overlays.field,
            &Vec::from_iter(fields.into_iter().filter(|field| field.0 != Field::Score || obstacle.is_none())),
        );
    });
    check(
        ui,
        &mut overlays.field_error,
        "Exact field",
        "The exact denoiser's field beside the learned one, shaded where they differ.",
    );
    if choices.direction == Direction::Reverse {
        check(
            ui,
            &mut overlays.true_step,
            "True reverse step",
            "For the followed point: the true mixture q(xₛ|xₜ) under the model's Gaussian. Try a chain of 5 steps.",
        );
    }
}
