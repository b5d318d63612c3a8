//! No command writes over a file that it reads, or writes two outputs to one file.
//!
//! No list of a command's inputs is kept by hand. [`super::read`], which every input passes through, records each as it
//! is read, and an [`OutputFile`] can only be had from that record. The two are compared whichever comes first.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::atomic_file::AtomicFile;
use crate::error::{Error, Result};

#[derive(Default)]
struct Record {
    inputs: Vec<PathBuf>,
    outputs: Vec<AtomicFile>,
}

/// The window and the library keep none.
static RECORD: Mutex<Option<Record>> = Mutex::new(None);

fn record() -> MutexGuard<'static, Option<Record>> {
    RECORD.lock().unwrap_or_else(PoisonError::into_inner)
}

fn refuse_overwriting(output: &AtomicFile, role: &str, other: &Path) -> Result<()> {
    if !output.is_same_as(other) {
        return Ok(());
    }
    let output = output.path().display();
    let other = other.display();
    Err(Error::File(format!("writing {output} would overwrite {role}, {other}; give it a file of its own")))
}

impl Record {
    fn add_input(&mut self, path: &Path) -> Result<()> {
        self.outputs.iter().try_for_each(|output| refuse_overwriting(output, "an input", path))?;
        self.inputs.push(path.into());
        Ok(())
    }

    fn add_output(&mut self, output: &AtomicFile, replaces: impl Fn(&Path) -> bool) -> Result<()> {
        let mut kept = self.inputs.iter().filter(|input| !replaces(input));
        kept.try_for_each(|input| refuse_overwriting(output, "an input", input))?;
        self.outputs.iter().try_for_each(|other| refuse_overwriting(output, "another output", other.path()))?;
        self.outputs.push(output.clone());
        Ok(())
    }
}

pub(super) fn note_input(path: &Path) -> Result<()> {
    record().as_mut().map_or(Ok(()), |record| record.add_input(path))
}

/// The files of this process's command. They are recorded until it is dropped.
pub struct CommandFiles(());

impl CommandFiles {
    pub fn start() -> Self {
        *record() = Some(Record::default());
        Self(())
    }

    pub fn output(&self, path: &Path) -> Result<OutputFile> {
        self.output_replacing(path, |_| false)
    }

    /// The same, after making any folders that lead to it.
    pub fn output_in_new_folder(&self, path: &Path) -> Result<OutputFile> {
        let made = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        made.map_err(|error| Error::File(format!("cannot write {}: {error}", path.display())))?;
        self.output(path)
    }

    /// An output that is meant to take the place of those inputs so far which `replaces` accepts.
    pub fn output_replacing(&self, path: &Path, replaces: impl Fn(&Path) -> bool) -> Result<OutputFile> {
        let file = AtomicFile::new(path)?;
        record().get_or_insert_default().add_output(&file, replaces)?;
        Ok(OutputFile(file))
    }
}

impl Drop for CommandFiles {
    fn drop(&mut self) {
        *record() = None;
    }
}

/// A file that can be written, and is no other file of its command.
pub struct OutputFile(AtomicFile);

impl OutputFile {
    /// Refuses to be a file that the command does not read, but that the user still needs. `role` says what it is.
    pub fn spare(&self, role: &str, path: &Path) -> Result<()> {
        refuse_overwriting(self, role, path)
    }
}

impl Deref for OutputFile {
    type Target = AtomicFile;

    fn deref(&self) -> &AtomicFile {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_not_both_input_and_output_in_either_order() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let output = AtomicFile::new(file.path()).unwrap();

        let mut read_first = Record::default();
        read_first.add_input(file.path()).unwrap();
        let refusal = read_first.add_output(&output, |_| false).unwrap_err();
        assert!(refusal.to_string().contains("would overwrite an input"), "{refusal}");

        let mut read_last = Record::default();
        read_last.add_output(&output, |_| false).unwrap();
        assert_eq!(read_last.add_input(file.path()), Err(refusal));
    }
}
