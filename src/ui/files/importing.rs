//! Files and drawings on their way in. Nothing is replaced until they have been read and accepted.

use std::rc::Rc;

use super::{Arrival, Drawing, FileHost};
use crate::data::files::Reading;
use crate::data::{Items, built_in_names};
use crate::lab::model::import::{FileContents, Input, Preview};
use crate::lab::runtime::protocol::{Command, JobId, ModelSource};
use crate::lab::{Experiment, Recipe};
use crate::ui::session::ModelSpec;
use crate::ui::shell::link::Cursor;
use crate::ui::shell::{Tab, Workspace};

/// The data that the learner last brought.
pub struct OwnData {
    pub key: String,
    pub name: String,
    pub some: Items,
    pub drawing: Option<Drawing>,
}

pub enum ImportPurpose {
    /// The learner sees what was understood, and decides.
    Offer,
    /// From the autosave in this slot.
    Restore(String),
    Train,
    /// A link's drawing, with that link's settings.
    Link(Box<Experiment>, Option<Cursor>),
}

pub struct Import {
    pub name: String,
    inputs: Vec<Input>,
    pub reading: Reading,
    job: JobId,
    pub preview: Option<Preview>,
    drawing: Option<Drawing>,
    purpose: ImportPurpose,
    file_host: Rc<dyn FileHost>,
}

impl Import {
    pub fn needs_a_decision(&self) -> bool {
        matches!(self.purpose, ImportPurpose::Offer) || self.preview.is_some()
    }
}

impl Drop for Import {
    fn drop(&mut self) {
        for input in &self.inputs {
            if let FileContents::Stored(key) = &input.contents {
                self.file_host.forget(key);
            }
        }
    }
}

impl Workspace {
    pub fn take_arrival(&mut self, arrival: Arrival) {
        match arrival {
            Arrival::Files(inputs) => self.open_files(inputs),
            Arrival::Restored(run, inputs) => {
                self.begin_import(run.data, inputs, run.drawing, ImportPurpose::Restore(run.slot))
            }
            Arrival::Notice(notice) => self.news = Some(notice),
        }
    }

    pub fn open_files(&mut self, inputs: Vec<Input>) {
        let largest = inputs.iter().max_by_key(|input| input.size);
        let name = largest.and_then(|input| input.name.split('/').next()).unwrap_or("an empty folder");
        // A built-in name always means the built-in set.
        let name = if built_in_names().contains(&name) { format!("./{name}") } else { name.into() };
        self.begin_import(name, inputs, None, ImportPurpose::Offer);
    }

    pub fn train_on(&mut self, drawing: Drawing) {
        self.import_drawing(drawing, ImportPurpose::Train);
    }

    pub fn import_drawing(&mut self, drawing: Drawing, purpose: ImportPurpose) {
        let bytes = drawing.csv();
        let input =
            Input { name: "drawing.csv".into(), size: bytes.len() as u64, contents: FileContents::Inline(bytes) };
        self.begin_import(Drawing::NAME.into(), vec![input], Some(drawing), purpose);
    }

    fn begin_import(&mut self, name: String, inputs: Vec<Input>, drawing: Option<Drawing>, purpose: ImportPurpose) {
        self.cancel_import();
        let file_host = self.file_host.clone();
        self.import = Some(Import {
            name,
            inputs,
            reading: Reading::default(),
            job: 0,
            preview: None,
            drawing,
            purpose,
            file_host,
        });
        self.read_again(Reading::default());
    }

    pub fn read_again(&mut self, reading: Reading) {
        let Some(import) = &mut self.import else { return };
        self.client.link.send(Command::Cancel(import.job));
        import.job = self.client.fresh_id();
        import.preview = None;
        import.reading = reading;
        self.client.link.send(Command::Read(import.job, import.inputs.clone(), import.reading.clone()));
    }

    pub fn cancel_import(&mut self) {
        self.import.take().into_iter().for_each(|import| self.client.link.send(Command::Cancel(import.job)));
    }

    pub fn take_preview(&mut self, job: JobId, preview: Preview) {
        self.stored_keys.extend(preview.keys().cloned());
        let Some(import) = self.import.as_mut().filter(|import| import.job == job) else { return };
        let settled = preview.failure.is_none() && !matches!(import.purpose, ImportPurpose::Offer);
        import.preview = Some(preview);
        if settled {
            self.accept_import();
        }
    }

    pub fn accept_import(&mut self) {
        let Some(mut import) = self.import.take() else { return };
        let Some(Preview { model, data, .. }) = import.preview.take() else { return };
        let main = &mut self.main;
        let name = model
            .as_ref()
            .map(|model| &model.experiment.data)
            .filter(|name| !built_in_names().contains(&name.as_str()));
        let name = name.unwrap_or(&import.name).clone();
        let awaited = main.data.as_ref().zip(data.as_ref()).is_some_and(|(held, data)| {
            let same_name =
                main.training.experiment.data.ends_with(&name) && main.training.experiment.training_items.is_some();
            main.lacks_data() && held.info.shape == data.info.shape && (held.info.hash == data.info.hash || same_name)
        });
        let shape = data.as_ref().map(|data| data.info.shape);
        if let Some(data) = data {
            self.own_data =
                Some(OwnData { key: data.key, name: name.clone(), some: data.some, drawing: import.drawing.take() });
        }
        let own_data = self.own_data.as_ref().map(|own| own.key.clone());
        match (model, shape, &import.purpose) {
            (Some(model), _, purpose) => {
                if let ImportPurpose::Restore(slot) = purpose {
                    self.restored = Some((model.key.clone(), slot.clone()));
                }
                let own_data = own_data.filter(|_| !built_in_names().contains(&model.experiment.data.as_str()));
                main.propose(ModelSpec {
                    model: ModelSource::Stored(model.key),
                    experiment: model.experiment,
                    shape: model.data.shape,
                    own_data,
                });
            }
            (None, Some(shape), ImportPurpose::Link(experiment, cursor)) => {
                main.propose(ModelSpec::untrained(*experiment.clone(), shape, own_data));
                return cursor.iter().for_each(|cursor| cursor.place(main));
            }
            (None, Some(_), _) if awaited => main.reopen(own_data),
            (None, Some(shape), purpose) => {
                let linked = self
                    .linked
                    .take()
                    .filter(|linked| linked.validate(shape).is_ok() && matches!(purpose, ImportPurpose::Offer));
                let experiment = linked.map_or_else(
                    || Experiment::for_shape(&name, shape, Recipe::Fast),
                    |linked| Experiment { data: name.clone(), ..linked },
                );
                let change = ModelSpec::untrained(experiment, shape, own_data);
                if matches!(purpose, ImportPurpose::Train) {
                    // The drawing pad has already said what this replaces.
                    main.apply(change);
                    main.train();
                } else {
                    main.propose(change);
                }
            }
            (None, None, _) => {}
        }
        self.view.tab = Tab::Explore;
    }
}
