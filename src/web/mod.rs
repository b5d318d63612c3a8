//! The browser host. One WebAssembly module serves the page and its workers, so they can
//! never be from different builds.

mod file_host;
mod helper;
mod link;
mod mirror;
mod page;
mod worker;

use wasm_bindgen::JsValue;

/// The program in a browser: the screen in a page, the lab in a worker, and its helpers in others.
pub fn main() -> std::process::ExitCode {
    if web_sys::window().is_some() {
        wasm_bindgen_futures::spawn_local(page::start());
    } else if js_sys::Reflect::has(&js_sys::global(), &"backstepHelper".into()) == Ok(true) {
        helper::start();
    } else {
        worker::start();
    }
    std::process::ExitCode::SUCCESS
}

fn encode(message: &impl serde::Serialize) -> js_sys::Uint8Array {
    postcard::to_stdvec(message).expect("a message is plain data").as_slice().into()
}

fn decode<T: serde::de::DeserializeOwned>(bytes: &js_sys::Uint8Array) -> T {
    postcard::from_bytes(&bytes.to_vec()).expect("both ends run the same build")
}

fn describe(error: &JsValue) -> String {
    error.as_string().unwrap_or_else(|| js_sys::Error::from(error.clone()).message().into())
}
