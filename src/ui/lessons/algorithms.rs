//! The training and sampling algorithms in slow motion. The values are those of the steps that ran.

use egui::{Frame, Ui};
use glam::Vec2;

use crate::diffusion::Coordinates;
use crate::ui::explore::{Units, point_arrows};
use crate::ui::figure::export::main_figure;
use crate::ui::figure::formula::formula;
use crate::ui::figure::numbers::{count, fixed, number};
use crate::ui::figure::plane::{Plane, reach_of};
use crate::ui::session::{Action, Session};
use crate::ui::widgets::layout::height_in_view;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{button, heading, note, primary_button};

const LINES: usize = 5;
const SECONDS_A_LINE: f64 = 1.2;

const TRAINING: [&str; LINES] = [
    r"\text{draw } x_0 \text{ from the data}",
    r"\text{draw } t \text{ from } 1, \dots, T",
    r"\text{draw } \varepsilon \sim \text{N}(0, I)",
    r"x_t = \sqrt{\bar\alpha_t}\,x_0 + \sqrt{1-\bar\alpha_t}\,\varepsilon",
    r"\text{step down the gradient of } \|\varepsilon - \varepsilon_\theta(x_t, t)\|^2",
];
const SAMPLING: [&str; LINES] = [
    r"\text{start from } x_T \sim \text{N}(0, I)\text{, then for each step } t \to s",
    r"\hat\varepsilon = \varepsilon_\theta(x_t, t)",
    r"\mu = (x_t - \beta\,\hat\varepsilon / \sqrt{1-\bar\alpha_t}\,) / \sqrt{\alpha}",
    r"\text{draw } z \sim \text{N}(0, I)\text{, or } z = 0 \text{ if } s = 0",
    r"x_s = \mu + \sigma z",
];

#[derive(Default)]
pub struct AlgorithmStepper {
    /// When the next line is due, if it runs by itself.
    due: Option<f64>,
    begun: bool,
}

fn current_line(session: &Session) -> usize {
    session.choices.algorithm_line % LINES
}

fn pair(values: &[f32]) -> String {
    format!("({}, {})", fixed(values[0], 3), fixed(values[1], 3))
}

fn values(session: &Session, sampling: bool) -> Option<[String; LINES]> {
    if sampling {
        let step = session.stage().inspection()?;
        let z = if step.step.to.is_data() { &[0.0; 2][..] } else { &step.z };
        let start = format!("t = {}, xₜ = {}", step.step.from, pair(&step.x));
        return Some([
            start,
            pair(&step.noise),
            pair(&step.mean),
            pair(z),
            format!("s = {}: {}", step.step.to, pair(&step.next)),
        ]);
    }
    let example = session.training.example.as_ref()?;
    let squared_norm = example.mean_square * example.error.len() as f64;
    let outcome = format!("the network said {}, so this is {}", pair(&example.predicted), number(squared_norm, 3));
    Some([pair(&example.clean), example.t.to_string(), pair(&example.noise), pair(&example.noisy), outcome])
}

impl AlgorithmStepper {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, sampling: bool, reduced_motion: bool) {
        let palette = Palette::of(ui);
        let now = ui.input(|input| input.time);
        let values = values(session, sampling);
        if values.is_some() && !std::mem::replace(&mut self.begun, true) && !reduced_motion {
            self.due = Some(now + SECONDS_A_LINE);
        }
        let step = count(session.training.step());
        heading(
            ui,
            &if sampling {
                "Sampling, for one of the points".into()
            } else {
                format!("Training, for one example of step {step}")
            },
        );
        for (line, tex) in if sampling { SAMPLING } else { TRAINING }.into_iter().enumerate() {
            let fill =
                palette.page.lerp_to_gamma(palette.state, if line == current_line(session) { 0.18 } else { 0.0 });
            Frame::new().fill(fill).corner_radius(5).inner_margin(4).show(ui, |ui| {
                ui.set_width(ui.available_width());
                ui.horizontal_wrapped(|ui| {
                    note(ui, (line + 1).to_string());
                    formula(ui, tex, 16.0);
                    values
                        .iter()
                        .filter(|_| line <= current_line(session))
                        .for_each(|values| drop(note(ui, &values[line])));
                });
            });
        }
        let mut advance = self.due.is_some_and(|due| now >= due);
        ui.horizontal(|ui| {
            if primary_button(
                ui,
                if self.due.is_some() { "Hold" } else { "Run" },
                70.0,
                "Go through the lines in slow motion.",
            ) {
                self.due = self.due.xor(Some(now));
            }
            if button(ui, "One line", "Run the next line.") {
                advance = true;
                self.due = None;
            }
        });
        if advance && values.is_some() {
            self.advance(session, sampling, now);
        }
        self.due.into_iter().for_each(|due| ui.ctx().request_repaint_after_secs((due - now).max(0.1) as f32));
        stage(ui, session, sampling);
    }

    /// It comes to rest after each training step, and at the end of the chain.
    fn advance(&mut self, session: &Session, sampling: bool, now: f64) {
        let line = (current_line(session) + 1) % LINES;
        session.choose(|choices| choices.algorithm_line = line);
        let last = line + 1 == LINES && (!sampling || session.stage().stride()[1].is_data());
        self.due = self.due.filter(|_| !last).map(|_| now + SECONDS_A_LINE);
        match line {
            0 if !sampling => session.send(Action::Step),
            0 if session.stage().stride()[1].is_data() => session.send(Action::Sample),
            0 => session.send(Action::MoveBy(1)),
            _ => {}
        }
    }
}

fn stage(ui: &mut Ui, session: &Session, sampling: bool) {
    let height = (height_in_view(ui) - 8.0).clamp(260.0, ui.available_width().max(260.0));
    let caption = if sampling { "One step of sampling." } else { "One training example." };
    main_figure(ui, "Algorithm", caption, height, |ui| plane(ui, session, sampling));
}

fn plane(ui: &Ui, session: &Session, sampling: bool) {
    let data = &session.data;
    let palette = Palette::of(ui);
    let rect = ui.max_rect();
    let cloud = data.shown.values(0..data.shown.count());
    let plane = Plane::new(ui.painter(), rect, Vec2::ZERO, reach_of(&cloud));
    plane.axes(&palette);
    plane.name_units(&palette);
    plane.dots(&cloud, 1.4, |_| palette.muted.gamma_multiply(0.25));
    match &session.training.example {
        _ if sampling => point_arrows::followed(&plane, session, Units::OF_X, &palette),
        Some(example) if current_line(session) >= 3 => {
            point_arrows::example(&plane, session, example, Coordinates::Preserving, &palette)
        }
        Some(example) => plane.marker(Vec2::from_slice(&example.clean), "x_0", palette.estimate, &palette),
        None => {}
    }
}
