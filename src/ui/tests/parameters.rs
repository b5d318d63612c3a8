//! Every page parameter, with each of its released values. The lists are literal, because links to them must keep working.

use egui::Theme;

use super::*;

/// Opens an address that must raise no complaint.
#[track_caller]
fn open(app: &mut TestApp, address: &str) -> app::Status {
    app.open(address);
    let status = app.until(|status| status.ready);
    assert_eq!(status.error, None, "{address}");
    status
}

/// The same, where the effect shows before anything is computed.
#[track_caller]
fn open_without_lab(app: &mut TestApp, address: &str) -> crate::lab::BackendSettings {
    let backend = app.open_without_lab(address);
    assert_eq!(app.status().error, None, "{address}");
    backend
}

#[test]
fn parameters_choose_the_model_and_the_cursor() {
    let mut app = TestApp::blank();
    for data in [
        "spiral",
        "moons",
        "gaussians",
        "rings",
        "checkerboard",
        "pinwheel",
        "labelled-pinwheel",
        "two-modes",
        "mnist",
        "fashion",
        "noto-emoji",
    ] {
        let status = open(&mut app, &format!("data={data}"));
        assert_eq!((status.data.as_str(), status.step), (data, 0));
    }
    for data in ["spiral", "mnist", "fashion"] {
        open(&mut app, &format!("pretrained={data}"));
        assert_eq!(app.until(|status| status.step > 0).data, data);
    }
    for seed in [0, 7, 4_294_967_295] {
        open(&mut app, &format!("seed={seed}"));
        assert_eq!(app.experiment().seed, seed);
    }
    for (model, direction) in [("data=spiral", Direction::Forward), ("pretrained=spiral", Direction::Reverse)] {
        for t in [0.0, 300.0, 1000.0] {
            assert_eq!((open(&mut app, &format!("{model}&t={t}")).t, app.direction()), (t, direction));
        }
    }
    let status = open(&mut app, &format!("s={FORMAT_1}&data=rings&view=network"));
    assert_eq!([status.data, status.view], ["rings", "network"], "a parameter wins over the fragment");
}

#[test]
fn parameters_choose_where_to_compute() {
    let mut app = TestApp::blank();
    for backend in ["auto", "gpu", "cpu"] {
        assert_eq!(open_without_lab(&mut app, &format!("backend={backend}")).backend.to_string(), backend);
    }
    for tiles in ["large-register", "small-register", "small-workgroup", "large-workgroup", "image-tile"] {
        assert_eq!(open_without_lab(&mut app, &format!("tiles={tiles}")).tiles.unwrap().to_string(), tiles);
    }
}

#[test]
fn parameters_choose_the_view_and_its_look() {
    let mut app = TestApp::blank();
    // A narrow strip, since only the tabs at the top matter, and what is out of view is not painted.
    app.resize(Vec2::new(LAPTOP.x, 160.0));
    let mut check = |parameter: &str, value: &str, view: &str, selected: &str| {
        open_without_lab(&mut app, &format!("{parameter}={value}"));
        assert_eq!(app.status().view, view, "{parameter}={value}");
        assert!(app.is_selected(selected), "{parameter}={value}");
    };
    for (view, tab) in [
        ("explore", "Explore"),
        ("objective", "Objective"),
        ("network", "Network"),
        ("compare", "Compare"),
        ("break-it", "Break it"),
        ("lessons", "Lessons"),
    ] {
        check("view", view, view, tab);
    }
    for (page, label) in [
        ("bound", "The bound"),
        ("loss", "Loss by t"),
        ("weightings", "Weightings"),
        ("outputs", "Outputs"),
        ("decoder", "Decoder"),
        ("likelihood", "Likelihood"),
        ("variance", "Learned variance"),
        ("schedules", "Schedules"),
    ] {
        check("page", page, "objective", label);
    }
    for lesson in ["1", "2", "3", "4", "5", "6", "7", "8", "9", "10"] {
        check("lesson", lesson, "lessons", &format!("Lesson {lesson}"));
    }
    check("lesson", "glossary", "lessons", "Glossary");
    for (slip, label) in [
        ("no-noise", "No fresh noise"),
        ("plus-sign", "A plus sign"),
        ("short-chain", "A short chain"),
        ("no-time", "No t"),
    ] {
        check("slip", slip, "break-it", label);
    }

    open_without_lab(&mut app, "lesson=3&embed");
    assert!(app.shows("Why the reverse step is hard") && !app.has("Explore"));
    for (name, theme) in [("dark", Theme::Dark), ("light", Theme::Light)] {
        open_without_lab(&mut app, &format!("theme={name}&embed=none"));
        assert_eq!(app.context().theme(), theme);
    }
    for (size, zoom) in [("large", 1.3), ("normal", 1.0)] {
        open_without_lab(&mut app, &format!("type={size}&embed=none"));
        assert_eq!(app.context().zoom_factor(), zoom);
    }
}

#[test]
fn embed_shows_exactly_the_parts_that_it_names() {
    // Each part, with a control or a text that only it has.
    const PARTS: [(&str, &str); 11] = [
        ("caption", "Overlays"),
        ("filmstrip", "Filmstrip"),
        ("transport", "Scrubber"),
        ("data", "Draw…"),
        ("model", "Reset"),
        ("sampler", "Sampler settings"),
        ("step", "THIS STEP"),
        ("progress", "Save loss"),
        ("plots", "Save signal left"),
        ("tabs", "Break it"),
        ("status", " parameters · step 0"),
    ];
    let mut app = TestApp::blank();
    let mut shown = |embed: &str| {
        app.open_with(&format!("data=moons&{embed}"), |experiment| {
            shrink(experiment);
            experiment.sampler.steps = 2;
        });
        assert_eq!(app.idle().error, None, "{embed}");
        assert!(app.has("Pane 1"), "{embed}");
        let parts = PARTS.iter().filter(|(_, mark)| app.has(mark) || app.shows(mark));
        parts.map(|(part, _)| *part).collect::<Vec<_>>()
    };
    for (part, _) in PARTS {
        assert_eq!(shown(&format!("embed={part}")), [part]);
    }
    for bare in ["embed", "embed=1", "embed=true"] {
        assert_eq!(shown(bare), ["caption", "filmstrip", "transport"]);
    }
    assert_eq!(shown("embed=none"), [""; 0]);
    assert_eq!(shown("embed=transport,step"), ["transport", "step"]);
}

#[test]
fn a_bad_parameter_is_reported_and_the_page_still_opens() {
    let mut app = TestApp::blank();
    app.open("data=cats&seed=-1");
    let status = app.until(|status| status.ready);
    let error = status.error.unwrap();
    let (data, seed) = error.split_once("; ").unwrap();
    assert!(data.contains("data must be one of spiral") && data.ends_with(r#"not "cats""#), "{error}");
    assert!(seed.contains("seed must be a whole number"), "{error}");
    assert_eq!(status.data, "spiral");
    app.assert_shows("seed must be a whole number");
}
