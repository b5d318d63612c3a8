//! The choice of a slip, and its explanation.

use egui::{RichText, Ui};

use super::{SlipDemo, figures};
use crate::ui::banner;
use crate::ui::explore::transport;
use crate::ui::figure::formula::{formula, tinted};
use crate::ui::lessons::prose;
use crate::ui::lessons::text::SLIPS;
use crate::ui::session::Slip;
use crate::ui::widgets::layout::{self, paragraph};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Choice, label_of, note, tabs, theme};

const SWITCHES: [Choice<Option<Slip>>; 5] = [
    (None, "Nothing broken", "Read about six slips that you may have met."),
    (Some(Slip::NoNoise), "No fresh noise", "Leave σₜz out of each step."),
    (Some(Slip::PlusSign), "A plus sign", "Add the predicted noise instead of taking it away."),
    (Some(Slip::ShortChain), "A short chain", "Use T = 50 with the β range that suits T = 1000."),
    (Some(Slip::NoTime), "No t", "Train a network that is not told t."),
];

struct Explanation {
    /// The mistake as a formula, with `#` around what is wrong.
    tex: &'static str,
    why: &'static str,
}

fn explanation(slip: Slip) -> Explanation {
    match slip {
        Slip::NoNoise => Explanation {
            tex: r"x_{t-1} = \mu_\theta(x_t, t) + #0\cdot\sigma_t z#",
            why: "Each mean is an average over everywhere that the sample could have come from, so it lies nearer the middle than a fair draw would. The fresh noise puts that spread back. Without it, all the samples are averaged into one small place.",
        },
        Slip::PlusSign => Explanation {
            tex: r"\mu_\theta = \big(x_t \;#+#\; \beta_t\,\varepsilon_\theta / \sqrt{1-\bar\alpha_t}\,\big) / \sqrt{\alpha_t}",
            why: "One step is only slightly wrong, which is how this slip survives. But the minus sign is all that balances the division by √αₜ, so the error compounds. The view zooms out to follow, and the chain stops once a value passes 10,000, before it can overflow.",
        },
        Slip::ShortChain => Explanation {
            tex: r"T = #50#,\quad \beta_t \text{ from } 10^{-4} \text{ to } 0.02",
            why: "Fifty such small steps leave the digits plain to see at T, so that is what this network trained on. Sampling starts it on pure noise, which it has never met, and half of that is bright. So it sees strokes everywhere, and sharpens them all.",
        },
        Slip::NoTime => Explanation {
            tex: r"\varepsilon_\theta(#x_t#) \text{ in place of } \varepsilon_\theta(x_t, t)",
            why: "A point on the plane does not show how noisy it is. Without t, the network gives one answer for all times, an average in which the many noisy steps drown out the few that draw the fine shape.",
        },
    }
}

pub fn show(ui: &mut Ui, slip: &mut Option<Slip>, demo: Option<&mut SlipDemo>) {
    tabs(ui, slip, &SWITCHES);
    let Some(demo) = demo else {
        ui.separator();
        ui.set_max_width(ui.available_width().min(760.0));
        prose::show(ui, SLIPS, &mut false);
        return;
    };
    explain(ui, demo.slip);
    demo.sessions().into_iter().for_each(|session| banner::error(ui, session));
    transport::keys(ui, &mut demo.broken);
    figures::show(ui, demo);
    transport::show(ui, &mut demo.broken, false);
}

fn explain(ui: &mut Ui, slip: Slip) {
    let palette = Palette::of(ui);
    let Explanation { tex, why } = explanation(slip);
    layout::banner(ui, palette.noise, |ui| {
        ui.horizontal_wrapped(|ui| {
            let name = label_of(&SWITCHES, &Some(slip)).to_lowercase();
            ui.label(RichText::new(format!("Broken on purpose: {name}")).font(theme::bold(14.0)).color(palette.noise));
            note(ui, "These are shipped models. Your own run is not touched.");
        });
        let parts = tex
            .split('#')
            .enumerate()
            .map(|(index, part)| if index == 1 { tinted(palette.noise, part) } else { part.into() });
        formula(ui, &parts.collect::<String>(), 17.0);
        paragraph(ui, why);
    });
}
