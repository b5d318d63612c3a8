//! Keeps the model of `train` on the disk: now and then while it trains, and somewhere at the end.

use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::lab::Model;
use crate::native::{OutputFile, tell};

pub struct Saver {
    out: OutputFile,
    slim: bool,
    /// Between saves during training. Zero for none.
    interval: Duration,
    last_attempt: Instant,
    last_failed: bool,
    /// The step of the model that this run last wrote.
    pub saved_step: Option<u32>,
}

impl Saver {
    pub fn new(out: OutputFile, slim: bool, interval: Duration) -> Self {
        Self { out, slim, interval, last_attempt: Instant::now(), last_failed: false, saved_step: None }
    }

    pub fn is_due(&self) -> bool {
        !self.interval.is_zero() && !self.out.is_stream() && self.last_attempt.elapsed() >= self.interval
    }

    /// A failure does not stop the training, since the disk may have room again by the end.
    pub fn save_progress(&mut self, model: Model) {
        let step = model.step();
        let written = self.out.write(&self.encode(model));
        match &written {
            Ok(()) => self.saved_step = Some(step),
            Err(error) if !self.last_failed => tell(format_args!("warning: {error}; training goes on")),
            Err(_) => {}
        }
        self.last_failed = written.is_err();
        self.last_attempt = Instant::now();
    }

    /// If the file cannot be written, the error says where the model went instead.
    pub fn finish(self, model: Model) -> Result<()> {
        let step = model.step();
        let bytes = self.encode(model);
        let Err(error) = self.out.write(&bytes) else { return Ok(()) };
        let folders = [Some(".".into()), std::env::home_dir(), Some(std::env::temp_dir())];
        Err(Error::File(match folders.iter().flatten().find_map(|folder| write_new(folder, step, &bytes).ok()) {
            Some(path) => format!("{error}. The model of step {step} is in {} instead", path.display()),
            None => format!("{error}. Nor could the working, home or temporary folder take the model"),
        }))
    }

    fn encode(&self, model: Model) -> Vec<u8> {
        // A checkpoint without the optimiser's state holds only the average.
        Model {
            optimiser: model.optimiser.filter(|_| !self.slim),
            teacher: model.teacher.filter(|_| !self.slim),
            ..model
        }
        .to_bytes()
    }
}

/// Under a name that no file has yet.
fn write_new(folder: &Path, step: u32, bytes: &[u8]) -> io::Result<PathBuf> {
    let prefix = format!("backstep-{step}-");
    let mut file = tempfile::Builder::new().prefix(&prefix).suffix(".safetensors").tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file.keep()?.1)
}
