//! The step at the cursor, and everything inside it for the followed sample.

use egui::{RichText, Ui};

use super::items::{ItemDetails, Quantity};
use super::{forward_check, forward_formula, memorisation, reverse_formula};
use crate::lab::model::abilities::Task;
use crate::lab::{Example, Inspection, Start};
use crate::ui::figure::numbers::{count, number};
use crate::ui::session::{Direction, Session};
use crate::ui::widgets::layout::sentence;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{click_word, heading, note, theme};

const INPAINTING: &str = "The masked part takes the sampler's steps, and the kept part is put back after each. \
    That only approximates sampling given the kept part: while the noise is high, the denoiser cannot see it, and may \
    settle on data that does not match it.";

pub fn show(ui: &mut Ui, session: &Session, details: &dyn ItemDetails) {
    ui.spacing_mut().item_spacing.y = 4.0;

    if let Some(example) = &session.training.example {
        title(ui, "One example of the batch", &format!("t = {}", example.t));
        return inside_example(ui, session, details, example);
    }
    match session.choices.direction {
        Direction::Reverse if session.stage().is_live() => learning(ui, session, details),
        Direction::Forward => forward(ui, session, details),
        Direction::Reverse => reverse(ui, session, details),
    }
}

fn learning(ui: &mut Ui, session: &Session, details: &dyn ItemDetails) {
    if !session.training.experiment.abilities().can(Task::EXAMPLE) {
        title(ui, "What it is learning", "");
        return drop(note(
            ui,
            "The straight line between each item and the noise that it is paired with. The Flows tab's Straighten page shows the paths that follow. Press Sample to see inside a step.",
        ));
    }
    let Some((example, step)) = session.stage().example() else { return reverse(ui, session, details) };
    title(ui, "What it is learning", &format!("example at t = {}", example.t));
    note(ui, format!("To guess the noise ε in xₜ. Purple is its guess at step {}.", count(step)));
    inside_example(ui, session, details, &example);
}

fn forward(ui: &mut Ui, session: &Session, details: &dyn ItemDetails) {
    if let Some((example, step)) = session.stage().example() {
        title(ui, "This step, as an example", &format!("0 → {}", example.t));
        note(ui, format!("Purple is the network's guess at the noise{}.", session.training.at_step(step)));
        inside_example(ui, session, details, &example);
    } else {
        title(ui, "This step", &format!("0 → {}", session.stage().level()));
        forward_formula::show(ui, session, session.stage().level(), None);
        if let Err(error) = session.training.experiment.abilities().check(Task::EXAMPLE) {
            note(ui, sentence(&error.to_string()));
        } else if !session.choices.overlays.stepwise {
            note(
                ui,
                format!(
                    "Press play to add noise. {} an item to see it as a training example, or press Train to learn the way back.",
                    click_word(ui)
                ),
            );
        }
    }
    if session.choices.overlays.stepwise {
        forward_check::show(ui, session);
    }
}

fn inside_example(ui: &mut Ui, session: &Session, details: &dyn ItemDetails, example: &Example) {
    let palette = Palette::of(ui);
    let level = session.training.schedule.level(example.t);
    forward_formula::show(ui, session, level, Some((example, picked_index(session))));
    details.example_figure(ui, session, example);
    let quantities = [
        Quantity::item("x_0", palette.estimate, &example.clean, "The clean item."),
        Quantity::noise(r"\varepsilon", palette.noise, &example.noise, "The noise that was drawn."),
        Quantity::item(
            "x_t",
            palette.state,
            &example.noisy,
            "Their mixture. This and t are all that the network is shown, with any label.",
        ),
        Quantity::noise(r"\varepsilon_\theta", palette.mean, &example.predicted, "The network's guess at the noise."),
        Quantity::noise(r"\varepsilon-\varepsilon_\theta", palette.text, &example.error, "Its error."),
    ];
    show_quantities(ui, session, details, &quantities);
}

fn reverse(ui: &mut Ui, session: &Session, details: &dyn ItemDetails) {
    let [t, s] = session.stage().stride();
    title(ui, if session.stage().level().is_data() { "The last step" } else { "This step" }, &format!("t = {t} → {s}"));
    let inspection = session.stage().inspection();
    let Some(chain) = session.stage().chain() else { return };
    let step = inspection.as_ref().map_or_else(|| chain.transition(session.stage().cursor()), |item| &item.step);
    if session.choices.overlays.neighbours && !session.stage().is_live() {
        memorisation::summary(ui, session, details);
        ui.separator();
    }
    reverse_formula::show(
        ui,
        &session.training.experiment.sampler,
        &chain.request,
        step,
        inspection.as_ref().map(|item| (item, picked_index(session))),
    );

    if let Some(gap) = chain.steering_gap(session.training.origin.shape) {
        note(ui, format!("The samples end {} from the target.", number(gap, 2)))
            .on_hover_text("The root mean square, over their values.");
    }
    if chain.request.inpainting.is_some() {
        note(ui, INPAINTING);
        details.inpainting_outcome(ui, session, chain);
    }
    let intervention = session.choices.intervention.as_ref();
    let is_branching = intervention.is_some_and(|intervention| matches!(intervention.start, Start::Given { .. }));
    if is_branching && !session.training.experiment.sampler.adds_noise(&session.training.schedule) {
        note(ui, "This sampler adds no noise, so every future is the same. Choose DDPM to see them part.");
    }
    if let Some(item) = &inspection {
        return inside_step(ui, session, details, item);
    }
    let hint = match session.choices.followed {
        Some(_) if session.jobs.is_busy() => "Retracing the followed sample…",
        Some(_) => "What you follow has no step at this t.",
        None => details.follow_hint(ui),
    };
    note(ui, hint);
}

fn inside_step(ui: &mut Ui, session: &Session, details: &dyn ItemDetails, item: &Inspection) {
    let palette = Palette::of(ui);
    details.step_figure(ui, session, item);
    // Where σ is a level, it cannot also be the size of the fresh noise.
    let kick = if session.training.experiment.sampler.kind.is_written_in_y() { r"x'{-}\mu" } else { r"\sigma z" };
    let mut quantities = vec![
        Quantity::item(&item.step.start().symbol("t"), palette.state, &item.x, "The state before the step."),
        Quantity::noise(
            r"\hat\varepsilon",
            palette.noise,
            &item.noise,
            "The noise that the denoiser sees in it. Where x̂₀ is clipped, this follows from the clipped value.",
        ),
        Quantity::item(
            r"\hat x_0",
            palette.estimate,
            &item.estimate,
            "What is left without that noise: the estimate of the clean data.",
        ),
        Quantity::item(r"\mu", palette.mean, &item.mean, "The mean of the next state."),
        Quantity::noise(kick, palette.kick, &item.kick, "The fresh noise that is added to it."),
        Quantity::item(&item.step.end().numbered_symbol(), palette.text, &item.next, "The state after the step."),
    ];
    let names = session.stage().chain().map(|chain| reverse_formula::guidance_names(&chain.request));
    if let Some(([with, without], [strong, weak])) = item.guidance_pair.as_ref().zip(names) {
        quantities.insert(3, Quantity::noise(strong.0, palette.noise, with, strong.1));
        quantities.push(Quantity::noise(weak.0, palette.noise, without, weak.1));
    }
    if !item.pull.is_empty() {
        quantities
            .insert(2, Quantity::noise(r"\Delta", palette.mean, &item.pull, "What the loss's gradient adds to x̂₀."));
    }
    show_quantities(ui, session, details, &quantities);
}

fn show_quantities(ui: &mut Ui, session: &Session, details: &dyn ItemDetails, quantities: &[Quantity]) {
    let shape = session.training.origin.shape;
    if let Some(index) = details.quantities(ui, shape, quantities, picked_index(session)) {
        session.choose(|choices| choices.inspector.value = Some(index));
    }
}

/// Until one is picked, the first value of the middle pixel.
fn picked_index(session: &Session) -> usize {
    let shape = session.training.origin.shape;
    let middle = (shape.height / 2 * shape.width + shape.width / 2) * shape.channels;
    session.choices.inspector.value.filter(|&index| index < shape.len()).unwrap_or(middle)
}

fn title(ui: &mut Ui, text: &str, times: &str) {
    ui.horizontal(|ui| {
        heading(ui, text);
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            ui.label(RichText::new(times).font(theme::bold(13.0)))
        });
    });
}
