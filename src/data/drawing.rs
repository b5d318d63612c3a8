use serde::{Deserialize, Serialize};

use super::files::{File, Reading};
use crate::compute::Shape;

/// A point set drawn by hand: x, y and the colour's number, each a byte.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Drawing(pub Vec<[u8; 3]>);

impl Drawing {
    pub const NAME: &str = "drawing";
    /// Few enough to fit in a link.
    pub const MOST_POINTS: usize = 3000;

    /// Whether it could be the data of a model of this shape. A link or a checkpoint may hold anything.
    pub fn suits(&self, shape: Shape) -> bool {
        !shape.is_image() && self.0.len() <= Self::MOST_POINTS
    }

    /// Every point of a drawing was put there on purpose.
    pub fn reading() -> Reading {
        Reading { keep_outliers: Some(true), ..Reading::default() }
    }

    /// A table, which is read like any other. Colours are classes, if there is more than one.
    pub fn file(&self) -> File {
        let labelled = self.0.iter().any(|point| point[2] != self.0[0][2]);
        let row = |&[x, y, colour]: &[u8; 3]| {
            if labelled { format!("{x},{y},{}\n", colour.saturating_add(1)) } else { format!("{x},{y}\n") }
        };
        let header = if labelled { "x,y,label\n" } else { "x,y\n" };
        let text: String = std::iter::once(header.into()).chain(self.0.iter().map(row)).collect();
        File { name: "drawing.csv".into(), bytes: text.into_bytes() }
    }
}
