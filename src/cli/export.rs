use std::path::PathBuf;

use clap::Args;

use super::data_flags::DataFlags;
use super::output::spare_data_of;
use crate::error::{Error, Result};
use crate::lab::Model;
use crate::lab::model::export::for_pytorch;
use crate::native::CommandFiles;

#[derive(Args)]
pub struct Arguments {
    /// A checkpoint or pretrained:NAME
    model: PathBuf,
    /// Where to write the zip
    #[arg(long)]
    out: PathBuf,
    /// Where the model's data is now [default: where it was in training]
    #[arg(long)]
    data: Option<String>,
    #[command(flatten, next_help_heading = "Data files")]
    reading: DataFlags,
}

pub fn run(arguments: &Arguments, files: &CommandFiles) -> Result<()> {
    let out = files.output(&arguments.out)?;
    let model = Model::open(&arguments.model)?;
    let name = arguments.data.as_ref().unwrap_or(&model.experiment.data);
    let data = model.experiment.divide(&arguments.reading.load_for(&model, arguments.data.as_deref())?)?;
    if data.info != model.data {
        return Err(Error::Data(format!("{name} is not the data that this model was trained on")));
    }
    spare_data_of(&model, &out)?;
    out.write(&for_pytorch(&model, &data))
}
