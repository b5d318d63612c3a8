//! Where a U-Net's blocks go: a row for each resolution, and a step to the right while that stays the same.

use egui::{Vec2, vec2};

use crate::nn::Anatomy;

/// Each place is a column and a row. The input is at the top left.
pub struct ULayout {
    pub blocks: Vec<Vec2>,
    /// The bottom right place. Its column is ε̂'s, after the output.
    pub last: Vec2,
}

impl ULayout {
    pub fn new(anatomy: &Anatomy) -> Self {
        let output = anatomy.blocks.len() - 1;
        let row = |block: usize| (anatomy.shape(output).height / anatomy.shape(block).height).ilog2() as f32;
        let lowest = (0..=output).filter(|&block| anatomy.carries_x(block)).map(row).fold(0.0, f32::max);
        let mut at = Vec2::ZERO;
        let mut place = |block: usize| {
            // The embedding of t and the class has the corner that the U leaves free.
            if !anatomy.carries_x(block) {
                return vec2(0.0, lowest);
            }
            at = vec2(at.x + f32::from(row(block) == at.y), row(block));
            at
        };
        let blocks = Vec::from_iter((0..=output).map(&mut place));
        Self { last: vec2(blocks[output].x + 1.0, lowest), blocks }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compute::Shape;
    use crate::nn::Architecture;

    #[test]
    fn the_blocks_make_a_u_with_or_without_the_mixer() {
        let places = |side, mixer| {
            let shape = Shape { height: side, width: 8, channels: 1 };
            let layout = ULayout::new(&Anatomy::new(&Architecture { mixer, ..Architecture::new(shape, 0, 8) }));
            Vec::from_iter(layout.blocks.iter().chain([&layout.last]).map(|at| format!("{}{}", at.x, at.y))).join(" ")
        };
        assert_eq!(places(28, true), "02 01 11 12 22 32 42 41 51 50 62");
        assert_eq!(places(4, false), "02 01 11 12 22 32 31 41 40 52");
    }
}
