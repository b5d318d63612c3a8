//! The time–space figure: time across, one axis of the state up, and the noised data's density as shading.

use egui::{Color32, Rect, Ui, pos2};

use crate::diffusion::{Coordinates, Gaussian, Level, Schedule};
use crate::ui::explore::coordinates::letters;
use crate::ui::figure::canvas::Canvas;
use crate::ui::figure::pictures;
use crate::ui::widgets::theme::Palette;

/// y spreads without end, so its figure begins at this σ.
const LARGEST_SIGMA: f64 = 2.5;
const CELLS: [usize; 2] = [72, 96];
const BINS: usize = 48;
const HISTOGRAM_WIDTH: f32 = 44.0;

pub struct TimeSpace<'a> {
    pub schedule: &'a Schedule,
    pub coordinates: Coordinates,
    /// One coordinate of each training point.
    pub data: Vec<f64>,
}

impl TimeSpace<'_> {
    fn reach(&self) -> f64 {
        if self.coordinates == Coordinates::Exploding { 6.0 } else { 3.0 }
    }

    fn start(&self) -> f64 {
        let start = self.coordinates.clock(self.schedule.noisiest());
        if self.coordinates == Coordinates::Exploding { start.min(LARGEST_SIGMA) } else { start }
    }

    /// The level at this share of the way from the data to the figure's left edge.
    pub fn level(&self, share: f64) -> Level {
        let clock = share * self.start();
        match self.coordinates {
            _ if share == 0.0 => Level::DATA,
            Coordinates::Preserving => self.schedule.at_time(clock),
            Coordinates::Exploding => self.schedule.at_log_snr(-2.0 * clock.ln()),
            Coordinates::Straight => self.schedule.at_log_snr(-2.0 * (clock / (1.0 - clock).max(1e-12)).ln()),
        }
    }

    /// Where the figure has this x.
    pub fn point(&self, level: Level, x: f64) -> [f64; 2] {
        [self.coordinates.clock(level), self.coordinates.scale(level) * x]
    }

    fn middle(&self, bin: usize, bins: usize) -> f64 {
        self.reach() * (2.0 * (bin as f64 + 0.5) / bins as f64 - 1.0)
    }

    /// The share of the values in each bin, from the bottom.
    fn histogram(&self, values: &[f64], bins: usize) -> Vec<f64> {
        let mut shares = vec![0.0; bins];
        for value in values.iter().filter(|value| value.abs() < self.reach()) {
            shares[(((value / self.reach() + 1.0) / 2.0 * bins as f64) as usize).min(bins - 1)] +=
                1.0 / values.len() as f64;
        }
        shares
    }

    /// Row by row from the bottom. Each time is scaled to its own highest value.
    fn shading(&self) -> Vec<f32> {
        let [columns, rows] = CELLS;
        let shares = self.histogram(&self.data, rows);
        let mut strengths = vec![0.0; columns * rows];
        for column in 0..columns {
            let level = self.level(1.0 - (column as f64 + 0.5) / columns as f64);
            let [signal, noise] = [level.signal(), level.noise()].map(|factor| factor * self.coordinates.scale(level));
            // No narrower than a cell, so that nothing falls between two rows.
            let variance = noise.max(self.reach() / rows as f64).powi(2);
            let density = |row| -> f64 {
                let filled = shares.iter().enumerate().filter(|(_, share)| **share > 0.0);
                filled
                    .map(|(bin, share)| {
                        share
                            * Gaussian { mean: signal * self.middle(bin, rows), variance }
                                .density(self.middle(row, rows))
                    })
                    .sum()
            };
            let densities = Vec::from_iter((0..rows).map(density));
            let peak = densities.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
            (0..rows).for_each(|row| strengths[row * columns + column] = (densities[row] / peak) as f32);
        }
        strengths
    }

    /// The axes and the shading, with the histogram of `ends` over that of the data at the right.
    pub fn draw(&self, ui: &Ui, title: &str, ends: &[f64], colour: Color32) -> Canvas {
        let palette = Palette::of(ui);
        let area = ui.max_rect();
        let [state, clock] = letters(self.coordinates);
        let spans = [[self.start(), 0.0], [-self.reach(), self.reach()]];
        let label = format!("{clock} from noise to data; {state} is up");
        let canvas = Canvas::new(ui, area.with_max_x(area.right() - HISTOGRAM_WIDTH), title, &label, spans);
        pictures::wash(&canvas.painter, canvas.rect, CELLS, &self.kept_shading(ui), palette.state.gamma_multiply(0.3));
        let [data, ends] = [&self.data, ends].map(|values| self.histogram(values, BINS));
        let peak = data.iter().chain(&ends).copied().fold(f64::MIN_POSITIVE, f64::max);
        let edge = |bin: usize, share: f64| {
            let height = canvas.rect.bottom() - canvas.rect.height() * bin as f32 / BINS as f32;
            pos2(canvas.rect.right() + 2.0 + HISTOGRAM_WIDTH * (share / peak) as f32, height)
        };
        for (bin, &share) in data.iter().enumerate() {
            ui.painter().rect_filled(
                Rect::from_two_pos(edge(bin, 0.0), edge(bin + 1, share)),
                0,
                palette.state.gamma_multiply(0.3),
            );
        }
        let outline = ends.iter().enumerate().flat_map(|(bin, &share)| [edge(bin, share), edge(bin + 1, share)]);
        ui.painter().line(outline.collect(), (1.2, colour));
        canvas
    }

    /// The shading takes too long to compute for every frame.
    fn kept_shading(&self, ui: &Ui) -> Vec<f32> {
        type Kept = (Schedule, Coordinates, Vec<f64>, Vec<f32>);
        let kept = ui.data(|data| data.get_temp::<Kept>(egui::Id::NULL));
        let is_current = |(schedule, coordinates, data, _): &Kept| {
            (schedule, *coordinates, data) == (self.schedule, self.coordinates, &self.data)
        };
        kept.filter(is_current).map(|(.., strengths)| strengths).unwrap_or_else(|| {
            let strengths = self.shading();
            ui.data_mut(|data| {
                data.insert_temp(
                    egui::Id::NULL,
                    (self.schedule.clone(), self.coordinates, self.data.clone(), strengths.clone()),
                )
            });
            strengths
        })
    }
}
