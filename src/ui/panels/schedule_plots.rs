//! ᾱₜ, the variances and the loss weights, over the same t as the stage.

use egui::{Color32, Ui};

use super::model::WEIGHTINGS;
use crate::ui::draw::chart::{Chart, Mark, Series};
use crate::ui::draw::formula::{formula, tinted};
use crate::ui::draw::numbers::number;
use crate::ui::draw::theme::Palette;
use crate::ui::draw::widgets::{Named as _, note};
use crate::ui::state::{Direction, Session};

/// Whether each plot has a log scale.
pub struct SchedulePlots([bool; 3]);

impl Default for SchedulePlots {
    fn default() -> Self {
        Self([false, true, true])
    }
}

struct Curve<'a> {
    name: &'a str,
    colour: Color32,
    mark: Mark,
    value: Box<dyn Fn(usize) -> f64 + 'a>,
}

fn curve<'a>(name: &'a str, colour: Color32, mark: Mark, value: impl Fn(usize) -> f64 + 'a) -> Curve<'a> {
    Curve { name, colour, mark, value: Box::new(value) }
}

/// A plot's title row, with the switch for its scale.
pub fn title(ui: &mut Ui, symbol: &str, name: &str, help: &str, log: &mut bool) {
    ui.horizontal(|ui| {
        ui.spacing_mut().button_padding = egui::vec2(5.0, 0.0);
        ui.spacing_mut().interact_size.y = 18.0;
        ui.spacing_mut().item_spacing.x = 6.0;
        formula(ui, symbol, 15.0).on_hover_text(help);
        note(ui, name).on_hover_text(help);
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            ui.toggle_value(log, egui::RichText::new("log").small())
                .named(&format!("log {name}"), "Switch between a linear and a logarithmic scale.");
        });
    });
    ui.add_space(-4.0);
}

impl SchedulePlots {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, index: usize) {
        let (palette, schedule, experiment) =
            (Palette::of(ui), &session.training.schedule, &session.training.experiment);
        let (last, log, (t, s)) = (schedule.timesteps(), &mut self.0[index], session.stride());
        let (mut series, mut remark) = (Vec::new(), String::new());
        let curves = match index {
            0 => {
                title(
                    ui,
                    &tinted(palette.estimate, r"\bar\alpha_t"),
                    "signal left",
                    "The share of the data's variance that is left at t. The rest is noise.",
                    log,
                );
                vec![curve("ᾱₜ", palette.estimate, Mark::Solid, |t| schedule.alpha_bar(t))]
            }
            1 => {
                let symbols =
                    format!(r"{},\,{}", tinted(palette.noise, r"\beta_t"), tinted(palette.state, r"\tilde\beta_t"));
                title(
                    ui,
                    &symbols,
                    "variances",
                    "βₜ is the variance that forward step t adds, and β̃ₜ that of the step back when x₀ is known. Marks show the same two for the current stride.",
                    log,
                );
                if t - s > 1 && session.choices.direction == Direction::Reverse {
                    let stride = schedule.stride(t, s);
                    let marked = [
                        (stride.beta, palette.noise, Mark::Rings),
                        (stride.posterior_variance, palette.state, Mark::Dots),
                    ];
                    series.extend(marked.map(|(value, colour, mark)| Series {
                        points: vec![[t as f64, value]],
                        colour,
                        mark,
                    }));
                    remark = format!(
                        "\nThe stride {t} → {s} has β = {} and β̃ = {}",
                        number(stride.beta, 4),
                        number(stride.posterior_variance, 4)
                    );
                }
                vec![
                    curve("βₜ", palette.noise, Mark::Solid, |t| schedule.beta(t)),
                    curve("β̃ₜ", palette.state, Mark::Dashed, |t| schedule.posterior_variance(t)),
                ]
            }
            _ => {
                let in_use = WEIGHTINGS
                    .iter()
                    .find(|(weighting, ..)| *weighting == experiment.objective.weighting)
                    .map_or("", |(_, name, _)| name);
                let help =
                    "The weight on ‖ε − ε̂‖² at each t, whatever the network outputs. The other weightings are in grey.";
                title(ui, &tinted(palette.mean, "w_t"), &format!("weight: {in_use}"), help, log);
                let weights = WEIGHTINGS.map(|(weighting, name, _)| {
                    let (colour, mark) =
                        if name == in_use { (palette.mean, Mark::Solid) } else { (palette.muted, Mark::Faint) };
                    curve(name, colour, mark, move |t| weighting.weight(schedule, t, experiment.sampler.variance))
                });
                weights.into()
            }
        };
        // Every step near the ends, where the curves turn sharply, and a few hundred between.
        let times = || (1..=last).filter(|t| *t <= 20 || last - t <= 20 || t.is_multiple_of(last.div_ceil(200)));
        series.extend(curves.iter().map(|curve| Series {
            points: times().map(|t| [t as f64, (curve.value)(t)]).collect(),
            colour: curve.colour,
            mark: curve.mark,
        }));
        let chart = Chart {
            id: ["signal", "variances", "weights"][index],
            x_label: "t",
            x_span: [last as f64, 0.0],
            log: *log,
            series,
            cursor: Some(session.t() as f64),
        };
        let picked = chart.show(ui, |t| {
            let t = (t.round() as usize).max(1);
            curves.iter().fold(format!("t = {t}"), |text, curve| {
                format!("{text}\n{}: {}", curve.name, number((curve.value)(t), 4))
            }) + &remark
        });
        drop(curves);
        picked.into_iter().for_each(|t| session.seek(t.round() as usize));
    }
}
