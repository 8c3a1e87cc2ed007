//! Why a line could not run to its end.

/// What ends a script at once, whatever `not` or `||` surrounds it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ShellError {
    /// A command is missing or misused. The test fails, with status 127.
    #[error("{0}")]
    Command(String),
    /// The script could not be carried out. The test is unresolved.
    #[error("{0}")]
    Script(String),
    #[error("stopped")]
    Stopped,
}

impl ShellError {
    pub(super) fn shortage(cause: impl std::fmt::Display) -> Self {
        Self::Script(format!("remarklit could not carry out this command: {cause}"))
    }
}
