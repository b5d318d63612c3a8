//! The outputs of a command that takes a model.

use std::path::Path;

use crate::error::Result;
use crate::lab::Model;
use crate::native::{self, OutputFile};

/// Refuses an output that is the data which the model needs to train on, though this command may not read it.
pub fn spare_data_of(model: &Model, output: &OutputFile) -> Result<()> {
    let name = &model.experiment.data;
    // In a folder, earlier outputs would pass for data.
    if Path::new(name).is_dir() {
        return Ok(());
    }
    let mut paths = native::data_paths(name, &model.data.reading).into_iter().filter(|path| path.exists());
    paths.try_for_each(|path| output.spare("the model's data", &path))
}
