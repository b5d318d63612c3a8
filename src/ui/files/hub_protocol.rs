//! What the screen asks its host about models on the Hugging Face Hub. In a page, `web/hub.js` answers.

use serde::{Deserialize, Serialize};

use crate::lab::model::diffusers::{HubName, Listing};
use crate::lab::model::import::Input;

/// A new request ends the one before it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum HubRequest {
    /// Looks among earlier downloads, and contacts no one.
    FindKept(HubName),
    List(HubName),
    /// The listed files, from among earlier downloads or else from the Hub. `whole` if they are all that the model needs.
    Fetch {
        name: HubName,
        listing: Listing,
        whole: bool,
    },
    RemoveKept,
    Stop,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HubEvent {
    Kept(Option<Listing>),
    Listed(Listing),
    /// The bytes that have come so far.
    Progress(u64),
    /// JSON files are inline, and the rest in the blob store.
    Fetched(Vec<Input>),
    Failed(String),
}
