//! The step at the cursor, and everything inside it for the followed sample.

use egui::{RichText, Ui};
use glam::Vec2;

use super::step_values::{StepValues, part};
use super::{forward_check, forward_formula, memorisation, point_step, reverse_formula};
use crate::compute::Shape;

use crate::lab::{Example, Inspection};
use crate::ui::figure::numbers::count;
use crate::ui::session::{Direction, Session};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{heading, note, theme};

#[derive(Default)]
pub struct Inspector {
    step_values: StepValues,
    posterior_choice: u32,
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

    fn forward(&mut self, ui: &mut Ui, session: &mut Session, shape: Shape) {
        if let Some((example, step)) = session.example() {
            title(ui, "A training example", &format!("t = {}", example.t));
            self.example(ui, session, shape, &example);
            note(ui, format!("The prediction is that of the averaged weights of step {}.", count(step)));
        } else {
            title(ui, "This step", &format!("0 → {}", session.level()));
            forward_formula::show(ui, session, session.level(), None);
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
        forward_formula::show(
            ui,
            session,
            session.training.schedule.level(example.t),
            Some((example, self.step_values.at(shape))),
        );
        if !shape.is_image() {
            let spread = session.training.schedule.level(example.t).noise() as f32;
            let [clean, noisy, error] =
                [&example.clean, &example.noisy, &example.error].map(|values| Vec2::from_slice(values));
            let shrunk = noisy - spread * Vec2::from_slice(&example.noise);
            let plane = point_step::close_up(ui, 140.0, &[clean, noisy, shrunk, noisy - spread * error]);
            point_step::example_arrows(&plane, session, example, &palette);
        }
        self.step_values.show(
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
        let [t, s] = session.stride();
        title(ui, if session.level().is_data() { "The last step" } else { "This step" }, &format!("t = {t} → {s}"));
        let inspection = session.inspection();
        let Some(chain) = session.main_chain() else { return };
        let step = inspection.as_ref().map_or_else(|| chain.transition(session.cursor()), |item| &item.step);
        if session.choices.overlays.neighbours && !session.is_live() {
            memorisation::summary(ui, session, shape);
            ui.separator();
        }
        reverse_formula::show(
            ui,
            &session.training.experiment.sampler,
            &chain.request,
            step,
            inspection.as_ref().map(|item| (item, self.step_values.at(shape))),
        );

        if !session.training.experiment.sampler.adds_noise(&session.training.schedule)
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
            None if session.choices.followed.is_some() && !session.jobs.is_busy() => {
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
            part(&item.step.start().symbol("t"), palette.state, &item.x, "The state before the step."),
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
            part(&item.step.end().numbered_symbol(), palette.text, &item.next, "The state after the step."),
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
        self.step_values.show(ui, shape, &parts);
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
