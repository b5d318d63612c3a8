//! The kernels' templates, built into the binary.

use std::collections::HashSet;

use minijinja::{Environment, Value};
use serde::Serialize;

use super::Tiles;
use super::launch::{Launch, launches};
use super::lowering::{Lowered, sum_splits};
use crate::compute::{Op, Operand, Program};

macro_rules! sources {
    ($folder:literal: $($name:literal),* $(,)?) => {
        [$((concat!($name, ".wgsl"), include_str!(concat!("../../../shaders/", $folder, $name, ".wgsl")))),*]
    };
}

pub struct Templates(Environment<'static>);

impl Templates {
    pub fn new() -> Self {
        let includes = sources!("include/":
            "conv_by_image_tile", "conv_by_patches", "conv_partials", "conv_patch", "conv_shape", "conv_weights", "data",
            "epilogue", "exact", "muon", "norm", "prelude", "random", "shares", "team", "time_row", "uniforms", "verdict",
            "weight_gradient_by_patches",
        );
        let kernels = sources!("":
            "blend", "bound_terms", "chain_step", "conv_register", "conv_workgroup", "distances", "double", "draw_batch",
            "exact_points", "features", "features_backward", "fold", "group_norm", "group_norm_backward", "halve", "heads",
            "join_channels", "loss", "matmul", "modulate", "modulate_backward", "moments", "momentum", "muon_gram",
            "muon_iterate", "muon_step", "noise", "noising", "norm_input_gradient", "norm_sums", "norm_weight_gradient",
            "normalise", "one_hot", "pointwise", "resize", "shift", "softmax", "softmax_backward", "sum_pixels",
            "sum_shares", "sum_splits", "sum_squares", "supervise", "time_features", "update", "weight_gradient_register",
        );
        let mut environment = Environment::new();
        environment.set_trim_blocks(true);
        environment.set_lstrip_blocks(true);
        environment.set_keep_trailing_newline(true);
        for (name, source) in includes.into_iter().chain(kernels) {
            environment.add_template(name, source).expect("a kernel's template parses");
        }
        Self(environment)
    }

    #[cfg(test)]
    pub fn replace(&mut self, file: &'static str, from: &str, to: &str) {
        let source = self.0.get_template(file).unwrap().source().to_owned();
        assert!(source.contains(from), "{file} has no {from:?}");
        let source = source.replace(from, to);
        self.0.add_template(file, source.leak()).unwrap();
    }

    pub fn render(&self, kernel: &str, values: &Value) -> String {
        let template = self.0.get_template(&format!("{kernel}.wgsl")).expect("the kernel is listed above");
        template.render(values).expect("a kernel's template renders")
    }

    fn source(&self, launch: &Launch) -> (String, String) {
        (format!("{}.wgsl", launch.shader), self.render(launch.shader, &launch.template_values()))
    }
}

/// The WGSL that the device is given for an op: each dispatch's file name and text.
pub fn wgsl(op: &Op, items: usize, tiles: Tiles) -> Vec<(String, String)> {
    let templates = Templates::new();
    let launches = launches(op, items, tiles.into());
    let gradient = op.operand(Operand::DWeight).filter(|_| launches.iter().any(|launch| launch.splits.is_some()));
    let sum = gradient.map(|gradient| sum_splits(tiles, gradient, 0..0, 0));
    launches.iter().chain(&sum).map(|launch| templates.source(launch)).collect()
}

/// What a GPU waits for, apart from the arithmetic.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Counts {
    /// In each run of a program.
    pub dispatches: usize,
    /// Compiled before its first.
    pub pipelines: usize,
}

impl Counts {
    pub fn of(program: &Program, tiles: Tiles) -> Self {
        let keys = Vec::from_iter(Lowered::new(program, |_| tiles.into()).launches().map(Launch::key));
        Self { dispatches: keys.len(), pipelines: HashSet::<String>::from_iter(keys).len() }
    }
}

/// The file name and text of each distinct shader that these programs need, with any tile set.
#[cfg(test)]
pub fn variants(programs: &[Program]) -> Vec<(String, String)> {
    let templates = Templates::new();
    let mut variants = std::collections::BTreeMap::new();
    for program in programs {
        for &tiles in <Tiles as strum::VariantArray>::VARIANTS {
            for launch in Lowered::new(program, |_| tiles.into()).launches() {
                variants.entry(launch.key()).or_insert_with(|| templates.source(launch));
            }
        }
    }
    variants.into_values().collect()
}
