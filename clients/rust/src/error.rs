/// Why a call did not succeed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The server refused a request for this reason. The session goes on.
    #[error("refused: {0}")]
    Refused(String),
    /// The server ended the session.
    #[error("{message} ({reason})")]
    #[non_exhaustive]
    Closed {
        /// For programs, such as `unauthenticated` or `taken_over`.
        reason: String,
        /// For people.
        message: String,
    },
    /// The gateway cannot be reached.
    #[error("{0}")]
    Disconnected(String),
    /// The server sent something that this client cannot read.
    #[error("the server broke the protocol: {0}")]
    Protocol(String),
    /// This many events, or game messages, were dropped because they were not read in time. The
    /// session goes on.
    #[error("{0} events were not read in time")]
    EventsMissed(u64),
}

impl Error {
    /// A stable word for programs, such as `out_of_reach`.
    pub fn reason(&self) -> &str {
        match self {
            Self::Refused(reason) | Self::Closed { reason, .. } => reason,
            Self::Disconnected(_) => "disconnected",
            Self::Protocol(_) => "protocol_error",
            Self::EventsMissed(_) => "events_missed",
        }
    }

    /// Whether connecting again may help.
    pub(crate) fn is_transient(&self) -> bool {
        matches!(self.reason(), "disconnected" | "unavailable" | "too_slow")
    }
}
