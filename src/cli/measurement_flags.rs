//! The flags of `eval` that ask for a measurement. Each measurement describes its own.

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

use crate::compute::Shape;
use crate::error::{Error, Result};
use crate::lab::measure::eval_flag::{Entries, EvalOptions, Flag, Offer, Takes};
use crate::lab::measure::{MeasureContext, eval_flags};
use crate::lab::model::abilities::Abilities;
use crate::lab::{MeasurementKind, MeasurementResult};

/// Those that were given.
pub struct MeasurementFlags(Vec<Offer<MeasurementKind, MeasurementResult>>);

impl Args for MeasurementFlags {
    fn augment_args(command: Command) -> Command {
        command.args(eval_flags().into_iter().map(|offer| {
            let Flag { name, method, help, .. } = offer.flag;
            let argument = Arg::new(name).long(name).help(help);
            match method {
                Some(method) => argument.value_name("METHOD").value_parser([method]),
                None => argument.action(ArgAction::SetTrue),
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for MeasurementFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut offers = eval_flags();
        offers.retain(|offer| matches.value_source(offer.flag.name) == Some(ValueSource::CommandLine));
        Ok(Self(offers))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl MeasurementFlags {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The most that any of them takes.
    pub fn takes(&self) -> Takes {
        self.0.iter().map(|offer| offer.flag.takes).max().unwrap_or(Takes::Nothing)
    }

    /// Refuses one that the model cannot have, before any work is done.
    pub fn check(&self, abilities: Abilities, shape: Shape) -> Result<()> {
        for &Offer { flag, task, .. } in &self.0 {
            abilities.check(task)?;
            let written = Vec::from_iter([flag.name].into_iter().chain(flag.method)).join(" ");
            let name_it = |error| Error::Setting(format!("--{written} does not apply to images: {error}"));
            abilities.on_shape(shape).check(task).map_err(name_it)?;
        }
        Ok(())
    }

    pub async fn measure(&self, context: MeasureContext<'_>, options: &EvalOptions) -> Result<Entries> {
        let mut entries = Vec::new();
        for offer in &self.0 {
            entries.extend((offer.entries)(&(offer.kind)(options).measure(context, drop).await?));
        }
        Ok(entries)
    }
}
