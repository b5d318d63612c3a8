//! The step at the cursor, and everything inside it for the followed sample.

use egui::{Align2, Color32, Rect, RichText, Sense, Ui, vec2};
use glam::Vec2;

use super::{forward_check, memorisation, point_step, update_formula};
use crate::compute::Shape;
use crate::diffusion::SamplerKind;
use crate::lab::{Example, Inspection};
use crate::ui::draw::numbers::{count, fixed, number};
use crate::ui::draw::theme::{self, Palette};
use crate::ui::draw::widgets::{Named as _, heading, note};
use crate::ui::draw::{formula, pictures};
use crate::ui::state::{Direction, Session};

/// Standard normal noise is drawn out to this many deviations.
const NOISE_RANGE: f32 = 2.5;

#[derive(Default)]
pub struct Inspector {
    /// The value that the formula is filled in with: a pixel, or a point's coordinate.
    picked: Option<(Shape, usize)>,
    posterior_choice: u32,
}

/// One quantity of a step.
struct Part<'a> {
    symbol: String,
    colour: Color32,
    values: &'a [f32],
    signed: bool,
    help: &'static str,
}

fn part<'a>(symbol: &str, colour: Color32, values: &'a [f32], help: &'static str) -> Part<'a> {
    Part {
        symbol: symbol.into(),
        colour,
        values,
        signed: symbol.contains("varepsilon") || symbol.contains("sigma"),
        help,
    }
}

impl Inspector {
    /// Whether it shows more than the formulas, though no sample is followed.
    pub fn is_tall(&self, session: &Session) -> bool {
        let overlays = session.choices.overlays;
        session.training.example.is_some()
            || if session.choices.direction == Direction::Forward { overlays.stepwise } else { overlays.neighbours }
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        let Some(shape) = session.data.as_ref().map(|data| data.info.shape) else {
            return title(ui, "This step", "");
        };
        if let Some(example) = &session.training.example {
            title(ui, "One example of the batch", &format!("t = {}", example.t));
            return self.example(ui, session, shape, example);
        }
        match session.choices.direction {
            Direction::Forward => self.forward(ui, session, shape),
            Direction::Reverse => self.reverse(ui, session, shape),
        }
    }

    fn at(&self, shape: Shape) -> usize {
        let middle = (shape.height / 2 * shape.width + shape.width / 2) * shape.channels;
        self.picked.filter(|(picked_on, _)| *picked_on == shape).map_or(middle, |(_, at)| at)
    }

    fn forward(&mut self, ui: &mut Ui, session: &mut Session, shape: Shape) {
        if let Some((example, step)) = session.example() {
            title(ui, "A training example", &format!("t = {}", example.t));
            self.example(ui, session, shape, &example);
            note(ui, format!("The prediction is that of the averaged weights of step {}.", count(step)));
        } else {
            title(ui, "This step", &format!("0 → {}", session.t()));
            update_formula::forward(ui, session, session.t(), None);
            if !session.choices.overlays.stepwise {
                note(
                    ui,
                    "Press play to add noise. Click an item to see it as a training example, or press Train to learn the way back.",
                );
            }
        }
        if session.choices.overlays.stepwise {
            forward_check::show(ui, session);
        }
    }

    fn example(&mut self, ui: &mut Ui, session: &Session, shape: Shape, example: &Example) {
        let palette = Palette::of(ui);
        update_formula::forward(ui, session, example.t, Some((example, self.at(shape))));
        if !shape.is_image() {
            let spread = session.training.schedule.spread(example.t) as f32;
            let [clean, noisy, error] =
                [&example.clean, &example.noisy, &example.error].map(|values| Vec2::from_slice(values));
            let shrunk = noisy - spread * Vec2::from_slice(&example.noise);
            let plane = point_step::close_up(ui, 140.0, &[clean, noisy, shrunk, noisy - spread * error]);
            point_step::example_arrows(&plane, session, example, &palette);
        }
        self.parts(
            ui,
            shape,
            &[
                part("x_0", palette.estimate, &example.clean, "The clean training item."),
                part(r"\varepsilon", palette.noise, &example.noise, "The noise that was drawn."),
                part(
                    "x_t",
                    palette.state,
                    &example.noisy,
                    "Their mixture. This and t are all that the network is shown, with any label.",
                ),
                part(r"\varepsilon_\theta", palette.mean, &example.predicted, "The network's guess at the noise."),
                part(r"\varepsilon-\varepsilon_\theta", palette.text, &example.error, "Its error."),
            ],
        );
    }

    fn reverse(&mut self, ui: &mut Ui, session: &Session, shape: Shape) {
        let (t, s) = session.stride();
        title(ui, if session.t() == 0 { "The last step" } else { "This step" }, &format!("t = {t} → {s}"));
        let inspection = session.inspection();
        let Some(film) = session.main_film() else { return };
        let Some(step) =
            inspection.as_ref().map(|item| &item.step).or(film.request.transitions.iter().find(|step| step.from == t))
        else {
            return;
        };
        if session.choices.overlays.neighbours && !session.is_live() {
            memorisation::summary(ui, session, shape);
            ui.separator();
        }
        update_formula::reverse(
            ui,
            session,
            &film.request,
            step,
            inspection.as_ref().map(|item| (item, self.at(shape))),
        );

        let sampler = session.training.experiment.sampler;
        let noiseless =
            sampler.kind == SamplerKind::DpmSolver || (sampler.kind == SamplerKind::Ddim && sampler.eta == 0.0);
        if noiseless
            && session
                .choices
                .intervention
                .as_ref()
                .is_some_and(|intervention| matches!(intervention.start, crate::lab::Start::Given { .. }))
        {
            note(ui, "This sampler adds no noise, so every future is the same. Choose DDPM to see them part.");
        }
        match &inspection {
            Some(item) => self.inside_step(ui, session, shape, item),
            None if session.choices.followed.is_some() && !session.films.is_busy() => {
                drop(note(ui, "What you follow has no step at this t."))
            }
            None if session.choices.followed.is_some() => drop(note(ui, "Retracing the followed sample…")),
            None if shape.is_image() => drop(note(ui, "Click an image, or press F, to see inside its step.")),
            None => drop(note(
                ui,
                "Click a point, or press F, to see inside its step. Click empty space to start a particle there.",
            )),
        }
    }

    fn inside_step(&mut self, ui: &mut Ui, session: &Session, shape: Shape, item: &Inspection) {
        let palette = Palette::of(ui);
        if !shape.is_image() {
            point_step::inset(ui, session, item, &mut self.posterior_choice);
        }
        let mut parts = vec![
            part("x_t", palette.state, &item.x, "The state before the step."),
            part(
                r"\hat\varepsilon",
                palette.noise,
                &item.noise,
                "The noise that the denoiser sees in it. Where x̂₀ is clipped, this follows from the clipped value.",
            ),
            part(
                r"\hat x_0",
                palette.estimate,
                &item.estimate,
                "What is left without that noise: the estimate of the clean data.",
            ),
            part(r"\mu", palette.mean, &item.mean, "The mean of the next state."),
            part(r"\sigma z", palette.kick, &item.kick, "The fresh noise that is added to it."),
            part(&format!("x_{{{}}}", item.step.to), palette.text, &item.next, "The state after the step."),
        ];
        if let Some([with, without]) = &item.guidance_pair {
            parts.insert(
                3,
                part(r"\hat\varepsilon_{\text{class}}", palette.noise, with, "The prediction when told the class."),
            );
            parts.push(part(
                r"\hat\varepsilon_{\text{none}}",
                palette.noise,
                without,
                "The prediction when not told the class.",
            ));
        }
        self.parts(ui, shape, &parts);
    }

    fn parts(&mut self, ui: &mut Ui, shape: Shape, parts: &[Part]) {
        if shape.is_image() {
            self.tiles(ui, shape, parts);
        } else {
            self.table(ui, parts);
        }
    }

    /// Two rows of tiles, each over its symbol and its value at the picked pixel.
    fn tiles(&mut self, ui: &mut Ui, shape: Shape, parts: &[Part]) {
        let (palette, at, columns) = (Palette::of(ui), self.at(shape), parts.len().div_ceil(2));
        let pitch = ui.available_width() / columns as f32;
        let side = (pitch - 10.0).min(if ui.ctx().content_rect().height() < 850.0 { 74.0 } else { 112.0 });
        let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), 2.0 * (side + 24.0)), Sense::hover());

        for (index, part) in parts.iter().enumerate() {
            let corner = area.min
                + vec2(
                    (index % columns) as f32 * pitch + (pitch - side) / 2.0,
                    (index / columns) as f32 * (side + 24.0),
                );
            let rect = pictures::fitted(Rect::from_min_size(corner.round(), vec2(side, side)), shape);
            let cell = rect.width() / shape.width as f32;
            if part.signed {
                pictures::signed_image(ui.painter(), rect, shape, part.values, NOISE_RANGE, &palette);
            } else {
                pictures::image(ui.painter(), rect, shape, part.values);
            }
            ui.painter().rect_stroke(rect, 0, (1.5, part.colour), egui::StrokeKind::Outside);
            let pixel = vec2((at / shape.channels % shape.width) as f32, (at / shape.channels / shape.width) as f32);
            ui.painter().rect_stroke(
                Rect::from_min_size(rect.min + cell * pixel, vec2(cell, cell)),
                0,
                (1.5, palette.mean),
                egui::StrokeKind::Outside,
            );
            let caption = Rect::from_min_size(rect.left_bottom(), vec2(side, 22.0));
            formula::paint(ui.painter(), caption.left_center(), Align2::LEFT_CENTER, &part.symbol, 13.0, part.colour);
            let value = fixed(part.values[at], 2);
            ui.painter().text(caption.right_center(), Align2::RIGHT_CENTER, value, theme::small(), palette.muted);

            ui.interact(caption, ui.scope_id().with(("caption", index)), Sense::hover()).on_hover_text(part.help);
            if let Some(pointer) = ui
                .interact(rect, ui.scope_id().with(("tile", index)), Sense::hover())
                .named(&format!("Tile {index}"), "")
                .hover_pos()
            {
                self.picked = Some((shape, pictures::pixel_at(rect, shape, pointer) * shape.channels));
            }
        }
        note(
            ui,
            format!(
                "Hover a tile to choose the pixel. Noise runs from −{NOISE_RANGE} (blue) to {NOISE_RANGE} (orange)."
            ),
        );
    }

    /// Each part's two coordinates. Hovering one fills the formula in with that axis.
    fn table(&mut self, ui: &mut Ui, parts: &[Part]) {
        let at = self.at(Shape::POINT);
        ui.spacing_mut().interact_size.y = 15.0;
        egui::Grid::new("point values").spacing([6.0, 3.0]).min_col_width(18.0).show(ui, |ui| {
            let (first, second) = parts.split_at(parts.len().div_ceil(2));
            for (index, left) in first.iter().enumerate() {
                for part in std::iter::once(left).chain(second.get(index)) {
                    let (rect, response) = ui.allocate_exact_size(vec2(36.0, 15.0), Sense::hover());
                    formula::paint(
                        ui.painter(),
                        rect.right_center(),
                        Align2::RIGHT_CENTER,
                        &part.symbol,
                        14.0,
                        part.colour,
                    );
                    response.on_hover_text(part.help);
                    for (axis, &value) in part.values.iter().enumerate() {
                        let text = if value.abs() < 100.0 { fixed(value, 3) } else { number(value.into(), 3) };
                        let text = RichText::new(text).small();
                        if ui
                            .add_sized([44.0, 15.0], egui::Label::new(if axis == at { text } else { text.weak() }))
                            .contains_pointer()
                        {
                            self.picked = Some((Shape::POINT, axis));
                        }
                    }
                }
                ui.end_row();
            }
        });
    }
}

fn title(ui: &mut Ui, text: &str, times: &str) {
    ui.horizontal(|ui| {
        heading(ui, text);
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            ui.label(RichText::new(times).font(theme::bold(13.0)))
        });
    });
}
