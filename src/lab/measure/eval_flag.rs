//! How a measurement is offered by `backstep eval`.

use std::sync::Arc;

use serde_json::Value;

use crate::data::Classes;
use crate::diffusion::Sampler;
use crate::lab::model::Frozen;
use crate::lab::model::abilities::Task;

/// What a measurement takes of the flags of `sample`. `eval` refuses those flags if none of its measurements takes them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Takes {
    Nothing,
    /// The sampler's settings, though not its rule.
    Sampler,
    /// All of them, and `--count` as the number of samples.
    Samples,
}

/// What the rest of the command asks for.
pub struct EvalOptions {
    /// How many real items to measure on.
    pub items: usize,
    pub samples: usize,
    pub sampler: Sampler,
    pub classes: Classes,
    pub guide: Option<Arc<Frozen>>,
}

#[derive(Clone, Copy)]
pub struct Flag {
    /// Without its dashes.
    pub name: &'static str,
    /// The word that must follow it, if any.
    pub method: Option<&'static str>,
    pub help: &'static str,
    pub takes: Takes,
}

/// Keys of `eval`'s JSON, with their values.
pub type Entries = Vec<(&'static str, Value)>;

pub struct EvalFlag<Settings, Found> {
    pub flag: Flag,
    pub settings: fn(&EvalOptions) -> Settings,
    pub entries: fn(&Found) -> Entries,
}

/// An [`EvalFlag`] in the types that every measurement shares.
pub struct Offer<Kind, Outcome> {
    pub flag: Flag,
    pub task: Task,
    pub kind: Box<dyn Fn(&EvalOptions) -> Kind>,
    pub entries: Box<dyn Fn(&Outcome) -> Entries>,
}

impl<Settings: 'static, Found: 'static> EvalFlag<Settings, Found> {
    pub fn offer<Kind: 'static, Outcome: 'static>(
        self,
        task: Task,
        kind: fn(Settings) -> Kind,
        found_in: fn(&Outcome) -> Option<&Found>,
    ) -> Offer<Kind, Outcome> {
        let Self { flag, settings, entries } = self;
        Offer {
            flag,
            task,
            kind: Box::new(move |options| kind(settings(options))),
            entries: Box::new(move |outcome| found_in(outcome).map(entries).unwrap_or_default()),
        }
    }
}
