use futures::future::LocalBoxFuture;

use crate::data::{Dataset, ImageSet, PointSet, built_in_names};
use crate::error::{Error, Result};
use crate::lab::Model;
use crate::lab::training::shards::{ShardRequest, ShardSums};

/// The shipped models. Each name starts with its data's, and the last on a data set is its best.
pub const PRETRAINED: [&str; 10] = [
    "spiral",
    "spiral-score",
    "spiral-edm",
    "spiral-flow",
    "spiral-reflow",
    "spiral-epsilon",
    "mnist-flow",
    "mnist-reflow",
    "mnist",
    "fashion",
];

/// Small models that the lessons and the slips show.
const EXHIBITS: [&str; 4] = ["spiral-ddpm", "spiral-untimed", "mnist-short", "mnist-8"];

/// What the lab needs from the place where it runs.
pub trait Host {
    /// Seconds since any fixed moment.
    fn now(&self) -> f64;
    /// Lets waiting messages and other jobs through.
    fn yield_now(&self) -> LocalBoxFuture<'static, ()>;
    /// Resolves once the pipelines made so far are compiled. Only a browser compiles them in the background.
    fn compiled(&self) -> LocalBoxFuture<'static, ()> {
        Box::pin(async {})
    }
    /// The system or the browser, for a report.
    fn platform(&self) -> String {
        format!("{} {}", std::env::consts::OS, std::env::consts::ARCH)
    }
    /// How many other threads can take shards of a batch. None where the CPU executor has threads of its own.
    fn helpers(&self) -> Option<usize> {
        None
    }
    /// Sets one of those to work at once. It gives nothing if it has failed.
    fn ask_helper(&self, _helper: usize, _request: &ShardRequest) -> LocalBoxFuture<'static, Option<ShardSums>> {
        Box::pin(async { None })
    }
    /// A file from `assets/`.
    fn asset(&self, path: &str) -> LocalBoxFuture<'static, Result<Vec<u8>>>;

    /// Puts bytes in the blob store, which belongs to the screen's side and so outlives the lab.
    fn store(&self, key: &str, bytes: Vec<u8>);

    fn fetch(&self, key: &str) -> LocalBoxFuture<'static, Result<Vec<u8>>>;
}

pub async fn load_built_in(host: &dyn Host, name: &str) -> Result<Dataset> {
    if let Some(set) = PointSet::named(name) {
        return Ok(set.dataset());
    }
    let unknown = || {
        Error::Data(format!(
            "there is no data set named {name:?}; the built-in ones are {}",
            built_in_names().join(", ")
        ))
    };
    let set = ImageSet::named(name).ok_or_else(unknown)?;
    let [images, labels] = set.files().map(|path| host.asset(&path));
    let (images, labels) = futures::try_join!(images, labels)?;
    set.dataset(&images, &labels)
}

pub async fn load_pretrained(host: &dyn Host, name: &str) -> Result<Model> {
    if !PRETRAINED.contains(&name) && !EXHIBITS.contains(&name) {
        return Err(Error::Setting(format!(
            "there is no pretrained model named {name:?}; there are {}",
            PRETRAINED.join(", ")
        )));
    }
    Model::from_bytes(&host.asset(&format!("models/{name}.safetensors")).await?)
}
