//! Reads a configuration key by key, so that none is passed over.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::data::files::{File, decode_text};
use crate::error::{Error, Result};

/// The keys that have not been taken yet.
pub struct Keys<'a> {
    file: &'a str,
    left: Map<String, Value>,
}

/// Cut short, since a file can hold anything.
fn brief(text: impl ToString) -> String {
    let text = text.to_string();
    text.char_indices().nth(100).map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

impl<'a> Keys<'a> {
    pub fn of(file: &'a File) -> Result<Self> {
        let left = serde_json::from_str(&decode_text(&file.bytes));
        let unreadable = |error| Error::Checkpoint(format!("{} is not a JSON object ({})", file.name, brief(error)));
        Ok(Self { file: &file.name, left: left.map_err(unreadable)? })
    }

    pub fn refusal(&self, key: &str, value: impl Into<Value>, supported: &str) -> Error {
        Error::Checkpoint(format!(
            "{} has {key} {}, and Backstep supports only {supported}",
            self.file,
            brief(value.into())
        ))
    }

    /// Its value, or else diffusers' default.
    pub fn take<T: DeserializeOwned>(&mut self, key: &str, default: T) -> Result<T> {
        let Some(value) = self.left.remove(key) else { return Ok(default) };
        T::deserialize(&value).map_err(|error| {
            Error::Checkpoint(format!(
                "{} has {key} {}, which cannot be used ({})",
                self.file,
                brief(&value),
                brief(error)
            ))
        })
    }

    /// What a name stands for.
    pub fn meaning<T: Copy>(&self, key: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let found = choices.iter().find(|(known, _)| *known == name).map(|&(_, meaning)| meaning);
        found
            .ok_or_else(|| self.refusal(key, name, &Vec::from_iter(choices.iter().map(|(known, _)| *known)).join(", ")))
    }

    /// The first choice is the default.
    pub fn choose<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Result<T> {
        let name = self.take(key, choices[0].0.to_owned())?;
        self.meaning(key, &name, choices)
    }

    /// Refuses any value but this one, which is the default.
    pub fn require(&mut self, key: &str, only: impl Into<Value>) -> Result<()> {
        let only = only.into();
        let is_same = |value: &Value| *value == only || (value.is_number() && value.as_f64() == only.as_f64());
        match self.left.remove(key) {
            Some(value) if !is_same(&value) => Err(self.refusal(key, value, &only.to_string())),
            _ => Ok(()),
        }
    }

    /// Refuses any key that is left, but for these and for diffusers' own notes, which start with an underscore.
    pub fn finish(self, without_effect: &[&str]) -> Result<()> {
        match self.left.keys().find(|key| !key.starts_with('_') && !without_effect.contains(&key.as_str())) {
            Some(key) => Err(Error::Checkpoint(format!(
                "{} has the key {}, which Backstep does not support",
                self.file,
                brief(key)
            ))),
            None => Ok(()),
        }
    }
}
