//! What stands in for the Hub and for the downloads that a host keeps.

use std::collections::BTreeMap;

use super::host::NamedFile;
use crate::lab::model::diffusers::{HubFile, Listing};
use crate::lab::model::import::{FileContents, Input};
use crate::ui::{HubEvent, HubRequest};

pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

#[derive(Clone, Default)]
pub struct StandInHub {
    /// Each model's files, by its name.
    pub models: BTreeMap<String, Vec<NamedFile>>,
    /// What has been asked of the Hub itself: a model's name for its listing, or a file's path.
    pub contacts: Vec<String>,
    /// Whether a download of weights stops half-way, and never ends.
    pub stalls: bool,
    pub was_stopped: bool,
    kept: BTreeMap<String, Listing>,
}

impl StandInHub {
    pub fn answer(&mut self, request: HubRequest) -> Option<HubEvent> {
        self.was_stopped = request == HubRequest::Stop;
        match request {
            HubRequest::FindKept(name) => Some(HubEvent::Kept(self.kept.get(&name.name).cloned())),
            HubRequest::List(name) => {
                self.contacts.push(name.name.clone());
                let Some(files) = self.models.get(&name.name) else {
                    return Some(HubEvent::Failed("it is missing".into()));
                };
                let files = files.iter().map(|(path, bytes)| HubFile { path: path.clone(), size: bytes.len() as u64 });
                Some(HubEvent::Listed(Listing {
                    commit: COMMIT.into(),
                    licence: Some("mit".into()),
                    files: files.collect(),
                }))
            }
            HubRequest::Fetch { listing, whole: true, .. } if self.stalls => {
                Some(HubEvent::Progress(listing.size() / 2))
            }
            HubRequest::Fetch { name, listing, whole } => {
                if !self.kept.contains_key(&name.name) {
                    self.contacts.extend(listing.paths().into_iter().map(Into::into));
                }
                let files = self.models[&name.name].iter().filter(|(path, _)| listing.paths().contains(&path.as_str()));
                let input = |(name, bytes): NamedFile| Input {
                    name,
                    size: bytes.len() as u64,
                    contents: FileContents::Inline(bytes),
                };
                let inputs = files.cloned().map(input).collect();
                self.kept.extend(whole.then_some((name.name, listing)));
                Some(HubEvent::Fetched(inputs))
            }
            HubRequest::RemoveKept => {
                self.kept.clear();
                None
            }
            HubRequest::Stop => None,
        }
    }
}
