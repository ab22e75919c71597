//! Getting a session into its player's zone, wherever that now runs.

use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until, timeout};
use zoned_proto::v1::play_response::Message as ToClient;
use zoned_proto::v1::session_output::Output;
use zoned_proto::v1::{Join, PlayResponse};

use crate::link::Attachment;
use crate::router::Router;
use crate::session::{Ending, close};

/// How long a zone is looked for before giving up.
pub(crate) const ZONE_PATIENCE: Duration = Duration::from_secs(10);

/// The least time between two attempts, so that a zone which keeps crashing is not spun on.
pub(crate) const RETRY_PAUSE: Duration = Duration::from_millis(150);

pub(crate) struct Attacher<'a> {
    router: &'a Router,
    join: Join,
    next_attempt: Instant,
}

pub(crate) struct Attached {
    pub(crate) attachment: Attachment,
    pub(crate) zone: String,
    pub(crate) first_message: ToClient,
}

impl<'a> Attacher<'a> {
    pub(crate) fn new(router: &'a Router, join: Join) -> Self {
        Self { router, join, next_attempt: Instant::now() }
    }

    /// The client has these now, so the next zone need not send them.
    pub(crate) fn note_documents(&mut self, hashes: impl Iterator<Item = String>) {
        self.join.known_documents.extend(hashes);
    }

    pub(crate) async fn attach(&mut self) -> Result<Attached, Ending> {
        sleep_until(self.next_attempt).await;
        let (started, mut failed_attempts) = (Instant::now(), 0);
        loop {
            let why = match self.attempt(failed_attempts).await {
                Ok((attachment, zone, first)) => match judge(first)? {
                    Ok(first_message) => {
                        (self.join.resume, self.next_attempt) =
                            (true, Instant::now() + RETRY_PAUSE);
                        return Ok(Attached { attachment, zone, first_message });
                    }
                    Err(why) => why,
                },
                Err(why) => why,
            };
            if started.elapsed() >= ZONE_PATIENCE {
                tracing::warn!(player = self.join.player, "cannot reach the player's zone: {why}");
                return Err(close("unavailable", why));
            }
            failed_attempts += 1;
            sleep(RETRY_PAUSE).await;
        }
    }

    async fn attempt(
        &self,
        failed_attempts: usize,
    ) -> Result<(Attachment, String, Option<Output>), String> {
        let (zone, rescue_from) = self.router.zone_of(&self.join.player).await?;
        let link = self.router.link_to(&self.router.node_for(&zone, failed_attempts).await?)?;
        let mut attachment =
            link.attach(Join { zone: zone.clone(), rescue_from, ..self.join.clone() });
        let first = timeout(ZONE_PATIENCE, attachment.next())
            .await
            .map_err(|_| "the zone did not answer")?;
        Ok((attachment, zone, first))
    }
}

/// Sorts a zone's output into the session's end, the reason for a detachment, or a message.
pub(crate) fn judge(output: Option<Output>) -> Result<Result<ToClient, String>, Ending> {
    match output.ok_or_else(|| close("too_slow", "the client has fallen too far behind"))? {
        Output::Play(PlayResponse { message: Some(ToClient::Closed(closed)) }) => {
            Err(Ending::Closed(closed))
        }
        Output::Play(PlayResponse { message }) => {
            Ok(message.ok_or_else(|| "the node sent an unknown message".into()))
        }
        Output::Detached(why) => Ok(Err(why)),
    }
}
