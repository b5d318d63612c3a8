use serde::{Deserialize, Serialize};

/// A point set drawn by hand: x, y and the colour's number, each a byte.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Drawing(pub Vec<[u8; 3]>);

impl Drawing {
    pub const NAME: &str = "drawing";
    /// Few enough to fit in a link.
    pub const MOST_POINTS: usize = 3000;

    /// Colours are classes, if there is more than one.
    pub fn csv(&self) -> Vec<u8> {
        let columns = if self.0.iter().all(|point| point[2] == self.0[0][2]) { 2 } else { 3 };
        let rows = self.0.iter().map(|&[x, y, colour]| [x, y, colour.saturating_add(1)].map(|value| value.to_string()));
        let header = ["x", "y", "label"].map(String::from);
        crate::lab::model::export::csv(std::iter::once(header).chain(rows).map(|row| row.into_iter().take(columns)))
    }
}
