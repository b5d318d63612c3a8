//! What a user's files hold: a model, data, or both.

use serde::{Deserialize, Serialize};

use super::diffusers::{self, Layout, Source};
use super::homework_file::HomeworkText;
use super::{Experiment, Model};
use crate::data::files::{File, Kind, ReadReport, Reading};
use crate::data::{DataInfo, Dataset, Drawing, Items, files};
use crate::error::{Error, Result};
use crate::lab::device::{Host, Workload};

/// A file for the lab to read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    pub size: u64,
    pub contents: FileContents,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FileContents {
    /// Under this key in the blob store.
    Stored(String),
    Inline(Vec<u8>),
}

impl Input {
    /// Its key in the blob store, if it is there.
    pub fn key(&self) -> Option<&String> {
        if let FileContents::Stored(key) = &self.contents { Some(key) } else { None }
    }

    pub async fn load(self, host: &dyn Host) -> Result<File> {
        let bytes = match self.contents {
            FileContents::Stored(key) => host.fetch(&key).await?,
            FileContents::Inline(bytes) => bytes,
        };
        Ok(File { name: self.name, bytes })
    }
}

/// Files for the lab to read, and how.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadRequest {
    pub inputs: Vec<Input>,
    pub reading: Reading,
    /// The data that the open model lacks, which these files may hold.
    pub wanted: Option<DataInfo>,
}

/// What was understood, before it replaces anything. The model and the data wait in the blob store.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Preview {
    pub model: Option<ModelPreview>,
    pub data: Option<DataPreview>,
    /// If that is what the one file is.
    pub homework: Option<HomeworkText>,
    pub report: ReadReport,
    pub failure: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ModelPreview {
    pub key: String,
    pub experiment: Experiment,
    pub data: DataInfo,
    pub drawing: Option<Drawing>,
    pub step: u32,
    pub source: Option<Source>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct DataPreview {
    pub key: String,
    pub info: DataInfo,
    pub mean: Vec<f64>,
    pub some: Items,
    /// Whether it is the data that the open model lacks.
    pub is_wanted: bool,
}

/// A model may have been trained on only some of the items.
fn is_part_of(known: &DataInfo, whole: &Dataset) -> bool {
    // One that came without data takes any of its shape, with as many classes if it has any.
    if known.count == 0 {
        return whole.info.shape == known.shape && [0, whole.info.classes.len()].contains(&known.classes.len());
    }
    whole.info == *known
        || whole.holding_out_a_tenth().info == *known
        || whole.limited(Some(known.count)).is_ok_and(|part| part.info == *known)
}

/// Reads the files as a model's data was read, if they then give that data.
fn read_as_before(files: &[File], reading: &Reading, known: &DataInfo) -> Option<(Dataset, ReadReport)> {
    let mut report = ReadReport::default();
    let data = files::read(files, &reading.or(&Reading::of(known)), &mut report).ok()?;
    is_part_of(known, &data).then_some((data, report))
}

/// Drops all but the files of a model in diffusers' layout, if one is there. Its folder may hold far more than is read.
pub fn keep_diffusers_files<T>(files: &mut Vec<T>, name: impl Fn(&T) -> &str) -> Result<Option<Layout>> {
    let names = Vec::from_iter(files.iter().map(&name));
    let layout = Layout::is_among(&names).then(|| Layout::find(&names)).transpose()?;
    layout.iter().for_each(|layout| files.retain(|file| layout.names().contains(&name(file))));
    Ok(layout)
}

/// At least one of the two comes back. `wanted` is the data that an open model lacks.
pub fn read_files(
    files: Vec<File>,
    reading: &Reading,
    wanted: Option<&DataInfo>,
    report: &mut ReadReport,
) -> Result<(Option<Model>, Option<Dataset>)> {
    // One that is cut short or damaged can only be told by its name.
    let is_stored = |file: &File| {
        file.kind() == Kind::Safetensors || (file.kind() == Kind::Other && file.name.ends_with(".safetensors"))
    };
    let first_name = files.first().map(|file| file.name.clone()).unwrap_or_default();
    let mut files = files::unpack(files).map_err(Error::Data)?;
    if let Some(layout) = keep_diffusers_files(&mut files, |file| &file.name)? {
        let name = layout.folder().or(first_name.strip_suffix(".zip")).unwrap_or("model").into();
        return Ok((Some(diffusers::read(&files, Source { name, revision: None })?), None));
    }
    let (stored, others): (Vec<File>, Vec<File>) = files.into_iter().partition(is_stored);
    let (sets, models): (Vec<&File>, Vec<&File>) = stored.iter().partition(|file| Dataset::is_stored_in(&file.bytes));
    let model = match models[..] {
        [] => None,
        [file] => Some(Model::from_bytes(&file.bytes)?),
        _ => return Err(Error::Checkpoint("there are several checkpoints; open one at a time".into())),
    };
    let is_script = |file: &File| file.name.ends_with("backstep_torch.py");
    let data = match sets.first() {
        Some(file) => Some(Dataset::from_bytes(&file.bytes)?),
        None if model.is_some() && (others.is_empty() || others.iter().any(is_script)) => {
            model.as_ref().and_then(Model::drawn_data).transpose()?
        }
        None => {
            let known = model.as_ref().map(|model| &model.data).or(wanted);
            Some(match known.and_then(|known| read_as_before(&others, reading, known)) {
                Some((data, as_before)) => {
                    *report = as_before;
                    data
                }
                None => files::read(&others, reading, report).map_err(Error::Data)?,
            })
        }
    };
    Ok((model, data))
}

impl Model {
    /// The data that it carries, if it was trained on a drawing.
    pub(crate) fn drawn_data(&self) -> Option<Result<Dataset>> {
        let file = self.drawing.as_ref()?.file();
        Some(files::read(&[file], &Drawing::reading(), &mut ReadReport::default()).map_err(Error::Data))
    }
}

impl Preview {
    /// What it has put in the blob store.
    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.model.iter().map(|model| &model.key).chain(self.data.iter().map(|data| &data.key))
    }

    /// `id` makes the blob store's keys unique.
    pub async fn of(host: &dyn Host, id: u32, request: ReadRequest) -> Self {
        let mut preview = Self::default();
        preview.failure = preview.read(host, id, request).await.err().map(|error| error.to_string());
        preview
    }

    async fn read(&mut self, host: &dyn Host, id: u32, request: ReadRequest) -> Result<()> {
        let ReadRequest { mut inputs, reading, wanted } = request;
        keep_diffusers_files(&mut inputs, |input| &input.name)?;
        files::check_sizes(inputs.iter().map(|input| (input.name.as_str(), input.size))).map_err(Error::File)?;
        let mut loaded = Vec::new();
        for some in inputs.chunks(64) {
            loaded.extend(futures::future::try_join_all(some.iter().map(|input| input.clone().load(host))).await?);
        }
        if let Some(mut texts) = loaded.iter().map(HomeworkText::of).collect::<Option<Vec<_>>>() {
            if texts.len() > 1 {
                return Err(Error::File("these are several files of homework; open one at a time".into()));
            }
            self.homework = texts.pop();
        }
        if self.homework.is_some() {
            return Ok(());
        }
        let (model, data) = read_files(loaded, &reading, wanted.as_ref(), &mut self.report)?;
        if let Some(data) = data {
            let key = format!("data-{id}");
            host.store(&key, data.to_bytes());
            let some = data.training.to_draw(Workload::of(data.info.shape).file_preview_items);
            let is_wanted = wanted.is_some_and(|wanted| is_part_of(&wanted, &data));
            self.data = Some(DataPreview { key, is_wanted, mean: data.mean(), some, info: data.info });
        }
        if let Some(model) = model {
            let key = format!("model-{id}");
            host.store(&key, model.to_bytes());
            let step = model.step();
            let Model { experiment, data, drawing, source, .. } = model;
            self.model = Some(ModelPreview { key, experiment, data, drawing, step, source });
        }
        Ok(())
    }
}
