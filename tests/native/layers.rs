//! Imports point down, as `docs/architecture.md` says.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::source_ties::Source;

/// Each may import only from those before it. `lab` and `ui` come after their folders, since they re-export from them.
const LAYERS: [&str; 34] = [
    "error",
    "compute",
    "diffusion",
    "nn",
    "data",
    "lab::device",
    "lab::model",
    "lab::sampling",
    "lab::training",
    "lab::measure",
    "lab::service",
    "lab",
    "ui::packed",
    "ui::widgets",
    "ui::figure",
    "ui::item_options",
    "ui::session",
    "ui::view",
    "ui::banner",
    "ui::files",
    "ui::settings",
    "ui::explore",
    "ui::objective",
    "ui::network",
    "ui::flows",
    "ui::compare",
    "ui::lessons",
    "ui::break_it",
    "ui::homework",
    "ui::shell",
    "ui",
    "web",
    "native",
    "cli",
];

/// Whether it is in a module whose folders are layers of their own.
fn is_layered(module: &[String]) -> bool {
    ["lab", "ui"].contains(&module[0].as_str())
}

fn source() -> Source {
    Source::in_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"))
}

/// The crate's root re-exports from every layer, so it is above them all.
fn height(path: &[String]) -> usize {
    let holds = |layer: &&str| path.starts_with(&Vec::from_iter(layer.split("::").map(String::from)));
    LAYERS.iter().position(holds).unwrap_or(LAYERS.len())
}

fn upward_imports(source: &Source) -> Vec<String> {
    let upward = source.ties.iter().filter(|tie| height(&tie.to) > height(&tie.from));
    upward.map(|tie| format!("{} imports {}", tie.from.join("::"), tie.to.join("::"))).collect()
}

/// The files of the lab and of the screen that are on a circle of imports, or between two circles.
fn files_in_circles(source: &Source) -> Vec<String> {
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for tie in source.ties.iter().filter(|tie| !tie.is_re_export && is_layered(&tie.from)) {
        imports
            .entry(&tie.from[..])
            .or_default()
            .extend(Some(source.file_defining(&tie.to)).filter(|to| *to != tie.from));
    }
    loop {
        let before = imports.clone();
        imports.retain(|file, imported| {
            imported.iter().any(|other| before.contains_key(other)) && before.values().any(|all| all.contains(file))
        });
        if imports.len() == before.len() {
            return imports.keys().map(|file| file.join("::")).collect();
        }
    }
}

#[test]
fn no_import_points_up() {
    let source = source();
    for module in source.modules() {
        let layer = module[..module.len().min(if is_layered(module) { 2 } else { 1 })].join("::");
        assert!(LAYERS.contains(&layer.as_str()), "{layer} needs a place among the layers");
    }
    let crossing = source.ties.iter().filter(|tie| height(&tie.to) < height(&tie.from)).count();
    assert!(crossing > 1000, "only {crossing} imports were found between layers");
    assert_eq!(upward_imports(&source), [""; 0]);
}

#[test]
fn the_files_of_the_lab_and_the_screen_import_each_other_in_no_circle() {
    assert_eq!(files_in_circles(&source()), [""; 0]);
}

#[test]
fn an_upward_import_is_found_however_it_is_written() {
    let found = |code| upward_imports(&Source::of(&[("lab::model::frozen", code)]));
    for (code, path) in [
        ("use crate::lab::training::Trainer;", "lab::training::Trainer"),
        ("use crate::{nn::Network, lab::{device::Host, service::{self as it}}};", "lab::service"),
        ("pub use crate::ui::*;", "ui"),
        ("use super::super::sampling::Frame;", "lab::sampling::Frame"),
        ("mod inner { use super::super::super::measure; }", "lab::measure"),
        ("fn f() -> impl Sized + use<> { vec![crate::cli::main::<u8>()] }", "cli::main"),
        (r#"#[serde(with = "crate::native::floats")] struct S;"#, "native::floats"),
        // Re-exports, which could lead anywhere.
        ("use crate::lab::Trainer;", "lab::Trainer"),
        ("use crate::lab;", "lab"),
        ("type T = crate::Bound;", "Bound"),
    ] {
        assert_eq!(found(code), [format!("lab::model::frozen imports {path}")], "{code}");
    }
    assert_eq!(upward_imports(&Source::of(&[("nn", "use crate::data::Items;")])), ["nn imports data::Items"]);
    let sound = "/// [`crate::ui`]\npub(crate) use super::Model; // crate::cli\nuse super::super::device::Host; use ::zip::read;";
    assert_eq!(found(sound), [""; 0]);
}

#[test]
fn a_circle_is_found_behind_a_re_export() {
    let circles = |recipe| {
        files_in_circles(&Source::of(&[
            ("lab::model", "pub use experiment::Experiment; pub use recipe::Recipe; use recipe::Tuning;"),
            ("lab::model::experiment", "use super::Recipe;"),
            ("lab::model::recipe", recipe),
        ]))
    };
    assert_eq!(circles("fn f() -> crate::lab::model::Experiment {}"), ["lab::model::experiment", "lab::model::recipe"]);
    assert_eq!(circles("use crate::nn::Optimiser;"), [""; 0]);
}
