//! The MODEL that `sample` and `eval` take.

use clap::Args;

use super::data_flags::DataFlags;
use super::flags::{ScheduleFlags, choice};
use crate::error::{Error, Result};
use crate::lab::{Model, Recipe};
use crate::native::DenoiserSource;

#[derive(Args)]
pub struct ModelFlags {
    /// A checkpoint, pretrained:NAME, a folder or zip in diffusers' layout, hub:OWNER/NAME, or exact:DATA for the exact denoiser of a data set
    model: String,
    /// The recipe whose schedule to start from [default: fast]
    #[arg(long, value_parser = choice::<Recipe>(), help_heading = "For exact:DATA")]
    recipe: Option<Recipe>,
    #[command(flatten, next_help_heading = "For exact:DATA")]
    schedule: ScheduleFlags,
    #[command(flatten, next_help_heading = "Data files")]
    pub reading: DataFlags,
}

impl ModelFlags {
    /// Hands `work` the model.
    pub fn with<T>(&self, work: impl FnOnce(&DenoiserSource) -> Result<T>) -> Result<T> {
        if let Some(name) = self.model.strip_prefix("exact:") {
            let data = self.reading.load(name)?;
            let experiment =
                self.schedule.choices(self.recipe.unwrap_or(Recipe::Fast)).resolve_exact(name, data.info.shape)?;
            if experiment.learns_schedule() {
                return Err(Error::Setting("the exact denoiser is not trained, so it cannot learn a schedule".into()));
            }
            return work(&DenoiserSource::Exact(&data, &experiment));
        }
        if self.schedule != ScheduleFlags::default() || self.recipe.is_some() {
            return Err(Error::Setting(
                "a trained model keeps its own schedule; the schedule flags are for exact:DATA".into(),
            ));
        }
        let model = Model::open(&self.model)?;
        work(&DenoiserSource::Network(&model))
    }
}
