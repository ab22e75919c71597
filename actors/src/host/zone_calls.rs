//! Carries one zone's calls to another, on whichever node that runs.
//!
//! Nodes do not dial each other, so a call and its answer travel as messages of topics. Those may
//! be lost, so the caller sends a call again, and the call's request id makes it count once.

use std::convert::Infallible;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use tokio::time::{sleep, timeout};
use zoned_ids::Name;
use zoned_objects::Refusal;
use zoned_store::topics::{self, Listener, Message};
use zoned_store::{Node, Route, StoreError, random_id};
use zoned_zone::{Outcome, ZoneCall};

use super::Host;
use crate::storage::retry_forever;

/// Less than the five seconds within which a client is answered.
const CALL_TIMEOUT: Duration = Duration::from_secs(4);

/// How long one attempt waits for its answer.
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(1);

/// The pause after an attempt that has found the zone between nodes, or the store away.
const RETRY_PAUSE: Duration = Duration::from_millis(100);

/// How many calls a node serves at once. Later ones wait in their topic.
const MAX_SERVED: usize = 256;

/// No legal name has this, so neither game code nor a backend can use a topic that starts with it.
const RESERVED: char = '\u{1}';

#[derive(Serialize, Deserialize)]
struct Envelope {
    call: ZoneCall,
    /// The topic that takes the answer.
    answer_to: Name,
}

/// One call on its way.
struct Caller<'a> {
    host: &'a Host,
    envelope: Envelope,
    answers: Option<Listener>,
    attempts: usize,
    is_sent: bool,
}

fn topic_of(node: &Node) -> Name {
    format!("{RESERVED}node {:016x}", node.incarnation).into()
}

impl Host {
    /// Has another zone decide `call`. Without an answer in time, it says whether the call was sent.
    pub(crate) async fn call_zone(&self, call: ZoneCall) -> Outcome {
        let answer_to = format!("{RESERVED}answer {:016x}", random_id()).into();
        let envelope = Envelope { call, answer_to };
        let mut caller =
            Caller { host: self, envelope, answers: None, attempts: 0, is_sent: false };
        let attempts = async {
            loop {
                match caller.attempt().await {
                    Ok(Some(outcome)) => return outcome,
                    Ok(None) | Err(_) => sleep(RETRY_PAUSE).await,
                }
            }
        };
        match timeout(CALL_TIMEOUT, attempts).await {
            Ok(outcome) => outcome,
            Err(_) if caller.is_sent => Err(Refusal::OutcomeUnknown),
            Err(_) => Err(Refusal::StoreUnavailable),
        }
    }

    /// Has `execute` decide each call for this node's zones. It returns `None` to be asked again.
    pub async fn serve_zone_calls<F>(&self, execute: impl Fn(ZoneCall) -> F) -> Infallible
    where
        F: Future<Output = Option<Outcome>>,
    {
        let topic = topic_of(&self.node);
        let listener = retry_forever(|| self.topics.listen(&topic, Some(0))).await;
        let batches = stream::unfold(listener, |mut it| async { Some((it.next().await, it)) });
        let execute = &execute;
        let serve = |message: Message| async move {
            if let Ok(Envelope { call, answer_to }) = serde_json::from_slice(&message.payload) {
                // The caller asks again if it does not hear this.
                drop(self.post(answer_to, &execute(call).await).await);
            }
        };
        batches.flat_map(stream::iter).for_each_concurrent(MAX_SERVED, serve).await;
        unreachable!("a listener never ends")
    }

    async fn post(&self, topic: Name, value: &impl Serialize) -> Result<(), StoreError> {
        let payload = serde_json::to_vec(value).expect("it has only text for keys").into();
        topics::publish(&self.store, &[Message { topic, zone: None, payload }]).await
    }
}

impl Caller<'_> {
    /// Returns `None` if the call has to be sent again.
    async fn attempt(&mut self) -> Result<Option<Outcome>, StoreError> {
        let Self { host, envelope, answers, attempts, is_sent } = self;
        let nodes = match host.store.route(&envelope.call.zone).await? {
            Route::Gone => return Ok(Some(Err(Refusal::UnknownZone))),
            Route::Quarantined => return Ok(Some(Err(Refusal::ZoneQuarantined))),
            Route::Nodes(nodes) => nodes,
        };
        let Some(node) = nodes.iter().cycle().nth(*attempts) else { return Ok(None) };
        *attempts += 1;
        let answers = match answers {
            Some(answers) => answers,
            None => answers.insert(host.topics.listen(&envelope.answer_to, None).await?),
        };
        *is_sent = true;
        host.post(topic_of(node), envelope).await?;
        let heard = timeout(ATTEMPT_TIMEOUT, answers.next()).await.unwrap_or_default();
        Ok(heard.iter().find_map(|it| serde_json::from_slice(&it.payload).ok().flatten()))
    }
}
