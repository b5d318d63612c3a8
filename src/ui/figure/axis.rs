//! An axis of a chart: its range, its marks and their labels.

use egui_plot::{GridInput, GridMark};

use super::numbers::{number, power_of_ten};

#[derive(Clone, Copy)]
pub struct Axis {
    /// The places of its two ends, low first. On a logarithmic axis a place is a power of ten.
    pub ends: [f64; 2],
    pub log: bool,
    /// The most gaps between its marks.
    pub gaps: f64,
}

/// The first of 1, 2 or 5 times a power of ten that is at least `rough`.
pub fn round_step(rough: f64) -> f64 {
    let decade = 10_f64.powf(rough.log10().floor());
    [1.0, 2.0, 5.0, 10.0].map(|factor| factor * decade).into_iter().find(|&step| step >= rough).unwrap_or(rough)
}

/// Evenly spaced marks with at most `most` gaps. `step` rounds a gap up.
fn marks(input: &GridInput, most: f64, step: fn(f64) -> f64) -> Vec<GridMark> {
    let low = input.bounds.0.min(input.bounds.1);
    let high = input.bounds.0.max(input.bounds.1);
    let step = step((high - low) / most);
    ((low / step).ceil() as i64..=(high / step).floor() as i64)
        .map(|index| GridMark { value: index as f64 * step, step_size: step })
        .collect()
}

/// Whole decades; steps of 1, 2 and 5 where there are few; and plain steps within one.
fn log_marks(input: &GridInput, gaps: f64) -> Vec<GridMark> {
    let (low, high) = input.bounds;
    if high - low > 0.38 * gaps {
        return marks(input, gaps, f64::ceil);
    }
    if high - low < 0.75 {
        let plain = GridInput { bounds: (10_f64.powf(low), 10_f64.powf(high)), ..*input };
        return marks(&plain, gaps, round_step)
            .iter()
            .map(|mark| GridMark { value: mark.value.log10(), step_size: (high - low) / 4.0 })
            .collect();
    }
    let fine = (low.floor() as i32..=high as i32)
        .flat_map(|decade| [1.0, 2.0, 5.0].map(|factor: f64| f64::from(decade) + factor.log10()));
    fine.filter(|value| (low..=high).contains(value)).map(|value| GridMark { value, step_size: 0.3 }).collect()
}

fn short(value: f64) -> String {
    ((value * 1e6).round() / 1e6).to_string().replace('-', "−")
}

impl Axis {
    pub fn place(&self, value: f64) -> f64 {
        if self.log { value.log10() } else { value }
    }

    pub fn value(&self, place: f64) -> f64 {
        if self.log { 10_f64.powf(place) } else { place }
    }

    pub fn marks(&self) -> Vec<GridMark> {
        let input = GridInput { bounds: self.ends.into(), base_step_size: 0.0 };
        if self.log { log_marks(&input, self.gaps) } else { marks(&input, self.gaps, round_step) }
    }

    pub fn label(&self, place: f64) -> String {
        match place {
            value if !self.log && (value == 0.0 || (1e-4..1e5).contains(&value.abs())) => short(value),
            value if !self.log => number(value, 2),
            power if (-2.01..=3.01).contains(&power) => short(10_f64.powf(power)),
            power if power.fract() == 0.0 => power_of_ten(power as i32),
            power => number(10_f64.powf(power), 2),
        }
    }
}
