//! Which values stand for black and white.

use super::{ReadReport, Reading};

/// The ranges that filtering and resizing leave values a little outside of.
const USUAL: [[f64; 2]; 3] = [[0.0, 1.0], [-1.0, 1.0], [0.0, 255.0]];
/// Whites of 8, 10, 12, 14 and 16 bits.
const DEPTHS: [f64; 5] = [255.0, 1023.0, 4095.0, 16_383.0, 65_535.0];
/// Up to here, the highest value is itself white.
const FEW_LEVELS: f64 = 16.0;
/// How far values may overshoot a usual range, as shares of it: any one, and all on average.
const MOST_OVERSHOOT: f64 = 0.3;
const MOST_MEAN_OVERSHOOT: f64 = 0.01;
/// Values that span less than this share of a range would keep too few of its 256 levels.
pub const LEAST_SPAN: f64 = 1.0 / 8.0;

/// Hands every finite value to a visitor.
pub type Scan<'a> = &'a dyn Fn(&mut dyn FnMut(f64));

#[derive(Clone, Copy, PartialEq)]
pub struct Levels(pub [f64; 2]);

/// The share of the values that lie outside a range, and how far outside they lie on average, as a share of it.
fn overshoot(scan: Scan, [black, white]: [f64; 2]) -> (f64, f64) {
    let mut count = 0.0_f64;
    let mut outside = 0.0;
    let mut distance = 0.0;
    scan(&mut |value| {
        let beyond = (black - value).max(value - white).max(0.0);
        count += 1.0;
        outside += f64::from(beyond > 0.0);
        distance += beyond;
    });
    (outside / count.max(1.0), distance / count.max(1.0) / (white - black))
}

impl Levels {
    /// The least depth in bits that holds this value.
    pub fn of_depth(highest: f64) -> Option<Self> {
        DEPTHS.into_iter().find(|white| highest <= white + 1.0).map(|white| Self([0.0, white]))
    }

    fn guess(scan: Scan, low: f64, high: f64) -> Self {
        let holds = |range: &[f64; 2]| {
            let beyond = (range[0] - low).max(high - range[1]);
            beyond <= 1e-3
                || (beyond <= MOST_OVERSHOOT * (range[1] - range[0])
                    && overshoot(scan, *range).1 <= MOST_MEAN_OVERSHOOT)
        };
        let [unit, signed, bytes] = USUAL;
        match [unit, signed].into_iter().find(holds) {
            Some(range) => Self(range),
            None if high <= FEW_LEVELS => Self([low, high]),
            None if holds(&bytes) => Self(bytes),
            None => Self::of_depth(high).filter(|_| low >= -1e-3).unwrap_or(Self([low, high])),
        }
    }

    /// The values' own range instead, if this one would round them to a few levels.
    pub fn or_narrower(self, scan: Scan, low: f64, high: f64) -> Self {
        let [black, white] = self.0;
        let mut rounds = false;
        if low < high && high - low < LEAST_SPAN * (white - black) {
            scan(&mut |value| {
                let level = 255.0 * (value - black) / (white - black);
                rounds |= (level - level.round()).abs() > 1e-3 || (value == high && self.byte(high) == self.byte(low));
            });
        }
        if rounds { Self([low, high]) } else { self }
    }

    /// The user's range, or else the narrowest usual one that holds the values.
    pub fn of(scan: Scan, reading: &Reading, report: &mut ReadReport) -> Self {
        let mut low = f64::INFINITY;
        let mut high = f64::NEG_INFINITY;
        scan(&mut |value| {
            low = if value < low { value } else { low };
            high = if value > high { value } else { high };
        });
        let guess = || Self::guess(scan, low.min(0.0), high.max(0.0)).or_narrower(scan, low, high);
        let levels = reading.range.map_or_else(guess, Self);
        levels.report(report);
        let [black, white] = levels.0;
        let clipped = if low < black - 1e-3 || high > white + 1e-3 { overshoot(scan, levels.0).0 } else { 0.0 };
        if clipped > 0.0 {
            let text = format!("{:.1}% of the values lie outside that range, and are clipped.", 100.0 * clipped);
            if reading.range.is_some() && clipped > 0.1 { &mut report.warnings } else { &mut report.notes }.push(text);
        }
        levels
    }

    pub fn report(self, report: &mut ReadReport) {
        let [black, white] = self.0;
        report.notes.push(format!("{} is read as black and {} as white.", black as f32, white as f32));
        report.used.range = Some(self.0);
    }

    pub fn byte(self, value: f64) -> u8 {
        // The cast clips.
        (255.0 * (value - self.0[0]) / (self.0[1] - self.0[0]) + 0.5) as u8
    }
}
