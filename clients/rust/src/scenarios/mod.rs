//! Runs the scenarios of `vectors/`, which all clients share.

mod gateway;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use glam::{vec2, vec3};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::Message;

pub(crate) use self::gateway::Listener;
use self::gateway::{Attempt, Connection};
use crate::{Change, Client, Credential, EntityRef, Error, Intent, Notice, Notices, Options};

const VECTORS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../vectors/scenarios.json");

/// More than any reaction needs, in turns of the runtime.
const TURNS_TO_SETTLE: usize = 50;

struct Run {
    documents: Value,
    attempts: mpsc::UnboundedReceiver<Attempt>,
    connection: Option<Connection>,
    joining: oneshot::Receiver<Client>,
    player: Option<(Arc<Client>, Notices)>,
    calls: HashMap<String, Shared<BoxFuture<'static, Value>>>,
}

#[tokio::test(start_paused = true)]
async fn the_client_does_what_each_scenario_says() {
    let vectors: Value = serde_json::from_slice(&std::fs::read(VECTORS).unwrap()).unwrap();
    for scenario in vectors["scenarios"].as_array().unwrap() {
        let mut run = Run::start(&scenario["credential"], vectors["documents"].clone());
        for (index, step) in scenario["steps"].as_array().unwrap().iter().enumerate() {
            let (kind, value) = step.as_object().unwrap().iter().next().unwrap();
            if !run.act(kind, value).await {
                let found = run.observe(kind, value);
                let (name, agrees) = (&scenario["name"], agrees(kind, &found, value));
                assert!(agrees, "{name}, step {index}: {step}, but found {found}");
            }
            run.settle().await;
        }
    }
}

impl Run {
    fn start(credential: &Value, documents: Value) -> Self {
        let credential = match credential["token"].as_str() {
            Some(token) => Credential::Token(token.into()),
            None => Credential::Name(text(&credential["name"])),
        };
        let (listener, attempts) = mpsc::unbounded_channel();
        let mut options = Options::default();
        options.listener = Some(Listener(listener));
        let (joined, joining) = oneshot::channel();
        tokio::spawn(async {
            drop(
                joined.send(Client::connect_with("ws://test", credential, options).await.unwrap()),
            );
        });
        Self { documents, attempts, connection: None, joining, player: None, calls: HashMap::new() }
    }

    async fn settle(&mut self) {
        for _ in 0..TURNS_TO_SETTLE {
            tokio::task::yield_now().await;
        }
        if let Ok(client) = self.joining.try_recv() {
            let notices = client.notices();
            self.player = Some((Arc::new(client), notices));
        }
    }

    fn client(&self) -> Arc<Client> {
        self.player.as_ref().unwrap().0.clone()
    }

    fn connection(&mut self) -> &mut Connection {
        self.connection.as_mut().unwrap()
    }

    /// Takes the step if it is an action, and says whether it was.
    async fn act(&mut self, kind: &str, value: &Value) -> bool {
        let duration = Duration::from_millis(value.as_u64().unwrap_or_default());
        match kind {
            "wait" => sleep(duration).await,
            "accept" => {
                let attempt = timeout(Duration::from_secs(3), self.attempts.recv()).await;
                self.connection = Some(Connection::accept(attempt.unwrap().unwrap()).await);
            }
            "refuse" => {
                let refusing = async { while self.attempts.recv().await.is_some() {} };
                drop(timeout(duration, refusing).await);
            }
            "drop" => self.connection = None,
            "receive" => self.connection().say(Message::text(value.to_string())).await,
            "frame" => self.connection().say(Message::binary(bytes(&text(value)))).await,
            "document" => {
                let json = self.documents[text(value)].to_string();
                let message = json!({"document": {"hash": value, "json": json}});
                self.connection().say(Message::text(message.to_string())).await;
            }
            "steer" => drop(self.client().steer(intent(value))),
            "interact" => {
                let (client, placement) = (self.client(), text(&value["placement"]));
                self.call(value, async move {
                    let it = client.interact(&placement, None).await?;
                    let revision = it.revision.to_string();
                    Ok(json!({"state": it.state, "value": it.value, "revision": revision}))
                });
            }
            "reset" => {
                let (client, zone) = (self.client(), value.get("zone").map(text));
                self.call(value, async move {
                    let count = match zone {
                        Some(zone) => client.reset_zone(&zone).await?,
                        None => client.reset().await?,
                    };
                    Ok(json!({"reset": count}))
                });
            }
            "send" => {
                let (client, kind, text) =
                    (self.client(), text(&value["kind"]), text(&value["text"]));
                tokio::spawn(async move { client.send_message(&kind, text.as_bytes()).await });
            }
            "renew" => self.client().renew_token(&text(value)),
            _ => return false,
        }
        true
    }

    fn call(
        &mut self,
        step: &Value,
        call: impl Future<Output = Result<Value, Error>> + Send + 'static,
    ) {
        let result = call.map(|it| it.unwrap_or_else(|error| json!({"error": error.reason()})));
        let result = result.boxed().shared();
        tokio::spawn(result.clone());
        self.calls.insert(text(&step["call"]), result);
    }

    fn observe(&mut self, kind: &str, expected: &Value) -> Value {
        match kind {
            "sent" => self.connection().take_sent(),
            "acked" => self.connection().acknowledged(),
            "results" => each_key(expected, |call| self.calls[call].peek().cloned().into()),
            "heard" => {
                let notices = &mut self.player.as_mut().unwrap().1;
                std::iter::from_fn(|| notices.try_next()).filter_map(words).collect()
            }
            _ => observe_client(&self.client(), kind, expected),
        }
    }
}

fn observe_client(client: &Client, kind: &str, expected: &Value) -> Value {
    match kind {
        "status" if client.ending().is_some() => json!("ended"),
        // This client has one word for being between zones and between connections.
        "status" if client.is_paused() && expected == "resuming" => json!("resuming"),
        "status" => json!(if client.is_paused() { "paused" } else { "playing" }),
        "ending" => json!(client.ending().as_ref().map(Error::reason)),
        "zone" => json!(client.replica().zone().name),
        "objects" => {
            client.replica().objects().map(|it| (&it.placement, json!(it.state.id))).collect()
        }
        "inventory" => {
            client.replica().inventory().iter().map(|(item, it)| (item, it.to_string())).collect()
        }
        "items" => {
            let shown = |it: &crate::ItemView| json!({"kind": it.kind, "data": it.data});
            client.replica().items().values().map(|it| (&it.id, shown(it))).collect()
        }
        "has_all_items" => json!(client.replica().has_all_items()),
        "corrected" => json!(client.replica().own().corrected),
        "round_trip_ms" => json!(client.round_trip().map(|it| it.as_secs_f64() * 1000.0)),
        "now_ms" => json!(client.now_ms()),
        "predicted" => json!(client.predicted_position().to_array()),
        "drawn" => each_key(expected, |entity| {
            json!(client.drawn_position(EntityRef(entity.parse().unwrap())).map(|it| it.to_array()))
        }),
        _ => panic!("no step is called {kind}"),
    }
}

fn agrees(kind: &str, found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Number(found), Value::Number(expected)) => {
            let tolerance = match kind {
                "round_trip_ms" | "now_ms" => 1.0,
                "predicted" | "drawn" => 0.02,
                _ => 0.0,
            };
            (found.as_f64().unwrap() - expected.as_f64().unwrap()).abs() <= tolerance
        }
        (Value::Array(found), Value::Array(expected)) => {
            found.len() == expected.len()
                && found.iter().zip(expected).all(|(a, b)| agrees(kind, a, b))
        }
        (Value::Object(found), Value::Object(expected)) => {
            found.len() == expected.len()
                && expected
                    .iter()
                    .all(|(key, b)| found.get(key).is_some_and(|a| agrees(kind, a, b)))
        }
        _ => found == expected,
    }
}

fn words(notice: Notice) -> Option<String> {
    Some(match notice {
        Notice::Change(Change::Bound(it)) => format!("bound {} {}", it.placement, it.state.id),
        Notice::Change(Change::Changed(it)) => {
            format!("changed {} {}", it.placement, it.state.id)
        }
        Notice::Change(Change::Unbound(placement)) => format!("unbound {placement}"),
        Notice::Event(event) => format!("event {}", event.id),
        Notice::Message(it) => {
            format!("message {} {}", it.kind, String::from_utf8_lossy(&it.payload))
        }
        Notice::Ended => panic!("the session has ended"),
        Notice::Change(_) => return None,
    })
}

fn intent(step: &Value) -> Intent {
    let Some((kind, it)) = step.as_object().unwrap().iter().next() else { return Intent::Stop };
    let [x, y, z, yaw] = ["x", "y", "z", "yaw"].map(|key| it[key].as_f64().unwrap_or(0.0) as f32);
    match kind.as_str() {
        "direction" => Intent::Direction(vec2(x, z)),
        "target" => Intent::Target(vec2(x, z)),
        _ => Intent::Report { position: vec3(x, y, z), yaw: Some(yaw) },
    }
}

fn each_key(object: &Value, find: impl Fn(&str) -> Value) -> Value {
    object.as_object().unwrap().keys().map(|key| (key, find(key))).collect()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}
