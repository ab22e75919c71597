//! The node's end of the stream that carries one gateway's sessions.
//!
//! Nothing here waits for a zone, so no zone can hold up the inputs of another.

mod outbox;
mod translate;

use std::sync::Arc;

use futures_util::stream::{self, BoxStream, StreamExt};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tokio::sync::Notify;
use tokio_util::sync::{CancellationToken, DropGuard};
use tonic::{Status, Streaming};
use zoned_actors::{Delivery, Session, SupervisorError, ZoneError};
use zoned_content::LookupError;
use zoned_proto::v1::session_input::Input;
use zoned_proto::v1::{Join, LinkRequest, LinkResponse, SessionInput, SessionOutput};
use zoned_store::Login;
use zoned_telemetry::metrics::{self, Share};
use zoned_telemetry::{Span, SpanKind};
use zoned_zone::Account;

use self::outbox::{Outbox, Output};
use crate::hosting::Hosting;

/// Why the link detaches a session.
#[derive(Debug, thiserror::Error)]
enum LinkError {
    #[error("the node's world differs: {0}")]
    UnknownZone(#[from] LookupError),
    #[error("the node does not know this request")]
    UnknownRequest,
    #[error(transparent)]
    Supervisor(#[from] SupervisorError),
    #[error(transparent)]
    Zone(#[from] ZoneError),
}

/// The direction from the gateway to the zones.
struct Reader {
    hosting: Hosting,
    writer: Arc<Writer>,
    /// Until the gateway's `Leave`, which follows every `Join`.
    sessions: FxHashMap<u64, Session>,
}

/// The direction from the zones to the gateway.
#[derive(Default)]
struct Writer {
    outbox: Mutex<Outbox>,
    has_outputs: Notify,
    /// The gateway sends no more. What waits for it is still sent.
    finished: CancellationToken,
    /// Both directions end at once, and the link's sessions join again.
    broken: CancellationToken,
}

/// The stream that the gateway reads. Dropping it breaks the link.
struct Responses {
    writer: Arc<Writer>,
    depth: Share,
    _breaks: DropGuard,
}

pub(crate) fn open(
    hosting: Hosting,
    inputs: Streaming<LinkRequest>,
) -> BoxStream<'static, Result<LinkResponse, Status>> {
    let writer = Arc::new(Writer::default());
    let broken = writer.broken.clone();
    let reader = Reader { hosting, writer: writer.clone(), sessions: FxHashMap::default() };
    tokio::spawn(broken.clone().run_until_cancelled_owned(reader.read(inputs)));

    let depth = metrics::get().queue("link");
    let responses = Responses { writer, depth, _breaks: broken.clone().drop_guard() };
    let responses = stream::unfold(responses, async |mut it| Some((Ok(it.next().await?), it)));
    responses.take_until(broken.cancelled_owned()).boxed()
}

fn session_output(Output { session, delivery }: Output) -> SessionOutput {
    SessionOutput { session, output: Some(translate::output(delivery)) }
}

impl Reader {
    async fn read(mut self, mut batches: Streaming<LinkRequest>) {
        let _finishes = self.writer.finished.clone().drop_guard();
        while let Ok(Some(LinkRequest { inputs })) = batches.message().await {
            for SessionInput { session, input, traceparent } in inputs {
                if let Err(error) = self.apply_input(session, input, &traceparent) {
                    self.sessions.remove(&session);
                    self.writer.send(session, Delivery::Detached(error.to_string()));
                }
            }
        }
    }

    fn apply_input(
        &mut self,
        id: u64,
        input: Option<Input>,
        traceparent: &str,
    ) -> Result<(), LinkError> {
        match (input, self.sessions.get(&id)) {
            (Some(Input::Join(join)), _) => self.join(id, join)?,
            (Some(Input::Steer(steer)), Some(session)) => {
                session.steer(steer.number, &steer.zone, translate::intent(&steer))?
            }
            (Some(Input::Request(request)), Some(session)) => {
                let action = translate::action(request.action).ok_or(LinkError::UnknownRequest)?;
                let span = Span::join("zone.request", SpanKind::Server, traceparent);
                session.request(request.number, request.zone, action, span)?;
            }
            (Some(Input::Ack(ack)), Some(session)) => session.acknowledge(ack.tick)?,
            (Some(Input::Game(message)), Some(session)) => {
                session.message(message.kind, message.payload)?
            }
            (Some(Input::Leave(leave)), _) => {
                self.writer.outbox.lock().remove_session(id);
                if let Some(session) = self.sessions.remove(&id)
                    && leave.is_final
                {
                    session.leave();
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn join(&mut self, id: u64, join: Join) -> Result<(), LinkError> {
        let Join {
            zone,
            player,
            login,
            resume,
            rescue_from,
            connection,
            rejoin,
            known_documents,
            claims,
            display_name,
            wants_items,
            wants_patches,
        } = join;
        self.writer.outbox.lock().add_session(id, zone.as_str().into());
        self.hosting.host.levels().world().map_of(&zone)?;
        let zone = self.hosting.supervisor.open(&zone)?;
        let writer = self.writer.clone();
        let login =
            Login { player, id: login, resume, connection, rejoin, rescue_from, room: None };
        let account = Account::new(display_name.as_deref(), &claims);
        let session =
            zone.join(login, account, wants_patches, move |delivery| match &delivery {
                Delivery::Document(it) if known_documents.contains(&it.hash) => {}
                Delivery::Items(_) if !wants_items => {}
                _ => writer.send(id, delivery),
            })?;
        self.sessions.insert(id, session);
        Ok(())
    }
}

impl Writer {
    fn send(&self, session: u64, delivery: Delivery) {
        if self.broken.is_cancelled() {
            return;
        }
        let mut outbox = self.outbox.lock();
        if outbox.len() == 0 {
            self.has_outputs.notify_one();
        }
        if outbox.push(Output { session, delivery }).is_err() {
            self.broken.cancel();
        }
    }
}

impl Responses {
    async fn next(&mut self) -> Option<LinkResponse> {
        let Writer { outbox, has_outputs, finished, .. } = &*self.writer;
        loop {
            let has_finished = finished.is_cancelled();
            self.depth.set(outbox.lock().len());
            let batch = outbox.lock().next_batch();
            if !batch.is_empty() {
                return Some(LinkResponse {
                    outputs: batch.into_iter().map(session_output).collect(),
                });
            } else if has_finished {
                return None;
            }
            finished.run_until_cancelled(has_outputs.notified()).await;
        }
    }
}
