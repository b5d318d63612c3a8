//! Diffusers' network against diffusers, on the models that `tests/fixtures/unet2d/make.py` writes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use safetensors::SafeTensors;
use serde_json::{Value, json};

use super::*;
use crate::compute::gpu::Tiles;
use crate::compute::testing::{assert_close, assert_matches_reference, both_executors, every_executor, gpu, run};
use crate::compute::{
    BufferContents, Kernel, MAX_BINDING_WORDS, MAX_BUFFER_WORDS, Op, Operand, Program, Shape, Uniforms,
};
use crate::data::files::{File, ReadReport, Reading};
use crate::diffusion::{Output, Sampler, SamplerKind, Variance};
use crate::lab::model::abilities::Task;
use crate::lab::model::diffusers::{self, HubName, Layout, Source};
use crate::lab::model::export::for_pytorch;
use crate::lab::model::import::read_files;
use crate::lab::sampling::chain::ChainProgram;
use crate::lab::service::device_check::{Check, smallest_unet2d, synthetic_model};
use crate::lab::training::program::TrainingProgram;
use crate::lab::training::scorer::Subject;
use crate::lab::training::scores::{Batching, score};
use crate::nn::{Anatomy, Conditions, Graph, OptimiserKind, Outputs, Tensor, Unet2d};

const NAMES: [&str; 5] = ["paper", "modern", "odd", "bare", "middle"];

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/unet2d").join(name)
}

pub(super) fn fixture(name: &str) -> Model {
    Model::open(path(name)).unwrap()
}

fn expected(name: &str, tensor: &str) -> Vec<f32> {
    let bytes = std::fs::read(path(&format!("{name}.safetensors"))).unwrap();
    let tensors = SafeTensors::deserialize(&bytes).unwrap();
    tensors.tensor(tensor).unwrap().data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

fn chain(executor: &Executor, model: &Model) -> Vec<Vec<f32>> {
    let schedule = model.experiment.build_schedule().unwrap();
    let sampler = Sampler { steps: 10, guidance: 1.0, ..model.experiment.sampler };
    let denoiser = Denoiser::Network(model.frozen().into());
    let request = ChainRequest::new(denoiser, &model.data, &sampler, sampler.plan(&schedule), 0..2, Classes::Shares);
    let context = ChainContext { schedule: &schedule, data: &model.data, training: None };
    frames(executor, &request, context).unwrap().into_iter().map(|frame| frame.x).collect()
}

#[test]
fn every_step_of_a_chain_and_the_bound_are_diffusers() {
    let executors = both_executors();
    for name in NAMES {
        let model = fixture(name);
        let schedule = model.experiment.build_schedule().unwrap();
        let levels = Vec::from_iter(expected(name, "image").into_iter().map(|level| level as u8));
        let image = Items::images(model.data.shape, &levels, Some([0].into()));
        let times = Vec::from_iter((1..=schedule.timesteps()).rev());
        for executor in &executors {
            let ours = chain(executor, &model);
            assert_eq!(ours.len(), 11);
            for (step, (ours, theirs)) in ours.iter().zip(expected(name, "chain").chunks(ours[0].len())).enumerate() {
                assert_close(ours, theirs, 1e-3, format_args!("frame {step} of {name} on {executor}"));
            }
            // A software adapter is slow over a thousand steps.
            if executor.tiles().is_some() && times.len() > 100 {
                continue;
            }
            let subject = Subject {
                device: &device(executor),
                denoiser: &Denoiser::Network(model.frozen().into()),
                schedule: &schedule,
                variance: Variance::Beta,
                no_class: model.data.classes.len() as u32,
                training: None,
                seed: 0,
            };
            let bound = block_on(score(subject, &model.data, &image, &times, Batching::ItemByItem, |_| ()))
                .unwrap()
                .bound
                .value;
            let theirs = f64::from(expected(name, "bound")[0]);
            assert!((bound - theirs).abs() < 0.01, "{name} on {executor}: {bound}, not {theirs}");
        }
    }
}

/// A program whose result is the gradient of the weights, or else of the input.
fn backward_pass(name: &str, model: &Model, of_weights: bool) -> (Program, crate::compute::BufferView) {
    let architecture = model.architecture();
    let network = Network::new(&architecture);
    let mut program = Program::new(2);
    let [x, pull] = ["x", "pull"].map(|tensor| Tensor {
        view: program.buffer(BufferContents::Reals(expected(name, tensor).into())),
        shape: architecture.shape,
    });
    let rows = Some(program.buffer(BufferContents::Words([0, 1].into())));
    let time_table = program.buffer(architecture.time_table(&[1.0, model.experiment.schedule.timesteps as f64]));
    let weights = program.buffer(BufferContents::Reals(model.weights.clone()));
    let gradients = of_weights.then(|| program.zeros(weights.len));
    let graph = &mut Graph::new(&mut program, &network.parameters, weights, gradients);
    let pass = network.forward(graph, x, Conditions { time_table, times: rows, labels: rows });
    let result = pass.backward(graph, Outputs { output: pull, logits: None }).x.or(gradients).unwrap();
    (program.fused(&[result]), result)
}

fn assert_gradients_are_pytorchs(name: &str, executor: &Executor) {
    let model = fixture(name);
    let result = |of_weights| {
        let (program, view) = backward_pass(name, &model, of_weights);
        let program = program.planned(&[view]);
        run(executor.load(&program).unwrap().as_mut(), &program, Uniforms::default(), &[view]).remove(0)
    };
    assert_close(&result(false), &expected(name, "d_x"), 1e-3, format_args!("the input of {name} on {executor}"));

    let mut ours = result(true);
    let parameters = Network::new(&model.architecture()).parameters;
    let mut by_name = Vec::from_iter(parameters.iter());
    by_name.sort_by_key(|(_, parameter)| &parameter.name);
    let all = expected(name, "gradients");
    assert_eq!(all.len(), parameters.count());
    let largest = |values: &[f32]| values.iter().fold(0.0, |most: f32, value| most.max(value.abs()));
    let mut rest = &all[..];
    for (id, parameter) in by_name {
        let theirs = rest.split_off(..parameter.len()).unwrap();
        // Some are exactly zero but for rounding.
        let allowed = 1e-3 * largest(theirs) + 1e-6 * largest(&all);
        for (position, theirs) in parameters.positions(id).into_iter().zip(theirs) {
            let ours = std::mem::take(&mut ours[position]);
            assert!(
                (ours - theirs).abs() <= allowed,
                "{} of {name} on {executor}: {ours}, not {theirs}",
                parameter.name
            );
        }
    }
    assert_eq!(largest(&ours), 0.0, "the padding of {name} has a gradient on {executor}");
}

#[test]
fn the_gradients_are_pytorchs_on_the_cpu() {
    NAMES.iter().for_each(|name| assert_gradients_are_pytorchs(name, &Executor::Cpu));
}

#[test]
fn the_gradients_are_pytorchs_in_wgsl() {
    let executor = Executor::Gpu(gpu(), Tiles::SmallRegister);
    ["paper", "odd", "bare"].iter().for_each(|name| assert_gradients_are_pytorchs(name, &executor));
}

#[test]
fn each_of_its_own_kernels_matches_the_reference_with_every_tile_set() {
    let (mut program, _) = backward_pass("odd", &fixture("odd"), true);
    let mut reference = crate::compute::cpu::CpuProgram::<crate::compute::cpu::Reference>::new(&program);
    // The first of each, on the inputs that the whole pass gave it.
    let mut names = std::collections::HashSet::from(["conv", "conv_input_gradient", "conv_weight_gradient", "one_hot"]);
    let whole = program.clone();
    program.ops.retain(|op| names.insert(op.kernel.name()));
    let reads = Vec::from_iter(program.ops.iter().flat_map(|op| &op.reads).map(|&(_, view)| view));
    for (view, values) in reads.iter().zip(run(&mut reference, &whole, Uniforms::default(), &reads)) {
        if matches!(program.buffers[view.buffer], BufferContents::Temporary(_)) {
            program.buffers[view.buffer] = BufferContents::Reals(values.into());
        }
    }
    assert!(program.ops.len() >= 15, "{names:?}");
    assert_matches_reference(&every_executor(), &program, Uniforms::default(), 1e-4);
}

#[test]
fn a_sound_device_passes_the_check_of_its_training() {
    let check = Check::Training(smallest_unet2d(), OptimiserKind::Muon);
    block_on(check.run(&device(&Executor::Gpu(gpu(), Tiles::SmallRegister)), None)).unwrap();
}

#[test]
fn attention_shows_where_each_pixel_looks() {
    let model = fixture("modern");
    let anatomy = Anatomy::new(&model.architecture());
    let maps = Vec::from_iter((0..anatomy.blocks.len()).filter_map(|block| anatomy.attention(block)));
    assert_eq!(
        Vec::from_iter(maps.iter().map(|map| [map.heads, map.height, map.width])),
        [[2, 8, 12], [2, 2, 3], [2, 2, 3]]
    );
    let request = measure::passes::PassRequest {
        x: expected("modern", "x")[..model.data.shape.len()].to_vec(),
        level: model.experiment.build_schedule().unwrap().level(30),
        label: 0,
        target: None,
        layers: None,
        weighed: None,
    };
    let passes =
        block_on(request.measure(&Device::prompt(NativeHost::shared(), Executor::Cpu), &model.frozen())).unwrap();
    for map in maps {
        let row = map.row(&passes.activations[map.layer], 1, 5);
        assert!((row.iter().sum::<f32>() - 1.0).abs() < 1e-5 && row[0] != row[1], "{row:?}");
    }
    let last_up = anatomy.blocks.iter().position(|block| block.title == "up 2.1").unwrap();
    assert_eq!(Vec::from_iter(anatomy.sources(last_up).map(|block| &anatomy.blocks[block].title)), ["stem", "up 2.0"]);
}

#[test]
fn inversion_tells_each_items_class_to_a_model_that_needs_one() {
    use measure::inversion::{Inversion, InvertedItems};

    let model = fixture("odd");
    let len = model.data.shape.len();
    let invert = |labels: Option<[u32; 2]>| {
        let mut held_out = Items::patterned(model.data.shape, 2, 3);
        held_out.labels = labels.map(Into::into);
        let context = measure::MeasureContext {
            device: &device(&Executor::Cpu),
            denoiser: &Denoiser::Network(model.frozen().into()),
            chain: ChainContext {
                schedule: &model.experiment.build_schedule().unwrap(),
                data: &model.data,
                training: None,
            },
            data: &Dataset { held_out, ..Dataset::absent(model.data.clone()) },
            abilities: model.experiment.abilities(),
            model: Some(&model),
            variance: Variance::Beta,
            seed: 0,
        };
        block_on(context.measure::<Inversion>(&InvertedItems::From(0), |_| ()))
    };
    assert!(invert(None).unwrap_err().to_string().ends_with("always told the class"));
    let [one, other] = [[0, 1], [2, 1]].map(|labels| invert(Some(labels)).unwrap());
    assert_ne!(one.noises[..len], other.noises[..len]);
    assert_eq!(one.noises[len..], other.noises[len..]);
    let ends = [&one.walk[..len], &one.walk[one.walk.len() - len..]].concat();
    assert_close(&ends, &one.returned, 1e-3, "the walk's ends");
}

fn source() -> Source {
    Source { name: "someone/something".into(), revision: Some("0123abc".into()) }
}

#[test]
fn a_fine_tuned_model_is_the_same_after_a_checkpoint_and_after_an_export() {
    for name in NAMES {
        let imported = Model { source: Some(source()), ..fixture(name) };
        let items = Items::patterned(imported.data.shape, 8, imported.data.classes.len());
        let mut start = imported.clone();
        start.experiment.optimiser.rate = 1e-2;
        start.experiment.optimiser.kind = if name == "odd" { OptimiserKind::Muon } else { OptimiserKind::Adam };
        let tuned = train(&Executor::Cpu, start, &items, 3);
        assert_ne!(tuned.average, imported.average);
        assert_eq!(Model::from_bytes(&tuned.to_bytes()).unwrap(), tuned);

        let zip = File { name: "tuned.zip".into(), bytes: for_pytorch(&tuned, &Dataset::absent(tuned.data.clone())) };
        let exported = read_files(vec![zip], &Reading::default(), None, &mut ReadReport::default()).unwrap().0.unwrap();
        assert_eq!((&exported.average, exported.architecture()), (&tuned.average, tuned.architecture()));
        assert_eq!(exported.source.as_ref().unwrap().name, "tuned");
        assert_close(&chain(&Executor::Cpu, &exported).concat(), &chain(&Executor::Cpu, &tuned).concat(), 1e-6, name);
    }
}

#[test]
fn every_output_that_the_network_may_have_is_exported_as_one_of_diffusers() {
    let (model, _) = synthetic_model(smallest_unet2d(), 1);
    for &output in <Output as strum::VariantArray>::VARIANTS {
        for skip in [false, true] {
            let mut model = Model { average: model.weights.clone(), ..model.clone() };
            model.experiment.objective.output = output;
            model.experiment.objective.skip = skip;
            model.experiment.objective.weighting = output.own_weighting();
            model.experiment.schedule = crate::ScheduleSettings::new(crate::ScheduleKind::Linear, 20);
            model.experiment.sampler = Sampler { steps: 10, clip: true, ..model.experiment.sampler };
            if let Err(error) = model.experiment.validate(model.data.shape) {
                assert!(output == Output::Flow || (output, skip) == (Output::Mean, false), "{error}");
                continue;
            }
            let exported = diffusers::read(&diffusers::write(&model).unwrap(), source()).unwrap();
            assert_close(
                &chain(&Executor::Cpu, &exported).concat(),
                &chain(&Executor::Cpu, &model).concat(),
                1e-5,
                output,
            );
        }
    }
}

/// The flat fixture's files, with these keys of one of them changed.
fn edited(file: &str, changes: Value) -> Vec<File> {
    let read = |name: &str| {
        let mut bytes = std::fs::read(path("paper").join(name)).unwrap();
        if name == file {
            let mut config: serde_json::Map<String, Value> = serde_json::from_slice(&bytes).unwrap();
            config.extend(changes.as_object().unwrap().clone());
            bytes = serde_json::to_vec(&config).unwrap();
        }
        File { name: name.into(), bytes }
    };
    ["model_index.json", "config.json", "scheduler_config.json", "diffusion_pytorch_model.safetensors"].map(read).into()
}

fn described(files: &[File]) -> Result<diffusers::Description> {
    diffusers::describe(&Layout::find(&Vec::from_iter(files.iter().map(|file| file.name.as_str())))?, files)
}

#[test]
fn what_is_not_supported_is_refused_by_name_before_the_weights() {
    let network = json!({
        "_class_name": "UNet2DConditionModel", "center_input_sample": true, "time_embedding_type": "fourier",
        "mid_block_scale_factor": 1.41, "downsample_type": "resnet", "upsample_type": "resnet", "act_fn": "mish",
        "class_embed_type": "timestep", "out_channels": 6, "sample_size": 256, "mid_block_type": "UNetMidBlock2DCrossAttn",
        "down_block_types": ["SkipDownBlock2D", "DownBlock2D"], "up_block_types": ["UpBlock2D"], "norm_num_groups": 3,
        "attn_norm_num_groups": 0, "attention_head_dim": 0, "downsample_padding": 2, "layers_per_block": 1e9,
        "resnet_time_scale_shift": "spatial", "freq_shift": 2, "norm_eps": -1, "block_out_channels": [4, 1_u64 << 40],
        "time_embedding_dim": 0, "a_new_key": 1,
    });
    let scheduler = json!({
        "thresholding": true, "rescale_betas_zero_snr": true, "clip_sample_range": 2, "variance_type": "learned_range",
        "beta_schedule": "laplace", "prediction_type": "flow", "trained_betas": [0.1], "predict_epsilon": false, "snr": 1,
    });
    let index = json!({ "_class_name": "LDMPipeline", "vqvae": ["diffusers", "VQModel"], "scheduler": ["diffusers", "PNDMScheduler"] });
    for (file, changes) in [("config.json", network), ("scheduler_config.json", scheduler), ("model_index.json", index)]
    {
        for (key, value) in changes.as_object().unwrap() {
            let refusal = described(&edited(file, json!({ key: value }))[..]).unwrap_err().to_string();
            assert!(refusal.contains(key), "{key}: {refusal}");
        }
    }
}

#[test]
fn a_ddim_pipeline_samples_by_ddim_whatever_its_scheduler_is() {
    let kind = |class: &str| {
        described(&edited("model_index.json", json!({ "_class_name": class }))).unwrap().experiment.sampler.kind
    };
    assert_eq!(["DDPMPipeline", "DDIMPipeline"].map(kind), [SamplerKind::Ddpm, SamplerKind::Ddim]);
}

#[test]
fn no_value_of_any_key_panics() {
    let values = json!([null, 0, 1, -1, 0.5, u64::MAX, "", true, [], [0], [u64::MAX, u64::MAX], {}]);
    for file in &edited("", json!({}))[..3] {
        for key in serde_json::from_slice::<Value>(&file.bytes).unwrap().as_object().unwrap().keys() {
            for value in values.as_array().unwrap() {
                if let Ok(description) = described(&edited(&file.name, json!({ key: value }))) {
                    let network = Network::new(&description.experiment.architecture(&description.data));
                    assert_eq!(network.parameters.count() as u64, description.parameters, "{key}: {value}");
                }
            }
        }
    }
}

#[test]
fn weights_that_do_not_fit_their_configuration_are_refused() {
    let refusal = |files: &[File]| diffusers::read(files, source()).unwrap_err().to_string();
    for (changes, cause) in [
        (json!({ "add_attention": false }), "has the tensor mid_block.attentions.0."),
        (json!({ "num_class_embeds": 2 }), "lacks the tensor class_embedding.weight"),
        (json!({ "time_embedding_dim": 8 }), "time_embedding.linear_1.weight of shape [16, 4]"),
    ] {
        let refusal = refusal(&edited("config.json", changes));
        assert!(refusal.contains(cause), "{refusal}");
    }
    let mut files = edited("", json!({}));
    files[3].bytes.truncate(30_000);
    assert!(refusal(&files).contains("cut short"));
    files[3].name = "diffusion_pytorch_model.bin".into();
    assert!(refusal(&files).contains("save_pretrained"));
}

#[test]
fn the_topmost_model_is_found_among_a_runs_files() {
    let names = [
        "run/checkpoint-500/unet/config.json",
        "run/checkpoint-500/unet/diffusion_pytorch_model.safetensors",
        "run/scheduler/scheduler_config.json",
        "run/unet/diffusion_pytorch_model.bin",
        "run/unet/diffusion_pytorch_model.fp16.safetensors",
        "run/unet/config.json",
    ];
    let layout = Layout::find(&names).unwrap();
    assert_eq!((layout.names(), layout.folder()), (vec![names[5], names[2], names[4]], Some("run")));
    assert!(Layout::find(&names[3..]).unwrap_err().to_string().contains("no scheduler_config.json"));
    assert!(Layout::find(&["a/model_index.json", "b/model_index.json"]).unwrap_err().to_string().contains("several"));
    assert!(!Layout::is_among(&["digits/config.json", "digits/0/a.png"]));

    assert_eq!("a/b@v1.0".parse(), Ok(HubName { name: "a/b".into(), revision: Some("v1.0".into()) }));
    for name in ["", "a", "a/", "a/b/c", "../b", "a/..", "a/b@", "a/b@../c", "a/b?x", "a b/c"] {
        assert!(name.parse::<HubName>().is_err(), "{name}");
    }
}

fn papers_settings(changes: Value) -> Result<diffusers::Description> {
    let mut config = json!({
        "block_out_channels": [128, 256, 256, 256], "sample_size": 32, "norm_num_groups": 32,
        "down_block_types": ["DownBlock2D", "AttnDownBlock2D", "DownBlock2D", "DownBlock2D"],
        "up_block_types": ["UpBlock2D", "UpBlock2D", "AttnUpBlock2D", "UpBlock2D"],
    });
    config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    described(&edited("config.json", config))
}

#[test]
fn the_papers_model_fits_the_device_and_a_larger_one_is_refused_with_its_size() {
    let diffusers::Description { mut experiment, data, parameters, .. } = papers_settings(json!({})).unwrap();
    assert_eq!(parameters, 35_746_307);
    let architecture = experiment.architecture(&data);
    let weights: Arc<[f32]> = vec![0.0; Network::new(&architecture).parameters.buffer_len()].into();
    assert!(architecture.is_large() && weights.len() > MAX_BINDING_WORDS);
    let words = |program: &Program| {
        assert!(program.buffers.iter().all(|contents| contents.len() <= MAX_BUFFER_WORDS));
        assert!(program.ops.iter().flat_map(Op::operands).all(|(_, view)| view.len <= MAX_BINDING_WORDS));
        assert!(Tiles::scratch_len(program) <= MAX_BINDING_WORDS);
        program.buffers.iter().map(BufferContents::len).sum::<usize>()
    };

    let frozen = Frozen::new(&experiment, &data, 0, weights.clone()).for_screen();
    assert!(frozen.weights().is_empty());
    let schedule = experiment.build_schedule().unwrap();
    let sampler = &experiment.sampler;
    let denoiser = Denoiser::Network(frozen.restored(&weights));
    let request = ChainRequest::new(denoiser, &data, sampler, sampler.plan(&schedule), 0..1, Classes::Shares);
    let chain = ChainProgram::new(&request, ChainContext { schedule: &schedule, data: &data, training: None });
    let besides_weights = 4 * (words(&chain.program) - weights.len());
    assert!(besides_weights < 10 << 20, "{besides_weights} bytes for one image");

    experiment.optimiser.batch = architecture.max_batch();
    let model = Model { experiment, data, average: weights.clone(), weights, ..fixture("paper") };
    words(&TrainingProgram::new(&model, &Items::patterned(model.data.shape, 1, 0)).unwrap().planned().program);

    let refusal = papers_settings(json!({ "block_out_channels": [256, 512, 512, 512] })).unwrap_err().to_string();
    assert!(refusal.contains("142.9 million parameters take 545 MiB, and the limit is 256 MiB"), "{refusal}");
}

#[test]
fn programs_share_large_weights_on_the_device_until_their_owner_drops_them() {
    let gpu = gpu();
    let executor = Executor::Gpu(gpu.clone(), Tiles::SmallRegister);
    let copy_from = |values: &Arc<[f32]>| {
        let mut program = Program::new(1);
        let x = program.buffer(BufferContents::Reals(values.clone())).slice(0, 4);
        let y = program.batch(4);
        program.push(Op::new(Kernel::Resize { old: 4, new: 4 }).reads(Operand::X, x).writes(Operand::Y, y));
        run(executor.load(&program).unwrap().as_mut(), &program, Uniforms::default(), &[y])[0][0]
    };
    let [ones, twos] = [1.0, 2.0].map(|value| Arc::from(vec![value; 4 << 20]));
    assert_eq!([&ones, &twos, &ones].map(copy_from), [1.0, 2.0, 1.0]);
    assert_eq!(gpu.constants_count(), 2);
    drop(ones);
    assert_eq!((copy_from(&twos), gpu.constants_count()), (2.0, 1));
}

#[test]
fn a_model_without_data_says_what_each_task_needs() {
    let model = fixture("paper");
    let absent = Dataset::absent(model.data.clone());
    let with_samples = Dataset { held_out: Items::patterned(model.data.shape, 2, 0), ..absent.clone() };
    let refusal =
        |data, task| model.experiment.abilities().with_data(data).check(task).err().map(|error| error.to_string());
    assert!(refusal(&absent, Task::BOUND).unwrap().contains("came without data, and the bound needs some images"));
    assert_eq!(refusal(&with_samples, Task::BOUND), None);
    assert!(refusal(&with_samples, Task::EXACT_DENOISER).unwrap().ends_with("needs a set of real images"));
    assert!(refusal(&with_samples, Task::TRAINING).unwrap().contains("--new-data"));
    assert!(!fixture("odd").experiment.abilities().can(Task::NO_CLASS));
}

#[test]
fn a_new_one_follows_its_width_and_learns() {
    let shape = Shape { height: 8, width: 8, channels: 1 };
    let network = Setting::Unet2d(Some(Unet2d::small(Unet2d::SMALL_WIDTH)));
    let choices = ExperimentChoices::new(Recipe::Fast, [network, Setting::Width(8), Setting::Batch(8)]);
    let experiment = choices.resolve("stripes", shape).unwrap();
    assert_eq!(Some(Unet2d::small(8)), experiment.unet2d);
    let refusal = choices.with([Setting::Mixer(true)]).resolve("stripes", shape).unwrap_err();
    assert_eq!(refusal.to_string(), "the unet2d network cannot have a mixer");

    let data = Dataset::whole(Items::images(shape, &[0, 255].repeat(32), None), Vec::new(), None);
    let losses = train(&Executor::Cpu, Model::untrained(experiment, data.info).unwrap(), &data.training, 60).losses;
    assert!(losses[55..].iter().sum::<f32>() < 0.3 * losses[..5].iter().sum::<f32>(), "{losses:?}");
}
