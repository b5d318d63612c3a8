//! Where a U-Net's blocks go: a row for each resolution, and a step to the right while that stays the same.

use egui::{Vec2, vec2};

use crate::nn::Anatomy;

/// A U with more columns than this has its rows packed.
const MOST_COLUMNS: f32 = 8.0;
/// In a packed row, the columns between the way down and the way up.
const GAP: f32 = 0.8;

/// Each place is a column and a row. The input is at the top left.
pub struct ULayout {
    pub blocks: Vec<Vec2>,
    /// The bottom right place. Its column is ε̂'s, after the output.
    pub last: Vec2,
    /// Whether each row starts again near the left, and not under the end of the row above.
    pub is_packed: bool,
}

impl ULayout {
    pub fn new(anatomy: &Anatomy) -> Self {
        let output = anatomy.blocks.len() - 1;
        let row = |block: usize| (anatomy.shape(output).height / anatomy.shape(block).height).ilog2() as usize;
        Self::of_rows(&Vec::from_iter((0..=output).map(|block| anatomy.carries_x(block).then(|| row(block)))))
    }

    /// A block that sees only t and the class has no row. It gets the corner that the U leaves free.
    fn of_rows(rows: &[Option<usize>]) -> Self {
        let lowest = rows.iter().flatten().copied().max().unwrap_or(0);
        let stepped = Self::stepped(rows, lowest);
        let has_free_corner = lowest > 1 && rows.iter().filter(|row| row.is_none()).count() == 1;
        if has_free_corner && stepped.last.x < MOST_COLUMNS { stepped } else { Self::packed(rows, lowest) }
    }

    fn stepped(rows: &[Option<usize>], lowest: usize) -> Self {
        let mut at = Vec2::ZERO;
        let place = |row: &Option<usize>| {
            let Some(row) = row.map(|row| row as f32) else { return vec2(0.0, lowest as f32) };
            at = vec2(at.x + f32::from(row == at.y), row);
            at
        };
        let blocks = Vec::from_iter(rows.iter().map(place));
        Self { last: vec2(at.x + 1.0, lowest as f32), blocks, is_packed: false }
    }

    /// The way down is set against the left, the way up against the right, and the lowest row is spread between them.
    fn packed(rows: &[Option<usize>], lowest: usize) -> Self {
        let in_row = |row: usize| Vec::from_iter((0..rows.len()).filter(|&block| rows[block] == Some(row)));
        let embeddings = Vec::from_iter((0..rows.len()).filter(|&block| rows[block].is_none()));
        let turn = in_row(lowest)[0];
        // The top row leaves room for the input and ε̂, and the lowest for the embeddings.
        let indent = |row: usize| match row {
            0 => 1.0,
            _ if row == lowest => embeddings.len() as f32 + 0.6,
            _ => 0.4 * row as f32,
        };
        let needed = |row: usize| 2.0 * indent(row) + in_row(row).len() as f32 - 1.0 + GAP * f32::from(row < lowest);
        let last = vec2((0..=lowest).map(needed).fold(0.0, f32::max), lowest.max(1) as f32);
        let mut blocks = vec![Vec2::ZERO; rows.len()];
        for (column, &block) in embeddings.iter().enumerate() {
            blocks[block] = vec2(column as f32, last.y);
        }
        for row in 0..=lowest {
            let members = in_row(row);
            let after = members.len().saturating_sub(1) as f32;
            for (place, &block) in members.iter().enumerate() {
                let place = place as f32;
                let column = match block < turn {
                    _ if row == lowest => indent(row) + (last.x - 2.0 * indent(row)) * place / after.max(1.0),
                    true => indent(row) + place,
                    false => last.x - indent(row) - (after - place),
                };
                blocks[block] = vec2(column, row as f32);
            }
        }
        Self { blocks, last, is_packed: true }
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

    #[test]
    fn no_two_blocks_of_any_u_net_overlap_and_each_row_runs_left_to_right() {
        for (levels, depth) in (1..=5).flat_map(|levels| (1..=7).map(move |depth| (levels, depth))) {
            let down = (0..levels).flat_map(|row| vec![Some(row); depth + row % 2]);
            let up = (0..levels).rev().flat_map(|row| vec![Some(row); depth + 1]);
            let layout = ULayout::of_rows(&Vec::from_iter([None].into_iter().chain(down).chain(up)));
            let ends = [vec2(layout.last.x, 0.0), layout.last];
            let ends = &ends[..1 + usize::from(layout.is_packed)];
            let places = [&[Vec2::ZERO], &layout.blocks[..], ends].concat();
            for (index, place) in places.iter().enumerate() {
                assert!(place.min_elem() >= 0.0 && (layout.last - *place).min_elem() >= 0.0);
                let is_clear = |earlier: &Vec2| earlier.y != place.y || place.x - earlier.x > 0.999;
                assert!(places[..index].iter().all(is_clear), "{levels} levels of {depth}: {places:?}");
            }
        }
    }
}
