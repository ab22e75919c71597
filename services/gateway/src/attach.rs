//! Getting a session into its player's zone, wherever that now runs.

use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until, timeout};
use zoned_proto::v1::play_response::Message as ToClient;
use zoned_proto::v1::session_output::Output;
use zoned_proto::v1::{HandedOver, Join, PlayResponse};
use zoned_store::Node;

use crate::link::Attachment;
use crate::router::{Detour, Router};
use crate::session::{Ending, close};

/// How long a zone is looked for before giving up.
pub(crate) const ZONE_PATIENCE: Duration = Duration::from_secs(10);

/// The same for a session that has been playing, which a long lease or outage should not end.
const FAILOVER_PATIENCE: Duration = Duration::from_secs(30);

/// The least time between two attachments, so that a session which is let go at once does not spin.
const MIN_STAY: Duration = Duration::from_millis(20);

/// The first retries come soon, because a handover is over in milliseconds.
pub(crate) fn pause_after(failed_attempts: usize) -> Duration {
    Duration::from_millis(5 << failed_attempts.min(5))
}

pub(crate) struct Attacher<'a> {
    router: &'a Router,
    join: Join,
    next_attempt: Instant,
    /// Whether the player's own zone has just refused them for being full.
    is_shut_out: bool,
    /// The zone and node for the next attempt, if a handover has named them.
    forwarded: Option<(String, Node)>,
}

pub(crate) struct Attached {
    pub(crate) attachment: Attachment,
    pub(crate) zone: String,
    pub(crate) first_message: ToClient,
}

impl<'a> Attacher<'a> {
    pub(crate) fn new(router: &'a Router, join: Join) -> Self {
        Self { router, join, next_attempt: Instant::now(), is_shut_out: false, forwarded: None }
    }

    /// The client has these now, so the next zone need not send them.
    pub(crate) fn note_documents(&mut self, hashes: impl Iterator<Item = String>) {
        self.join.known_documents.extend(hashes);
    }

    pub(crate) fn forward(
        &mut self,
        zone: &str,
        HandedOver { name, incarnation, address }: HandedOver,
    ) {
        self.forwarded = Some((zone.into(), Node { name, incarnation, address }));
    }

    pub(crate) async fn attach(&mut self) -> Result<Attached, Ending> {
        sleep_until(self.next_attempt).await;
        let patience = if self.join.rejoin { FAILOVER_PATIENCE } else { ZONE_PATIENCE };
        let (started, mut failed_attempts) = (Instant::now(), 0);
        loop {
            let why = match self.attempt(failed_attempts).await {
                Ok((_, zone, Some(first)))
                    if is_full(&first) && *zone != *self.router.world().start_zone =>
                {
                    self.is_shut_out = true;
                    format!("zone {zone:?} is full")
                }
                Ok((attachment, zone, first)) => match judge(first)? {
                    Ok(first_message) => {
                        (self.join.resume, self.join.rejoin) = (true, true);
                        (self.next_attempt, self.is_shut_out) = (Instant::now() + MIN_STAY, false);
                        return Ok(Attached { attachment, zone, first_message });
                    }
                    Err(why) => why,
                },
                Err(why) => why,
            };
            if started.elapsed() >= patience {
                tracing::warn!(player = self.join.player, "cannot reach the player's zone: {why}");
                return Err(close("unavailable", why));
            }
            sleep(pause_after(failed_attempts)).await;
            failed_attempts += 1;
        }
    }

    async fn attempt(
        &mut self,
        failed_attempts: usize,
    ) -> Result<(Attachment, String, Option<Output>), String> {
        let (zone, node, rescue_from) = match self.forwarded.take() {
            Some((zone, node)) => (zone, node, None),
            None => self.locate(failed_attempts).await?,
        };
        let link = self.router.link_to(&node)?;
        let mut attachment =
            link.attach(Join { zone: zone.clone(), rescue_from, ..self.join.clone() });
        let first = timeout(ZONE_PATIENCE, attachment.next())
            .await
            .map_err(|_| "the zone did not answer")?;
        Ok((attachment, zone, first))
    }

    /// The zone to join, its node, and the zone that the character has to be taken from, if any.
    ///
    /// From a zone that cannot run or is full, a player goes to the one that it is a copy of, or else to the start.
    async fn locate(
        &self,
        failed_attempts: usize,
    ) -> Result<(String, Node, Option<String>), String> {
        let (store, world) = (&self.router.store, self.router.world());
        let character = store.character(&self.join.player).await.map_err(|it| it.to_string())?;
        let own = character.map_or_else(|| world.start_zone.to_string(), |it| it.zone);
        let original = own.split_once(':').map(|(prefix, _)| prefix);
        let zones = [&*own].into_iter().chain(original).filter(|_| !self.is_shut_out);
        for zone in zones.chain([&*world.start_zone]) {
            match self.router.node_for(zone, failed_attempts).await {
                Ok(node) => return Ok((zone.into(), node, (zone != own).then(|| own.clone()))),
                Err(Detour::ForNow(why)) => return Err(why),
                Err(Detour::Gone | Detour::Quarantined) => {}
            }
        }
        Err(format!("the start zone {:?} is quarantined", world.start_zone))
    }
}

fn is_full(output: &Output) -> bool {
    matches!(output, Output::Play(PlayResponse { message: Some(ToClient::Closed(it)) }) if it.reason == "zone_full")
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
        Output::HandedOver(_) => Ok(Err("the zone has been handed over".into())),
        Output::Crashed(_) => Ok(Err("the zone has crashed".into())),
    }
}
