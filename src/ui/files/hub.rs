//! A model on its way from the Hugging Face Hub: from its name, to its size and settings, to its weights.

use std::rc::Rc;

use super::FileHost;
use super::hub_protocol::{HubEvent, HubRequest};
use crate::data::files::{self, File};
use crate::error::{Error, Result};
use crate::lab::model::diffusers::{self, Description, HubName, Layout, Listing, Source};
use crate::lab::model::import::{FileContents, Input};
use crate::lab::service::protocol::ModelSource;
use crate::ui::session::{Action, ModelSlot, ModelSpec};
use crate::ui::view::{Tab, View};

/// The CIFAR-10 network of Ho, Jain and Abbeel (2020).
pub const PAPERS_MODEL: &str = "google/ddpm-cifar10-32";
/// Far more than any settings take. They are fetched before the user has been told a size.
const MOST_CONFIG_BYTES: u64 = 1 << 20;

pub struct Hub {
    host: Rc<dyn FileHost>,
    /// While the dialog is open.
    pub(super) pending: Option<HubImport>,
    /// The number of the newest request. Answers to earlier ones are dropped.
    request: u32,
}

pub(super) struct HubImport {
    /// As it was typed.
    pub text: String,
    pub stage: HubStage,
    pub failure: Option<String>,
    /// Whether the user has just removed the kept models.
    pub has_removed: bool,
    /// If a link named the model, what it asks of that once it is open.
    linked: Option<Vec<Action>>,
}

pub(super) enum HubStage {
    /// It waits for the user to have the name looked up.
    Naming,
    /// Among earlier downloads. Unless the user has `agreed`, it then goes no further.
    Searching {
        name: HubName,
        agreed: bool,
    },
    Listing(HubName),
    Describing {
        name: HubName,
        listing: Listing,
        layout: Layout,
        is_kept: bool,
    },
    /// It waits for the user to start the download.
    Offered(Box<Offer>),
    Downloading {
        offer: Box<Offer>,
        received: u64,
    },
}

/// A model that Backstep can run.
pub(super) struct Offer {
    pub name: HubName,
    /// Of the files that it needs.
    pub listing: Listing,
    pub description: Description,
}

impl Hub {
    pub fn new(host: Rc<dyn FileHost>) -> Self {
        Self { host, pending: None, request: 0 }
    }

    pub(super) fn host_name(&self) -> String {
        self.host.hub_name()
    }

    /// A window shares the standard cache with other programs, so it leaves that to their tools.
    pub(super) fn can_remove_kept(&self) -> bool {
        self.host.address().is_some()
    }

    pub fn ask_for_name(&mut self) {
        self.start(String::new(), None);
    }

    /// For a model that the user has chosen.
    pub fn open(&mut self, name: &str) {
        self.start(name.into(), None);
        self.look_up(true);
    }

    /// For one that a link names. No other host hears of it until the user agrees.
    pub fn open_link(&mut self, name: &HubName, actions: Vec<Action>) {
        let revision = name.revision.as_ref().map(|revision| format!("@{revision}")).unwrap_or_default();
        self.start(format!("{}{revision}", name.name), Some(actions));
        self.look_up(false);
    }

    fn start(&mut self, text: String, linked: Option<Vec<Action>>) {
        self.cancel();
        self.pending = Some(HubImport { text, stage: HubStage::Naming, failure: None, has_removed: false, linked });
    }

    pub fn cancel(&mut self) {
        if self.pending.take().is_some() {
            self.ask(HubRequest::Stop);
        }
    }

    pub fn is_pending(&self) -> bool {
        self.pending.is_some()
    }

    /// Whether it waits for the host, and not for the user.
    pub fn is_busy(&self) -> bool {
        self.pending.as_ref().is_some_and(|import| !matches!(import.stage, HubStage::Naming | HubStage::Offered(_)))
    }

    pub fn failure(&self) -> Option<&str> {
        self.pending.as_ref()?.failure.as_deref()
    }

    fn ask(&mut self, request: HubRequest) {
        self.request += 1;
        self.host.ask_hub(self.request, request);
    }

    /// Moves on from the present stage. After a failure the user can try again.
    fn advance(&mut self, step: impl FnOnce(&mut Self, HubStage) -> Result<HubStage>) {
        let Some(mut import) = self.pending.take() else { return };
        (import.stage, import.failure) = match step(self, import.stage) {
            Ok(stage) => (stage, None),
            Err(error) => (HubStage::Naming, Some(error.to_string())),
        };
        self.pending = Some(import);
    }

    pub(super) fn look_up(&mut self, agreed: bool) {
        let Some(text) = self.pending.as_ref().map(|import| import.text.trim().to_owned()) else { return };
        self.advance(|hub, _| {
            let pasted = text.strip_prefix("https://huggingface.co/").or(text.strip_prefix("hub:"));
            let name: HubName = pasted.unwrap_or(&text).parse()?;
            hub.ask(HubRequest::FindKept(name.clone()));
            Ok(HubStage::Searching { name, agreed })
        });
    }

    /// The name has been edited, so what was found and what a link asked for are of another model.
    pub(super) fn rename(&mut self, text: String) {
        self.start(text, None);
    }

    pub(super) fn download(&mut self) {
        self.advance(|hub, stage| Ok(if let HubStage::Offered(offer) = stage { hub.fetch(offer) } else { stage }));
    }

    pub(super) fn remove_kept(&mut self) {
        self.ask(HubRequest::RemoveKept);
        self.pending.iter_mut().for_each(|import| import.has_removed = true);
    }

    fn fetch(&mut self, offer: Box<Offer>) -> HubStage {
        self.ask(HubRequest::Fetch { name: offer.name.clone(), listing: offer.listing.clone(), whole: true });
        HubStage::Downloading { offer, received: 0 }
    }

    fn fetch_configs(&mut self, name: HubName, listing: Listing, is_kept: bool) -> Result<HubStage> {
        // It goes into addresses and links.
        format!("{}@{}", name.name, listing.commit).parse::<HubName>()?;
        let layout = Layout::find(&listing.paths())?;
        let configs = listing.only(&layout.configs());
        if configs.size() > MOST_CONFIG_BYTES {
            return Err(Error::File("its files of settings are over the limit of 1 MiB".into()));
        }
        self.ask(HubRequest::Fetch { name: name.clone(), listing: configs, whole: false });
        Ok(HubStage::Describing { name, listing: listing.only(&layout.names()), layout, is_kept })
    }

    /// Returns the keys of any files that the host has put in the blob store.
    pub fn take(&mut self, request: u32, event: HubEvent, main: &mut ModelSlot, view: &mut View) -> Vec<String> {
        let inputs = if let HubEvent::Fetched(inputs) = &event { &inputs[..] } else { &[] };
        let keys = inputs.iter().filter_map(Input::key).cloned().collect();
        if request != self.request {
            return keys;
        }
        let is_downloading = |import: &mut HubImport| matches!(import.stage, HubStage::Downloading { .. });
        match event {
            HubEvent::Fetched(inputs) if let Some(import) = self.pending.take_if(is_downloading) => {
                import.open(inputs, main, view)
            }
            event => self.advance(|hub, stage| hub.next_stage(stage, event)),
        }
        keys
    }

    fn next_stage(&mut self, stage: HubStage, event: HubEvent) -> Result<HubStage> {
        Ok(match (stage, event) {
            (_, HubEvent::Failed(failure)) => return Err(Error::File(failure)),
            (HubStage::Searching { name, .. }, HubEvent::Kept(Some(listing))) => {
                self.fetch_configs(name, listing, true)?
            }
            (HubStage::Searching { agreed: false, .. }, HubEvent::Kept(None)) => HubStage::Naming,
            (HubStage::Searching { name, .. }, HubEvent::Kept(None)) => {
                self.ask(HubRequest::List(name.clone()));
                HubStage::Listing(name)
            }
            (HubStage::Listing(name), HubEvent::Listed(listing)) => self.fetch_configs(name, listing, false)?,
            (HubStage::Describing { name, listing, layout, is_kept }, HubEvent::Fetched(inputs)) => {
                let description = diffusers::describe(&layout, &Vec::from_iter(inputs.into_iter().filter_map(inline)))?;
                files::check_sizes(listing.files.iter().map(|file| (file.path.as_str(), file.size)))
                    .map_err(Error::File)?;
                let offer = Box::new(Offer { name, listing, description });
                if is_kept { self.fetch(offer) } else { HubStage::Offered(offer) }
            }
            (HubStage::Downloading { offer, .. }, HubEvent::Progress(received)) => {
                HubStage::Downloading { offer, received }
            }
            (stage, _) => stage,
        })
    }
}

impl HubImport {
    fn open(self, inputs: Vec<Input>, main: &mut ModelSlot, view: &mut View) {
        let HubStage::Downloading { offer, .. } = self.stage else { return };
        let source = Source { name: offer.name.name, revision: Some(offer.listing.commit) };
        let model = ModelSource::Diffusers { inputs, source: source.clone() };
        main.propose(ModelSpec::imported(model, source, offer.description.data.shape));
        match self.linked {
            Some(actions) if main.proposed.is_none() => actions.into_iter().for_each(|action| main.carry_out(action)),
            None if !view.tab.shows_users_model() || view.tab == Tab::Compare => view.tab = Tab::Explore,
            _ => {}
        }
    }
}

fn inline(Input { name, contents, .. }: Input) -> Option<File> {
    if let FileContents::Inline(bytes) = contents { Some(File { name, bytes }) } else { None }
}
