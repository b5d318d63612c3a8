//! The Break it tab: a known mistake, beside the correct computation from the same noise.

mod slips;

use egui::{RichText, Ui, vec2};

use crate::ui::explore::transport;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::formula::{formula, tinted};
use crate::ui::figure::pictures::{reach_of, titled_samples};
use crate::ui::lessons::prose;
use crate::ui::lessons::text::SLIPS;
use crate::ui::session::ChainFrames;
use crate::ui::shell::{Workspace, banners};
use crate::ui::widgets::layout::{banner, paragraph, side_by_side};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Choice, label_of, note, tabs, theme};
pub use slips::{Breakage, Slip};

const SWITCHES: [Choice<Option<Slip>>; 5] = [
    (None, "Nothing broken", "Read about six slips that you may have met."),
    (Some(Slip::NoNoise), "No fresh noise", "Leave σₜz out of each step."),
    (Some(Slip::PlusSign), "A plus sign", "Add the predicted noise instead of taking it away."),
    (Some(Slip::ShortChain), "A short chain", "Use T = 50 with the β range that suits T = 1000."),
    (Some(Slip::NoTime), "No t", "Train a network that is not told t."),
];

/// The mistake as a formula, with `#` around what is wrong, and why it fails.
fn explanation(slip: Slip) -> (&'static str, &'static str) {
    match slip {
        Slip::NoNoise => (
            r"x_{t-1} = \mu_\theta(x_t, t) + #0\cdot\sigma_t z#",
            "Each mean is an average over everywhere that the sample could have come from, so it lies nearer the middle than a fair draw would. The fresh noise puts that spread back. Without it, all the samples are averaged into one small place.",
        ),
        Slip::PlusSign => (
            r"\mu_\theta = \big(x_t \;#+#\; \beta_t\,\varepsilon_\theta / \sqrt{1-\bar\alpha_t}\,\big) / \sqrt{\alpha_t}",
            "One step is only slightly wrong, which is how this slip survives. But the minus sign is all that balances the division by √αₜ, so the error compounds. The view zooms out to follow, and the chain stops once a value passes 10,000, before it can overflow.",
        ),
        Slip::ShortChain => (
            r"T = #50#,\quad \beta_t \text{ from } 10^{-4} \text{ to } 0.02",
            "Fifty such small steps leave the digits plain to see at T, so that is what this network trained on. Sampling starts it on pure noise, which it has never met, and half of that is bright. So it sees strokes everywhere, and sharpens them all.",
        ),
        Slip::NoTime => (
            r"\varepsilon_\theta(#x_t#) \text{ in place of } \varepsilon_\theta(x_t, t)",
            "A point on the plane does not show how noisy it is. Without t, the network gives one answer for all times, an average in which the many noisy steps drown out the few that draw the fine shape.",
        ),
    }
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace) {
    let palette = Palette::of(ui);
    tabs(ui, &mut workspace.view.slip, &SWITCHES);
    let Some(breakage) = &mut workspace.breakage else {
        ui.separator();
        ui.set_max_width(ui.available_width().min(760.0));
        prose::show(ui, SLIPS, &mut false);
        return;
    };
    let (tex, why) = explanation(breakage.slip);
    banner(ui, palette.noise, |ui| {
        ui.horizontal_wrapped(|ui| {
            let name = label_of(&SWITCHES, &Some(breakage.slip)).to_lowercase();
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
    breakage.sessions.iter_mut().for_each(|session| banners::error(ui, session));
    transport::keys(ui, &mut breakage.sessions[1]);
    figures(ui, breakage);
    transport::show(ui, &mut breakage.sessions[1], false);
}

fn figures(ui: &mut Ui, breakage: &Breakage) {
    let palette = Palette::of(ui);
    let shape = breakage.sessions[1].training.origin.shape;
    let wide = ui.available_width() > 800.0;
    let room = ui.clip_rect().height() - ui.min_rect().height() - 50.0;
    let height = if wide { room.clamp(240.0, 0.4 * ui.available_width()) } else { 0.6 * ui.available_width() };
    let third =
        |ui: &mut Ui| if breakage.slip == Slip::ShortChain { starts(ui, breakage) } else { sizes(ui, breakage) };
    side_by_side(ui, if wide { 3 } else { 2 }, height, |ui, place| {
        let Some(&(name, colour)) = [("correct", palette.estimate), ("broken", palette.noise)].get(place) else {
            return third(ui);
        };
        let shown = breakage.frame().map(|(chains, index)| (chains[place], &chains[place].frames[index]));
        let values = shown.map_or_else(Vec::new, |(chain, frame)| frame.x.items(0..chain.count()));
        let stopped = shown.is_some_and(|(chain, frame)| {
            chain.failure.is_some() && chain.frames.last().is_some_and(|last| last.t == frame.t)
        });
        let title = shown.map_or(name.into(), |(_, frame)| {
            format!("{name}, {}t = {}", if stopped { "stopped at " } else { "" }, frame.t)
        });
        titled_samples(ui, RichText::new(title).color(colour), shape, (&values, &[]), reach_of(&values));
    });
    if !wide {
        ui.allocate_ui(vec2(ui.available_width(), 240.0), third);
    }
}

/// Where the short forward chain ends, beside where sampling starts.
fn starts(ui: &mut Ui, breakage: &Breakage) {
    let session = &breakage.sessions[1];
    let height = ui.available_height();
    let end =
        session.chains.forward.chain.as_ref().filter(|chain| chain.is_complete()).and_then(|chain| chain.frames.last());
    let start = session.chains.reverse.chain.as_ref().and_then(|chain| chain.frames.first());
    side_by_side(ui, 2, height, |ui, place| {
        let (title, frame) = [("forward, at T", end), ("true noise", start)][place];
        titled_samples(
            ui,
            title.into(),
            session.training.origin.shape,
            (&frame.map_or_else(Vec::new, |frame| frame.x.items(0..8)), &[]),
            0.0,
        );
    });
}

fn sizes(ui: &mut Ui, breakage: &Breakage) {
    let palette = Palette::of(ui);
    let session = &breakage.sessions[1];
    let curve = |chain: &ChainFrames| {
        chain
            .frames
            .iter()
            .enumerate()
            .step_by(2)
            .map(|(index, frame)| [frame.t as f64, chain.size(index)])
            .collect::<Vec<_>>()
    };
    let series = breakage.frame().into_iter().flat_map(|([correct, broken], _)| {
        [
            Series::new("correct", palette.estimate, Mark::Solid, curve(correct)),
            Series::new("broken", palette.noise, Mark::Solid, curve(broken)),
        ]
    });
    let x_span = [session.training.schedule.timesteps() as f64, 0.0];
    let cursor = Some(session.t() as f64);
    let help = "The root mean square of the samples' distances from the origin.";
    let title = "size of the samples, ‖xₜ‖";
    let log = breakage.slip == Slip::PlusSign;
    Chart {
        title,
        help,
        x_label: "t",
        x_span,
        log,
        legend: true,
        series: series.collect(),
        cursor,
        ..Chart::default()
    }
    .show(ui);
}
