//! The plain baseline: each change is encoded once and copied to the views that hold its mover.
//! It has no schema, budgets, acknowledgements, heights, scopes or hysteresis.

use std::collections::BTreeMap;
use std::ops::Range;

use super::scenario::Scenario;
use super::segments::{Segment, Segments};
use super::trial::{Seen, Server};
use super::views::{Sight, Views};

// A record starts with three bytes: the mover's number, and under it these flags. With none, it has
// left.
const HAS_SEGMENT: u32 = 1;
const HAS_AGE: u32 = 2;
const HAS_HP: u32 = 4;
const FLAG_BITS: u32 = 3;

/// The server and its clients.
pub struct Plain {
    segments: Segments,
    views: Views,
    /// By mover: the flags of what has changed, and where its record lies in `records`.
    changes: Vec<(u8, u8, u32)>,
    changed: Vec<u32>,
    records: Vec<u8>,
    tick: u32,
    bytes: Vec<u8>,
    frames: Vec<Range<usize>>,
    replicas: Vec<BTreeMap<u32, (Segment, u8)>>,
}

impl Server for Plain {
    const NAME: &str = "plain baseline";

    fn new(scenario: &Scenario) -> Self {
        let (segments, views) = (Segments::new(scenario), Views::new(scenario));
        let changes = vec![(0, 0, 0); scenario.positions.len()];
        let replicas = vec![BTreeMap::new(); scenario.decoders];
        let (changed, records, tick, bytes, frames) = Default::default();
        Self { segments, views, changes, changed, records, tick, bytes, frames, replicas }
    }

    fn tick(&mut self, scenario: &Scenario) {
        let Self { segments, views, changes, changed, records, bytes, frames, .. } = self;
        self.tick = scenario.tick as u32;
        let mut note = |mover: usize, flag: u32| {
            changed.extend((changes[mover].0 == 0).then_some(mover as u32));
            changes[mover].0 |= flag as u8;
        };
        segments.follow(scenario, |mover, _| note(mover, HAS_SEGMENT));
        scenario.hurt.iter().for_each(|mover| note(*mover as usize, HAS_HP));

        let write = |out: &mut Vec<u8>, mover: u32, flags: u32| {
            let segment = &segments.current[mover as usize];
            put::<3>(out, mover << FLAG_BITS | flags);
            if flags & HAS_SEGMENT != 0 {
                segment.origin.into_iter().for_each(|it| put::<3>(out, it));
                segment.velocity.into_iter().for_each(|it| put::<2>(out, it as u32));
            }
            out.extend((flags & HAS_AGE != 0).then(|| (self.tick - segment.start) as u8));
            out.extend((flags & HAS_HP != 0).then(|| scenario.hp[mover as usize]));
        };
        records.clear();
        for &mover in changed.iter() {
            let (start, (flags, ..)) = (records.len(), changes[mover as usize]);
            write(records, mover, flags.into());
            changes[mover as usize] = (flags, (records.len() - start) as u8, start as u32);
        }

        views.index(scenario);
        bytes.clear();
        for (observer, eye) in scenario.positions[..scenario.observers].iter().enumerate() {
            let start = bytes.len();
            views.diff(observer, *eye, |mover, sight| match (sight, changes[mover as usize]) {
                (Sight::Stayed, (0, ..)) => {}
                (Sight::Stayed, (_, length, start)) => {
                    bytes.extend_from_slice(&records[start as usize..][..length.into()])
                }
                (Sight::Entered, _) => write(bytes, mover, HAS_SEGMENT | HAS_AGE | HAS_HP),
                (Sight::Left, _) => write(bytes, mover, 0),
            });
            frames.push(start..bytes.len());
        }
        changed.drain(..).for_each(|mover| changes[mover as usize].0 = 0);
    }

    fn deliver(&mut self) -> usize {
        for (range, replica) in self.frames.drain(..).zip(&mut self.replicas) {
            let frame = &mut &self.bytes[range];
            while !frame.is_empty() {
                let head = take(frame, 3);
                let (mover, flags) = (head >> FLAG_BITS, head % (1 << FLAG_BITS));
                if flags == 0 {
                    replica.remove(&mover);
                    continue;
                }
                let (segment, hp) = replica.entry(mover).or_default();
                if flags & HAS_SEGMENT != 0 {
                    segment.origin = [3; 2].map(|bytes| take(frame, bytes));
                    segment.velocity = [2; 2].map(|bytes| take(frame, bytes) as i16);
                    segment.start = self.tick - take(frame, (flags & HAS_AGE != 0).into());
                }
                if flags & HAS_HP != 0 {
                    *hp = take(frame, 1) as u8;
                }
            }
        }
        self.bytes.len()
    }

    fn view(&mut self, observer: usize) -> Vec<Seen> {
        let seen = self.replicas[observer].iter().map(|(mover, (segment, hp))| Seen {
            mover: *mover as usize,
            position: segment.position(self.segments.step, self.tick),
            hp: *hp,
        });
        seen.collect()
    }
}

fn put<const BYTES: usize>(out: &mut Vec<u8>, value: u32) {
    out.extend_from_slice(&value.to_le_bytes()[..BYTES]);
}

fn take(frame: &mut &[u8], length: usize) -> u32 {
    let bytes = frame.split_off(..length).expect("the frame is whole");
    bytes.iter().rev().fold(0, |value, byte| value << 8 | u32::from(*byte))
}
