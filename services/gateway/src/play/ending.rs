use zoned_proto::v1::Closed;

/// Why a session is over.
pub(super) enum Ending {
    /// The client has gone, so there is nobody to tell.
    Left,
    Closed(Closed),
}

pub(super) fn close(reason: &str, message: impl ToString) -> Ending {
    Ending::Closed(Closed { reason: reason.into(), message: message.to_string() })
}
