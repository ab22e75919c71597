//! The node's end of the stream that carries one gateway's sessions.

use std::collections::HashMap;

use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tonic::{Status, Streaming};
use zoned_actors::{Delivery, Session};
use zoned_proto::v1::session_input::Input;
use zoned_proto::v1::{Join, LinkRequest, LinkResponse, SessionInput, SessionOutput};
use zoned_store::Login;
use zoned_telemetry::{Span, SpanKind, metrics};

use crate::service::Service;
use crate::translate;

/// Outputs that may wait for a gateway. One more breaks the link, and its sessions join again.
const MAX_QUEUED: usize = 65_536;

const MAX_BATCH: usize = 1024;

struct Link {
    service: Service,
    outbox: Outbox,
    /// Until the gateway's `Leave`, which follows every `Join`.
    sessions: HashMap<u64, Session>,
}

#[derive(Clone)]
struct Outbox {
    queue: mpsc::Sender<SessionOutput>,
    broken: CancellationToken,
}

pub(crate) fn open(
    service: Service,
    inputs: Streaming<LinkRequest>,
) -> BoxStream<'static, Result<LinkResponse, Status>> {
    let (queue, outputs) = mpsc::channel(MAX_QUEUED);
    let broken = CancellationToken::new();
    let link = Link {
        service,
        outbox: Outbox { queue, broken: broken.clone() },
        sessions: HashMap::new(),
    };
    tokio::spawn(broken.clone().run_until_cancelled_owned(link.read(inputs)));
    let batches = metrics::batches(outputs, MAX_BATCH, "link");
    batches.map(|outputs| Ok(LinkResponse { outputs })).take_until(broken.cancelled_owned()).boxed()
}

impl Link {
    async fn read(mut self, mut batches: Streaming<LinkRequest>) {
        while let Ok(Some(LinkRequest { inputs })) = batches.message().await {
            for SessionInput { session, input, traceparent } in inputs {
                if let Err(why) = self.take(session, input, &traceparent).await {
                    self.sessions.remove(&session);
                    self.outbox.send(session, Delivery::Detached(why));
                }
            }
        }
    }

    async fn take(
        &mut self,
        id: u64,
        input: Option<Input>,
        traceparent: &str,
    ) -> Result<(), String> {
        match (input, self.sessions.get(&id)) {
            (Some(Input::Join(join)), _) => self.join(id, join).await?,
            (Some(Input::Steer(steer)), Some(session)) => {
                session.steer(steer.number, &steer.zone, translate::intent(&steer))?
            }
            (Some(Input::Request(request)), Some(session)) => {
                let action = translate::action(request.action)
                    .ok_or("the node does not know this request")?;
                let span = Span::join("zone.request", SpanKind::Server, traceparent);
                session.request(request.number, request.zone, action, span)?;
            }
            (Some(Input::Ack(ack)), Some(session)) => session.acknowledge(ack.tick)?,
            (Some(Input::Game(message)), Some(session)) => {
                session.message(message.kind, message.payload)?
            }
            (Some(Input::Leave(leave)), _) => {
                self.sessions
                    .remove(&id)
                    .filter(|_| leave.is_final)
                    .into_iter()
                    .for_each(Session::leave);
            }
            _ => {}
        }
        Ok(())
    }

    async fn join(&mut self, id: u64, join: Join) -> Result<(), String> {
        let Join { zone, player, login, resume, rescue_from, connection, rejoin, known_documents } =
            join;
        self.service
            .host
            .levels()
            .world()
            .map_of(&zone)
            .map_err(|fault| format!("the node's world differs: {fault}"))?;
        let zone = self.service.supervisor.open(&zone).await?;
        let outbox = self.outbox.clone();
        let login =
            Login { player, id: login, resume, connection, rejoin, rescue_from, room: None };
        let session = zone.join(login, move |delivery| match &delivery {
            Delivery::Document(it) if known_documents.contains(&it.hash) => {}
            _ => outbox.send(id, delivery),
        })?;
        self.sessions.insert(id, session);
        Ok(())
    }
}

impl Outbox {
    /// Nothing is queued after a drop, so a session never sees a gap.
    fn send(&self, session: u64, delivery: Delivery) {
        let output = SessionOutput { session, output: Some(translate::output(delivery)) };
        if !self.broken.is_cancelled() && self.queue.try_send(output).is_err() {
            self.broken.cancel();
        }
    }
}
