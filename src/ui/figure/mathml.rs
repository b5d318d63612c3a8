//! Formulas for those who do not see them.

use pulldown_latex::{Parser, RenderConfig, Storage, push_mathml};

pub fn mathml(tex: &str) -> String {
    let storage = Storage::new();
    let mut markup = String::new();
    push_mathml(&mut markup, Parser::new(tex, &storage), RenderConfig::default()).expect("a string takes any text");
    markup
}

/// A symbol as plain text, such as x̂0.
pub fn plain(tex: &str) -> String {
    let text: String = mathml(tex).split('<').filter_map(|tag| Some(tag.split_once('>')?.1)).collect();
    text.replace('^', "\u{302}").replace('‾', "\u{304}").replace("&nbsp;", " ")
}
