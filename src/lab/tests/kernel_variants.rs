//! The WGSL of every kind of program, for `tests/browser/webgpu.test.mjs` to compile in Chromium.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::json;

use strum::VariantArray as _;

use super::*;
use crate::compute::{Program, Shape, Term, gpu};
use crate::data::{Classes, ImageSet};
use crate::diffusion::{Region, Steering, Target};
use crate::lab::sampling::chain::ChainProgram;
use crate::lab::service::device_check::{smallest_unet2d, synthetic_model};
use crate::lab::training::loss::bound_terms;
use crate::lab::training::pairs::Pairs;
use crate::lab::training::program::TrainingProgram;
use crate::lab::training::target::time_rows;
use crate::nn::{Architecture, OptimiserKind};

/// Training with each optimiser, sampling with each denoiser, and measuring the bound.
fn programs(architecture: Architecture) -> Vec<Program> {
    let (mut model, items) = synthetic_model(architecture, 2);
    let mut programs = Vec::new();
    for &kind in OptimiserKind::VARIANTS {
        model.experiment.optimiser.kind = kind;
        programs.push(TrainingProgram::new(&model, &items).unwrap().fused().program);
    }

    let schedule = Schedule::new(&model.experiment.schedule).unwrap();
    let sampler = &model.experiment.sampler;
    let context = ChainContext { schedule: &schedule, data: &model.data, training: Some(&items) };
    let blank: std::sync::Arc<[f32]> = vec![0.0; architecture.shape.len()].into();
    for denoiser in [Denoiser::Network(model.frozen().into()), Denoiser::Exact] {
        let plain = ChainRequest::new(denoiser, &model.data, sampler, sampler.plan(&schedule), 0..1, Classes::Shares);
        let steering = Steering { target: Target::Region(Region::default()), strength: 1.0 };
        let steered = ChainRequest {
            guidance: 2.0,
            steering: Some(steering),
            guide: plain.denoiser.frozen().cloned(),
            ..plain.clone()
        };
        programs.extend(steered.guide.is_some().then(|| ChainProgram::new(&steered, context).program));
        for guidance in [1.0, 2.0].into_iter().filter(|&guidance| guidance == 1.0 || architecture.classes > 0) {
            for inpainting in [None, Some(Inpainting { known: blank.clone(), mask: blank.clone() })] {
                let request = ChainRequest { guidance, inpainting, ..plain.clone() };
                programs.push(ChainProgram::new(&request, context).program);
            }
        }
    }

    let mut bound = Program::new(1);
    let rows = time_rows(&model.experiment.objective, &schedule, |_| 1.0);
    let pairs = Pairs::chosen(&mut bound, &items, rows);
    let output = bound.batch(architecture.shape.len());
    let logits = architecture.learned_variance.then(|| bound.batch(architecture.shape.len()));
    let terms = bound.batch(Term::LEN);
    bound.push(bound_terms(&pairs, output, logits, terms));
    programs.push(bound);
    programs
}

fn shader_files(folder: &Path) -> BTreeSet<String> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with(".wgsl")).collect()
}

#[test]
fn the_variants_cover_every_shader_file() {
    let mut all = Vec::new();
    for shape in [Shape::POINT, ImageSet::SHAPE] {
        let width = Experiment::for_shape("", shape, Recipe::Fast).width;
        all.extend(programs(Architecture::new(shape, 0, width)));
        all.extend(programs(Architecture {
            learned_variance: true,
            mixer: shape.is_image(),
            ..Architecture::new(shape, 10, width)
        }));
    }
    all.extend(programs(smallest_unet2d()));
    all.extend(programs(unet2d::fixture("odd").architecture()));
    let variants = gpu::variants(&all);

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders");
    let rendered: BTreeSet<String> = variants.iter().map(|(file, _)| file.clone()).collect();
    assert_eq!(rendered, shader_files(&folder));
    let includes = shader_files(&folder.join("include"));
    let paths = rendered.iter().map(|file| folder.join(file));
    let paths = paths.chain(includes.iter().map(|file| folder.join("include").join(file)));
    let templates: String = paths.map(|path| fs::read_to_string(path).unwrap()).collect();
    for include in &includes {
        assert!(templates.contains(&format!("\"{include}\"")), "no kernel uses {include}");
    }

    if let Some(path) = std::env::var_os("BACKSTEP_WGSL") {
        let variants: Vec<_> = variants.iter().map(|(file, code)| json!({ "file": file, "code": code })).collect();
        fs::write(path, serde_json::to_vec(&variants).unwrap()).unwrap();
    }
}
