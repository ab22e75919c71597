//! A player who behaves as one of `zoned bots`, but need not decode its frames to do so.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use fastrand::Rng;
use futures_util::{SinkExt, StreamExt};
use glam::{Vec2, vec2};
use tokio::net::TcpStream;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use zoned_proto::PROTOCOL_VERSION;
use zoned_proto::v1::PlayResponse;
use zoned_proto::v1::play_response::Message as ToClient;
use zoned_wire::Replica;

use super::INTERACTION_INTERVAL;
use super::audit::Audit;
use super::game::{NAME_PREFIX, read_truth};
use crate::cluster::Result;
use crate::cluster::worlds::PLAZA_SIDE;

const ACK_INTERVAL: Duration = Duration::from_millis(250);
const PING_INTERVAL: Duration = Duration::from_secs(2);

/// As a bot does, a player heads for a point at most this far along each axis, and turns when it
/// should have arrived or after a few seconds.
const MAX_LEG: f32 = 30.0;
const TURN_MS: std::ops::Range<u64> = 2000..4000;

/// The default, in units a second.
const SPEED: f32 = 6.0;

/// Most frames take one read.
const READ_BUFFER_BYTES: usize = 4096;

pub(super) struct Player {
    index: usize,
    socket: WebSocketStream<TcpStream>,
    audit: Arc<Audit>,
    decoder: Option<Decoder>,
    random: Rng,
    /// Of the last frame.
    tick: u64,
    /// Of the last steer, request or ping.
    number: u32,
    next_ack: Instant,
    next_ping: Instant,
    next_turn: Instant,
    next_interaction: Instant,
}

#[derive(Default)]
struct Decoder {
    replica: Replica,
    /// Frames, with their ticks. The truth of a tick comes in the next one.
    waiting: VecDeque<(u64, Bytes)>,
}

impl Player {
    pub(super) async fn connect(
        address: &str,
        index: usize,
        decodes: bool,
        audit: Arc<Audit>,
    ) -> Result<Self> {
        let config = WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES);
        let url = format!("ws://{address}");
        let (stream, mut random) =
            (TcpStream::connect(address).await?, Rng::with_seed(index as u64));
        stream.set_nodelay(true)?;
        let (mut socket, _) =
            tokio_tungstenite::client_async_with_config(url, stream, Some(config)).await?;
        let hello = format!(
            r#"{{"hello":{{"protocolVersion":{PROTOCOL_VERSION},"name":"{NAME_PREFIX}{index}"}}}}"#
        );
        socket.send(Message::text(hello)).await?;
        socket.next().await.ok_or("the gateway gave no welcome")??;

        // Players must not act in step.
        let mut within = |interval: Duration| Instant::now() + interval.mul_f32(random.f32());
        Ok(Self {
            next_ack: within(ACK_INTERVAL),
            next_ping: within(PING_INTERVAL),
            next_turn: Instant::now(),
            next_interaction: within(INTERACTION_INTERVAL),
            index,
            socket,
            audit,
            decoder: decodes.then(Decoder::default),
            random,
            tick: 0,
            number: 0,
        })
    }

    /// Returns only if something goes wrong.
    pub(super) async fn play(mut self) -> Result<()> {
        loop {
            match self.socket.next().await.ok_or("a player has lost its connection")?? {
                Message::Binary(frame) => {
                    self.hear_frame(frame)?;
                    self.act().await?;
                }
                Message::Text(text) => self.hear(serde_json::from_str(&text)?)?,
                _ => {}
            }
        }
    }

    fn hear(&mut self, response: PlayResponse) -> Result<()> {
        match (response.message, &mut self.decoder) {
            (Some(ToClient::Document(it)), Some(decoder)) => {
                decoder.replica.learn(&it.hash, &it.json)
            }
            (Some(ToClient::Game(it)), _) => self.audit.learn(read_truth(&it.payload)),
            (Some(ToClient::Closed(it)), _) => return Err(it.message.into()),
            (Some(ToClient::Paused(_)), _) => return Err("a player has lost its zone".into()),
            _ => {}
        }
        Ok(())
    }

    fn hear_frame(&mut self, frame: Bytes) -> Result<()> {
        let header = &mut &frame[..];
        self.tick = match take_varint(header) {
            0 => take_varint(header),
            gap => self.tick + gap,
        };
        self.audit.count(self.index, &frame);
        if let Some(Decoder { replica, waiting }) = &mut self.decoder {
            waiting.push_back((self.tick, frame));
            let known = self.audit.tick();
            while let Some((_, frame)) = waiting.pop_front_if(|(tick, _)| *tick <= known) {
                replica.apply(&frame)?;
                self.audit.check(self.index, replica);
            }
        }
        Ok(())
    }

    /// Frames come in every tick, so they serve as the timer.
    async fn act(&mut self) -> Result<()> {
        let now = Instant::now();
        let is_due = |next: &mut Instant, interval: Duration| {
            let is_due = *next <= now;
            while *next <= now {
                *next += interval;
            }
            is_due
        };
        if is_due(&mut self.next_ack, ACK_INTERVAL) {
            let ack = format!(r#"{{"ack":{{"tick":"{}"}}}}"#, self.tick);
            self.socket.send(Message::text(ack)).await?;
        }
        if is_due(&mut self.next_ping, PING_INTERVAL) {
            self.send("ping", "").await?;
        }
        if is_due(&mut self.next_interaction, INTERACTION_INTERVAL) {
            self.send("request", r#","interact":{"placement":"mine"}"#).await?;
        }
        if self.next_turn <= now
            && let Some(from) = self.audit.position(self.index)
        {
            let min = (from - MAX_LEG).max(Vec2::ZERO);
            let max = (from + MAX_LEG).min(Vec2::splat(PLAZA_SIDE));
            let to = min + (max - min) * vec2(self.random.f32(), self.random.f32());
            let walk = Duration::from_secs_f32(from.distance(to) / SPEED);
            let leg = walk.min(Duration::from_millis(self.random.u64(TURN_MS)));
            self.next_turn = self.next_interaction.min(now + leg);
            self.send("steer", &format!(r#","target":{{"x":{},"z":{}}}"#, to.x, to.y)).await?;
        }
        Ok(())
    }

    /// Sends a message that has a number, and then `fields`.
    async fn send(&mut self, kind: &str, fields: &str) -> Result<()> {
        self.number += 1;
        let message = format!(r#"{{"{kind}":{{"number":{}{fields}}}}}"#, self.number);
        Ok(self.socket.send(Message::text(message)).await?)
    }
}

fn take_varint(bytes: &mut &[u8]) -> u64 {
    let length = bytes.iter().take_while(|byte| **byte >= 0x80).count() + 1;
    let varint = bytes.split_off(..length).unwrap_or_default();
    varint.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f))
}
