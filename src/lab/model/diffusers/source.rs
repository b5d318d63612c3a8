use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Where a model that was not trained here came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// OWNER/NAME on the Hub, or else its folder's name.
    pub name: String,
    /// Its commit, if it came from the Hub.
    pub revision: Option<String>,
}

impl Source {
    /// The start of its commit, as Git shortens one.
    pub fn short_revision(&self) -> Option<String> {
        Some(self.revision.as_ref()?.chars().take(7).collect())
    }
}

/// A model on the Hub, as OWNER/NAME or OWNER/NAME@REVISION. Each part is safe in an address and in a path.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct HubName {
    pub name: String,
    /// A branch, a tag or a commit.
    pub revision: Option<String>,
}

impl FromStr for HubName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_part = |part: &str| {
            let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
            (1..=96).contains(&part.len())
                && part.chars().all(is_allowed)
                && !part.starts_with('.')
                && !part.contains("..")
        };
        let (name, revision) = text.split_once('@').map_or((text, None), |(name, revision)| (name, Some(revision)));
        if name.split_once('/').is_some_and(|(owner, own)| is_part(owner) && is_part(own))
            && revision.is_none_or(is_part)
        {
            return Ok(Self { name: name.into(), revision: revision.map(Into::into) });
        }
        Err(Error::Setting(format!(
            "{text:?} is not the name of a model on the Hub. That is OWNER/NAME or OWNER/NAME@REVISION, such as \
             google/ddpm-cifar10-32"
        )))
    }
}
