//! The command line. Results go to standard output, and progress and errors to standard error.

// These macros panic once a pipe has closed, which would lose the work in hand.
#![warn(clippy::print_stderr, clippy::print_stdout)]

mod check;
mod data_flags;
mod eval;
mod experiment_flags;
mod export;
mod flags;
mod inspect;
mod interrupt;
mod measurement_flags;
mod model_flags;
mod output;
mod sample;
mod sampling_flags;
mod saver;
mod schedule;
mod sweep;
mod train;

use std::io::Write as _;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use futures::executor::block_on;
use indicatif::{ProgressBar, ProgressStyle};

use crate::error::{Error, Result};
use crate::lab::service::bench;
use crate::native::{CommandFiles, open_devices, open_window, tell};
use flags::BackendFlags;

/// Train a diffusion model and take its reverse chain apart. With no command, opens the window.
#[derive(Parser)]
#[command(name = "backstep", version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Print a schedule and the loss weights as CSV, with σₜ² = βₜ
    #[command(allow_negative_numbers = true)]
    Schedule(schedule::Arguments),
    /// Train a model and save it
    #[command(allow_negative_numbers = true)]
    Train(Box<train::Arguments>),
    /// Draw samples from a model
    #[command(allow_negative_numbers = true)]
    Sample(sample::Arguments),
    /// Print a model's variational bound and its three parts as JSON, in bits/dim
    #[command(allow_negative_numbers = true)]
    Eval(eval::Arguments),
    /// Print which known rule a formula equals, or how it differs from the nearest, as JSON
    #[command(allow_negative_numbers = true)]
    Check(check::Arguments),
    /// Train and measure a model for every combination of some flags
    #[command(allow_negative_numbers = true)]
    Sweep(Box<sweep::Arguments>),
    /// Print what a data file or a checkpoint holds, as JSON
    Inspect(inspect::Arguments),
    /// Write a model for PyTorch, with its data and a script that trains it further, or for diffusers
    Export(export::Arguments),
    /// Print the speed of whole steps and of each kernel as JSON
    Bench {
        /// Seconds in each of the three timed windows
        #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=600))]
        seconds: u32,
        /// Multiply the batches by this
        #[arg(long, default_value_t = 1)]
        scale: usize,
        /// Accepted as everywhere, though speed does not depend on it
        #[arg(long)]
        seed: Option<u32>,
        #[command(flatten)]
        backend: BackendFlags,
    },
}

/// The native program.
pub fn main() -> ExitCode {
    // Some flags read their files while they are parsed.
    let files = CommandFiles::start();
    let outcome = match Arguments::parse().command {
        None => {
            drop(files);
            open_window()
        }
        Some(Action::Schedule(arguments)) => schedule::run(&arguments),
        Some(Action::Train(arguments)) => train::run(&arguments, &files),
        Some(Action::Sample(arguments)) => sample::run(&arguments, &files),
        Some(Action::Eval(arguments)) => eval::run(&arguments),
        Some(Action::Check(arguments)) => check::run(&arguments),
        Some(Action::Sweep(arguments)) => sweep::run(&arguments, &files),
        Some(Action::Export(arguments)) => export::run(&arguments, &files),
        Some(Action::Inspect(arguments)) => inspect::run(&arguments),
        Some(Action::Bench { seconds, scale, backend, .. }) => block_on(async {
            let report = bench::measure(&open_devices(backend.settings()).await?, seconds.into(), scale).await?;
            print_json(&report)
        }),
    };
    outcome.map_or_else(
        |error| {
            tell(format_args!("error: {error}"));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// A reader that has seen enough, such as `head`, is no error.
fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::File(format!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

fn print_json(report: &impl serde::Serialize) -> Result<()> {
    print(&(serde_json::to_string_pretty(report).expect("a report is plain data") + "\n"))
}

fn progress_bar(len: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg} {eta} left").expect("the template is sound");
    ProgressBar::new(len).with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
}
