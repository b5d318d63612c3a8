//! Models that were trained elsewhere: from the Hub or from files, on every tab.

use std::path::Path;

use strum::VariantArray as _;

use super::homework::{hand_in, pin};
use super::host::{NamedFile, TestHost};
use super::marking::mark;
use super::stand_in_hub::COMMIT;
use super::tabs::number_after;
use super::*;
use crate::compute::Shape;
use crate::data::files::File;
use crate::data::{DataInfo, Dealing};
use crate::diffusion::{SamplerKind, Variance};
use crate::lab::measure::bound::Scores;
use crate::lab::measure::figure_chains::FigureSize;
use crate::lab::measure::interpolation::Interpolation;
use crate::lab::measure::passes::Passes;
use crate::lab::model::diffusers;
use crate::lab::model::import::read_files;
use crate::lab::{Model, Recipe};
use crate::nn::{Anatomy, Network, Unet2d};
use crate::ui::files::PAPERS_MODEL;
use crate::ui::session::Slot;
use crate::ui::view::{FlowsPage, Page, Tab};

const WEIGHTS: &str = "diffusion_pytorch_model.safetensors";

/// The files of one of the tiny models that diffusers wrote.
fn fixture(name: &str) -> Vec<NamedFile> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/unet2d").join(name);
    let entries = walkdir::WalkDir::new(&folder).into_iter().map(Result::unwrap).filter(|entry| entry.path().is_file());
    let name = |path: &Path| path.strip_prefix(&folder).unwrap().to_string_lossy().replace('\\', "/");
    entries.map(|entry| (name(entry.path()), std::fs::read(entry.path()).unwrap())).collect()
}

/// On a small model of points, with these files on the Hub as the paper's model.
fn with_hub(files: Vec<NamedFile>) -> TestApp {
    let app = TestApp::small("moons");
    app.host.hub.borrow_mut().models.insert(PAPERS_MODEL.into(), files);
    app
}

/// On the end of a chain of four samples and four steps.
fn dropped(name: &str) -> TestApp {
    let mut app = TestApp::small("moons");
    drop_folder(&mut app, name);
    shorten(&mut app);
    app
}

fn drop_folder(app: &mut TestApp, name: &str) {
    app.host.deliver_folder(fixture(name).into_iter().map(|(path, bytes)| (format!("{name}/{path}"), bytes)).collect());
    app.idle();
    app.assert_shows("A diffusers model for");
    app.click("Use it");
}

fn shorten(app: &mut TestApp) {
    app.wait(|app| app.workspace().main.session().is_some_and(|session| session.training.source.is_some()));
    app.session_mut().choices.count = 4;
    app.edit(|experiment| experiment.sampler.steps = 4);
    app.seek(0.0);
    app.idle();
}

fn contacts(host: &TestHost) -> Vec<String> {
    std::mem::take(&mut host.hub.borrow_mut().contacts)
}

fn pictures(side: u32) -> Vec<NamedFile> {
    let picture = |index: u32| {
        let image =
            image::RgbImage::from_fn(side, side, |x, y| [(40 * index) as u8, (9 * x) as u8, (9 * y) as u8].into());
        let mut bytes = std::io::Cursor::new(Vec::new());
        image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
        (format!("photos/{}/{index}.png", ["cats", "dogs"][index as usize % 2]), bytes.into_inner())
    };
    (0..6).map(picture).collect()
}

fn model_in((name, bytes): NamedFile) -> Model {
    read_files(vec![File { name, bytes }], &Default::default(), None, &mut Default::default()).unwrap().0.unwrap()
}

#[test]
fn the_weights_wait_for_the_user_and_are_kept_and_a_link_carries_their_revision() {
    let mut app = with_hub(fixture("paper"));
    app.click("CIFAR-10 model");
    app.idle();
    app.assert_shows("0.089 MB from hub.example.org");
    app.assert_shows("Revision 0123456 · licence mit");
    assert!(!contacts(&app.host).contains(&WEIGHTS.into()));

    app.host.hub.borrow_mut().stalls = true;
    app.click("Download");
    app.until_shown(|app| app.shows("0.044 MB of 0.089 MB"));
    accessibility::check(&mut app);
    app.click("Cancel");
    assert!(app.idle().data == "moons" && app.host.hub.borrow().was_stopped);

    app.host.hub.borrow_mut().stalls = false;
    app.click("CIFAR-10 model");
    app.idle();
    app.click("Download");
    shorten(&mut app);
    app.seek(500.0);
    assert_eq!(app.idle().data, PAPERS_MODEL);
    assert!(app.host.own_autosave.borrow().is_none() && !app.status().trained);
    let state = app.inspection().unwrap().next;
    let (link, left_out) = app.share();
    assert_eq!(left_out, [""; 0]);

    contacts(&app.host);
    app.follow_link(&link);
    assert_eq!(app.inspection().unwrap().next, state);
    assert_eq!(app.session().training.source.as_ref().unwrap().revision.as_deref(), Some(COMMIT));
    assert_eq!(contacts(&app.host), [""; 0]);

    app.choose("Open", "A model from the Hub…");
    app.click("Remove kept models");
    app.assert_shows("No model is kept now");
    for address in [link, format!("hub={PAPERS_MODEL}")] {
        app.follow_link(&address);
        assert!(app.has("Look it up") && contacts(&app.host).is_empty(), "a link alone contacts no other host");
    }
}

#[test]
fn a_pin_names_the_revision_and_a_link_to_a_model_from_files_waits_for_them() {
    let mut app = with_hub(fixture("paper"));
    app.follow_link(&format!("hub={PAPERS_MODEL}&homework=1"));
    for button in ["Look it up", "Download"] {
        app.click(button);
        app.idle();
    }
    shorten(&mut app);
    pin(&mut app);
    app.assert_shows(&format!("Pin 1: {PAPERS_MODEL}@0123456"));
    app.click("moons");
    app.idle();
    app.click("Open pin 1");
    assert_eq!((app.idle().data, app.experiment().sampler.steps), (PAPERS_MODEL.into(), 4));

    let page = hand_in(&mut app);
    mark(&mut app, &page);
    app.assert_shows("Pins that reproduce: 1 of 1.");
    let mut marker = with_hub(fixture("paper"));
    marker.drop_file("hand-in.html", page);
    marker.settle();
    marker.click("Cancel");
    marker.wait(|marker| marker.shows("its model was not downloaded"));
    assert!(contacts(&marker.host).is_empty());

    let mut app = dropped("odd");
    let (link, left_out) = app.share();
    assert_eq!(left_out, ["The model, odd: send that separately."]);
    app.follow_link(&link);
    app.assert_shows("settings for odd, but not the model");
    drop_folder(&mut app, "odd");
    assert_eq!((app.idle().data, app.experiment().sampler.steps), ("odd".into(), 4));
}

#[test]
fn a_model_that_cannot_run_is_refused_before_its_weights_are_fetched() {
    let changed = |key: &str, value: serde_json::Value| {
        let mut files = fixture("paper");
        let (_, bytes) = files.iter_mut().find(|(name, _)| name == "config.json").unwrap();
        let mut config: serde_json::Value = serde_json::from_slice(bytes).unwrap();
        config[key] = value;
        *bytes = config.to_string().into_bytes();
        files
    };
    let pickled = fixture("paper").into_iter().map(|(name, bytes)| (name.replace("safetensors", "bin"), bytes));
    let mut app = TestApp::small("moons");
    app.host.hub.borrow_mut().models.extend([
        ("a/huge".into(), changed("block_out_channels", [1024, 1024].into())),
        ("a/relu".into(), changed("act_fn", "relu".into())),
        ("a/pickled".into(), pickled.collect()),
    ]);
    for (name, cause) in [
        ("a/huge", "and the limit is 256 MiB"),
        ("https://huggingface.co/a/relu", "act_fn"),
        ("a/pickled", "safe_serialization"),
        ("a/absent", "It is missing"),
        ("../../api", "is not the name of a model"),
    ] {
        app.choose("Open", "A model from the Hub…");
        app.write("Model name", name);
        app.click("Look it up");
        app.idle();
        app.assert_shows(cause);
        app.click("Cancel");
    }
    assert!(!contacts(&app.host).contains(&WEIGHTS.into()) && app.status().data == "moons");
}

#[test]
fn every_tab_shows_such_a_model_truly_or_says_why_it_cannot() {
    let mut app = dropped("odd");
    let samples = app.chain().unwrap().exact(4).unwrap().x.clone();
    let items = app.session().data.shown.values(0..4);
    assert!(items.iter().zip(samples).all(|(item, sample)| (item - sample.clamp(-1.0, 1.0)).abs() < 1.01 / 255.0));
    app.assert_shows("Views that need images use 4 of its own samples");
    assert!(!app.has("Recipe") && !app.has("Settings") && !app.has("Train"));

    let check = |app: &mut TestApp, name: &str| {
        app.settle();
        app.assert_complete();
        let claims = ["untrained", "step 0", "press Train", " recipe ·", "training items", "held-out", "open ."];
        let texts = app.texts();
        assert_eq!(texts.iter().find(|text| claims.iter().any(|claim| text.contains(claim))), None, "{name}");
    };
    check(&mut app, "reverse");
    app.carry_out(Action::SetDirection(Direction::Forward));
    app.seek(25.0);
    check(&mut app, "forward");
    app.assert_shows("from its own samples");
    app.click("Objective");
    for &page in Page::VARIANTS {
        app.workspace_mut().view.page = page;
        check(&mut app, &page.to_string());
    }
    let bound = app.measurement(Topic::of::<Scores>()).unwrap().found::<Scores>().unwrap().bound;
    assert!(bound.count == 4 && bound.value.is_finite());
    app.click("Flows");
    for &page in FlowsPage::VARIANTS {
        app.workspace_mut().view.flows = page;
        check(&mut app, &format!("flows-{page}"));
    }
    for tab in [Tab::Network, Tab::Compare] {
        app.workspace_mut().view.tab = tab;
        check(&mut app, &tab.to_string());
    }
    app.assert_shows("this model was trained elsewhere");
    app.send("train");
    assert!(app.idle().error.unwrap().contains("came without data"));
    app.send("reset");
    assert_eq!((app.until(|status| status.ready).error, app.status().data), (None, "odd".into()));
}

#[test]
fn the_papers_figures_are_of_such_a_models_own_samples() {
    let mut app = dropped("paper");
    app.click("Objective");
    for (button, words) in [
        ("Progressive x̂₀", "4 steps in a whole chain"),
        ("One xₜ, many samples", "4 steps in a whole chain"),
        ("Rate and distortion", "4 of 4 self-sampled images"),
        ("Interpolation", "Two of the model's own samples"),
    ] {
        app.click(button);
        super::lessons::see(&mut app, words);
        let svg = String::from_utf8(app.download("Save", "This view as SVG").1).unwrap();
        assert!(svg.contains("imported"), "{button} has its caption");
    }
    let Interpolation { sources, mixtures, .. } = super::paper::found(&app.session());
    assert_eq!(sources.map(|source| source.values), [0, 1].map(|item| app.session().data.shown.item(item)));
    assert!(mixtures.iter().all(|mixture| mixture.outcome.are_final));
}

#[test]
fn a_dropped_zip_samples_as_its_folder_does() {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (path, bytes) in fixture("odd") {
        zip.start_file(format!("odd/{path}"), zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut zip, &bytes).unwrap();
    }
    let mut app = TestApp::small("moons");
    app.drop_file("odd.zip", zip.finish().unwrap().into_inner());
    app.assert_shows("A diffusers model for");
    app.click("Use it");
    shorten(&mut app);
    assert_eq!(app.status().data, "odd");
    assert_eq!(last_frame(&app.chain().unwrap()), last_frame(&dropped("odd").chain().unwrap()));
}

#[test]
fn a_model_that_was_always_told_the_class_is_never_told_none() {
    let mut app = TestApp::small("moons");
    app.session_mut().choices.dealing = Dealing::None;
    drop_folder(&mut app, "odd");
    shorten(&mut app);
    let assert_has_a_class = |app: &mut TestApp| {
        app.idle();
        let labels = app.chain().unwrap().request.labels.clone();
        assert!(!labels.is_empty() && labels.iter().all(|&label| label < 3), "{labels:?}");
    };
    assert_has_a_class(&mut app);
    app.choose("Intervene", "Steer by a loss…");
    app.click("Steer");
    assert_has_a_class(&mut app);
    app.choose("Intervene", "Noise or inpaint…");
    app.click("Clear");
    app.click("Noise and return");
    assert_has_a_class(&mut app);

    app.click("Flows");
    app.click("Inversion");
    app.settle();
    app.assert_shows("each with its own class");

    let mut view = app.session().view();
    view.choices.dealing = Dealing::None;
    view.choices.intervention.as_mut().unwrap().label = Some(3);
    app.carry_out(Action::Show(view.into()));
    assert!(app.status().error.unwrap().ends_with("choice of no class and intervention"));
}

#[test]
fn such_a_model_takes_every_sampler_and_branches_inpaints_and_is_steered() {
    let mut app = dropped("paper");
    app.click("Sampler settings");
    for kind in SamplerKind::VARIANTS.iter().rev() {
        let sampler =
            crate::diffusion::Sampler { kind: *kind, steps: 8, langevin_steps: Some(1), ..app.experiment().sampler };
        let langevin_steps = sampler.langevin_steps.filter(|_| kind.has_langevin_moves());
        app.session_mut().choices.count = 1;
        app.edit(|experiment| experiment.sampler = crate::diffusion::Sampler { langevin_steps, ..sampler });
        app.seek(1000.0);
        app.idle();
        assert_eq!(app.inspected_t(), Some(1000.0), "{kind}");
        assert!(app.session().jobs.chain(Slot::Retrace).is_none(), "one sample is not computed twice");
    }
    app.choose("Sampler", "DDPM");
    app.enter("Steps", "4");
    app.seek(500.0);
    app.idle();
    let root = app.inspection().unwrap().x;
    app.choose("Intervene", "Branch here");
    app.idle();
    assert_eq!(app.chain().unwrap().exact(0).unwrap().x[..root.len()], root);

    app.choose("Intervene", "Noise or inpaint…");
    app.drag("Canvas", [0.5, 0.5], [0.6, 0.5]);
    app.click("Inpaint");
    app.idle();
    let chain = app.chain().unwrap().clone();
    let inpainting = chain.request.inpainting.as_ref().unwrap();
    assert_eq!(Some(chain.exact(4).unwrap().x[0]), inpainting.kept(0));

    app.choose("Intervene", "Steer by a loss…");
    app.click("Steer");
    app.settle();
    app.assert_shows("The samples end");
    app.assert_complete();
}

#[test]
fn it_is_fine_tuned_on_the_users_images_and_survives_a_lost_lab_and_leaves_for_diffusers() {
    let mut app = dropped("paper");
    let before = model_in(app.download("Save", "For diffusers"));
    app.host.deliver_folder(pictures(20));
    app.idle();
    app.assert_shows("The open model stays");
    app.click("Use it");
    app.idle();
    app.assert_shows("use your 6 images from photos");
    assert_eq!((app.data().shape, app.experiment().sampler.steps), (before.data.shape, 4));

    app.set_budget(2);
    app.click("Fine-tune");
    assert!(app.idle().trained);
    app.host.lose_lab("the GPU device was lost");
    assert_eq!(app.idle().step, 2);
    app.assert_shows("From your files");
    let zip = app.download("Save", "For diffusers");
    assert_eq!(zip.0, "photos-2-diffusers.zip");
    let after = model_in(zip);
    let moved = mean(before.average.iter().zip(after.average.iter()).map(|(a, b)| (a - b).abs()));
    assert!(moved > 0.0 && moved < 2.0 * app.experiment().optimiser.rate, "two of Adam's steps, and not {moved}");

    app.revisit("moons");
    app.click("Restore");
    assert!(app.idle().step == 2 && app.has("Fine-tune"));
}

#[test]
fn a_pixel_looks_where_its_query_meets_the_keys_as_t_changes() {
    let mut app = dropped("paper");
    app.click("Network");
    let anatomy = Anatomy::new(&app.session().training.architecture);
    let mut seen = Vec::new();
    type Act = fn(&mut TestApp);
    let acts: [(f64, Act, usize); 5] = [
        (750.0, |app| app.hover_at("Pixel that looks", [0.9, 0.1]), 3),
        (250.0, |_| (), 3),
        (250.0, |app| app.hover_at("Attention map", [0.4, 0.9]), 13),
        (250.0, |app| app.click_at("Pixel that looks", [0.1, 0.6]), 8),
        (250.0, |app| app.press(Key::ArrowRight), 9),
    ];
    for (t, act, query) in acts {
        app.seek(t);
        app.settle();
        // A pass that comes from the cache is drawn a frame after it is asked for.
        app.settle();
        act(&mut app);
        let measurement = app.measurement(Topic::of::<Passes>()).unwrap();
        let [queries, keys] = ["to_q", "to_k"].map(|ending| {
            let layer =
                anatomy.layers.iter().position(|layer| layer.name.as_ref().is_some_and(|name| name.ends_with(ending)));
            &measurement.passes().unwrap().1.activations[layer.unwrap()]
        });
        let score = |key: &[f32]| key.iter().zip(&queries[8 * query..]).map(|(k, q)| f64::from(k * q)).sum::<f64>();
        let weights = Vec::from_iter(keys.chunks(8).map(|key| (score(key) / 8_f64.sqrt()).exp()));
        let (best, weight) = weights.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1)).unwrap();
        let [from, to] = [query, best].map(|pixel| format!("row {}, column {}", pixel / 4 + 1, pixel % 4 + 1));
        let text = app.text_with(&format!("The pixel at {from} looks most at {to}, with ")).unwrap();
        let shown: f64 = text.split_once("with ").unwrap().1.split('%').next().unwrap().parse().unwrap();
        let share = 100.0 * weight / weights.iter().sum::<f64>();
        assert!((shown - share).abs() < 0.051, "at t = {t}, {share}% and not: {text}");
        seen.push(text);
    }
    assert_ne!(seen[0], seen[1]);
    accessibility::check(&mut app);
    app.click("Open output");
    app.settle();
    let passes = app.measurement(Topic::of::<Passes>()).unwrap();
    let pixel = app.session().choices.network.pixel.unwrap();
    let output = passes.passes().unwrap().1.activations[anatomy.blocks.last().unwrap().result][3 * pixel];
    let shown = app.text_with("red value is ").unwrap().replace(':', " ").replace('−', "-");
    assert!((shown.split(' ').nth(7).unwrap().parse::<f32>().unwrap() - output).abs() < 6e-4, "{shown}");
}

#[test]
fn the_network_tab_draws_any_such_network() {
    for (name, size) in [("modern", PHONE), ("bare", LAPTOP), ("middle", DESKTOP)] {
        let mut app = dropped(name);
        app.resize(size);
        app.click("Network");
        app.settle();
        app.assert_complete();
        let picture = app.rect("Network picture");
        let anatomy = Anatomy::new(&app.session().training.architecture);
        for block in &anatomy.blocks {
            assert!(picture.contains_rect(app.rect(&format!("Open {}", block.title))), "{name}: {}", block.title);
        }
        assert_eq!(app.has("Head"), name != "bare");
        app.click("A training step in slow motion");
        app.settle();
        app.assert_shows("Forward, to time");
    }
}

#[test]
fn a_large_model_starts_on_one_short_chain_and_its_weights_stay_in_the_lab() {
    let shape = Shape { height: 4, width: 4, channels: 3 };
    let unet2d = Some(Unet2d::small(88));
    let experiment = Experiment { unet2d, width: 88, mixer: false, ..Experiment::for_shape("", shape, Recipe::Fast) };
    let data = DataInfo::new(shape, 0, Vec::new(), None, 0);
    let len = Network::new(&experiment.architecture(&data)).parameters.buffer_len();
    let weights = [0.02, -0.01, 0.0, 0.01, -0.03, 0.015, -0.005].repeat(len / 7 + 1)[..len].into();
    let files = diffusers::write(&Model::with_weights(experiment, data, weights)).unwrap();
    let mut app = with_hub(files.into_iter().map(|File { name, bytes }| (name, bytes)).collect());
    app.click("CIFAR-10 model");
    app.idle();
    app.click("Download");
    app.settle();
    let chain = app.chain().unwrap().clone();
    assert_eq!((chain.count(), chain.frames.len(), app.experiment().sampler.variance), (1, 16, Variance::Posterior));
    assert!(
        chain.request.denoiser.frozen().unwrap().weights().is_empty() && app.session().training.snapshot_step.is_none()
    );
    app.assert_shows("backstep train --resume");

    app.edit(|experiment| experiment.sampler.steps = 2);
    app.idle();
    let end = last_frame(&app.chain().unwrap());
    app.click("Network");
    app.settle();
    app.click("Open stem");
    app.settle();
    app.assert_shows("its weights: the first 64 × 27 of 88 × 27");
    app.assert_complete();
    app.click("A training step in slow motion");
    app.session_mut().choices.network.slow_motion = Some(usize::MAX);
    app.settle();
    app.assert_shows("Backward, done");
    app.click("Objective");
    app.settle();
    app.assert_shows("Each image takes 1,000 calls");
    app.session_mut().choices.paper.size = Some(FigureSize::Small);
    app.click("Interpolation");
    app.settle();
    let Interpolation { sources, .. } = super::paper::found(&app.session());
    assert!(sources[0].are_final && sources[0] != sources[1], "one sample is too few, so it draws two");

    app.host.lose_lab("the GPU device was lost");
    app.idle();
    assert_eq!(last_frame(&app.chain().unwrap()), end);
}

#[test]
fn the_settings_offer_diffusers_network_for_a_new_model_of_images() {
    let mut app = TestApp::small("moons");
    app.host.deliver_folder(pictures(8));
    app.idle();
    app.click("Use it");
    app.idle();
    app.click("Settings");
    app.choose("Layers", "unet2d");
    app.train(1);
    assert!(number_after(&mut app, "Step ").is_some() && !app.has("add it"));
    let model = model_in(app.download("Save", "For diffusers"));
    // Diffusers knows no label for no class, so that one comes back as a third class.
    assert_eq!(model.experiment.unet2d, Some(Unet2d { learns_no_class: false, ..Unet2d::small(Unet2d::SMALL_WIDTH) }));
    assert_eq!(model.data.classes.len(), 3);
}
