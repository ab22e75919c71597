//! What a frame and a connection cost a gateway, beside a bare server of the same transport.
//!
//! 1,000 connections get a 150-byte frame in each tick: first in silence, and then while each
//! acknowledges four times a second.

mod listener;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::task::JoinSet;
use tokio::time::sleep;

use self::listener::{Audience, Transport};
use super::fleet::Fleet;
use super::process::{Process, free_address, myself_as};
use super::{MEASURED, Options, Result, TICK, WARM_UP, bare, worlds};
use crate::report::Report;

const CONNECTIONS: usize = 1000;

/// The gateway's transport, and the bare server with its own.
pub struct Pairing(Transport, &'static str, Transport);

pub const WEBSOCKET: Pairing = Pairing(Transport::WebSocket, bare::TCP, Transport::Tcp);
pub const GRPC: Pairing = Pairing(Transport::Grpc, bare::TONIC, Transport::Grpc);

struct Cost {
    /// CPU time for each frame, without and with acknowledgements.
    frame_ms: [f64; 2],
    frame_bytes: f64,
    /// What a connection adds to each process.
    connection_kb: Vec<f64>,
    /// The share of the frames due that arrived.
    delivered: f64,
}

pub async fn compare(options: &Options, Pairing(ours, peer, theirs): Pairing) -> Result<Report> {
    let fleet = Fleet::start(options, worlds::plain()?, 1).await?;
    let ours =
        cost(&[&fleet.gateway.process, &fleet.nodes[0].process], &fleet.players, ours).await?;
    drop(fleet);
    let address = free_address()?;
    let server = Process::serving(myself_as(peer)?.arg(&address), &address).await?;
    let theirs = cost(&[&server], &address, theirs).await?;

    let mut report = Report::beside(peer, ours.frame_ms[0], theirs.frame_ms[0]);
    report.add("acknowledged_ms", ours.frame_ms[1]);
    report.add("peer_acknowledged_ms", theirs.frame_ms[1]);
    report.add("acknowledged_times_peer", ours.frame_ms[1] / theirs.frame_ms[1]);
    report.add("frame_bytes", ours.frame_bytes);
    report.add("gateway_kb_per_connection", ours.connection_kb[0]);
    report.add("node_kb_per_connection", ours.connection_kb[1]);
    report.add("peer_kb_per_connection", theirs.connection_kb[0]);
    report.require(
        ours.frame_bytes >= theirs.frame_bytes,
        "our frames are no smaller than the peer's",
    );
    report.require(ours.delivered.min(theirs.delivered) >= 0.99, "both send a frame in every tick");
    Ok(report)
}

/// The first of `processes` listens on `address`.
async fn cost(processes: &[&Process], address: &str, transport: Transport) -> Result<Cost> {
    let memory_kb = || processes.iter().map(|it| it.memory_kb()).collect::<Result<Vec<_>>>();
    let (empty_kb, audience, mut listeners) =
        (memory_kb()?, Arc::new(Audience::default()), JoinSet::new());
    for index in 0..CONNECTIONS {
        listeners.spawn(transport.connect(address, index, audience.clone()).await?);
    }
    sleep(WARM_UP).await;

    let (mut frame_ms, mut frames) = ([0.0; 2], 0.0);
    audience.bytes.store(0, Ordering::Relaxed);
    for (spent_ms, acknowledges) in frame_ms.iter_mut().zip([false, true]) {
        audience.acknowledges.store(acknowledges, Ordering::Relaxed);
        audience.frames.store(0, Ordering::Relaxed);
        let before = processes[0].cpu_time()?;
        sleep(MEASURED).await;
        let count = audience.frames.load(Ordering::Relaxed) as f64;
        *spent_ms = (processes[0].cpu_time()? - before).as_secs_f64() * 1e3 / count;
        frames += count;
    }
    if let Some(ended) = listeners.try_join_next() {
        return Err(ended?.err().unwrap_or("a connection was closed".into()));
    }
    let grown_kb = memory_kb()?.into_iter().zip(empty_kb).map(|(full, empty)| full - empty);
    Ok(Cost {
        frame_ms,
        frame_bytes: (audience.bytes.load(Ordering::Relaxed) as f64 / frames).round(),
        connection_kb: grown_kb.map(|it| it / CONNECTIONS as f64).collect(),
        delivered: frames / (2.0 * CONNECTIONS as f64 * MEASURED.div_duration_f64(TICK)),
    })
}
