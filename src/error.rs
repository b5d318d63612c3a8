use std::fmt::Display;

/// Why something could not be done, in words meant for the user.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is outside its range, or makes no sense beside another.
    #[error("{0}")]
    Setting(String),
    /// A data set could not be read or used.
    #[error("{0}")]
    Data(String),
    /// A checkpoint could not be read.
    #[error("{0}")]
    Checkpoint(String),
    /// The compute device is missing, or failed.
    #[error("{0}")]
    Device(String),
    /// The compute device stopped in the middle of its work.
    #[error("{0}")]
    Lost(String),
    /// Training or sampling left the range of sound numbers.
    #[error("{0}")]
    Diverged(String),
    /// A file could not be read or written.
    #[error("{0}")]
    File(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Refuses a setting outside `low..=high`, and NaN.
pub fn check_range<T: PartialOrd + Display>(name: &str, value: T, low: T, high: T) -> Result<()> {
    if value >= low && value <= high {
        return Ok(());
    }
    Err(Error::Setting(format!("{name} must be from {low} to {high}, not {value}")))
}
