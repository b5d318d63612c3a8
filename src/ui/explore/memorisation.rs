//! Did it memorise? Copies lie far nearer to the training set than real unseen items do.

use egui::{Align2, Sense, Ui, pos2, vec2};

use super::items::ItemDetails;
use crate::lab::measure::nearest::Neighbours;
use crate::ui::figure::description;
use crate::ui::figure::numbers::{number, power_of_ten};
use crate::ui::session::Session;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, note, theme};

/// The axis of distances, in powers of ten. Anything nearer sits at its left end.
const DECADES: [i32; 2] = [-4, 0];

pub fn summary(ui: &mut Ui, session: &Session, details: &dyn ItemDetails) {
    let Some(neighbours) = session.stage().neighbours() else {
        let waiting = "The nearest training items are searched for once the chain is complete…";
        note(ui, if !session.data.is_real() { "The nearest training items need the model's data." } else { waiting });
        return;
    };
    note(
        ui,
        "Distance to the nearest training item (root mean square). Copies lie far to the left of real unseen items.",
    );
    distance_plot(ui, neighbours);
    if let Some(sample) = session.stage().followed_item().filter(|&sample| sample < neighbours.samples.len()) {
        details.nearest(ui, session.training.origin.shape, neighbours, sample);
    }
}

/// A row of ticks for the samples' distances, and one for the held-out items'.
fn distance_plot(ui: &mut Ui, neighbours: &Neighbours) {
    let palette = Palette::of(ui);
    let area =
        ui.allocate_response(vec2(ui.available_width(), 92.0), Sense::hover()).named("Nearest distances", "").rect;
    let [low, high] = DECADES.map(|power| power as f32);
    let x_of = |distance: f32| {
        egui::remap_clamp(distance.max(f32::MIN_POSITIVE).log10(), low..=high, area.left() + 18.0..=area.right() - 12.0)
    };
    for power in DECADES[0]..=DECADES[1] {
        let x = x_of(10_f32.powi(power));
        let label = format!("{}{}", if power == DECADES[0] { "≤" } else { "" }, power_of_ten(power));
        ui.painter().vline(x, area.bottom() - 19.0..=area.bottom() - 15.0, (1.0, palette.muted));
        ui.painter().text(pos2(x, area.bottom()), Align2::CENTER_BOTTOM, label, theme::small(), palette.muted);
    }
    ui.painter().hline(area.x_range(), area.bottom() - 19.0, (1.0, palette.rule));
    let samples: Vec<f32> = neighbours.samples.iter().map(|matches| matches[0].distance).collect();
    for (row, (name, mut distances, colour)) in
        [("samples", samples, palette.state), ("held-out data", neighbours.held_out.clone(), palette.muted)]
            .into_iter()
            .enumerate()
    {
        distances.sort_by(f32::total_cmp);
        let Some(&median) = distances.get(distances.len() / 2) else { continue };
        description::note(ui.painter(), area, || {
            let [least, median, greatest] =
                [distances[0], median, distances[distances.len() - 1]].map(|it| number(it.into(), 2));
            format!("{name}: median {median}, from {least} to {greatest}.")
        });
        let top = area.top() + 35.0 * row as f32;
        ui.painter().text(
            pos2(area.left(), top),
            Align2::LEFT_TOP,
            format!("{name}: median {}", number(median.into(), 2)),
            theme::small(),
            colour,
        );
        for &distance in distances.iter().step_by(distances.len().div_ceil(200)) {
            ui.painter().vline(x_of(distance), top + 17.0..=top + 31.0, (1.0, colour.gamma_multiply(0.5)));
        }
    }
}
