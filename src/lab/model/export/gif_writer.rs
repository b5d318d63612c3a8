//! An animation that repeats, in the 256 colours that a GIF allows each frame.

use std::io::{self, Write};

pub struct GifWriter<W: Write> {
    encoder: gif::Encoder<W>,
    size: [u16; 2],
}

impl<W: Write> GifWriter<W> {
    pub fn new(file: W, size: [u16; 2]) -> io::Result<Self> {
        let mut encoder = gif::Encoder::new(file, size[0], size[1], &[]).map_err(io::Error::other)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
        Ok(Self { encoder, size })
    }

    /// The pixels come row by row, from the top.
    pub fn add_frame(&mut self, pixels: impl Iterator<Item = [u8; 3]>, seconds: f64) -> io::Result<()> {
        let packed = Vec::from_iter(pixels.map(|[red, green, blue]| u32::from_le_bytes([red, green, blue, 0])));
        let (palette, entries) = index_colours(&packed);
        let mut frame = gif::Frame::from_palette_pixels(self.size[0], self.size[1], entries, palette, None);
        // Browsers slow down any frame that is shorter than two hundredths.
        frame.delay = (100.0 * seconds).round().max(2.0) as u16;
        self.encoder.write_frame(&frame).map_err(io::Error::other)
    }

    pub fn finish(self) -> io::Result<W> {
        self.encoder.into_inner().map_err(io::Error::other)
    }
}

/// A palette of RGB bytes, and each pixel's place in it.
///
/// The usual quantisers go by popularity, which turns a small marker and its legend entry into another series' colour.
/// Here each next entry is the colour that is worst served so far, and popularity counts only a little.
fn index_colours(pixels: &[u32]) -> (Vec<u8>, Vec<u8>) {
    let mut sorted = pixels.to_vec();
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
    let entry_of = |pixel: &u32| colours[colours.partition_point(|colour| colour.packed < *pixel)].entry;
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

#[test]
fn a_frame_of_256_colours_is_read_back_exactly_with_its_delay() {
    use image::AnimationDecoder as _;

    let pixels = Vec::from_iter((0..=255).map(|level: u8| [level, level.wrapping_mul(7), 255 - level]));
    let mut writer = GifWriter::new(Vec::new(), [32, 8]).unwrap();
    writer.add_frame(pixels.iter().copied(), 0.25).unwrap();
    let decoder = image::codecs::gif::GifDecoder::new(io::Cursor::new(writer.finish().unwrap())).unwrap();
    let frame = decoder.into_frames().next().unwrap().unwrap();
    assert_eq!(frame.delay().numer_denom_ms(), (250, 1));
    assert_eq!(image::DynamicImage::from(frame.into_buffer()).into_rgb8().as_raw(), pixels.as_flattened());
}
