//! The schedule families side by side. Nothing here touches the model.

use egui::{Align2, Rect, Sense, Ui, Vec2, vec2};

use super::item_pages::ItemPages;
use crate::compute::Shape;
use crate::compute::random::{Purpose, Stream};
use crate::diffusion::{BetaRange, Schedule, ScheduleSettings, strided_times};
use crate::ui::figure::chart::{Chart, Mark, Series};
use crate::ui::figure::items::item_painter;
use crate::ui::figure::panels::figures;
use crate::ui::figure::{description, pictures};
use crate::ui::session::{Data, ObjectiveChoices};
use crate::ui::settings::model::{SCHEDULES, schedule_numbers};
use crate::ui::widgets::layout::{paragraph, warning};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, button, settings_grid, theme};

type Curve = fn(&Schedule, usize) -> f64;

const CURVES: [(&str, bool, Curve); 3] = [
    ("signal left, ᾱₜ", false, Schedule::alpha_bar),
    ("variance added, βₜ", true, Schedule::beta),
    ("log SNR", false, |schedule, t| schedule.level(t).log_snr()),
];
const NAME_WIDTH: f32 = 66.0;

pub fn show(ui: &mut Ui, data: &Data, settings: &mut ScheduleSettings) {
    let palette = Palette::of(ui);
    paragraph(
        ui,
        "A sandbox: your model keeps its own schedule. Unless you set them, the ends of β grow as T shrinks, so that the chain still ends in noise. The cosine family has no such ends.",
    );
    ui.horizontal_wrapped(|ui| controls(ui, settings));
    let built = SCHEDULES[..4]
        .iter()
        .map(|&(kind, name, _)| Ok((name, Schedule::new(&ScheduleSettings { kind, ..*settings })?)));
    let families: Vec<(&str, Schedule)> = match built.collect::<crate::error::Result<_>>() {
        Ok(families) => families,
        Err(error) => return warning(ui, &error.to_string()),
    };
    let flawed: Vec<_> = families.iter().filter_map(|(name, schedule)| Some((*name, schedule.warning()?))).collect();
    if let Some((name, text)) = flawed.first() {
        let others: String =
            flawed[1..].iter().map(|(name, _)| format!(". The {name} family leaves signal too")).collect();
        warning(ui, &format!("with the {name} family, {text}{others}"));
    }
    if !data.is_absent() {
        let clean = data.shown.values(0..data.shown.count().min(ItemPages::of(data).strip_items));
        strips(ui, data.info.shape, &clean, &families);
    }
    figures(ui, 3, 3, |ui, index| {
        let (title, log, curve) = CURVES[index];
        let last = settings.timesteps;
        let series = (0..).zip(&families).map(|(class, (name, schedule))| {
            Series::over_time(*name, palette.class(class), Mark::Solid, last, |t| curve(schedule, t))
        });
        let help = "SNR is ᾱₜ / (1 − ᾱₜ), the ratio of signal to noise.";
        Chart {
            title,
            help,
            x_label: "t",
            x_span: [last as f64, 0.0],
            log,
            legend: true,
            series: series.collect(),
            ..Chart::default()
        }
        .show(ui);
    });
}

fn controls(ui: &mut Ui, settings: &mut ScheduleSettings) {
    ui.vertical(|ui| settings_grid(ui, "sandbox", |ui| schedule_numbers(ui, settings)));
    if button(ui, "A short chain", "T = 50, with the β range that suits T = 1000.") {
        settings.timesteps = 50;
        settings.beta_range = BetaRange::Given { start: 1e-4, end: 0.02 };
    }
    if button(ui, "Defaults", "T = 1000, and β ends that follow T.") {
        *settings = ObjectiveChoices::default().schedule;
    }
}

/// The same data and the same ε, jumped to evenly spaced times by each family.
fn strips(ui: &mut Ui, shape: Shape, clean: &[f32], families: &[(&str, Schedule)]) {
    let palette = Palette::of(ui);
    let last = families[0].1.timesteps();
    let noise: Vec<f64> =
        (0..clean.len() as u32 / 2).flat_map(|pair| Stream::new(0, Purpose::Forward, 0).normal_pair(pair)).collect();
    let times = strided_times(last, last.min(if ui.available_width() < 560.0 { 5 } else { 10 }));
    let pitch = (ui.available_width() - NAME_WIDTH) / times.len() as f32;
    let side = (pitch - 3.0).min(ui.clip_rect().height() / 13.0).max(30.0);
    let area = ui
        .allocate_exact_size(vec2(ui.available_width(), families.len() as f32 * (side + 3.0) + 14.0), Sense::hover())
        .1
        .named("Strips", "")
        .rect;
    for (row, (name, schedule)) in families.iter().enumerate() {
        let left = area.min + vec2(0.0, row as f32 * (side + 3.0));
        let colour = palette.class(row as u32);
        ui.painter().text(left + vec2(0.0, side / 2.0), Align2::LEFT_CENTER, name, theme::small(), colour);
        for (column, &t) in times.iter().enumerate() {
            let rect =
                Rect::from_min_size((left + vec2(NAME_WIDTH + column as f32 * pitch, 0.0)).round(), Vec2::splat(side));
            let noisy: Vec<f32> = clean
                .iter()
                .zip(&noise)
                .map(|(&clean, noise)| {
                    (schedule.level(t).signal() * f64::from(clean) + schedule.level(t).noise() * noise) as f32
                })
                .collect();
            item_painter(shape).thumbnail(ui.painter(), rect, &noisy, &|_| colour.gamma_multiply(0.7), &palette);
            if row + 1 == families.len() {
                let label = if column == 0 { format!("t = {t}") } else { t.to_string() };
                pictures::caption(ui.painter(), rect, label, palette.muted);
            } else {
                description::caption(ui.painter(), rect, &format!("t = {t}"));
            }
            description::caption(ui.painter(), rect, name);
        }
    }
}
