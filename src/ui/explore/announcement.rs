//! What a screen reader hears as the chain is stepped.

use egui::Ui;

use crate::ui::figure::numbers::{count, number};
use crate::ui::session::Session;
use crate::ui::widgets::announce;

/// Once the stage has come to rest on a frame. Playback, a drag and training's previews pass in silence.
pub fn announce_step(ui: &Ui, session: &Session) {
    let stage = session.stage();
    let is_dragged = ui.ctx().dragged_id().is_some();
    if stage.is_playing() || stage.is_live() || stage.is_busy() || is_dragged || stage.chain().is_none() {
        return;
    }
    announce(ui.ctx(), &format!("t = {}.{}", stage.level(), followed(session).unwrap_or_default()));
}

fn followed(session: &Session) -> Option<String> {
    let stage = session.stage();
    let name =
        stage.followed_item().map_or("Your particle".into(), |item| format!("Sample {}", count(item as u64 + 1)));
    let list = |quantities: [(&str, &[f32]); 4]| {
        let parts = quantities.map(|(name, values)| format!("{name} {}", reading(values)));
        format!(" {name}: {}.", parts.join("; "))
    };
    if let Some(step) = stage.inspection() {
        if stage.level().is_data() {
            return Some(format!(" {name} ends {}.", reading(&step.next)));
        }
        return Some(list([
            ("state", &step.x),
            ("predicted noise", &step.noise),
            ("estimate of the data", &step.estimate),
            ("next state", &step.next),
        ]));
    }
    let (example, _) = stage.example()?;
    Some(list([
        ("data", &example.clean),
        ("noise", &example.noise),
        ("state", &example.noisy),
        ("predicted noise", &example.predicted),
    ]))
}

/// A pair in full. More are too many to hear.
fn reading(values: &[f32]) -> String {
    if let [across, up] = *values {
        return format!("at ({}, {})", number(across.into(), 3), number(up.into(), 3));
    }
    let mean_square = values.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>() / values.len() as f64;
    format!("with root mean square {}", number(mean_square.sqrt(), 3))
}
