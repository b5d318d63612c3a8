//! What the pages say, measure and draw for points, and for images.

use egui::Ui;

use super::{decoder_bins, decoder_density};
use crate::lab::measure::decoding::Decoding;
use crate::ui::session::Data;

pub struct ItemPages {
    /// The most that the bound is measured on.
    pub bound_items: usize,
    pub bound_note: Option<&'static str>,
    pub loss_text: &'static str,
    /// What the exact denoiser's loss on the training set is called.
    pub exact_loss_name: &'static str,
    pub weighted_loss_is_log: bool,
    pub decoder_text: &'static str,
    /// Draws a decoding, and may let the user pick one of the item's values.
    pub decoder_figures: fn(&mut Ui, &Decoding, picked: &mut Option<usize>),
    pub likelihood_text: &'static str,
    pub likelihood_chains: usize,
    /// Whether the model's density can be drawn.
    pub has_density_map: bool,
    /// The most in a thumbnail of a schedule's strip.
    pub strip_items: usize,
}

const POINTS: ItemPages = ItemPages {
    bound_items: 400,
    bound_note: Some(
        "For points the decoder is a density in the data's own units, so its term can be negative, and is then off a log scale.",
    ),
    loss_text: "On average, no network can do better on the training points than their exact denoiser, so its loss is the floor. The floor is above 0 because many x₀ could have led to the same xₜ. That is why the loss goes flat while the samples still improve. Held-out points are other points, so by chance their curve can dip below it.",
    exact_loss_name: "floor: exact denoiser",
    weighted_loss_is_log: false,
    decoder_text: "Points have no levels, so the last step is scored by its Gaussian's density at the true point. These bits are in standardised units; the bound converts them to the data's own. Choose MNIST to see the discrete decoder and its 256 bins.",
    decoder_figures: decoder_density::show,
    likelihood_text: "One forward chain gives the bound, on average. Averaging the weights of more chains before taking the logarithm brings the estimate down toward the likelihood itself, as long as the effective sample size keeps growing.",
    likelihood_chains: 512,
    has_density_map: true,
    strip_items: 400,
};

const IMAGES: ItemPages = ItemPages {
    bound_items: 16,
    bound_note: None,
    loss_text: "The exact denoiser of a set of images is a memoriser, and no ideal to aim for. On its training images its loss falls to 0, off a log scale, and on unseen ones it is far worse than the network, which has had to generalise.",
    exact_loss_name: "memoriser, training",
    weighted_loss_is_log: true,
    decoder_text: "A pixel takes one of 256 levels, so the last step's Gaussian is cut into 256 bins, and the pixel costs −log₂ of its own bin's mass. The bins of black and white reach to infinity, so no mass is lost, and those two levels are the cheapest.",
    decoder_figures: decoder_bins::show,
    likelihood_text: "One forward chain gives the bound, on average. More chains should tighten it, but in hundreds of dimensions one chain outweighs all the others together: the effective sample size stays near 1, and the estimate barely moves.",
    likelihood_chains: 16,
    has_density_map: false,
    strip_items: 1,
};

impl ItemPages {
    pub fn of(data: &Data) -> &'static Self {
        if data.info.shape.is_image() { &IMAGES } else { &POINTS }
    }
}
