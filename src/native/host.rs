use std::rc::Rc;
use std::task::Poll;
use std::time::Instant;

use futures::FutureExt as _;
use futures::future::LocalBoxFuture;

use crate::error::{Error, Result};
use crate::lab::{BackendSettings, Host, Workbench};

macro_rules! assets {
    ($($path:literal),* $(,)?) => { &[$(($path, include_bytes!(concat!("../../assets/", $path)))),*] };
}

/// Built into the binary, so that it works from any folder.
static ASSETS: &[(&str, &[u8])] = assets!(
    "mnist/images.idx.gz.bin",
    "mnist/labels.idx.gz.bin",
    "fashion/images.idx.gz.bin",
    "fashion/labels.idx.gz.bin",
    "models/spiral.safetensors",
    "models/mnist.safetensors",
    "models/fashion.safetensors",
);

pub struct NativeHost(Instant);

impl NativeHost {
    pub fn shared() -> Rc<dyn Host> {
        Rc::new(Self(Instant::now()))
    }
}

impl Host for NativeHost {
    fn now(&self) -> f64 {
        self.0.elapsed().as_secs_f64()
    }

    fn breathe(&self) -> LocalBoxFuture<'static, ()> {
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

    fn asset(&self, path: &str) -> LocalBoxFuture<'static, Result<Vec<u8>>> {
        let found = ASSETS.iter().find(|(known, _)| *known == path).map(|(_, bytes)| bytes.to_vec());
        std::future::ready(found.ok_or_else(|| Error::File(format!("there is no asset {path}")))).boxed_local()
    }
}

/// Notices go to standard error.
pub async fn open_workbench(settings: BackendSettings) -> Result<Workbench> {
    Workbench::open(NativeHost::shared(), settings, |notice| eprintln!("{notice}")).await
}
