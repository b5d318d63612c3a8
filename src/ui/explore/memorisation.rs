//! Did it memorise? Copies lie far nearer to the training set than real unseen items do.

use egui::{Align2, Color32, Rect, Sense, Ui, pos2, vec2};

use crate::compute::Shape;
use crate::ui::figure::numbers::{number, power_of_ten};
use crate::ui::figure::pictures;
use crate::ui::session::Session;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{note, theme};

/// The axis of distances, in powers of ten. Anything nearer sits at its left end.
const DECADES: [i32; 2] = [-4, 0];

fn tag(ui: &Ui, cell: Rect, distance: f32) {
    let galley = ui.painter().layout_no_wrap(format!("{distance:.2}"), theme::small(), Color32::WHITE);
    let at = Align2::RIGHT_BOTTOM.anchor_size(cell.right_bottom() - vec2(2.0, 0.0), galley.size());
    ui.painter().rect_filled(at, 0, Color32::from_black_alpha(170));
    ui.painter().galley(at.min, galley, Color32::WHITE);
}

pub fn nearest_images(ui: &Ui, cells: &[Rect], shape: Shape, session: &Session) {
    for (index, &cell) in cells.iter().enumerate() {
        match session.neighbours().filter(|found| index < found.samples.len()) {
            Some(found) => {
                pictures::image(ui.painter(), cell, shape, &found.values[index][..shape.len()]);
                tag(ui, cell, found.samples[index][0].distance);
            }
            None => drop(ui.painter().rect_filled(cell, 0, Palette::of(ui).control)),
        }
    }
}

pub fn summary(ui: &mut Ui, session: &Session, shape: Shape) {
    let palette = Palette::of(ui);
    let Some(found) = session.neighbours() else {
        note(ui, "The nearest training items are searched for once the chain is complete…");
        return;
    };
    note(
        ui,
        "Distance to the nearest training item (root mean square). Copies lie far to the left of real unseen items.",
    );
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), 92.0), Sense::hover());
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
    let samples: Vec<f32> = found.samples.iter().map(|matches| matches[0].distance).collect();
    for (row, (name, mut distances, colour)) in
        [("samples", samples, palette.state), ("held-out data", found.held_out.clone(), palette.muted)]
            .into_iter()
            .enumerate()
    {
        distances.sort_by(f32::total_cmp);
        let Some(&median) = distances.get(distances.len() / 2) else { continue };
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

    let Some(item) = session.followed_item().filter(|&item| item < found.samples.len()) else { return };
    if shape.is_image() {
        note(ui, "The followed sample's nearest training images:");
        ui.horizontal(|ui| {
            for (nearby, values) in found.samples[item].iter().zip(found.values[item].chunks_exact(shape.len())) {
                let (cell, _) = ui.allocate_exact_size(vec2(64.0, 64.0), Sense::hover());
                pictures::image(ui.painter(), cell, shape, values);
                tag(ui, cell, nearby.distance);
            }
        });
    } else {
        let distances: Vec<String> =
            found.samples[item].iter().map(|nearby| number(nearby.distance.into(), 2)).collect();
        note(ui, format!("The followed sample's nearest training points are at {}.", distances.join(", ")));
    }
}
