//! How training pairs noise with data.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// The time that an assignment takes grows as the cube of its size, so a larger batch is paired in parts.
const MOST_PAIRED: usize = 256;

/// How training pairs noise with data.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Coupling {
    /// Each item meets fresh noise.
    #[default]
    Independent,
    /// Each batch's noise is shared out by least squared distance (Pooladian et al., 2023; Tong et al., 2024).
    #[serde(rename = "ot")]
    #[strum(serialize = "ot")]
    OptimalTransport,
    /// Each noise meets the sample that an earlier model made of it (Liu et al., 2022). No new model can have this.
    Reflow,
}

impl Coupling {
    pub(crate) fn is_independent(self) -> bool {
        self == Self::Independent
    }
}

/// For each item, the number of the noise that it gets. Noise changes hands only within a label, so that it stays
/// standard normal given the label.
pub fn optimal_pairing(items: &[f32], noises: &[f32], labels: &[u32]) -> Vec<usize> {
    let len = items.len() / labels.len();
    let mut order = Vec::from_iter(0..labels.len());
    order.sort_by_key(|&item| labels[item]);
    let mut pairing = vec![0; labels.len()];
    for group in order.chunk_by(|&a, &b| labels[a] == labels[b]).flat_map(|class| class.chunks(MOST_PAIRED)) {
        let cost = |item: usize, noise: usize| -> f64 {
            let values = items[item * len..][..len].iter().zip(&noises[noise * len..]);
            values.map(|(&item, &noise)| f64::from(item - noise).powi(2)).sum()
        };
        let costs = Vec::from_iter(group.iter().flat_map(|&item| group.iter().map(move |&noise| cost(item, noise))));
        let (rows, columns) = lsap::solve(group.len(), group.len(), &costs, false).expect("the costs are finite");
        rows.into_iter().zip(columns).for_each(|(row, column)| pairing[group[row]] = group[column]);
    }
    pairing
}
