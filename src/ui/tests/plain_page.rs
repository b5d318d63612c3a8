//! `web/lessons.html` is made from the lessons' source. `BACKSTEP_REWRITE=1 cargo test plain_page` remakes it.

use minijinja::{Environment, Value, context};
use pulldown_latex::config::DisplayMode;
use pulldown_latex::{Parser, RenderConfig, Storage, push_mathml};

use super::TestApp;
use super::svg_comparison::compare_figures;
use crate::ui::lessons::LESSONS;
use crate::ui::lessons::text::{GLOSSARY, SLIPS, blocks, title};

fn mathml(tex: &str, block: bool) -> Value {
    let storage = Storage::new();
    let mut html = String::new();
    let display_mode = if block { DisplayMode::Block } else { DisplayMode::Inline };
    push_mathml(&mut html, Parser::new(tex, &storage), RenderConfig { display_mode, ..RenderConfig::default() })
        .unwrap();
    assert!(!html.contains("merror") && !html.contains("&amp;"), "{tex}");
    Value::from_safe_string(html)
}

/// Compares the lesson's figure on show with the plain page's, and replaces one that differs when rewriting.
pub fn check_figure(app: &mut TestApp, lesson: usize) {
    let path = format!("{}/web/figures/lesson-{lesson}.svg", env!("CARGO_MANIFEST_DIR"));
    app.settle();
    app.choose("Save", "This view as SVG");
    let (_, svg) = app.host.download.take().expect("each lesson has a figure");
    let svg = String::from_utf8(svg).unwrap();
    let stored = std::fs::read_to_string(&path).unwrap_or_default();
    match compare_figures(&stored, &svg) {
        Ok(()) => {}
        Err(_) if super::is_rewriting() => std::fs::write(&path, &svg).unwrap(),
        Err(cause) => panic!("lesson {lesson}: {cause}; run BACKSTEP_REWRITE=1 cargo test --lib every_lesson"),
    }
}

#[test]
fn the_plain_page_is_made_from_the_lessons() {
    let lessons = LESSONS.iter().map(|lesson| (format!("lesson={}", lesson.id), lesson.source));
    let texts = lessons.chain([("view=break-it".into(), SLIPS), ("lesson=glossary".into(), GLOSSARY)]);
    let chapters: Vec<Value> =
        texts.map(|(link, source)| context! { link, title => title(source), blocks => blocks(source) }).collect();
    let mut environment = Environment::new();
    environment.add_filter("mathml", mathml);
    let page = environment
        .render_named_str("page.html", include_str!("../../../lessons/page.html.jinja"), context! { chapters })
        .unwrap()
        + "\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/web/lessons.html");
    if super::is_rewriting() {
        std::fs::write(path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "run BACKSTEP_REWRITE=1 cargo test plain_page");
}
