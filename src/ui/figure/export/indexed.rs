//! A figure in the 256 colours that a GIF allows.

use egui::Color32;

/// A palette of RGB bytes, and each pixel's place in it.
///
/// The usual quantisers go by popularity, which turns a small marker and its legend entry into another series' colour.
/// Here each next entry is the colour that is worst served so far, and popularity counts only a little.
pub fn index_colours(pixels: &[Color32]) -> (Vec<u8>, Vec<u8>) {
    let packed = |pixel: &Color32| u32::from_le_bytes(pixel.to_array());
    let mut sorted = Vec::from_iter(pixels.iter().map(packed));
    sorted.sort_unstable();
    let mut colours = Vec::from_iter(sorted.chunk_by(u32::eq).map(|run| Colour {
        packed: run[0],
        weight: (run.len() as f32).sqrt(),
        entry: 0,
        squared_gap: 3 << 16,
    }));
    let mut palette = Vec::new();
    for entry in 0..=u8::MAX {
        let Some(worst) = colours.iter().max_by(|a, b| a.error().total_cmp(&b.error())) else { break };
        let chosen = worst.packed.to_le_bytes();
        palette.extend(&chosen[..3]);
        colours.iter_mut().for_each(|colour| colour.take_if_nearer(entry, chosen));
    }
    let entry_of = |pixel| colours[colours.partition_point(|colour| colour.packed < packed(pixel))].entry;
    (palette, pixels.iter().map(entry_of).collect())
}

struct Colour {
    packed: u32,
    weight: f32,
    /// The nearest in the palette so far.
    entry: u8,
    squared_gap: u32,
}

impl Colour {
    fn error(&self) -> f32 {
        self.weight * self.squared_gap as f32
    }

    fn take_if_nearer(&mut self, entry: u8, other: [u8; 4]) {
        let own = self.packed.to_le_bytes();
        let squared_gap = (0..3).map(|channel| u32::from(own[channel].abs_diff(other[channel])).pow(2)).sum();
        if squared_gap < self.squared_gap {
            self.entry = entry;
            self.squared_gap = squared_gap;
        }
    }
}
