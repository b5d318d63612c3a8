//! Files and drawings on their way in. Nothing is replaced until they have been read and accepted.

use std::rc::Rc;
use std::sync::Arc;

use super::import::{Import, ImportPurpose, ImportSource};
use super::{FileHost, SavedRun};
use crate::data::files::File;
use crate::data::{Drawing, Items, built_in_names};
use crate::lab::model::import::{FileContents, Input, ModelPreview};
use crate::lab::service::protocol::{ModelSource, RunId};
use crate::lab::{Experiment, Frozen, Recipe};
use crate::ui::session::client::Client;
use crate::ui::session::{Action, ModelSlot, ModelSpec, ModelView};

/// The data that the user last brought.
pub struct OwnData {
    /// In the blob store.
    pub key: String,
    pub name: String,
    /// A few of its items, for a thumbnail.
    pub some: Items,
    pub drawing: Option<Drawing>,
}

impl OwnData {
    /// Random weights for this data.
    pub fn spec(&self) -> ModelSpec {
        let shape = self.some.shape;
        // Every point of a drawing was put there on purpose.
        let hold_out = self.drawing.is_none();
        let experiment = Experiment { hold_out, ..Experiment::for_shape(&self.name, shape, Recipe::Fast) };
        ModelSpec { drawing: self.drawing.clone(), ..ModelSpec::untrained(experiment, shape, Some(self.key.clone())) }
    }
}

/// What a link asks for, of data that is not built in.
pub struct LinkedRun {
    pub experiment: Experiment,
    pub view: Option<ModelView>,
    /// Whether it waits for a model that was trained elsewhere, and not for data.
    pub is_for_model: bool,
}

/// The model that a pin carries beside its link.
#[derive(Clone)]
pub struct TrainedModel {
    pub checkpoint: Vec<u8>,
    /// The weights that it was to improve on.
    pub before: Option<Arc<Frozen>>,
}

pub struct Importer {
    client: Client,
    host: Rc<dyn FileHost>,
    pub pending: Option<Import>,
    pub own_data: Option<OwnData>,
    /// It waits for its data.
    linked: Option<LinkedRun>,
    /// The run that a pin's model was last opened as, and its step.
    pinned: Option<(RunId, u32)>,
}

impl Importer {
    pub fn new(client: Client, host: Rc<dyn FileHost>) -> Self {
        Self { client, host, pending: None, own_data: None, linked: None, pinned: None }
    }

    pub fn open_files(&mut self, inputs: Vec<Input>, main: &ModelSlot) {
        let largest = inputs.iter().max_by_key(|input| input.size);
        let name = largest.and_then(|input| input.name.split('/').next()).unwrap_or("an empty folder");
        // A built-in name always means the built-in set.
        let name = if is_built_in(name) { format!("./{name}") } else { name.into() };
        let wanted = main.wanted_data();
        self.start(ImportSource { name, inputs, drawing: None, wanted }, ImportPurpose::Offer);
    }

    pub fn open_autosave(&mut self, run: SavedRun, inputs: Vec<Input>) {
        let source = ImportSource { name: run.data, inputs, drawing: run.drawing, wanted: None };
        self.start(source, ImportPurpose::Restore { slot: run.slot, sketch: run.sketch });
    }

    /// Without a drawing, the link applies to the next files that the user opens, if it suits them.
    pub fn open_link(&mut self, linked: LinkedRun, drawing: Option<Drawing>) {
        self.linked = Some(linked);
        drawing.into_iter().for_each(|drawing| self.start(drawing_source(drawing), ImportPurpose::Link));
    }

    /// The link's view applies to this model.
    pub fn open_pin(&mut self, linked: LinkedRun, TrainedModel { checkpoint, before }: TrainedModel) {
        let name = linked.experiment.data.clone();
        let size = checkpoint.len() as u64;
        let input = Input { name: "pin.safetensors".into(), size, contents: FileContents::Inline(checkpoint) };
        self.linked = Some(linked);
        self.start(
            ImportSource { name, inputs: vec![input], drawing: None, wanted: None },
            ImportPurpose::Pin { before },
        );
    }

    /// Whether `main` is a pin's model, with no more training than the pin holds.
    pub fn is_as_pinned(&self, main: &ModelSlot) -> bool {
        self.pinned.is_some_and(|(run, step)| run == main.run_id() && main.step() <= step)
    }

    /// With whatever is being read for it.
    pub fn drop_link(&mut self) {
        self.linked = None;
        self.pending.take_if(|import| import.is_linked()).iter().for_each(Import::cancel);
    }

    pub fn holds_link(&self) -> bool {
        self.linked.is_some()
    }

    /// The name of the data that a link waits for the user to open.
    pub fn awaited_data(&self) -> Option<&str> {
        self.linked.as_ref().filter(|_| self.pending.is_none()).map(|linked| linked.experiment.data.as_str())
    }

    /// Whether that name is a model's.
    pub fn awaits_model(&self) -> bool {
        self.linked.as_ref().is_some_and(|linked| linked.is_for_model)
    }

    pub fn train_on(&mut self, drawing: Drawing) {
        self.start(drawing_source(drawing), ImportPurpose::Train);
    }

    fn start(&mut self, source: ImportSource, purpose: ImportPurpose) {
        self.cancel();
        self.pending = Some(Import::start(self.client.clone(), self.host.clone(), source, purpose));
    }

    pub fn cancel(&mut self) {
        if let Some(import) = self.pending.take() {
            import.cancel();
        }
    }

    /// The keys that it needs in the blob store.
    pub(super) fn blobs(&self) -> impl Iterator<Item = &String> {
        let previews = self.pending.iter().flat_map(|import| &import.preview);
        self.own_data.iter().map(|own| &own.key).chain(previews.flat_map(|preview| preview.keys()))
    }

    /// Gives `main` the model or the data that the lab found in an import. Returns whether a link's view applies to it.
    pub(super) fn apply(&mut self, mut import: Import, main: &mut ModelSlot) -> bool {
        let completes = import.completes(main);
        let drawing = import.drawing().cloned();
        let Some(preview) = import.preview.take() else { return false };
        let trained_on = preview.model.as_ref().map(|model| &model.experiment.data).filter(|name| !is_built_in(name));
        let name = trained_on.unwrap_or(&import.source.name).clone();
        if let Some(data) = preview.data {
            self.own_data = Some(OwnData { key: data.key, name, some: data.some, drawing });
        }
        let step = preview.model.as_ref().map_or(0, |model| model.step);
        let own = self.own_data.as_ref().map(OwnData::spec);
        let mut spec = match (preview.model, own) {
            (Some(ModelPreview { key, experiment, data, source: Some(source), .. }), _)
                if experiment.came_without_data() =>
            {
                ModelSpec::imported(ModelSource::Stored(key), source, data.shape)
            }
            (Some(model), own) => {
                let own = own.filter(|_| !is_built_in(&model.experiment.data));
                ModelSpec {
                    own_data: own.as_ref().and_then(|own| own.own_data.clone()),
                    drawing: own.and_then(|own| own.drawing),
                    ..ModelSpec::new(ModelSource::Stored(model.key), model.experiment.data, model.data.shape)
                }
            }
            (None, Some(own)) => own,
            (None, None) => return false,
        };
        let may_be_linked = match import.purpose {
            ImportPurpose::Offer | ImportPurpose::Link | ImportPurpose::Pin { .. } => !completes,
            ImportPurpose::Restore { .. } => self.awaited_data() == Some(&spec.data),
            ImportPurpose::Train => false,
        };
        let suits = |linked: &LinkedRun| {
            linked.experiment.validate(spec.shape).is_ok() && !(linked.is_for_model && spec.settings().is_some())
        };
        let linked = self.linked.take().filter(|linked| may_be_linked && suits(linked));
        if let (Some(linked), ModelSource::Untrained(_)) = (&linked, &spec.model) {
            spec = spec.with(Experiment { data: spec.data.clone(), ..linked.experiment.clone() });
        }
        if completes {
            main.reopen_on(&spec);
        } else if let ImportPurpose::Pin { before } = &import.purpose {
            main.replace(ModelSpec { before: before.clone(), ..spec });
            self.pinned = Some((main.run_id(), step));
        } else {
            main.replace(spec);
        }
        if matches!(import.purpose, ImportPurpose::Train) {
            main.carry_out(Action::Train);
        }
        let Some(linked) = linked else { return false };
        if linked.is_for_model {
            main.carry_out(Action::Adopt(linked.experiment.into()));
        }
        linked.view.into_iter().for_each(|view| main.carry_out(Action::Show(view.into())));
        true
    }
}

fn is_built_in(name: &str) -> bool {
    built_in_names().contains(&name)
}

fn drawing_source(drawing: Drawing) -> ImportSource {
    let File { name, bytes } = drawing.file();
    let input = Input { name, size: bytes.len() as u64, contents: FileContents::Inline(bytes) };
    ImportSource { name: Drawing::NAME.into(), inputs: vec![input], drawing: Some(drawing), wanted: None }
}
