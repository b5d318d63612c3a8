//! The lab in a Web Worker.

use std::rc::Rc;

use futures::FutureExt as _;
use futures::future::LocalBoxFuture;
use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::{decode, describe, encode};
use crate::error::{Error, Result};
use crate::lab::device::{ShardRequest, ShardSums};
use crate::lab::service::protocol::Event;
use crate::lab::{Host, serve};

// These are in `web/worker.js`.
#[wasm_bindgen(js_namespace = backstepWorker)]
extern "C" {
    fn listen(on_message: JsValue);
    fn post(bytes: Uint8Array);
    fn now() -> f64;
    #[wasm_bindgen(js_name = yieldNow)]
    fn yield_now() -> Promise;
    fn compiled() -> Promise;
    fn platform() -> String;
    fn helpers() -> usize;
    #[wasm_bindgen(js_name = askHelper)]
    fn ask_helper(helper: usize, bytes: Uint8Array) -> Promise;
    #[wasm_bindgen(js_name = recallTimings)]
    fn recall_timings() -> Promise;
    #[wasm_bindgen(js_name = rememberTimings)]
    fn remember_timings(timings: &str);
    fn asset(path: &str) -> Promise;
    fn store(key: &str, bytes: Uint8Array);
    fn fetch(key: &str) -> Promise;
}

struct WorkerHost;

impl Host for WorkerHost {
    fn now(&self) -> f64 {
        now()
    }

    fn yield_now(&self) -> LocalBoxFuture<'static, ()> {
        JsFuture::from(yield_now()).map(drop).boxed_local()
    }

    fn compiled(&self) -> LocalBoxFuture<'static, ()> {
        JsFuture::from(compiled()).map(drop).boxed_local()
    }

    fn platform(&self) -> String {
        platform()
    }

    fn helpers(&self) -> Option<usize> {
        Some(helpers())
    }

    fn ask_helper(&self, helper: usize, request: &ShardRequest) -> LocalBoxFuture<'static, Option<ShardSums>> {
        let answer = JsFuture::from(ask_helper(helper, encode(request)));
        answer.map(|bytes| decode(&bytes.ok()?.dyn_into().ok()?)).boxed_local()
    }

    fn recall_timings(&self) -> LocalBoxFuture<'static, Option<String>> {
        JsFuture::from(recall_timings()).map(|text| text.ok()?.as_string()).boxed_local()
    }

    fn remember_timings(&self, timings: &str) {
        remember_timings(timings);
    }

    fn asset(&self, path: &str) -> LocalBoxFuture<'static, Result<Vec<u8>>> {
        bytes(asset(path), format!("could not download {path}"))
    }

    fn store(&self, key: &str, bytes: Vec<u8>) {
        store(key, bytes.as_slice().into());
    }

    fn fetch(&self, key: &str) -> LocalBoxFuture<'static, Result<Vec<u8>>> {
        bytes(fetch(key), "could not read a file".into())
    }
}

fn bytes(buffer: Promise, failure: String) -> LocalBoxFuture<'static, Result<Vec<u8>>> {
    let failed = move |error| Error::File(format!("{failure}: {}", describe(&error)));
    JsFuture::from(buffer).map(|buffer| Ok(Uint8Array::new(&buffer.map_err(failed)?).to_vec())).boxed_local()
}

pub fn start() {
    std::panic::set_hook(Box::new(|panic| post(encode(&Event::Lost(format!("the lab has crashed ({panic})"))))));
    let (sender, commands) = futures::channel::mpsc::unbounded();
    // If the lab has stopped, it has already said why.
    listen(
        Closure::<dyn Fn(Uint8Array)>::new(move |message| drop(sender.unbounded_send(decode(&message))))
            .into_js_value(),
    );
    wasm_bindgen_futures::spawn_local(serve(Rc::new(WorkerHost), commands, |event| post(encode(&event))));
}
