//! A draft as one HTML page, which needs nothing else. The page ends with the draft itself, for the marker's view.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use minijinja::{Environment, context};

use super::draft::Draft;
use crate::ui::packed::unpack;

/// Far more than any figure takes.
const MOST_FIGURE_BYTES: usize = 64 << 20;
/// What comes before each figure, and before the packed draft. Each runs to the next quotation mark.
const FIGURE: &str = r#"src="data:image/svg+xml;base64,"#;
const DRAFT: &str = r#"<data id="backstep-draft" value=""#;

pub fn html(draft: &Draft, packed_draft: &str) -> String {
    render(draft, packed_draft, |packed| STANDARD.encode(unpack(packed, MOST_FIGURE_BYTES).unwrap_or_default()))
}

fn render(draft: &Draft, packed_draft: &str, figure: fn(&str) -> String) -> String {
    let mut environment = Environment::new();
    environment.add_filter("figure", move |packed: &str| figure(packed));
    // The name's ending makes it escape every value.
    let page = environment.render_named_str(
        "hand-in.html",
        include_str!("../../../lessons/homework/hand-in.html.jinja"),
        context! { draft, packed_draft },
    );
    page.expect("the template renders") + "\n"
}

pub fn packed_draft(page: &str) -> Option<&str> {
    Some(page.rsplit_once(DRAFT)?.1.split_once('"')?.0)
}

/// Whether the page has this draft's words and numbers. Otherwise a marker might read one claim and check another.
pub fn says_the_same(page: &str, draft: &Draft) -> bool {
    let [theirs, ours] =
        [page, &render(draft, "", |_| String::new())].map(|page| without(&without(page, FIGURE), DRAFT));
    theirs.split_whitespace().eq(ours.split_whitespace())
}

/// Without what follows each `start`, up to the next quotation mark.
fn without(page: &str, start: &str) -> String {
    let mut parts = page.split(start);
    let first = parts.next();
    first.into_iter().chain(parts.map(|part| part.split_once('"').map_or(part, |(_, rest)| rest))).collect()
}
