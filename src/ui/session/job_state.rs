#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JobState {
    Running,
    Complete,
    /// By the user.
    Stopped,
    /// Or was refused before it began.
    Failed,
}

impl JobState {
    pub fn ended(failure: &Option<String>) -> Self {
        if failure.is_some() { Self::Failed } else { Self::Complete }
    }
}
