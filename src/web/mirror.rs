//! Joins the screen to its elements in the page, which `web/mirror.js` keeps: the outline goes out, and focus, keys and
//! text come in.

use std::time::Duration;

use egui::accesskit::{Action, ActionData, ActionRequest, NodeId, TreeId};
use egui::text::{CCursor, CCursorRange};
use egui::{Context, Event, Key, Modifiers, TextEdit};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::ui::{App, Outline};

/// While the screen moves by itself, its tree is built only once in this many seconds.
const INTERVAL: f64 = 0.25;
/// A menu or a dialog takes this many frames to appear in its place.
const FRAMES_AFTER_INPUT: u32 = 3;

#[wasm_bindgen(js_namespace = backstepMirror)]
extern "C" {
    fn update(outline: &str);
    #[wasm_bindgen(js_name = nextRequest)]
    fn next_request() -> Option<String>;
    #[wasm_bindgen(js_name = hasKeyboard)]
    fn has_keyboard() -> bool;
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Request {
    Focus(String),
    Click(String),
    /// A field and its text.
    Write(String, String),
    /// The characters before each end of the focused field's selection. The caret is at the second.
    Select(usize, usize),
    /// A key, and whether Shift is down.
    Press(String, bool),
    /// Only asks for a new outline.
    Refresh,
}

impl Request {
    fn events(self, context: &Context) -> Option<Vec<Event>> {
        let request = |action, key: String, data| {
            let request =
                ActionRequest { action, target_tree: TreeId::ROOT, target_node: NodeId(key.parse().ok()?), data };
            Some(vec![Event::AccessKitActionRequest(request)])
        };
        match self {
            Self::Focus(key) => request(Action::Focus, key, None),
            Self::Click(key) => request(Action::Click, key, None),
            Self::Write(key, text) => request(Action::SetValue, key, Some(ActionData::Value(text.into()))),
            Self::Press(name, shift) => {
                let key = Key::from_name(&name)?;
                let modifiers = Modifiers { shift, ..Modifiers::NONE };
                Some(
                    [true, false]
                        .map(|pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers })
                        .into(),
                )
            }
            Self::Select(anchor, caret) => {
                let id = context.memory(|memory| memory.focused())?;
                let mut state = TextEdit::load_state(context, id)?;
                state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(anchor), CCursor::new(caret))));
                state.store(context, id);
                None
            }
            Self::Refresh => None,
        }
    }
}

pub struct MirroredApp {
    app: App,
    last_update: f64,
    /// How many more frames are mirrored, however soon they come.
    eager_frames: u32,
    /// A slider claims the arrow keys only in its second frame with the focus.
    has_just_focused: bool,
}

impl MirroredApp {
    pub fn new(app: App) -> Self {
        Self { app, last_update: 0.0, eager_frames: FRAMES_AFTER_INPUT, has_just_focused: false }
    }

    /// One a frame, so that each meets the screen that the one before has left.
    fn take_request(&mut self, context: &Context, input: &mut egui::RawInput) {
        if std::mem::take(&mut self.has_just_focused) {
            return context.request_repaint();
        }
        let Some(request) = next_request().and_then(|json| serde_json::from_str::<Request>(&json).ok()) else { return };
        self.has_just_focused = matches!(request, Request::Focus(_));
        self.eager_frames = FRAMES_AFTER_INPUT;
        input.events.extend(request.events(context).into_iter().flatten());
        context.request_repaint();
    }
}

impl eframe::App for MirroredApp {
    fn clear_color(&self, visuals: &egui::Visuals) -> [f32; 4] {
        self.app.clear_color(visuals)
    }

    fn logic(&mut self, context: &Context, frame: &mut eframe::Frame) {
        self.app.logic(context, frame);
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        self.app.ui(ui, frame);
    }

    fn raw_input_hook(&mut self, context: &Context, input: &mut egui::RawInput) {
        // eframe counts only its canvas and its own hidden field.
        input.focused |= has_keyboard();
        self.take_request(context, input);
        if input.events.iter().any(|event| matches!(event, Event::Key { .. } | Event::PointerButton { .. })) {
            self.eager_frames = FRAMES_AFTER_INPUT;
        }
        let now = input.time.unwrap_or_default();
        let wait = self.last_update + INTERVAL - now;
        if self.eager_frames > 0 || wait <= 0.0 {
            self.eager_frames = self.eager_frames.saturating_sub(1);
            self.last_update = now;
            context.enable_accesskit();
        } else {
            context.disable_accesskit();
        }
    }

    fn output_hook(&mut self, context: &Context, output: &mut egui::FullOutput) {
        match output.platform_output.accesskit_update.take() {
            Some(tree) => update(&serde_json::to_string(&Outline::new(context, &tree)).expect("it is plain data")),
            // This frame may be the last. The wait is long enough for most that are not to bring their own.
            None => context.request_repaint_after(Duration::from_secs_f64(2.0 * INTERVAL)),
        }
    }
}
