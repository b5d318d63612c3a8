//! The page's end of the line to the worker.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

use super::{decode, encode};
use crate::lab::service::protocol::{Command, Event, NO_PROGRESS};
use crate::ui::LabLink;

#[wasm_bindgen]
extern "C" {
    /// The address of the script that loads this module.
    #[wasm_bindgen(thread_local_v2, js_namespace = ["import", "meta"], js_name = url)]
    static LOADER_URL: String;
}

// These are in `web/lab.js`.
#[wasm_bindgen(js_namespace = backstepLab)]
extern "C" {
    fn start(loader: &str, module: JsValue, on_event: &JsValue, on_loss: &JsValue, on_stall: &JsValue);
    fn post(bytes: Uint8Array);
}

pub struct WorkerLink {
    events: Rc<RefCell<VecDeque<Event>>>,
    on_event: JsValue,
    on_loss: JsValue,
    on_stall: JsValue,
}

impl WorkerLink {
    /// `wake` is called with each event before it is queued.
    pub fn new(wake: impl Fn(&Event) + 'static) -> Self {
        let events = Rc::new(RefCell::new(VecDeque::new()));
        let queue = events.clone();
        let deliver = Rc::new(move |event| {
            wake(&event);
            queue.borrow_mut().push_back(event);
        });
        let lose = deliver.clone();
        let on_loss = Closure::<dyn Fn(String)>::new(move |cause| {
            lose(Event::Lost(format!("the worker that computes has stopped ({cause})")))
        });
        let stall = deliver.clone();
        let on_stall =
            Closure::<dyn Fn(u32)>::new(move |seconds| stall(Event::Lost(format!("{NO_PROGRESS} for {seconds} s"))));
        let on_event = Closure::<dyn Fn(Uint8Array)>::new(move |bytes| deliver(decode(&bytes)));
        let link = Self {
            events,
            on_event: on_event.into_js_value(),
            on_loss: on_loss.into_js_value(),
            on_stall: on_stall.into_js_value(),
        };
        link.restart();
        link
    }
}

impl LabLink for WorkerLink {
    fn send(&self, command: Command) {
        post(encode(&command));
    }

    fn receive(&self) -> Option<Event> {
        self.events.borrow_mut().pop_front()
    }

    fn restart(&self) {
        self.events.borrow_mut().clear();
        LOADER_URL.with(|loader| start(loader, wasm_bindgen::module(), &self.on_event, &self.on_loss, &self.on_stall));
    }
}
