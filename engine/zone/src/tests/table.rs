//! A zone with a store in memory and a replica for each player.

use std::collections::BTreeMap;
use std::path::Path;

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_content::World;
use zoned_objects::{Character, Name, Record, Revision};
use zoned_wire::Replica;

use crate::*;

pub(super) fn smoke() -> World {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../services/zoned/worlds/smoke");
    zoned_content::check(&folder).into_world().unwrap()
}

#[derive(Default)]
pub(super) struct Client {
    pub(super) replica: Replica,
    /// Everything in the order heard.
    pub(super) heard: Vec<Message>,
    requests: u32,
}

#[derive(Default)]
pub(super) struct Stored {
    pub(super) records: BTreeMap<RecordKey, Record>,
    pub(super) positions: BTreeMap<Name, Vec3>,
    characters: BTreeMap<Name, (Character, Revision)>,
    epochs: BTreeMap<Name, u64>,
}

pub(super) struct Table {
    pub(super) zone: Zone,
    pub(super) stored: Stored,
    pub(super) clients: BTreeMap<SessionId, Client>,
    pub(super) inputs: Vec<Input>,
    pub(super) admin_answers: Vec<(u64, Outcome)>,
    /// While set, commits gather in `unsettled`.
    pub(super) store_is_slow: bool,
    pub(super) unsettled: Vec<Commit>,
    pub(super) now_ms: u64,
    ticks: u64,
}

impl Table {
    pub(super) fn town() -> Self {
        Self::new(&smoke(), ())
    }

    pub(super) fn new(world: &World, game: impl Game) -> Self {
        Self {
            zone: Zone::new(world, &world.maps["town"], "town".into(), Vec::new(), Box::new(game)),
            stored: Stored::default(),
            clients: BTreeMap::new(),
            inputs: Vec::new(),
            admin_answers: Vec::new(),
            store_is_slow: false,
            unsettled: Vec::new(),
            now_ms: 1_000_000,
            ticks: 0,
        }
    }

    /// Claims and loads `player` as the store would.
    pub(super) fn arrival(&mut self, player: &str) -> Box<Arrival> {
        let session = SessionId(self.clients.len() as u64);
        self.clients.insert(session, Client::default());
        let epoch = self.stored.epochs.entry(player.into()).or_default();
        *epoch += 1;
        let (character, revision) = self.stored.characters.get(player).cloned().unwrap_or_default();
        Box::new(Arrival {
            session,
            player: player.into(),
            login: "login".into(),
            fence: CharacterFence { epoch: *epoch, token: 0 },
            character,
            revision,
            position: self.stored.positions.get(player).copied(),
            records: self.stored.records.clone().into_iter().collect(),
            answers: Vec::new(),
        })
    }

    pub(super) fn admit(&mut self, arrival: Box<Arrival>) -> SessionId {
        let session = arrival.session;
        self.inputs.push(Input::Join(arrival));
        self.run(1);
        session
    }

    pub(super) fn join(&mut self, player: &str) -> SessionId {
        let arrival = self.arrival(player);
        self.admit(arrival)
    }

    pub(super) fn join_at(&mut self, player: &str, x: f32, z: f32) -> SessionId {
        self.stored.positions.insert(player.into(), Vec3::new(x, 0.0, z));
        self.join(player)
    }

    pub(super) fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            if !self.store_is_slow {
                for commit in std::mem::take(&mut self.unsettled) {
                    self.inputs.push(Input::Settled(commit.id, self.stored.commit(commit)));
                }
            }
            (self.now_ms, self.ticks) = (self.now_ms + 50, self.ticks + 1);
            let mut out = Outputs::default();
            self.zone.step(self.now_ms, self.inputs.drain(..), &mut out);
            for (session, message) in out.messages {
                let client = self.clients.get_mut(&session).unwrap();
                if let Message::Frame(range) = &message {
                    client.replica.apply(&out.frames[range.clone()]).unwrap();
                }
                client.heard.push(message);
            }
            self.unsettled.extend(out.commits);
            self.admin_answers.extend(out.admin_answers);
            let saved = out.checkpoint.into_iter().flatten();
            self.stored.positions.extend(saved.map(|it| (it.player, it.position)));
        }
    }

    pub(super) fn steer(&mut self, session: SessionId, intent: Intent) {
        self.inputs.push(Input::Steer { session, number: self.ticks as u32, intent });
    }

    /// Heads for a point for ten seconds, and returns where that ends.
    pub(super) fn walk(&mut self, session: SessionId, x: f32, z: f32) -> [f32; 2] {
        self.steer(session, Intent::Target(Vec2::new(x, z)));
        self.run(200);
        self.steer(session, Intent::Stop);
        self.run(2);
        self.at(session)
    }

    /// Where a player believes itself to be, to the hundredth.
    pub(super) fn at(&self, session: SessionId) -> [f32; 2] {
        self.seen_by(session, &self.replica(session).avatar().unwrap().name).unwrap()
    }

    pub(super) fn seen_by(&self, session: SessionId, name: &str) -> Option<[f32; 2]> {
        let replica = self.replica(session);
        let player = replica.others().chain(replica.avatar()).find(|it| it.name == name)?;
        let position = replica.position(player, self.ticks as f64).xz();
        Some(position.to_array().map(|it| (it * 100.0).round() / 100.0))
    }

    pub(super) fn ask(&mut self, session: SessionId, action: Action) -> u32 {
        let client = self.clients.get_mut(&session).unwrap();
        client.requests += 1;
        self.inputs.push(Input::Request { session, number: client.requests, action });
        client.requests
    }

    pub(super) fn ask_to_use(&mut self, session: SessionId, placement: &str) -> u32 {
        self.ask(session, Action::Interact { placement: placement.into(), verb: None })
    }

    /// Uses an object, and describes the reply.
    pub(super) fn use_(&mut self, session: SessionId, placement: &str) -> String {
        self.ask_to_use(session, placement);
        self.run(2);
        self.replies(session).pop().unwrap()
    }

    /// Each reply so far, as a state and revision, a count or a reason.
    pub(super) fn replies(&self, session: SessionId) -> Vec<String> {
        let describe = |message: &Message| match message {
            Message::Reply(_, Ok(Done::Interacted { state, revision, .. })) => {
                Some(format!("{state}@{}", revision.0))
            }
            Message::Reply(_, Ok(Done::Reset(count))) => Some(format!("reset {count}")),
            Message::Reply(_, Err(refusal)) => Some(refusal.reason().to_owned()),
            _ => None,
        };
        self.clients[&session].heard.iter().filter_map(describe).collect()
    }

    pub(super) fn events(&self, session: SessionId) -> Vec<&str> {
        let heard = self.clients[&session].heard.iter();
        heard
            .filter_map(|it| if let Message::Event(event) = it { Some(&*event.id) } else { None })
            .collect()
    }

    pub(super) fn replica(&self, session: SessionId) -> &Replica {
        &self.clients[&session].replica
    }

    pub(super) fn state(&self, session: SessionId, placement: &str) -> Option<&str> {
        Some(&self.replica(session).object(placement)?.state.id)
    }

    pub(super) fn items(&self, session: SessionId) -> Vec<(&str, u64)> {
        self.replica(session).inventory().iter().map(|(id, count)| (&**id, *count)).collect()
    }
}

impl Stored {
    fn commit(&mut self, commit: Commit) -> Settlement {
        let actor = match commit.request {
            RequestId::Player { actor, .. } => Some(actor),
            RequestId::Admin(_) => None,
        };
        if actor.as_ref().is_some_and(|it| self.epochs[&it.player] != it.fence.epoch) {
            return Settlement::ActorFenced;
        }
        let stale: Vec<_> = (commit.reads.iter())
            .filter_map(|(key, read)| {
                self.records.get_key_value(key).filter(|(_, it)| it.revision != *read)
            })
            .map(|(key, record)| (key.clone(), record.clone()))
            .collect();
        if !stale.is_empty() {
            return Settlement::Conflict(stale);
        }
        self.records.extend(commit.writes);
        if let Some(Actor { player, revision, character: Some(character), .. }) = actor {
            self.characters.insert(player, (character, revision.next()));
        }
        Settlement::Applied
    }
}
