//! The page's end of the line to the worker.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use wasm_bindgen::prelude::*;
use web_sys::{MessageEvent, Worker};

use super::{decode, encode};
use crate::lab::protocol::{Command, Event};
use crate::ui::LabLink;

#[wasm_bindgen]
extern "C" {
    /// The address of the script that loads this module.
    #[wasm_bindgen(thread_local_v2, js_namespace = ["import", "meta"], js_name = url)]
    static LOADER_URL: String;

    #[wasm_bindgen(js_namespace = backstepHost, js_name = startWorker)]
    fn start_worker(loader: &str, module: JsValue, on_failure: JsValue) -> Worker;
}

pub struct WorkerLink {
    worker: Worker,
    events: Rc<RefCell<VecDeque<Event>>>,
}

impl WorkerLink {
    /// `wake` is called with each event before it is queued.
    pub fn start(wake: impl Fn(&Event) + 'static) -> Self {
        let events = Rc::new(RefCell::new(VecDeque::new()));
        let queue = events.clone();
        let deliver = Rc::new(move |event| {
            wake(&event);
            queue.borrow_mut().push_back(event);
        });
        let fail = deliver.clone();
        let on_failure = Closure::<dyn Fn(String)>::new(move |cause| {
            fail(Event::Failed(format!(
                "the worker that computes has stopped ({cause}). Reload the page to start again"
            )))
        });
        let worker = LOADER_URL.with(|loader| start_worker(loader, wasm_bindgen::module(), on_failure.into_js_value()));
        let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |message| deliver(decode(&message)));
        worker.set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
        Self { worker, events }
    }
}

impl LabLink for WorkerLink {
    fn send(&self, command: Command) {
        self.worker.post_message(&encode(&command)).expect("bytes can always be posted");
    }

    fn receive(&self) -> Option<Event> {
        self.events.borrow_mut().pop_front()
    }
}
