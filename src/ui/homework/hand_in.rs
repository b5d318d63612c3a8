//! A draft as one HTML file, which needs nothing else.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use minijinja::{Environment, context};

use super::draft::Draft;
use crate::ui::packed::unpack;

/// Far more than any figure takes.
const MOST_FIGURE_BYTES: usize = 64 << 20;

pub fn html(draft: &Draft) -> String {
    let mut environment = Environment::new();
    environment
        .add_filter("figure", |packed: &str| STANDARD.encode(unpack(packed, MOST_FIGURE_BYTES).unwrap_or_default()));
    // The name's ending makes it escape every value.
    let page = environment.render_named_str(
        "hand-in.html",
        include_str!("../../../lessons/homework/hand-in.html.jinja"),
        context! { draft },
    );
    page.expect("the template renders") + "\n"
}
