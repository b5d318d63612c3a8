use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::data_flags::DataFlags;
use super::output::spare_data_of;
use crate::data::Dataset;
use crate::error::{Error, Result};
use crate::lab::Model;
use crate::lab::model::diffusers;
use crate::lab::model::export::for_pytorch;
use crate::native::CommandFiles;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ExportFormat {
    Pytorch,
    Diffusers,
}

#[derive(Args)]
pub struct Arguments {
    /// A checkpoint, pretrained:NAME or a model of diffusers
    model: PathBuf,
    /// pytorch is a zip with the data and a script. diffusers is a folder for DDPMPipeline.from_pretrained, and needs a unet2d network
    #[arg(long, default_value = "pytorch")]
    format: ExportFormat,
    /// Where to write the zip or the folder
    #[arg(long)]
    out: PathBuf,
    /// Where the model's data is now [default: where it was in training]
    #[arg(long)]
    data: Option<String>,
    #[command(flatten, next_help_heading = "Data files")]
    reading: DataFlags,
}

pub fn run(arguments: &Arguments, files: &CommandFiles) -> Result<()> {
    if arguments.format == ExportFormat::Diffusers {
        return write_folder(&Model::open(&arguments.model)?, &arguments.out, files);
    }
    let out = files.output(&arguments.out)?;
    let model = Model::open(&arguments.model)?;
    let name = arguments.data.as_ref().unwrap_or(&model.experiment.data);
    let data = match model.experiment.unet2d {
        Some(_) => Dataset::absent(model.data.clone()),
        None => model.experiment.divide(&arguments.reading.load_for(&model, arguments.data.as_deref())?)?,
    };
    if data.info != model.data {
        return Err(Error::Data(format!("{name} is not the data that this model was trained on")));
    }
    spare_data_of(&model, &out)?;
    out.write(&for_pytorch(&model, &data))
}

/// Only into an empty folder, since the names of the files are not the user's choice.
fn write_folder(model: &Model, folder: &Path, files: &CommandFiles) -> Result<()> {
    let contents = diffusers::write(model)?;
    if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::File(format!("{} already holds files; give --out a new or empty folder", folder.display())));
    }
    for file in contents {
        files.output_in_new_folder(&folder.join(&file.name))?.write(&file.bytes)?;
    }
    Ok(())
}
