//! A session's start: its hello, and whether there is room for it.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;
use zoned_credentials::Verified;
use zoned_ids::{MAX_NAME_BYTES, NameError, check_name};
use zoned_proto::PROTOCOL_VERSION;
use zoned_proto::v1::play_request::Message as FromClient;
use zoned_proto::v1::{Hello, Join, PlayRequest};
use zoned_store::StoreError;
use zoned_telemetry::metrics::{self, Label, Share};

use super::ending::{Ending, close};
use super::transport::{ReceiveError, Transport};
use crate::admission::{Admission, AdmissionError};
use crate::invisible;
use crate::limits::Limits;
use crate::router::Router;

/// Documents that a hello may name.
const MAX_KNOWN_DOCUMENTS: usize = 64;

pub(super) struct Greeter {
    admission: Admission,
    router: Arc<Router>,
    hello_timeout: Duration,
    max_sessions: usize,
    /// A permit for each session that has yet to say hello.
    awaiting_hello: Semaphore,
    /// A permit for each that has.
    logged_in: Semaphore,
}

/// A session's place among those that the gateway takes.
pub(super) struct SessionSlot<'a> {
    _permit: SemaphorePermit<'a>,
    _counted: Share,
}

/// Why a connection does not become a session.
#[derive(Debug, thiserror::Error)]
enum HelloError {
    #[error("this gateway has all the sessions that it takes, {0}")]
    Full(usize),
    #[error("no hello came within {} ms", .0.as_millis())]
    Timeout(Duration),
    #[error(transparent)]
    Unreadable(#[from] ReceiveError),
    #[error("the first message must be a hello")]
    NotAHello,
    #[error("the client speaks protocol version {0} and this gateway {PROTOCOL_VERSION}")]
    ProtocolMismatch(u32),
    #[error(transparent)]
    Credential(#[from] AdmissionError),
    #[error("the player's name has the invisible character U+{:04X}", u32::from(*.0))]
    InvisibleName(char),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the login to resume {0}")]
    InvalidLogin(NameError),
    #[error("a hello names at most {MAX_KNOWN_DOCUMENTS} documents")]
    TooManyDocuments,
}

impl Greeter {
    pub(super) fn new(admission: Admission, router: Arc<Router>, limits: &Limits) -> Self {
        Self {
            admission,
            router,
            hello_timeout: limits.handshake,
            max_sessions: limits.max_sessions,
            awaiting_hello: Semaphore::new(limits.max_sessions),
            logged_in: Semaphore::new(limits.max_sessions),
        }
    }

    pub(super) async fn greet<T: Transport>(
        &self,
        transport: &mut T,
    ) -> Result<(Join, SessionSlot<'_>), Ending> {
        let full = |_| refuse(HelloError::Full(self.max_sessions));
        let _waiting = self.awaiting_hello.try_acquire().map_err(full)?;
        let first = timeout(self.hello_timeout, transport.receive()).await;
        let first = first.map_err(|_| refuse(HelloError::Timeout(self.hello_timeout)))?;
        let join = self.admit(first.ok_or(Ending::Left)?).await.map_err(refuse)?;

        let permit = self.logged_in.try_acquire().map_err(full)?;
        let mut counted = Share::of(&metrics::get().sessions, Label::new("transport", T::NAME));
        counted.set(1);
        Ok((join, SessionSlot { _permit: permit, _counted: counted }))
    }

    async fn admit(&self, first: Result<PlayRequest, ReceiveError>) -> Result<Join, HelloError> {
        let Some(FromClient::Hello(hello)) = first?.message else {
            return Err(HelloError::NotAHello);
        };
        let Hello {
            protocol_version,
            credential,
            resume_login,
            known_documents,
            wants_items,
            wants_patches,
        } = hello;
        if protocol_version != PROTOCOL_VERSION {
            return Err(HelloError::ProtocolMismatch(protocol_version));
        }
        let Verified { player, claims } = self.admission.identify(credential).await?;
        let spelt_out = self.check_visible(&player).await?;
        let display_name = self.admission.display_name(&claims).map(Into::into).or(spelt_out);
        let resume = !resume_login.is_empty();
        let login =
            if resume { resume_login } else { format!("{:016x}", zoned_store::random_id()) };
        check_name(&login).map_err(HelloError::InvalidLogin)?;
        if known_documents.len() > MAX_KNOWN_DOCUMENTS {
            return Err(HelloError::TooManyDocuments);
        }
        let connection = zoned_store::random_id();
        Ok(Join {
            player,
            login,
            resume,
            connection,
            known_documents,
            wants_items,
            wants_patches,
            display_name,
            claims: serde_json::Value::Object(claims).to_string(),
            ..Join::default()
        })
    }

    /// Refuses a new player whose name has invisible characters. One who already has a character keeps
    /// it, and this returns what others are shown instead.
    async fn check_visible(&self, player: &str) -> Result<Option<String>, HelloError> {
        let Some(character) = invisible::first(player) else { return Ok(None) };
        if self.router.zone_of(player).await?.is_none() {
            return Err(HelloError::InvisibleName(character));
        }
        let mut shown = invisible::spelt_out(player);
        shown.truncate(shown.floor_char_boundary(MAX_NAME_BYTES));
        Ok(Some(shown))
    }
}

/// Counts a refusal, and words it for the client.
fn refuse(error: HelloError) -> Ending {
    let reason = match &error {
        // Clients take this as a reason to try again, and may then reach another gateway.
        HelloError::Full(_) | HelloError::Store(_) => "unavailable",
        HelloError::InvisibleName(_) => "unauthenticated",
        HelloError::ProtocolMismatch(_) => "protocol_mismatch",
        HelloError::Credential(error) => error.reason(),
        _ => "bad_message",
    };
    metrics::get().refuse(match error {
        HelloError::Full(_) => "too_many_sessions",
        HelloError::Timeout(_) => "handshake_timeout",
        _ => reason,
    });
    close(reason, error)
}
