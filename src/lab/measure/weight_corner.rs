//! The first rows and columns of one layer's weights, for a network that is too large to send to the screen.

use serde::{Deserialize, Serialize};

use super::context::{Measure, MeasureContext};
use crate::error::{Error, Result};
use crate::lab::model::abilities::Task;
use crate::nn::Network;

const MOST_ROWS: usize = 64;
const MOST_COLUMNS: usize = 144;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WeightCorner {
    /// A row for each output.
    pub rows: usize,
    pub values: Vec<f32>,
    /// The rows and columns of the whole.
    pub whole: [usize; 2],
}

impl Measure for WeightCorner {
    /// The layer's name.
    type Settings = String;

    const TASK: Task = Task { name: "a layer's weights", needs: &[] };

    async fn measure(name: &Self::Settings, context: MeasureContext<'_>, _: &mut dyn FnMut(&Self)) -> Result<Self> {
        let (_, frozen) = context.network()?;
        let parameters = Network::new(&frozen.architecture).parameters;
        let layer = parameters.layers().iter().find(|(known, _)| known == name);
        let (_, ids) = layer.ok_or_else(|| Error::Setting(format!("this network has no layer {name}")))?;
        let all = parameters.values(ids[0], frozen.weights());
        let rows = parameters.get(ids[0]).shape[0];
        let columns = all.len() / rows;
        let corner = all.chunks(columns).take(MOST_ROWS).flat_map(|row| row.iter().take(MOST_COLUMNS));
        Ok(Self { rows: rows.min(MOST_ROWS), values: corner.copied().collect(), whole: [rows, columns] })
    }
}
