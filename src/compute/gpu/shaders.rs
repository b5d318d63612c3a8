//! The kernels' templates, built into the binary.

use minijinja::{Environment, Value};

use super::Tiles;
use super::launch::{Launch, launches};
use crate::compute::Op;

macro_rules! sources {
    ($folder:literal: $($name:literal),* $(,)?) => {
        [$((concat!($name, ".wgsl"), include_str!(concat!("../../../shaders/", $folder, $name, ".wgsl")))),*]
    };
}

pub struct Templates(Environment<'static>);

impl Templates {
    pub fn new() -> Self {
        let includes = sources!("include/":
            "conv_partials", "conv_patch", "conv_shape", "conv_weights", "data", "epilogue", "exact", "norm", "prelude",
            "random", "team", "time_row", "uniforms", "verdict",
        );
        let kernels = sources!("":
            "blend", "bound_terms", "chain_step", "conv_register", "conv_workgroup", "distances", "draw_batch", "exact_points",
            "features", "features_backward", "fold", "group_norm", "group_norm_backward", "loss", "matmul", "modulate",
            "modulate_backward", "momentum", "noise", "noising", "normalise_gram", "one_hot", "pointwise", "resize",
            "sum_shares", "sum_splits", "sum_squares", "supervise", "update", "weight_gradient_register",
            "weight_gradient_workgroup",
            "double", "halve", "heads", "join_channels", "moments", "norm_input_gradient", "norm_sums", "norm_weight_gradient",
            "normalise", "shift", "softmax", "softmax_backward", "sum_pixels", "time_features",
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
    launches(op, items, tiles).iter().map(|launch| templates.source(launch)).collect()
}

/// The file name and text of each distinct shader that these programs need, with any tile set.
#[cfg(test)]
pub fn variants(programs: &[crate::compute::Program]) -> Vec<(String, String)> {
    let templates = Templates::new();
    let mut variants = std::collections::BTreeMap::new();
    for program in programs {
        for &tiles in <Tiles as strum::VariantArray>::VARIANTS {
            for launch in program.ops.iter().flat_map(|op| launches(op, program.items, tiles)) {
                let key = format!("{} {}", launch.shader, launch.template_values());
                variants.entry(key).or_insert_with(|| templates.source(&launch));
            }
        }
    }
    variants.into_values().collect()
}
