//! The screen on the page's canvas, and `window.backstep`.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::HtmlCanvasElement;

use super::describe;
use super::file_host::WebFileHost;
use super::link::WorkerLink;
use super::mirror::MirroredApp;
use crate::lab::service::protocol::{Event, RunEvent};
use crate::ui::{App, Startup, Workspace, remote};

/// A frame is drawn this long after news of training, with all that has come since.
const PROGRESS_DELAY: Duration = Duration::from_millis(200);
/// Where the screen itself is drawn in software, each frame takes a tenth of a second or more from training.
const SOFTWARE_PROGRESS_DELAY: Duration = Duration::from_millis(2000);
const MOST_CANVASES: usize = 4;

// These are in `web/host.js`.
#[wasm_bindgen(js_namespace = backstepHost)]
extern "C" {
    fn parameter(name: &str) -> Option<String>;
    #[wasm_bindgen(js_name = prefersReducedMotion)]
    fn prefers_reduced_motion() -> bool;
    /// A fresh canvas, in place of any before it.
    #[wasm_bindgen(js_name = newCanvas)]
    fn new_canvas() -> HtmlCanvasElement;
    /// Keeps that canvas within what its context can draw, and says whether that draws in software.
    #[wasm_bindgen(js_name = fitCanvas)]
    fn fit_canvas() -> bool;
    /// Resolves once that canvas can no longer be drawn on.
    #[wasm_bindgen(js_name = canvasLost)]
    fn canvas_lost() -> Promise;
    fn fail(cause: &str);
    /// Tells the page that the screen is up. It calls `wake` when there is something to take in.
    fn started(wake: JsValue);
    #[wasm_bindgen(js_name = nextCommand)]
    fn next_command() -> Option<String>;
    fn publish(status: &str, diagnostics: &str);
}

/// The screen of the moment.
#[derive(Default)]
struct Display {
    context: RefCell<egui::Context>,
    in_software: Cell<bool>,
}

impl Display {
    fn wake(&self, event: &Event) {
        let is_routine = matches!(
            event,
            Event::Run(
                _,
                RunEvent::Progress(_)
                    | RunEvent::GradientSizes(..)
                    | RunEvent::Stored(1..)
                    | RunEvent::Preview { step: 1.., .. }
            )
        );
        let delay = match is_routine {
            true if self.in_software.get() => SOFTWARE_PROGRESS_DELAY,
            true => PROGRESS_DELAY,
            // Any delay at all spares the second frame that an immediate request would draw.
            false => Duration::from_millis(1),
        };
        self.context.borrow().request_repaint_after(delay);
    }
}

fn serve_page(context: &egui::Context, workspace: &mut Workspace) {
    while let Some(command) = remote::is_ready(workspace).then(next_command).flatten() {
        remote::run_command(workspace, &command);
    }
    let mut diagnostics = remote::diagnostics(workspace);
    diagnostics["frame"] = context.cumulative_frame_nr().into();
    publish(&remote::status(workspace).to_string(), &diagnostics.to_string());
}

async fn draw(
    runner: &eframe::WebRunner,
    workspace: Rc<RefCell<Workspace>>,
    display: Rc<Display>,
) -> Result<(), JsValue> {
    let create = move |creation: &eframe::CreationContext| {
        let context = creation.egui_ctx.clone();
        display.in_software.set(fit_canvas());
        display.context.replace(context.clone());
        let app = App::new(&context, workspace, Box::new(serve_page));
        started(Closure::<dyn Fn()>::new(move || context.request_repaint()).into_js_value());
        Ok(Box::new(MirroredApp::new(app)) as _)
    };
    // eframe hears of a moving finger through a passive listener, where the browser logs each attempt as an error.
    let should_prevent_default = Box::new(|event: &egui::Event| !matches!(event, egui::Event::PointerMoved(_)));
    let options = eframe::WebOptions { dithering: false, should_prevent_default, ..Default::default() };
    runner.start(new_canvas(), options, Box::new(create)).await
}

pub async fn start() {
    let runner = eframe::WebRunner::new();
    let eframe_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        fail(&format!("Reload the page, and any saved run will be offered back. The cause: {panic}"));
        eframe_hook(panic);
    }));
    let display = Rc::new(Display::default());
    let link = WorkerLink::new({
        let display = display.clone();
        move |event| display.wake(event)
    });
    let mut startup = Startup::from_address(&parameter);
    startup.view.reduced_motion = prefers_reduced_motion();
    let workspace = Rc::new(RefCell::new(Workspace::new(
        Rc::new(link),
        Rc::new(WebFileHost),
        startup,
        WebFileHost::saved_runs().await,
    )));
    for _ in 0..MOST_CANVASES {
        if let Err(error) = draw(&runner, workspace.clone(), display.clone()).await {
            return fail(&format!("It needs WebGL to draw, and this browser said: {}", describe(&error)));
        }
        drop(JsFuture::from(canvas_lost()).await);
        runner.destroy();
        workspace.borrow_mut().notice =
            Some("the browser took away the drawing context, so the screen was started again. Nothing was lost".into());
    }
    fail("The browser keeps taking away its drawing context. Reload the page, and any saved run will be offered back.");
}
