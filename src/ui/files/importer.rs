//! Files and drawings on their way in. Nothing is replaced until they have been read and accepted.

use std::rc::Rc;

use super::import::{Import, ImportPurpose, ImportSource};
use super::{Drawing, FileHost, SavedRun};
use crate::compute::Shape;
use crate::data::{DataInfo, Items, built_in_names};
use crate::lab::model::import::{FileContents, Input, Preview};
use crate::lab::runtime::protocol::ModelSource;
use crate::lab::{Experiment, Recipe};
use crate::ui::session::client::Client;
use crate::ui::session::{ModelSpec, Session};
use crate::ui::view::LinkCursor;

/// The data that the user last brought.
pub struct OwnData {
    /// In the blob store.
    pub key: String,
    pub name: String,
    /// A few of its items, for a thumbnail.
    pub some: Items,
    pub drawing: Option<Drawing>,
}

pub struct Importer {
    client: Client,
    host: Rc<dyn FileHost>,
    pub pending: Option<Import>,
    pub own_data: Option<OwnData>,
    /// A link's settings, waiting for the data that the link could not carry.
    pub linked_settings: Option<Experiment>,
}

impl Importer {
    pub fn new(client: Client, host: Rc<dyn FileHost>) -> Self {
        Self { client, host, pending: None, own_data: None, linked_settings: None }
    }

    pub fn open_files(&mut self, inputs: Vec<Input>) {
        let largest = inputs.iter().max_by_key(|input| input.size);
        let name = largest.and_then(|input| input.name.split('/').next()).unwrap_or("an empty folder");
        // A built-in name always means the built-in set.
        let name = if is_built_in(name) { format!("./{name}") } else { name.into() };
        self.start(ImportSource { name, inputs, drawing: None }, ImportPurpose::Offer);
    }

    pub fn open_autosave(&mut self, run: SavedRun, inputs: Vec<Input>) {
        let source = ImportSource { name: run.data, inputs, drawing: run.drawing };
        self.start(source, ImportPurpose::Restore { slot: run.slot });
    }

    pub fn open_linked_drawing(&mut self, drawing: Drawing, experiment: Experiment, cursor: Option<LinkCursor>) {
        self.start(drawing_source(drawing), ImportPurpose::Link { experiment: Box::new(experiment), cursor });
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

    /// The drawing that this session's data was made from, if any.
    pub fn drawing_behind(&self, session: &Session) -> Option<Drawing> {
        let own = self.own_data.as_ref().filter(|own| session.training.origin.own_data.as_ref() == Some(&own.key))?;
        own.drawing.clone()
    }

    /// The keys that it needs in the blob store.
    pub(super) fn blobs(&self) -> impl Iterator<Item = &String> {
        let previews = self.pending.iter().flat_map(|import| &import.preview);
        self.own_data.iter().map(|own| &own.key).chain(previews.flat_map(|preview| preview.keys()))
    }

    /// Gives `main` the model or the data that the lab found in an import.
    pub(super) fn apply(&mut self, mut import: Import, preview: Preview, main: &mut Session) {
        let trained_on = preview.model.as_ref().map(|model| &model.experiment.data).filter(|name| !is_built_in(name));
        let name = trained_on.unwrap_or(&import.source.name).clone();
        let info = preview.data.map(|data| {
            let drawing = import.source.drawing.take();
            self.own_data = Some(OwnData { key: data.key, name: name.clone(), some: data.some, drawing });
            data.info
        });
        let own_data = self.own_data.as_ref().map(|own| own.key.clone());
        if let Some(model) = preview.model {
            return main.propose(ModelSpec {
                own_data: own_data.filter(|_| !is_built_in(&model.experiment.data)),
                model: ModelSource::Stored(model.key),
                experiment: model.experiment,
                shape: model.data.shape,
            });
        }
        let Some(info) = info else { return };
        match &import.purpose {
            ImportPurpose::Link { experiment, cursor } => {
                main.propose(ModelSpec::untrained(*experiment.clone(), info.shape, own_data));
                cursor.iter().for_each(|cursor| cursor.apply_to(main));
            }
            _ if is_missing_data(main, &name, &info) => main.reopen(own_data),
            purpose => {
                let model = ModelSpec::untrained(self.settings_for(&name, info.shape, purpose), info.shape, own_data);
                if matches!(purpose, ImportPurpose::Train) {
                    // The drawing pad has already said what this replaces.
                    main.apply(model);
                    main.train();
                } else {
                    main.propose(model);
                }
            }
        }
    }

    /// A link's settings apply to the next files that the user opens, if they suit them.
    fn settings_for(&mut self, name: &str, shape: Shape, purpose: &ImportPurpose) -> Experiment {
        match self.linked_settings.take() {
            Some(linked) if matches!(purpose, ImportPurpose::Offer) && linked.validate(shape).is_ok() => {
                Experiment { data: name.into(), ..linked }
            }
            _ => Experiment::for_shape(name, shape, Recipe::Fast),
        }
    }
}

fn is_built_in(name: &str) -> bool {
    built_in_names().contains(&name)
}

fn drawing_source(drawing: Drawing) -> ImportSource {
    let bytes = drawing.csv();
    let input = Input { name: "drawing.csv".into(), size: bytes.len() as u64, contents: FileContents::Inline(bytes) };
    ImportSource { name: Drawing::NAME.into(), inputs: vec![input], drawing: Some(drawing) }
}

/// Whether this is the data that the session's model was opened without.
fn is_missing_data(session: &Session, name: &str, info: &DataInfo) -> bool {
    let Some(held) = session.data.as_ref().filter(|_| session.lacks_data()) else { return false };
    let experiment = &session.training.experiment;
    // A model trained on some of the items has only their hash, so the name has to do.
    let same_name = experiment.data.ends_with(name) && experiment.training_items.is_some();
    held.info.shape == info.shape && (held.info.hash == info.hash || same_name)
}
