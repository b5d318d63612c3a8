//! What the tab says about each slip.

use egui::Color32;

use crate::diffusion::formula::Line;
use crate::ui::figure::formula::tinted;
use crate::ui::session::{ModelSpec, Slip};
use crate::ui::view::Lines;

#[derive(Clone, Copy)]
pub enum Mistake {
    /// This text in this line of the algorithms.
    Written(Line, &'static str),
    /// One that no line can hold, since it is in T, in the network or in the order of the levels.
    Elsewhere {
        /// With `#` around what is wrong.
        tex: &'static str,
        /// The correct one and the broken one.
        models: fn() -> [ModelSpec; 2],
        steps: usize,
    },
}

pub struct Case {
    pub name: &'static str,
    pub change: &'static str,
    pub mistake: Mistake,
    pub question: &'static str,
    pub answers: [&'static str; 3],
    pub right_answer: usize,
    pub why: &'static str,
}

impl Case {
    pub fn of(slip: Slip) -> Self {
        match slip {
            Slip::NoNoise => Self {
                name: "No fresh noise",
                change: "Leave σₜz out of each step.",
                mistake: Mistake::Written(Line::Update, "(x - beta / sqrt(1 - abar) * eps) / sqrt(alpha)"),
                question: "Each step now goes straight to its mean. Where do the samples end?",
                answers: ["On a thinner, cleaner spiral", "All in one small place", "In the noise that they began as"],
                right_answer: 1,
                why: "Each mean is an average over everywhere that the sample could have come from, so it lies nearer the middle than a fair draw would. The fresh noise puts that spread back. Without it, all the samples are averaged into one small place.",
            },
            Slip::PlusSign => Self {
                name: "A plus sign",
                change: "Add the predicted noise instead of taking it away.",
                mistake: Mistake::Written(
                    Line::Update,
                    "(x + beta / sqrt(1 - abar) * eps) / sqrt(alpha) + sqrt(beta) * z",
                ),
                question: "Each step is now wrong by only a few percent. Where do the samples end?",
                answers: [
                    "On the spiral, turned half a circle",
                    "On a blurred spiral",
                    "Ever further away, without limit",
                ],
                right_answer: 2,
                why: "One step is only slightly wrong, which is how this slip survives. But the minus sign is all that balances the division by √αₜ, so the error compounds. The view zooms out to follow, and the chain stops once a value passes 10,000, before it can overflow.",
            },
            Slip::ShortChain => Self {
                name: "A short chain",
                change: "Use T = 50 with the β range that suits T = 1000.",
                mistake: Mistake::Elsewhere {
                    tex: r"T = #50#,\quad \beta_t \text{ from } 10^{-4} \text{ to } 0.02",
                    models: || ["mnist", "mnist-short"].map(ModelSpec::pretrained),
                    steps: 25,
                },
                question: "The network is well trained on its fifty steps, and sampling starts from pure noise. What comes out?",
                answers: ["Tangles of too many strokes", "Good digits, twenty times sooner", "Blank, black images"],
                right_answer: 0,
                why: "Fifty such small steps leave the digits plain to see at T, so that is what this network trained on. Sampling starts it on pure noise, which it has never met, and half of that is bright. So it sees strokes everywhere, and sharpens them all.",
            },
            Slip::NoAnnealing => Self {
                name: "No annealing",
                change: "Run Langevin dynamics at the least noise from the start.",
                mistake: Mistake::Elsewhere {
                    tex: r"y' = y + a\,\text{score}(y, #\sigma_{\text{min}}#) + \sqrt{2a}\,z",
                    models: || [ModelSpec::two_modes(), ModelSpec::two_modes()],
                    steps: 10,
                },
                question: "The score is exact, and one cluster holds four fifths of the data. How do the samples divide?",
                answers: ["Four to one, as the data does", "About evenly", "All go to the heavy cluster"],
                right_answer: 1,
                why: "The score is the gradient of a logarithm, so a cluster's weight drops out of it: near each one the pull is the same. A sample slides to whichever is nearer, and never crosses the gap. Only at high noise do the clusters overlap, and there annealing lets the samples find their shares.",
            },
            Slip::NoTime => Self {
                name: "No t",
                change: "Train a network that is not told t.",
                mistake: Mistake::Elsewhere {
                    tex: r"\varepsilon_\theta(#x_t#) \text{ in place of } \varepsilon_\theta(x_t, t)",
                    models: || ["spiral-ddpm", "spiral-untimed"].map(ModelSpec::pretrained),
                    steps: 200,
                },
                question: "The network must tell from xₜ alone how noisy it is. Where do the samples end?",
                answers: [
                    "On the spiral, as before",
                    "In a cloud that has lost the fine shape",
                    "All in one small place",
                ],
                right_answer: 1,
                why: "A point on the plane does not show how noisy it is. Without t, the network gives one answer for all times, an average in which the many noisy steps drown out the few that draw the fine shape.",
            },
        }
    }

    /// The lines that a slip presets, or without one the user's own. Some slips have none.
    pub fn lines(slip: Option<Slip>, own: &Lines) -> Option<Lines> {
        match slip.map(|slip| Self::of(slip).mistake) {
            None => Some(own.clone()),
            Some(Mistake::Written(line, text)) => Some(Lines::from([(line, text.into())])),
            Some(Mistake::Elsewhere { .. }) => None,
        }
    }

    /// With what is wrong in this colour.
    pub fn marked(tex: &str, colour: Color32) -> String {
        tex.split('#')
            .enumerate()
            .map(|(index, part)| if index == 1 { tinted(colour, part) } else { part.into() })
            .collect()
    }
}
