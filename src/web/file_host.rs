//! The browser's file dialogs, downloads and storage.

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::lab::model::import::FileContents;
use crate::ui::{FileEvent, FileHost, HubRequest, SavedRun};

// These are in `web/file-host.js`.
#[wasm_bindgen(js_namespace = backstepFiles)]
extern "C" {
    fn choose(folder: bool);
    fn download(name: &str, contents: JsValue);
    fn forget(key: &str);
    #[wasm_bindgen(js_name = nextEvent)]
    fn next_file_event() -> Option<String>;
    fn address() -> String;
    fn follow(fragment: &str);
    fn copy(text: &str);
}

// This is in `web/host.js`.
#[wasm_bindgen(js_namespace = backstepHost)]
extern "C" {
    #[wasm_bindgen(js_name = keepAllOffline)]
    fn keep_all_offline();
}

// These are in `web/autosave.js`.
#[wasm_bindgen(js_namespace = backstepAutosave)]
extern "C" {
    fn list() -> Promise;
    fn store(run: &str, model: &str, data: Option<&str>);
    fn restore(slot: &str);
    fn discard(slot: Option<&str>);
    #[wasm_bindgen(js_name = keptHomework)]
    fn kept_homework() -> Option<String>;
    #[wasm_bindgen(js_name = keepHomework)]
    fn keep_homework(text: &str) -> bool;
    #[wasm_bindgen(js_name = mayDropHomework)]
    fn may_drop_homework() -> bool;
}

// These are in `web/hub.js`.
#[wasm_bindgen(js_namespace = backstepHub)]
extern "C" {
    #[wasm_bindgen(js_name = host)]
    fn hub_host() -> String;
    #[wasm_bindgen(js_name = ask)]
    fn ask_hub(number: u32, request: &str);
}

pub struct WebFileHost;

impl WebFileHost {
    /// The autosaves that no open tab is writing. One that this release cannot read is left where it is.
    pub async fn saved_runs() -> Vec<SavedRun> {
        let runs = JsFuture::from(list()).await.map(|runs| js_sys::Array::from(&runs)).unwrap_or_default();
        runs.iter().filter_map(|run| serde_json::from_str(&run.as_string()?).ok()).collect()
    }
}

impl FileHost for WebFileHost {
    fn choose(&self, folder: bool) {
        choose(folder);
    }

    fn save(&self, name: &str, contents: FileContents) {
        download(
            name,
            match contents {
                FileContents::Stored(key) => key.into(),
                FileContents::Inline(bytes) => js_sys::Uint8Array::from(bytes.as_slice()).into(),
            },
        );
    }

    fn forget(&self, key: &str) {
        forget(key);
    }

    fn next_event(&self) -> Option<FileEvent> {
        let unreadable = |error| FileEvent::Notice(format!("that could not be opened ({error})"));
        next_file_event().map(|event| serde_json::from_str(&event).unwrap_or_else(unreadable))
    }

    fn ask_hub(&self, number: u32, request: HubRequest) {
        ask_hub(number, &serde_json::to_string(&request).expect("a request is plain data"));
    }

    fn hub_name(&self) -> String {
        hub_host()
    }

    fn address(&self) -> Option<String> {
        Some(address())
    }

    fn follow(&self, fragment: &str) {
        follow(fragment);
    }

    fn copy(&self, text: &str) -> bool {
        copy(text);
        true
    }

    fn keep_offline(&self) {
        keep_all_offline();
    }

    fn autosave(&self, run: &SavedRun, model: &str, data: Option<&str>) {
        store(&serde_json::to_string(run).expect("an autosave's note is plain data"), model, data);
    }

    fn restore(&self, slot: &str) {
        restore(slot);
    }

    fn discard(&self, slot: Option<&str>) {
        discard(slot);
    }

    fn kept_homework(&self) -> Option<String> {
        kept_homework()
    }

    fn may_drop_homework(&self) -> bool {
        may_drop_homework()
    }

    fn keep_homework(&self, text: &str) -> bool {
        keep_homework(text)
    }
}
