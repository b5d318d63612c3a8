//! The real screen, clicked and typed at through egui_kittest, against a real lab on a thread.

mod accessibility;
mod app;
mod calm;
mod checked_answers;
mod compare;
mod device_check;
mod explore;
mod files;
mod flows;
mod formulas;
mod homework;
mod host;
mod imported;
mod job_memo;
mod kept_weights;
mod kept_work;
mod later_lessons;
mod layout;
mod learning;
mod lessons;
mod links;
mod marking;
mod network;
mod paper;
mod parameters;
mod pictures;
mod plain_page;
mod random_actions;
mod samplers;
mod saved_views;
mod settings;
mod snapshots;
mod stand_in_hub;
mod steering;
mod svg_comparison;
mod tabs;
mod true_figures;
mod true_labels;
mod views;
mod visit;

use egui::{Key, Vec2};

use super::session::{Action, ChainFrames, Direction, Topic};
use crate::lab::Experiment;
use app::TestApp;
use job_memo::JobMemo;

const LAPTOP: Vec2 = Vec2::new(1280.0, 720.0);
const DESKTOP: Vec2 = Vec2::new(1920.0, 1080.0);
const PHONE: Vec2 = Vec2::new(390.0, 844.0);

/// A link that the first release made. It must open for ever.
const FORMAT_1: &str = include_str!("../../../tests/fixtures/link_format_1.txt").trim_ascii();

/// Makes a model quick to train and to sample.
fn shrink(experiment: &mut Experiment) {
    experiment.width = 8;
    experiment.optimiser.batch = 8;
}

/// Whether files that are made from the source are to be written again.
fn is_rewriting() -> bool {
    std::env::var_os("BACKSTEP_REWRITE").is_some()
}

fn mean(values: impl IntoIterator<Item = f32>) -> f64 {
    let mean: crate::diffusion::Mean = values.into_iter().map(f64::from).collect();
    assert!(mean.count > 0, "a mean of nothing");
    mean.value
}

fn last_frame(chain: &ChainFrames) -> Vec<f32> {
    chain.frames.last().unwrap().x.items(0..chain.count())
}
