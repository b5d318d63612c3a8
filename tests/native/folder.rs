//! Runs the binary in a temporary folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub struct Folder {
    directory: TempDir,
    program: PathBuf,
}

impl Folder {
    pub fn new() -> Self {
        Self::with_program(env!("CARGO_BIN_EXE_backstep").into())
    }

    pub fn with_program(program: PathBuf) -> Self {
        Self { directory: TempDir::new().unwrap(), program }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// A process with a time limit, which hears a hangup even if the tests run under `nohup`.
    fn prepare(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path(""));
        // SAFETY: both calls are async-signal-safe.
        #[cfg(unix)]
        unsafe {
            const MOST_SECONDS: u32 = 300;
            std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                libc::alarm(MOST_SECONDS);
                Ok(())
            });
        }
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.prepare(&self.program);
        command.args(arguments.split(' '));
        command
    }

    /// The same, started by a shell that has run `setup`.
    #[cfg(unix)]
    pub fn command_after(&self, setup: &str, arguments: &str) -> Command {
        let mut command = self.prepare(Path::new("sh"));
        command.args(["-c", &format!("{setup} && exec \"$0\" {arguments}")]);
        command.arg(&self.program);
        command
    }

    /// Whether it succeeded, its standard output and its standard error.
    fn run(&self, arguments: &str) -> (bool, String, String) {
        let output = self.command(arguments).output().unwrap();
        let out = String::from_utf8(output.stdout).unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        assert!(!errors.contains("panicked"), "{arguments}: {errors}");
        (output.status.success(), out, errors)
    }

    pub fn succeed(&self, arguments: &str) -> String {
        let (succeeded, out, errors) = self.run(arguments);
        assert!(succeeded, "{arguments}: {errors}");
        out
    }

    pub fn refuse(&self, arguments: &str, cause: &str) {
        let (succeeded, out, errors) = self.run(arguments);
        assert!(!succeeded && out.is_empty() && errors.contains(cause), "{arguments}: {errors}");
    }
}

/// The array's shape and its values.
pub fn read_npy(path: &Path) -> (Vec<u64>, Vec<f32>) {
    let file = npyz::NpyFile::new(std::fs::File::open(path).unwrap()).unwrap();
    (file.shape().to_vec(), file.into_vec().unwrap())
}
