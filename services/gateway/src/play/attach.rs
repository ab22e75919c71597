//! Getting a session into its player's zone, wherever that now runs.

use std::time::Duration;

use backon::RetryableWithContext;
use tokio::time::{Instant, sleep_until, timeout};
use zoned_proto::v1::play_response::Message as ToClient;
use zoned_proto::v1::{Closed, Join};
use zoned_store::{Node, StoreError};

use super::ending::{Ending, close};
use crate::dialler::InvalidAddress;
use crate::link::{Attachment, Delivery, Detachment};
use crate::live_world::LiveWorld;
use crate::retry::{ZONE_BACKOFF, ZONE_TIMEOUT, jittered};
use crate::router::{RouteError, Router};

/// How long a zone is looked for on behalf of a session that has been playing, which a long lease
/// or outage should not end.
const FAILOVER_TIMEOUT: Duration = Duration::from_secs(30);

/// The least time between two attachments, so that a session which is let go at once does not spin.
const MIN_STAY: Duration = Duration::from_millis(20);

/// The least pause after a link has failed many sessions at once.
const LINK_FAILURE_PAUSE: Duration = Duration::from_millis(20);

pub(super) struct Attacher<'a> {
    router: &'a Router,
    world: &'a LiveWorld,
    join: Join,
    next_attempt: Instant,
    /// Since the last attachment.
    failed_attempts: usize,
    /// Whether the player's own zone has just refused them for being full.
    is_shut_out: bool,
    /// For the next attempt, if a handover has named it.
    forwarded: Option<Destination>,
}

pub(super) struct Attached {
    pub(super) attachment: Attachment,
    pub(super) zone: String,
    pub(super) first_message: ToClient,
}

struct Destination {
    zone: String,
    node: Node,
    /// The zone that the character has to be taken from, if it is another.
    rescue_from: Option<String>,
}

/// Why one attempt to join a zone failed. Only `Refused` is final.
#[derive(Debug, thiserror::Error)]
enum AttachError {
    #[error("{}", .0.message)]
    Refused(Closed),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Route(#[from] RouteError),
    #[error("the start zone {0:?} is quarantined")]
    StartQuarantined(String),
    #[error(transparent)]
    Address(#[from] InvalidAddress),
    #[error("the zone did not answer")]
    Timeout,
    #[error("zone {0:?} is full")]
    ZoneFull(String),
    #[error(transparent)]
    Detached(#[from] Detachment),
}

impl<'a> Attacher<'a> {
    pub(super) fn new(router: &'a Router, world: &'a LiveWorld, join: Join) -> Self {
        Self {
            router,
            world,
            join,
            next_attempt: Instant::now(),
            failed_attempts: 0,
            is_shut_out: false,
            forwarded: None,
        }
    }

    /// The client has these now, so the next zone need not send them.
    pub(super) fn note_documents(&mut self, hashes: impl Iterator<Item = String>) {
        self.join.known_documents.extend(hashes);
    }

    /// How the session left `zone` decides where and when the next attempt is made.
    pub(super) fn note_detachment(&mut self, zone: &str, detachment: Detachment) {
        match detachment {
            Detachment::HandedOver(node) => {
                self.forwarded = Some(Destination { zone: zone.into(), node, rescue_from: None });
            }
            Detachment::LinkLost(_) | Detachment::LinkFull => {
                self.next_attempt = Instant::now() + jittered(LINK_FAILURE_PAUSE);
            }
            Detachment::ByNode(_) | Detachment::Crashed | Detachment::UnknownMessage => {}
        }
    }

    pub(super) async fn attach(&mut self) -> Result<Attached, Ending> {
        sleep_until(self.next_attempt).await;
        let deadline =
            Instant::now() + if self.join.rejoin { FAILOVER_TIMEOUT } else { ZONE_TIMEOUT };
        let (_, outcome) = Self::count_attempt
            .retry(ZONE_BACKOFF)
            .context(&mut *self)
            .when(|error| !matches!(error, AttachError::Refused(_)) && Instant::now() < deadline)
            .await;
        match outcome {
            Ok(attached) => {
                self.join.resume = true;
                self.join.rejoin = true;
                self.next_attempt = Instant::now() + MIN_STAY;
                self.failed_attempts = 0;
                self.is_shut_out = false;
                Ok(attached)
            }
            Err(AttachError::Refused(closed)) => Err(Ending::Closed(closed)),
            Err(why) => {
                tracing::warn!(player = self.join.player, "cannot reach the player's zone: {why}");
                Err(close("unavailable", why))
            }
        }
    }

    /// It hands `self` back, which is how backon lends state to one attempt after another.
    async fn count_attempt(&mut self) -> (&mut Self, Result<Attached, AttachError>) {
        let outcome = self.attempt().await;
        self.failed_attempts += usize::from(outcome.is_err());
        (self, outcome)
    }

    async fn attempt(&mut self) -> Result<Attached, AttachError> {
        let Destination { zone, node, rescue_from } = match self.forwarded.take() {
            Some(destination) => destination,
            None => self.locate().await?,
        };
        let link = self.router.link_to(&node)?;
        let mut attachment =
            link.attach(Join { zone: zone.clone(), rescue_from, ..self.join.clone() });
        match timeout(ZONE_TIMEOUT, attachment.next()).await.map_err(|_| AttachError::Timeout)? {
            Delivery::Message(first_message) => Ok(Attached { attachment, zone, first_message }),
            Delivery::Closed(closed)
                if closed.reason == "zone_full" && *zone != *self.world.get().start_zone =>
            {
                self.is_shut_out = true;
                Err(AttachError::ZoneFull(zone))
            }
            Delivery::Closed(closed) => Err(AttachError::Refused(closed)),
            Delivery::Detached(detachment) => Err(detachment.into()),
        }
    }

    /// From a zone that cannot run or is full, a player goes to the one that it is a copy of, or else
    /// to the start.
    async fn locate(&self) -> Result<Destination, AttachError> {
        let start = self.world.get().start_zone.to_string();
        let own = self.router.zone_of(&self.join.player).await?.unwrap_or_else(|| start.clone());
        let mut zones = Vec::new();
        if !self.is_shut_out {
            zones.push(&*own);
            if let Some((original, _)) = own.split_once(':') {
                zones.push(original);
            }
        }
        zones.push(&start);
        for zone in zones {
            match self.router.node_for(zone, self.failed_attempts).await {
                Ok(node) => {
                    let rescue_from = (zone != own).then(|| own.clone());
                    return Ok(Destination { zone: zone.into(), node, rescue_from });
                }
                Err(RouteError::Gone(_) | RouteError::Quarantined(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Err(AttachError::StartQuarantined(start))
    }
}
