//! A zone with a store in memory and a replica for each player.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_content::{Extensions, World};
use zoned_objects::{Character, Name, Revision};
use zoned_wire::Replica;

use crate::*;

pub(super) fn smoke() -> World {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../services/zoned/worlds/smoke");
    zoned_content::check(&folder, &Extensions::default()).into_world().unwrap()
}

/// A world whose town is an empty square, with `settings` in its `[objects]`, these `definitions`,
/// and `contents` as further keys of its zone file. Its other map is the template `cave`.
pub(super) fn yard(
    settings: &str,
    definitions: &str,
    contents: &str,
    extensions: &Extensions,
) -> World {
    yard_with(&format!("[objects]\n{settings}"), definitions, contents, extensions)
}

/// [`yard`] with `settings` at the top of `world.toml`.
pub(super) fn yard_with(
    settings: &str,
    definitions: &str,
    contents: &str,
    extensions: &Extensions,
) -> World {
    let map = |id| {
        format!(r#""id": "{id}", "bounds": {{"min": [0, 0], "max": [40, 40]}}, "spawn": [5, 5]"#)
    };
    let files = [
        ("world.toml", format!("name = 'yard'\nstart_zone = 'town'\n{settings}")),
        ("world_object_catalog.json", format!(r#"{{"definitions": [{definitions}]}}"#)),
        ("zones/town.json", format!("{{{}, {contents}}}", map("town"))),
        ("zones/cave.json", format!(r#"{{{}, "template": true}}"#, map("cave"))),
    ];
    zoned_content::check_files(files.iter().map(|(path, text)| (*path, &**text)), extensions)
        .into_world()
        .unwrap()
}

/// `"objects": […]` with a unit square for each id, definition and centre.
pub(super) fn placed(objects: &[(&str, &str, [f32; 2])]) -> String {
    let each = objects.iter().map(|(id, it, at)| {
        format!(r#"{{"id": "{id}", "definition": "{it}", "at": {at:?}, "size": [1, 1]}}"#)
    });
    format!(r#""objects": [{}]"#, each.collect::<Vec<_>>().join(","))
}

pub(super) fn interact(placement: &str, verb: Option<&str>, payload: &[u8]) -> Action {
    Action::Interact {
        placement: placement.into(),
        verb: verb.map(Into::into),
        payload: payload.into(),
    }
}

#[derive(Default)]
pub(super) struct Client {
    pub(super) replica: Replica,
    /// Everything in the order heard.
    pub(super) heard: Vec<Message>,
    /// While set, it acknowledges nothing.
    pub(super) is_stalled: bool,
    requests: u32,
}

#[derive(Default)]
pub(super) struct Stored {
    facts: BTreeMap<Key, Fact>,
    pub(super) destinations: Vec<Destination>,
    pub(super) feed: Vec<FeedEntry>,
    pub(super) states: BTreeMap<Name, SavedState>,
    pub(super) zone_state: SavedState,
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
    pub(super) ticks: u64,
}

impl Table {
    pub(super) fn town() -> Self {
        Self::new(&smoke(), ())
    }

    pub(super) fn new(world: &World, game: impl Game) -> Self {
        Self {
            zone: Zone::new(
                &Levels::new(Arc::new(world.clone())),
                "town".into(),
                Vec::new(),
                Box::new(game),
            )
            .unwrap(),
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

    /// Starts the zone again from what is stored, as after a crash.
    pub(super) fn restart(&mut self, game: impl Game) {
        let levels = Levels::new(self.zone.scene().world.clone());
        let records = self.stored.records().collect();
        self.zone = Zone::new(&levels, "town".into(), records, Box::new(game)).unwrap();
        self.zone.load_state(self.stored.zone_state.clone());
        (self.inputs, self.unsettled, self.ticks) = Default::default();
    }

    /// Claims and loads `player` as the store would.
    pub(super) fn arrival(&mut self, player: &str) -> Box<Arrival> {
        let session = SessionId(self.clients.len() as u64);
        self.clients.insert(session, Client::default());
        let epoch = self.stored.epochs.entry(player.into()).or_default();
        *epoch += 1;
        let (character, revision) = self.stored.characters.get(player).cloned().unwrap_or_default();
        let (membership, party) = match self.stored.facts.get(&Key::Membership(player.into())) {
            Some(Fact { revision, value: Value::Membership(party), .. }) => {
                (*revision, party.clone())
            }
            _ => Default::default(),
        };
        Box::new(Arrival {
            party,
            membership,
            session,
            player: player.into(),
            login: format!("login {}", session.0).into(),
            state: self.stored.states.get(player).cloned().unwrap_or_default(),
            fence: CharacterFence { epoch: *epoch, token: session.0 },
            character,
            revision,
            position: self.stored.positions.get(player).copied(),
            records: self.stored.records().collect(),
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
                match &message {
                    Message::Document(it) => client.replica.learn(&it.hash, &it.json),
                    Message::Frame(range) => {
                        client.replica.apply(&out.frames[range.clone()]).unwrap();
                        let ack = Input::Ack { session, tick: client.replica.tick() };
                        self.inputs.extend((!client.is_stalled).then_some(ack));
                    }
                    _ => {}
                }
                client.heard.push(message);
            }
            self.unsettled.extend(out.commits);
            self.admin_answers.extend(out.admin_answers);
            for watch in out.watches {
                if let Watch::Start(topic) = watch {
                    self.inputs.push(self.stored.load(topic));
                }
            }
            for (call, party) in out.party_calls {
                self.set_party(
                    &party.name,
                    &party.members.iter().map(|it| &**it).collect::<Vec<_>>(),
                );
                self.inputs.push(Input::PartySet(call, Ok(())));
            }
            self.stored.save(out.checkpoint.unwrap_or_default());
        }
    }

    /// Stores a party, and tells the zone. An empty name leaves each of `members` alone.
    pub(super) fn set_party(&mut self, name: &str, members: &[&str]) {
        let party = Party::new(name.into(), members.iter().copied().map(Name::from).collect());
        for &member in members {
            self.stored.write(
                Key::Membership(member.into()),
                Value::Membership(Some(party.clone()).filter(|_| !name.is_empty())),
            );
            self.inputs.push(self.stored.load(Topic::Membership(member.into())));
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
        self.inputs.push(Input::Request {
            session,
            number: client.requests,
            zone: String::new(),
            action,
        });
        client.requests
    }

    pub(super) fn ask_to_use(&mut self, session: SessionId, placement: &str) -> u32 {
        self.ask(session, interact(placement, None, b""))
    }

    /// Uses an object, and describes the reply.
    pub(super) fn use_(&mut self, session: SessionId, placement: &str) -> String {
        self.request(session, interact(placement, None, b""))
    }

    /// Runs until a request has its reply, and describes that.
    pub(super) fn request(&mut self, session: SessionId, action: Action) -> String {
        let answered = self.replies(session).len();
        self.ask(session, action);
        for _ in 0..10 {
            if self.replies(session).len() == answered {
                self.run(1);
            }
        }
        self.replies(session).swap_remove(answered)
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
    fn records(&self) -> impl Iterator<Item = (RecordKey, zoned_objects::Record)> {
        self.facts.values().filter_map(|fact| match (&fact.key, &fact.value) {
            (Key::Record(key), Value::Record(record)) => Some((key.clone(), record.clone())),
            _ => None,
        })
    }

    pub(super) fn save(&mut self, Checkpoint { state, players }: Checkpoint) {
        self.zone_state = state.unwrap_or(self.zone_state.clone());
        for (player, saved) in players {
            self.states.extend(saved.state.map(|it| (player.clone(), it)));
            self.positions.insert(player, saved.position);
        }
    }

    pub(super) fn write(&mut self, key: Key, mut value: Value) {
        let revision = self.facts.get(&key).map(|it| it.revision).unwrap_or_default().next();
        if let Value::Record(record) = &mut value {
            record.revision = revision;
        }
        self.facts.insert(key.clone(), Fact { key, revision, value });
    }

    pub(super) fn load(&self, topic: Topic) -> Input {
        let belongs = |fact: &&Fact| match (&fact.key, &topic) {
            (Key::Record(key), Topic::Records(owner)) => key.owner == *owner,
            (Key::Membership(player), Topic::Membership(watched)) => player == watched,
            _ => false,
        };
        Input::Learned {
            facts: self.facts.values().filter(belongs).cloned().collect(),
            loaded: vec![topic],
        }
    }

    pub(super) fn commit(&mut self, commit: Commit) -> Settlement {
        if commit.actor.as_ref().is_some_and(|it| self.epochs[&it.player] != it.fence.epoch) {
            return Settlement::ActorFenced;
        }
        let stale = commit
            .reads
            .iter()
            .filter_map(|(key, read)| self.facts.get(key).filter(|it| it.revision != *read));
        let stale: Vec<_> = stale.cloned().collect();
        if !stale.is_empty() {
            return Settlement::Conflict(stale);
        }
        commit.writes.into_iter().for_each(|(key, value)| self.write(key, value));
        self.feed.extend(commit.feed);
        if let Some(Actor { player, revision, character, destination, .. }) = commit.actor {
            *self.epochs.entry(player.clone()).or_default() += u64::from(destination.is_some());
            self.destinations.extend(destination);
            self.characters.extend(character.map(|it| (player, (it, revision.next()))));
        }
        Settlement::Applied
    }
}
