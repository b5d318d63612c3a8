//! The screen on the page's canvas, with the link's parameters and `window.backstep`.

use std::str::FromStr;
use std::time::Duration;

use wasm_bindgen::prelude::*;
use web_sys::{HtmlCanvasElement, UrlSearchParams};

use super::describe;
use super::link::WorkerLink;
use crate::data::built_in_names;
use crate::lab::protocol::{Event, RunEvent};
use crate::lab::{BackendSettings, Experiment};
use crate::ui::{App, Session, control_positions};

/// Where the screen itself is drawn in software, each frame takes its time from training.
const SOFTWARE_PROGRESS_INTERVAL: Duration = Duration::from_millis(1000);

// These are in `web/host.js`.
#[wasm_bindgen(js_namespace = backstepHost)]
extern "C" {
    fn canvas() -> HtmlCanvasElement;
    fn fail(cause: &str);
    /// Tells the page that the screen is up. It calls `wake` when a command arrives.
    fn started(wake: JsValue);
    #[wasm_bindgen(js_name = nextCommand)]
    fn next_command() -> Option<String>;
    fn publish(status: &str, diagnostics: &str);
}

/// The link's settings. A parameter that makes no sense is left at its default and reported.
struct Link {
    parameters: UrlSearchParams,
    complaints: Vec<String>,
}

impl Link {
    fn read<T: FromStr>(&mut self, name: &str, allowed: &str, valid: impl Fn(&T) -> bool) -> Option<T> {
        let text = self.parameters.get(name)?;
        let value = text.parse().ok().filter(valid);
        if value.is_none() {
            self.complaints.push(format!("the link's {name} must be {allowed}, not {text:?}"));
        }
        value
    }
}

fn session(context: &egui::Context, drawn_in_software: bool) -> Result<Session, JsValue> {
    let search = web_sys::window().expect("a page has a window").location().search()?;
    let mut link = Link { parameters: UrlSearchParams::new_with_str(&search)?, complaints: Vec::new() };
    let names = built_in_names();
    let data =
        link.read("data", &format!("one of {}", names.join(", ")), |name: &String| names.contains(&name.as_str()));
    let experiment = Session::first_experiment(data.as_deref().unwrap_or("spiral"));
    let experiment = Experiment {
        seed: link.read("seed", "a whole number from 0 to 4294967295", |_| true).unwrap_or(experiment.seed),
        ..experiment
    };
    let backend = link.read("backend", "auto, gpu or cpu", |_| true).unwrap_or_default();
    let tiles = link.read("tiles", "the name of a tile set", |_| true);

    let context = context.clone();
    let lab = WorkerLink::start(move |event| match event {
        Event::Run(_, RunEvent::Progress(_) | RunEvent::Preview { step: 1.., .. }) if drawn_in_software => {
            context.request_repaint_after(SOFTWARE_PROGRESS_INTERVAL)
        }
        // Any delay at all spares the second frame that an immediate request would draw.
        _ => context.request_repaint_after(Duration::from_millis(1)),
    });
    let mut session = Session::new(Box::new(lab), BackendSettings { backend, tiles }, experiment);
    session.error = (!link.complaints.is_empty()).then(|| link.complaints.join("; "));
    Ok(session)
}

fn remote(context: &egui::Context, session: &mut Session) {
    while let Some(command) = session.is_ready().then(next_command).flatten() {
        session.obey(&command);
        session.request_films();
    }
    let mut diagnostics = session.diagnostics();
    diagnostics["controls"] = serde_json::json!(control_positions(context));
    diagnostics["frame"] = context.cumulative_frame_nr().into();
    publish(&session.status().to_string(), &diagnostics.to_string());
}

pub async fn start() {
    let runner = eframe::WebRunner::new();
    let eframe_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        fail(&panic.to_string());
        eframe_hook(panic);
    }));
    let create = |creation: &eframe::CreationContext| {
        let context = creation.egui_ctx.clone();
        let in_software = creation
            .wgpu_render_state
            .as_ref()
            .is_some_and(|state| state.adapter.get_info().device_type == wgpu::DeviceType::Cpu);
        let app =
            App::new(&context, session(&context, in_software).map_err(|error| describe(&error))?, Box::new(remote));
        started(Closure::<dyn Fn()>::new(move || context.request_repaint()).into_js_value());
        Ok(Box::new(app) as _)
    };
    let options = eframe::WebOptions { dithering: false, ..Default::default() };
    if let Err(error) = runner.start(canvas(), options, Box::new(create)).await {
        fail(&format!("It needs WebGPU or WebGL2 to draw, and this browser said: {}", describe(&error)));
    }
}
