use tokio::task::JoinError;
use tonic::Status;
use zoned_actors::SupervisorError;
use zoned_store::StoreError;

/// Why a node did not start, or stopped by itself.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NodeError {
    /// The store failed at the start.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// Another process runs under the same name.
    #[error("another node named {name:?} is running at {address}; give each node its own --name")]
    NameTaken {
        /// The name.
        name: String,
        /// Where the other is.
        address: String,
    },
    /// The world was restored while the node ran, to one that has run other content.
    #[error("the restored world keeps its records under other names; start this node again")]
    OtherContent,
    /// The operating system refused the zones' threads.
    #[error("the node failed: {0}")]
    Threads(std::io::Error),
    /// The task that starts the supervisor ended early.
    #[error("the node failed: {0}")]
    Task(JoinError),
    /// The supervisor did not start.
    #[error("the node failed: {0}")]
    Supervisor(SupervisorError),
}

/// Tells a gateway that routing the call again may help.
pub(crate) fn aborted(error: impl ToString) -> Status {
    Status::aborted(error.to_string())
}

pub(crate) fn unavailable(error: impl ToString) -> Status {
    Status::unavailable(error.to_string())
}
