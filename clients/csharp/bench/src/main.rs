//! The Rust side of `scripts/bench-csharp`.
//!
//! `record FILE` writes chunks, each a little-endian `u32` length and its bytes: the schema, and
//! then one observer's frames after another's. `decode FILE PASSES` applies them to a replica, and
//! prints the CPU seconds that it took and a checksum of the last view.

#[path = "../../../../benches/src/replication/scenario.rs"]
#[allow(dead_code, reason = "the plaza is not used here")]
mod scenario;

mod timings {
    pub const TICK_SECONDS: f32 = 0.05;
}

use std::error::Error;
use std::{env, fs};

use cpu_time::ProcessTime;
use glam::{Vec2, Vec3, vec3};
use scenario::{MAX_SPEED, Scenario, TOLERANCE};
use zoned_replication::{Output, Replicator, Settings};
use zoned_wire::frame::Stage;
use zoned_wire::{Document, EntityRef, Field, Motion, Projection, Replica, Schema, Space};

const MOVERS: usize = 10_000;
const TICKS: u64 = 800;
const TICK_MS: u32 = 50;

/// The frames of one observer in so many are recorded.
const SAMPLE_ODDS: usize = 10;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match &arguments[..] {
        [command, file] if command == "record" => Ok(fs::write(file, record()?)?),
        [command, file, passes] if command == "decode" => decode(&fs::read(file)?, passes.parse()?),
        _ => Err("usage: town-frames record FILE | decode FILE PASSES".into()),
    }
}

fn record() -> Result<Vec<u8>, Box<dyn Error>> {
    let mut town = Scenario::town(MOVERS);
    let mut schema = Schema::default();
    let motion = Motion::new(MAX_SPEED).tolerance(TOLERANCE);
    let projection = Projection::moving("mover", motion).with(Field::exact("hp", |hp: &u8| *hp));
    let mover = schema.declare(projection)?;
    let space = Space::new(vec3(0.0, -64.0, 0.0), vec3(town.side, 64.0, town.side), TICK_MS);
    let stage =
        Stage { zone: "town".into(), schema: "schema".into(), content: "content".into(), space };
    let settings = Settings { view_radius: town.view_radius, ..Settings::default() };
    let mut server = Replicator::new(stage, &schema, settings);
    for (at, hp) in town.positions.iter().zip(&town.hp) {
        server.entities.spawn(&mover, grounded(*at), hp)?;
    }
    let observers = 0..(town.observers / SAMPLE_ODDS) as u32;
    let views: Vec<_> = observers.map(|it| server.open(it.into(), EntityRef(it))).collect();

    let mut streams = vec![Vec::new(); views.len()];
    for _ in 0..TICKS {
        town.step();
        server.begin(town.tick);
        for (number, at) in (0..).zip(&town.positions) {
            server.entities.move_to(EntityRef(number), grounded(*at));
        }
        for &number in &town.hurt {
            server.entities.update(EntityRef(number), &mover, &town.hp[number as usize])?;
        }
        let (mut bytes, mut frames) = (Vec::new(), Vec::new());
        server.finish(town.tick * u64::from(TICK_MS), &mut bytes, |observer, output| {
            if let Output::Frame(range) = output {
                frames.push((observer as usize, range));
            }
        });
        for (observer, range) in frames {
            push_chunk(&mut streams[observer], &bytes[range]);
            server.acknowledge(views[observer], town.tick);
        }
    }

    let mut file = Vec::new();
    push_chunk(&mut file, Document::from(&schema).json.as_bytes());
    file.extend(streams.concat());
    Ok(file)
}

fn decode(mut file: &[u8], passes: usize) -> Result<(), Box<dyn Error>> {
    let mut chunks = Vec::new();
    while let Some((length, rest)) = file.split_first_chunk() {
        let (chunk, rest) = rest.split_at(u32::from_le_bytes(*length) as usize);
        chunks.push(chunk);
        file = rest;
    }
    let mut replica = Replica::default();
    replica.learn("schema", str::from_utf8(chunks[0])?);
    replica.learn("content", "{}");

    let start = ProcessTime::now();
    for _ in 0..passes {
        for frame in &chunks[1..] {
            replica.apply(frame)?;
        }
    }
    let seconds = start.elapsed().as_secs_f64();

    let mut checksum = 0;
    for (EntityRef(number), entity) in replica.entities() {
        let hp: u64 = entity.field("hp").and_then(|hp| hp.integer()).ok_or("a mover has no hp")?;
        checksum += u64::from(number) * (hp + entity.segment().start);
    }
    println!("{seconds} {checksum}");
    Ok(())
}

fn push_chunk(file: &mut Vec<u8>, chunk: &[u8]) {
    file.extend((chunk.len() as u32).to_le_bytes());
    file.extend(chunk);
}

fn grounded(at: Vec2) -> Vec3 {
    vec3(at.x, 0.0, at.y)
}
