use std::collections::HashMap;
use std::fmt::Display;
use std::io::Write as _;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::time::Instant;

use futures::FutureExt as _;
use futures::future::LocalBoxFuture;

use crate::error::{Error, Result};
use crate::lab::{BackendSettings, DeviceSelector, Host};

macro_rules! assets {
    ($($(#[$condition:meta])? $path:literal),* $(,)?) => {
        &[$($(#[$condition])? ($path, include_bytes!(concat!("../../assets/", $path)))),*]
    };
}

/// Built into the binary, so that it works from any folder.
static ASSETS: &[(&str, &[u8])] = assets!(
    "mnist/images.idx.gz.bin",
    "mnist/labels.idx.gz.bin",
    #[cfg(has_all_assets)]
    "fashion/images.idx.gz.bin",
    #[cfg(has_all_assets)]
    "fashion/labels.idx.gz.bin",
    #[cfg(has_all_assets)]
    "noto-emoji/images.idx.gz.bin",
    #[cfg(has_all_assets)]
    "noto-emoji/labels.idx.gz.bin",
    "models/spiral.safetensors",
    "models/spiral-epsilon.safetensors",
    "models/spiral-score.safetensors",
    "models/spiral-edm.safetensors",
    "models/spiral-flow.safetensors",
    "models/spiral-reflow.safetensors",
    #[cfg(has_all_assets)]
    "models/mnist-flow.safetensors",
    #[cfg(has_all_assets)]
    "models/mnist-reflow.safetensors",
    "models/mnist.safetensors",
    "models/mnist-epsilon.safetensors",
    #[cfg(has_all_assets)]
    "models/fashion.safetensors",
    #[cfg(has_all_assets)]
    "models/fashion-fast.safetensors",
    #[cfg(has_all_assets)]
    "models/noto-emoji.safetensors",
    "models/spiral-ddpm.safetensors",
    "models/spiral-untimed.safetensors",
    "models/mnist-short.safetensors",
    "models/mnist-8.safetensors",
);

/// What the lab and the window hand each other. A key that is not on it is the path of a file.
#[derive(Clone, Default)]
pub struct BlobStore(Arc<Mutex<HashMap<String, Vec<u8>>>>);

impl BlobStore {
    fn contents(&self) -> MutexGuard<'_, HashMap<String, Vec<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn fetch(&self, key: &str) -> Result<Vec<u8>> {
        let kept = self.contents().get(key).cloned();
        kept.map_or_else(|| super::files::read(key.as_ref()), Ok)
    }

    pub fn forget(&self, key: &str) {
        self.contents().remove(key);
    }
}

pub struct NativeHost(Instant, BlobStore);

impl NativeHost {
    pub fn shared() -> Rc<dyn Host> {
        Self::with_blobs(BlobStore::default())
    }

    pub fn with_blobs(blobs: BlobStore) -> Rc<dyn Host> {
        Rc::new(Self(Instant::now(), blobs))
    }
}

impl Host for NativeHost {
    fn store(&self, key: &str, bytes: Vec<u8>) {
        self.1.contents().insert(key.into(), bytes);
    }

    fn fetch(&self, key: &str) -> LocalBoxFuture<'static, Result<Vec<u8>>> {
        std::future::ready(self.1.fetch(key)).boxed_local()
    }

    fn now(&self) -> f64 {
        self.0.elapsed().as_secs_f64()
    }

    fn yield_now(&self) -> LocalBoxFuture<'static, ()> {
        let mut yielded = false;
        std::future::poll_fn(move |context| {
            if std::mem::replace(&mut yielded, true) {
                return Poll::Ready(());
            }
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .boxed_local()
    }

    fn recall_timings(&self) -> LocalBoxFuture<'static, Option<String>> {
        std::future::ready(std::fs::read_to_string(timings_file()).ok()).boxed_local()
    }

    fn remember_timings(&self, timings: &str) {
        let file = timings_file();
        drop(file.parent().map(std::fs::create_dir_all));
        drop(std::fs::write(file, timings));
    }

    fn asset(&self, path: &str) -> LocalBoxFuture<'static, Result<Vec<u8>>> {
        let found = ASSETS.iter().find(|(known, _)| *known == path).map(|(_, bytes)| bytes.to_vec());
        std::future::ready(found.ok_or_else(|| missing_asset(path))).boxed_local()
    }
}

/// Where this user's programs keep what they can make again.
pub fn caches() -> PathBuf {
    let chosen = std::env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty());
    chosen.map_or_else(|| std::env::home_dir().unwrap_or_default().join(".cache"), PathBuf::from)
}

fn timings_file() -> PathBuf {
    caches().join("backstep/timings.json")
}

fn missing_asset(path: &str) -> Error {
    Error::File(if path.starts_with("fashion/") {
        "the packaged crate has no room for Fashion-MNIST's images. Install Backstep from its repository, or open the \
         set's own IDX files"
            .into()
    } else {
        format!("the packaged crate has no room for assets/{path}. Install Backstep from its repository")
    })
}

/// Notices go to standard error.
pub async fn open_devices(settings: BackendSettings) -> Result<DeviceSelector> {
    DeviceSelector::open(NativeHost::shared(), settings, tell).await
}

/// Writes a line to standard error. Unlike `eprintln!`, it lets work go on when the pipe or the terminal has closed.
pub fn tell(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}
