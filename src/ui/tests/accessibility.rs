//! The screen as a screen reader and a keyboard meet it.

use egui::Color32;
use strum::VariantArray as _;

use super::*;
use crate::compute::Shape;
use crate::diffusion::{Output, Variance};
use crate::ui::figure::description::Figure;
use crate::ui::figure::numbers::number;
use crate::ui::shell::outline::Element;
use crate::ui::view::{FlowsPage, LessonId, Page, Tab};
use crate::ui::widgets::theme::{DARK, LIGHT};

fn flat(elements: Vec<Element>) -> Vec<Element> {
    let with_children = |mut element: Element| {
        let children = flat(std::mem::take(&mut element.children));
        std::iter::once(element).chain(children)
    };
    elements.into_iter().flat_map(with_children).collect()
}

fn attribute<'a>(element: &'a Element, name: &str) -> &'a str {
    element.attributes.get(name).map_or("", String::as_str)
}

/// Those that Tab stops at, in its order.
fn stops(app: &mut TestApp) -> Vec<Element> {
    flat(app.outline().elements).into_iter().filter(|element| attribute(element, "tabindex") == "0").collect()
}

fn figure(app: &mut TestApp, name: &str) -> Figure {
    let figures = app.figures();
    let names = Vec::from_iter(figures.iter().map(|figure| figure.name.clone()));
    figures.into_iter().find(|figure| figure.name == name).unwrap_or_else(|| panic!("no {name:?} among {names:?}"))
}

fn cell(figure: &Figure, row: &str, column: &str) -> f64 {
    let table = &figure.table;
    let row = table.rows.iter().find(|known| known.name.contains(row));
    let column = table.columns.iter().position(|known| known == column);
    row.zip(column).and_then(|(row, column)| row.values[column]).unwrap_or_else(|| panic!("it is not in {table:?}"))
}

/// What a screen reader could not name, read or work in the view that is open.
fn faults(app: &mut TestApp) -> Vec<String> {
    let mut faults = Vec::new();
    let mut unseen = app.outline().elements;
    while let Some(element) = unseen.pop() {
        let role = attribute(&element, "role");
        let name = attribute(&element, "aria-label");
        let is_stop = attribute(&element, "tabindex") == "0";
        let is_empty = element.text.is_empty() && element.children.is_empty();
        let fault = match role {
            _ if element.tag == "span" && element.text.contains("merror") => "is no MathML",
            "group" if is_stop => "has no role",
            "slider" if attribute(&element, "aria-valuemax").is_empty() => "has no range",
            "figure" if is_empty => "says nothing",
            "heading" => "",
            _ if name.is_empty() && (is_stop || !role.is_empty()) => "has no name",
            _ => "",
        };
        if !fault.is_empty() {
            faults.push(format!("{role} {name:?} {:.90} at {:?} {fault}", element.text, element.place));
        }
        unseen.extend(element.children);
    }
    let unnamed = app.figures().into_iter().filter(|figure| figure.name.is_empty());
    faults.extend(unnamed.map(|figure| format!("a figure has no name: {:.120}", figure.description)));
    faults
}

/// For a view that the walks below do not come to.
#[track_caller]
pub fn check(app: &mut TestApp) {
    assert_eq!(faults(app), [""; 0]);
}

#[derive(Default)]
struct Walk(Vec<String>);

impl Walk {
    fn look(&mut self, app: &mut TestApp, view: impl std::fmt::Debug) {
        app.settle();
        self.glance(app, view);
    }

    /// Waits for no measurement.
    fn glance(&mut self, app: &mut TestApp, view: impl std::fmt::Debug) {
        app.until_ready();
        self.0.extend(faults(app).into_iter().map(|fault| format!("{view:?}: {fault}")));
    }

    fn finish(self) {
        assert!(self.0.is_empty(), "{}", self.0.join("\n"));
    }
}

fn tiny(data: &str) -> TestApp {
    let mut app = TestApp::blank();
    app.open_with(&format!("data={data}"), |experiment| {
        shrink(experiment);
        experiment.training_items = Some(40);
        experiment.schedule.timesteps = 8;
        experiment.sampler.steps = 4;
        experiment.objective.output = Output::V;
        experiment.set_variance(Variance::Learned);
    });
    app.session_mut().choices.count = 4;
    app.idle();
    app
}

fn walk_every_tab(data: &str, flows: &[FlowsPage]) {
    let mut walk = Walk::default();
    let mut app = tiny(data);
    walk.look(&mut app, "the forward chain");
    app.train(2);
    walk.look(&mut app, "training");
    app.send("sample");
    app.idle();
    app.follow(0);
    app.session_mut().choices.overlays.neighbours = true;
    walk.look(&mut app, "a followed sample");
    for dialog in ["Noise or inpaint…", "Steer by a loss…"] {
        app.click("Intervene");
        walk.look(&mut app, "a menu");
        app.click(dialog);
        walk.look(&mut app, dialog);
        app.press(Key::Escape);
    }
    app.workspace_mut().view.tab = Tab::Objective;
    for &page in Page::VARIANTS {
        app.workspace_mut().view.page = page;
        walk.look(&mut app, page);
    }
    app.workspace_mut().view.tab = Tab::Flows;
    for &page in flows {
        app.workspace_mut().view.flows = page;
        // These take long, and their figures are named before they are filled.
        if matches!(page, FlowsPage::Solvers | FlowsPage::Density) {
            walk.glance(&mut app, page)
        } else {
            walk.look(&mut app, page)
        }
    }
    app.workspace_mut().view.tab = Tab::Network;
    walk.look(&mut app, Tab::Network);
    walk.finish();
}

#[test]
fn every_control_and_figure_has_a_name_on_points() {
    walk_every_tab("moons", FlowsPage::VARIANTS);
}

/// The other pages of Flows draw images as they do points.
#[test]
fn every_control_and_figure_has_a_name_on_images() {
    walk_every_tab("mnist", &[FlowsPage::Inversion, FlowsPage::Straighten, FlowsPage::Noise]);
}

#[test]
fn every_control_and_figure_has_a_name_on_the_tabs_with_models_of_their_own() {
    let mut walk = Walk::default();
    let mut app = tiny("moons");
    for dialog in ["Share", "Draw…"] {
        app.click(dialog);
        walk.look(&mut app, dialog);
        app.press(Key::Escape);
    }
    for tab in [Tab::Compare, Tab::BreakIt] {
        app.workspace_mut().view.tab = tab;
        walk.look(&mut app, tab);
    }
    app.click("No fresh noise");
    walk.glance(&mut app, "a prediction");
    app.click("Just show me");
    walk.glance(&mut app, "a mistake");
    app.workspace_mut().view.tab = Tab::Lessons;
    for &lesson in LessonId::VARIANTS {
        app.workspace_mut().view.lesson = lesson;
        walk.glance(&mut app, lesson);
    }
    walk.finish();
}

#[test]
fn tab_goes_along_each_row_from_the_left_and_comes_early_to_reverse() {
    let mut app = TestApp::small("spiral");
    let stops = stops(&mut app);
    let names = Vec::from_iter(stops.iter().map(|stop| attribute(stop, "aria-label")));
    assert_eq!(names[..2], ["Skip to the chain", "Explore"]);
    let turn = |name| names.iter().position(|&stop| stop == name).unwrap_or_else(|| panic!("no {name} in {names:?}"));
    assert!(
        turn("Reverse") < 24 && turn("Reverse") < turn("Scrubber") && turn("Scrubber") < turn("moons"),
        "{names:?}"
    );
    for pair in stops.windows(2) {
        let [[left, top, ..], [next_left, next_top, ..]] = [pair[0].place, pair[1].place];
        let is_same_row = top.abs_diff(next_top) < 6 && left.abs_diff(next_left) < 300;
        assert!(!is_same_row || next_left > left, "{pair:?}");
    }
}

#[test]
fn a_chart_and_a_cloud_give_their_own_numbers() {
    let mut app = TestApp::blank();
    app.open_with("data=spiral&t=300", |experiment| {
        shrink(experiment);
        experiment.schedule.kind = crate::diffusion::ScheduleKind::Linear;
    });
    app.settle();
    let signal = |t: usize| (0..t).map(|step| 1.0 - (1e-4 + (0.02 - 1e-4) * step as f64 / 999.0)).product::<f64>();
    let figures = app.figures();
    let plot =
        figures.iter().find(|figure| figure.description.contains("from 0.9999 at t = 1 to")).expect("ᾱ is plotted");
    for t in [1, 300, 1000] {
        let row = plot.table.rows.iter().find(|row| row.name == format!("t = {t}")).unwrap();
        assert!(row.values.iter().flatten().any(|value| (value / signal(t) - 1.0).abs() < 1e-9), "{row:?}");
    }

    let pane = figure(&mut app, "Pane 1");
    let count = app.chain().unwrap().count();
    let across = mean((0..count).map(|item| app.on_stage(item)[0]));
    assert_eq!(cell(&pane, "xₜ", "points"), count as f64);
    assert!((cell(&pane, "xₜ", "mean across") - across).abs() < 1e-6);
    assert!((cell(&pane, "xₜ", "root mean square") - 1.0).abs() < 0.05, "noising keeps a variance of 1");
    assert!(pane.description.contains(&number(across, 3)), "{}", pane.description);
}

#[test]
fn steps_errors_and_finished_training_are_announced_and_playback_is_not() {
    let mut app = TestApp::pretrained("spiral", 10);
    app.follow(1);
    app.focus("Scrubber");
    app.press(Key::ArrowRight);
    app.settle();
    let step = app.inspection().unwrap();
    let said = app.announced().pop().unwrap();
    assert!(said.starts_with("t = 900. Sample 2: ") && said.contains(&number(step.estimate[1].into(), 3)), "{said}");

    app.press(Key::Space);
    let before = app.announced();
    app.wait(|app| {
        assert!(!app.session().stage().is_playing() || app.announced() == before, "playback is silent");
        !app.session().stage().is_playing()
    });
    app.settle();
    assert!(app.announced().pop().unwrap().starts_with("t = 0. Sample 2 ends at ("));

    app.workspace_mut().main.error = Some("no such file".into());
    app.context();
    assert_eq!(app.announced().iter().filter(|said| *said == "No such file.").count(), 1);

    let mut app = TestApp::small("moons");
    app.set_budget(3);
    app.send("train");
    app.context();
    app.idle();
    app.workspace_mut();
    assert!(app.announced().iter().any(|said| said.starts_with("Training has stopped at step 3. The loss is ")));
}

#[test]
fn the_keyboard_draws_points_and_paints_a_mask() {
    let mut app = TestApp::small("moons");
    app.click("Draw…");
    app.focus("Canvas");
    app.press(Key::ArrowUp);
    assert!(app.drawing().is_empty(), "the pen starts up");
    for key in [Key::Space, Key::ArrowRight, Key::ArrowRight, Key::ArrowRight, Key::Space, Key::ArrowDown] {
        app.press(key);
    }
    assert_eq!(app.announced().pop().unwrap(), "Column 18 of 28, row 15 of 28, pen up.");
    // From the middle of the 15th of 28 columns to that of the 18th, on a pad that shows 260 units about 127.5.
    let drawn = app.drawing();
    let middle = |axis: usize| mean(drawn.iter().map(|point| f32::from(point[axis])));
    assert!((34..=37).contains(&drawn.len()), "{}", drawn.len());
    assert!((middle(0) - 146.1).abs() < 2.0 && (middle(1) - 132.1).abs() < 2.0, "{drawn:?}");

    let mut app = tiny("mnist");
    app.choose("Intervene", "Noise or inpaint…");
    app.focus("Canvas");
    app.press(Key::Space);
    let hole = app.edited_item(Shape { height: 28, width: 28, channels: 1 }).unwrap().hole;
    assert!(hole[14 * 28 + 14] && !hole[0]);
    assert_eq!(hole.iter().filter(|&&masked| masked).count(), 37, "the whole pixels within 3.5 of one");
}

#[test]
fn a_list_holds_its_options_and_a_key_that_chooses_one_closes_it() {
    let mut app = TestApp::small("moons");
    app.focus("Recipe");
    app.press(Key::Enter);
    let list = |app: &mut TestApp| {
        let mut unseen = app.outline().elements.into_iter().flat_map(|landmark| landmark.children);
        unseen.find(|element| attribute(element, "role") == "listbox")
    };
    let options = list(&mut app).unwrap().children;
    assert!(options.len() > 3 && options.iter().all(|option| attribute(option, "role") == "option"), "{options:?}");
    app.focus(attribute(&options[1], "aria-label"));
    app.press(Key::Enter);
    assert!(list(&mut app).is_none());
}

#[test]
fn the_keyboard_starts_a_particle_and_zooms_the_stage() {
    let mut app = TestApp::pretrained("spiral", 4);
    app.focus("Crosshair");
    [Key::ArrowUp, Key::ArrowUp, Key::Enter].into_iter().for_each(|key| app.press(key));
    app.settle();
    let start = app.inspection().unwrap().x;
    assert!((0.0..0.25).contains(&start[0]) && (0.2..0.4).contains(&start[1]), "{start:?}");
    let reach = app.session().choices.zoom.reach;
    app.press(Key::Minus);
    assert_eq!(app.session().choices.zoom.reach, 1.5 * reach);
}

#[test]
fn the_focus_shows_on_the_chosen_data_and_on_a_plots_hidden_buttons() {
    let mut app = TestApp::small("moons");
    let is_ink = |pixel: &image::Rgba<u8>| pixel.0 == LIGHT.text.to_array();
    let chosen = app.rect("moons");
    let ring = [chosen.left() - 2.0, chosen.center().y].map(|place| place as u32);
    assert!(!is_ink(app.picture().get_pixel(ring[0], ring[1])));
    app.focus("moons");
    assert!(is_ink(app.picture().get_pixel(ring[0], ring[1])));

    let name = stops(&mut app)
        .iter()
        .map(|stop| attribute(stop, "aria-label").to_owned())
        .find(|name| name.starts_with("log "));
    let name = name.unwrap();
    let is_blank = |picture: image::RgbaImage| picture.pixels().all(|pixel| pixel == picture.get_pixel(0, 0));
    assert!(is_blank(app.picture_of(&name)));
    app.focus(&name.replacen("log", "Save", 1));
    assert!(!is_blank(app.picture_of(&name)));
}

/// WCAG 2.1's formula.
fn contrast(a: Color32, b: Color32) -> f32 {
    let [a, b] = [a, b].map(egui::Rgba::from).map(|it| 0.2126 * it.r() + 0.7152 * it.g() + 0.0722 * it.b() + 0.05);
    a.max(b) / a.min(b)
}

#[test]
fn every_colour_of_text_has_a_contrast_of_4_5_and_every_outline_of_3() {
    assert!((contrast(Color32::from_gray(0x76), Color32::WHITE) - 4.54).abs() < 0.01, "the well-known grey");
    for it in [LIGHT, DARK] {
        let inks = [it.text, it.muted, it.state, it.noise, it.estimate, it.mean, it.kick];
        let plain = inks.into_iter().flat_map(|ink| [(ink, it.page), (ink, it.panel)]);
        let banners = inks[1..].iter().map(|&tint| it.page.lerp_to_gamma(tint, 0.12));
        let tinted = banners.chain([it.control]).flat_map(|ground| [(it.text, ground), (it.muted, ground)]);
        for (ink, ground) in plain.chain(tinted).chain([(it.text, it.control.lerp_to_gamma(it.state, 0.25))]) {
            assert!(contrast(ink, ground) >= 4.5, "{ink:?} on {ground:?}: {}", contrast(ink, ground));
        }
        assert!(contrast(it.edge, it.page).min(contrast(it.edge, it.panel)) >= 3.0);
    }
}

/// A laptop's window at 200%, and at the 400% at which WCAG asks for no scrolling sideways.
#[test]
fn zoomed_in_every_control_is_within_the_window_once_it_has_the_focus() {
    let mut app = TestApp::small("moons");
    let mut outside = Vec::new();
    for size in [LAPTOP / 2.0, Vec2::new(320.0, 256.0)] {
        app.resize(size);
        for tab in [Tab::Explore, Tab::Objective, Tab::Network, Tab::Flows, Tab::Compare, Tab::BreakIt, Tab::Lessons] {
            app.workspace_mut().view.tab = tab;
            app.until_ready();
            let beyond = stops(&mut app)
                .into_iter()
                .filter(|stop| stop.place[0] < 0 || stop.place[0] + stop.place[2] > size.x as i32);
            outside.extend(
                beyond.map(|stop| format!("{size:?} {tab}: {} at {:?}", attribute(&stop, "aria-label"), stop.place)),
            );
        }
        app.workspace_mut().view.tab = Tab::Explore;
        for name in ["Reverse", "moons", "Scrubber"] {
            app.focus(name);
            let rect = app.rect(name);
            assert!(rect.top() >= 0.0 && rect.bottom() <= size.y, "{name} is at {rect:?}");
        }
        let before = app.rect("Scrubber").top();
        app.press(Key::PageDown);
        assert!(app.rect("Scrubber").top() < before - 150.0, "Page Down scrolls");
    }
    assert!(outside.is_empty(), "{}", outside.join("\n"));
}
