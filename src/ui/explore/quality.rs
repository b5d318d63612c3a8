//! How much the newest samples look like the data, in a few numbers.

use egui::Ui;

use crate::lab::measure::quality::Quality;
use crate::ui::figure::numbers::{count, number};
use crate::ui::session::Session;
use crate::ui::widgets::layout::sentence;
use crate::ui::widgets::{checkbox, note};

pub fn show(ui: &mut Ui, session: &Session) {
    let help = "Draws fresh samples as training goes on, and compares them with real items. That slows training.";
    let mut is_on = session.choices.overlays.quality;
    let measured = ui.horizontal_wrapped(|ui| {
        checkbox(ui, &mut is_on, "Sample quality", help);
        let measured = is_on.then(|| session.measurements().quality())??;
        if let Some((quality, step)) = measured.found::<Quality>().copied().zip(measured.step()) {
            note(ui, format!("{} samples, step {}", count(quality.count as u64), count(step)));
        }
        Some(measured)
    });
    session.choose(|choices| choices.overlays.quality = is_on);
    match measured.inner.as_ref().map(|measured| (measured.found::<Quality>().copied(), &measured.failure)) {
        Some((_, Some(failure))) => drop(note(ui, sentence(failure))),
        Some((Some(quality), _)) => numbers(ui, &quality),
        _ if is_on => drop(note(ui, "Measuring…")),
        _ => {}
    }
}

fn numbers(ui: &mut Ui, quality: &Quality) {
    let Quality { distance, floor, precision, recall, agreement, held_out, .. } = *quality;
    let reference = if held_out { "held-out" } else { "training" };
    note(ui, format!("Distance to {reference} data {} · floor {}", number(distance, 2), number(floor, 2)))
        .on_hover_text("Lower is better. The floor is what as many real items get, since they are only a sample too.");
    let agreement = agreement.map_or_else(String::new, |share| format!(" · class as asked {share:.2}"));
    note(ui, format!("Precision {precision:.2} · recall {recall:.2}{agreement}")).on_hover_text(
        "Precision is the share of samples that lie among real items, and recall the share of real items that lie \
         among samples. A sample's class is that of its nearest training item.",
    );
}
