use std::path::PathBuf;

use clap::Args;

use super::flags::ScheduleFlags;
use super::print;
use crate::diffusion::{Variance, Weighting};
use crate::error::{Error, Result};
use crate::lab::{Experiment, Model};

const WEIGHTINGS: [Weighting; 5] =
    [Weighting::Simple, Weighting::Bound, Weighting::MeanError, Weighting::VError, Weighting::MinSnr];

#[derive(Args)]
pub struct Arguments {
    /// Print the schedule of this checkpoint or pretrained:NAME
    #[arg(long)]
    model: Option<PathBuf>,
    #[command(flatten)]
    schedule: ScheduleFlags,
}

impl Arguments {
    fn experiment(&self) -> Result<Experiment> {
        let experiment = self.schedule.for_table()?;
        match &self.model {
            Some(_) if self.schedule != ScheduleFlags::default() => {
                Err(Error::Setting("a trained model keeps its own schedule, so --model takes no other flag".into()))
            }
            Some(path) => Ok(Model::open(path)?.experiment),
            None if experiment.learns_schedule() => {
                Err(Error::Setting("a learned schedule belongs to a model: give --model".into()))
            }
            None => Ok(experiment),
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let schedule = arguments.experiment()?.build_schedule()?;
    let weights = WEIGHTINGS.map(|weighting| format!("weight_{weighting}").replace('-', "_"));
    let mut table = format!("t,beta,alpha_bar,posterior_variance,{}\n", weights.join(","));
    for t in 1..=schedule.timesteps() {
        let weights = WEIGHTINGS.map(|weighting| weighting.weight(&schedule, t, Variance::Beta));
        let values =
            [schedule.beta(t), schedule.alpha_bar(t), schedule.posterior_variance(t)].into_iter().chain(weights);
        table += &format!("{t},{}\n", values.map(|value| format!("{value:?}")).collect::<Vec<_>>().join(","));
    }
    print(&table)
}
