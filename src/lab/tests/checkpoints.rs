use rand::RngExt as _;

use super::*;
use crate::compute::random::{Purpose, Stream};
use crate::diffusion::Coupling;
use crate::lab::model::shipped::{Role, SHIPPED_MODELS};

/// Written by the first release, after 5 steps on labelled-pinwheel at width 8. It must open for ever.
const FORMAT_1: &[u8] = include_bytes!("../../../tests/fixtures/format_1.safetensors");

fn refusal(bytes: &[u8]) -> String {
    Model::from_bytes(bytes).unwrap_err().to_string()
}

/// The file with a piece of its header replaced by another of the same length.
fn edited(from: &str, to: &str) -> Vec<u8> {
    let at = FORMAT_1.windows(from.len()).position(|window| window == from.as_bytes()).unwrap();
    [&FORMAT_1[..at], to.as_bytes(), &FORMAT_1[at + from.len()..]].concat()
}

#[test]
fn a_checkpoint_of_format_1_opens_whole_and_its_seed_still_gives_its_run() {
    let model = Model::from_bytes(FORMAT_1).unwrap();
    assert_eq!(Model::from_bytes(&model.to_bytes()).unwrap(), model);
    let data = PointSet::named("labelled-pinwheel").unwrap().dataset();
    assert_eq!((model.step(), model.data.hash), (5, data.info.hash));
    let again =
        train(&Executor::Cpu, Model::untrained(model.experiment.clone(), data.info).unwrap(), &data.training, 5);
    crate::compute::testing::assert_close(&again.losses, &model.losses, 1e-5, "the losses");
    crate::compute::testing::assert_close(&again.weights, &model.weights, 1e-4, "the weights");
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    assert!(refusal(b"x,y\n1,2\n").contains("not a whole safetensors file"));
    assert!(refusal(&FORMAT_1[..FORMAT_1.len() - 1]).contains("not a whole safetensors file"));
    assert!(refusal(&edited("backstep", "otherapp")).contains("not one of Backstep's"));
    assert!(refusal(&edited(r#"format\":1"#, r#"format\":2"#)).contains("format 2"));
    assert!(refusal(&edited(r#"width\":8"#, r#"width\":7"#)).contains("width must be"));
    assert!(
        refusal(&edited("average.layers.2.bias", "average.layers.9.bias"))
            .contains("lacks the tensor average.layers.2.bias")
    );
    assert!(refusal(&[&FORMAT_1[..FORMAT_1.len() - 4], &f32::NAN.to_le_bytes()].concat()).contains("not finite"));
}

#[test]
fn damage_anywhere_in_a_new_checkpoints_tensors_is_refused() {
    let whole = Model::from_bytes(FORMAT_1).unwrap().to_bytes();
    let (header_len, _) = safetensors::SafeTensors::read_metadata(&whole).unwrap();
    for at in (8 + header_len..whole.len()).step_by(97) {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        assert!(refusal(&flipped).contains("do not match its checksum"), "byte {at}");
    }
    let mut zeroed = whole.clone();
    zeroed[8 + header_len..][..1024].fill(0);
    assert!(refusal(&zeroed).contains("do not match its checksum"));
}

#[test]
fn a_mangled_header_is_refused_or_gives_a_model_that_saves() {
    let mut random = Stream::new(0, Purpose::Data, 0).in_order();
    let mut refused = 0;
    for _ in 0..3000 {
        let mut bytes = FORMAT_1.to_vec();
        bytes[random.random_range(0..1200)] = b"0123456789-e.,\"\\ nul"[random.random_range(0..20)];
        match Model::from_bytes(&bytes) {
            Ok(model) => assert_eq!(Model::from_bytes(&model.to_bytes()).unwrap(), model),
            Err(_) => refused += 1,
        }
    }
    assert!((2000..3000).contains(&refused), "{refused}");
}

#[test]
fn the_pretrained_models_belong_to_their_data_and_have_learned_it() {
    let host = NativeHost::shared();
    for &ShippedModel { name, data: set, .. } in ShippedModel::offered() {
        let model = block_on(load_pretrained(host.as_ref(), name)).unwrap();
        let data = block_on(load_built_in(host.as_ref(), set)).unwrap();
        assert_eq!(model.data.hash, data.info.hash);
        let sizes = [
            ("spiral", [4000, 1000]),
            ("mnist", [20_000, 2000]),
            ("fashion", [10_000, 1000]),
            ("noto-emoji", [524, 51]),
        ];
        assert!(sizes.contains(&(set, [data.info.count, data.held_out.count()])));
        let step = model.step();
        let settled = recent_loss(&model.losses).unwrap();
        let further = train(&Executor::Cpu, model, &data.training, 10);
        let loss = further.losses[step as usize..].iter().map(|&loss| f64::from(loss)).sum::<f64>() / 10.0;
        assert!(loss < 1.15 * settled, "{name}: {loss}, after {settled}");
    }
}

#[test]
fn the_table_of_shipped_models_lists_every_file_and_is_true_of_each() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/models")).unwrap();
    let is_model = |name: &std::ffi::OsStr| name.to_string_lossy().ends_with(".safetensors");
    assert_eq!(files.filter(|file| is_model(&file.as_ref().unwrap().file_name())).count(), SHIPPED_MODELS.len());
    let load = |shipped: &ShippedModel| block_on(load_pretrained(NativeHost::shared().as_ref(), shipped.name)).unwrap();
    for shipped in &SHIPPED_MODELS {
        let model = load(shipped);
        assert_eq!(model.experiment.data, shipped.data);
        let recipe = model.experiment.recipe(model.data.shape);
        match shipped.role {
            Role::Best => assert!(recipe.is_some(), "{shipped:?}"),
            Role::ByRecipe(named) => assert_eq!(recipe, Some(named), "{shipped:?}"),
            _ => {}
        }
        assert_eq!(model.experiment.coupling == Coupling::Reflow, shipped.teacher().is_some(), "{shipped:?}");
        assert!(shipped.teacher().is_none_or(|teacher| model.losses.starts_with(&load(teacher).losses)), "{shipped:?}");
    }
}
