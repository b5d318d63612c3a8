//! How Langevin dynamics divides its samples between two modes of unequal weight.

use egui::{Color32, RichText, Sense, Ui};

use crate::data::Items;
use crate::lab::sampling::inspection::combine;
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::panels::figures;
use crate::ui::figure::pictures;
use crate::ui::figure::plane::{Key, Plane, points};
use crate::ui::session::{ChainFrames, Session, Slot};
use crate::ui::widgets::Named as _;
use crate::ui::widgets::theme::{self, Palette};

/// The samples whose starts are drawn.
const JOINED: usize = 80;

/// The share of these points that lie nearer to the heavy mode than to the light one.
pub fn heavy_share(values: &[f32]) -> f64 {
    // In standardised units the two lie on the diagonal, at about −0.5 and 2.
    values.chunks(2).filter(|point| point[0] + point[1] < 1.5).count() as f64 / (values.len() / 2) as f64
}

/// That share through each named chain, beside the data's. The chains are of one length.
pub fn chart(ui: &mut Ui, data: &Items, chains: &[(&str, Color32, &ChainFrames)], cursor: Option<f64>) {
    let x_span = [0.0, chains[0].2.timeline.last_index() as f64];
    let goal = heavy_share(&data.values(0..data.count()));
    let mut series =
        vec![Series::new("the data", Palette::of(ui).muted, Mark::Dashed, x_span.map(|moves| [moves, goal]))];
    for &(name, colour, chain) in chains {
        let shares = (0_u32..).zip(&chain.frames).step_by(10).map(|(moves, frame)| {
            [moves.into(), heavy_share(&combine(&[(frame.level.signal().recip(), &frame.x.items(0..chain.count()))]))]
        });
        series.push(Series::new(name, colour, Mark::Solid, shares));
    }
    let title = "share on the heavy cluster's side";
    Chart { title, x_label: "Langevin moves", x_span, legend: true, series, cursor, ..Chart::default() }.show(ui);
}

pub fn show(ui: &mut Ui, session: &Session) {
    let Some(chain) = session.jobs.chain(Slot::Reverse) else { return };
    let name = if session.slip.is_some() { "at low noise alone" } else { "annealed" };
    let ends = chain.exact(chain.timeline.last_index()).map_or(&[][..], |frame| &frame.x);
    let share = if ends.is_empty() {
        String::new()
    } else {
        format!(": {:.0}% in the heavy cluster", 100.0 * heavy_share(ends))
    };
    figures(ui, 2, 2, |ui, index| match index {
        0 => {
            ui.label(RichText::new(format!("{name}{share}")).font(theme::bold(13.0)));
            starts_and_ends(ui, chain, ends);
        }
        _ => chart(ui, &session.data.shown, &[(name, Palette::of(ui).state, chain)], None),
    });
}

fn starts_and_ends(ui: &mut Ui, chain: &ChainFrames, ends: &[f32]) {
    let palette = Palette::of(ui);
    let rect = ui.allocate_response(ui.available_size(), Sense::hover()).named("Starts and ends", "").rect;
    let Some(first) = chain.exact(0).filter(|_| !ends.is_empty()) else {
        return pictures::placeholder(ui.painter(), rect, "Computing…", &palette);
    };
    let plane = Plane::new(ui.painter(), rect, glam::Vec2::splat(0.6), 3.0);
    let faint = palette.text.gamma_multiply(0.35);
    plane.axes(&palette);
    for (start, end) in points(&first.x).zip(points(ends)).take(JOINED) {
        plane.path([start, end].into_iter(), (1.0, faint));
    }
    plane.called("starts").dots(&first.x[..2 * JOINED], 2.2, |_| palette.noise);
    plane.called("ends").dots(ends, 1.9, |_| palette.state.gamma_multiply(0.5));
    plane.legend(
        &[
            Key::Dot.of(palette.state, "where samples end"),
            Key::Dot.of(palette.noise, "some starts, at unit size"),
            Key::Line.of(faint, "from start to end"),
        ],
        &palette,
    );
}
