use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use zoned_content::World;
use zoned_ids::{Name, PartyChange};
use zoned_objects::{Item, Refusal};
use zoned_wire::{ItemUpdate, ItemView, Replica};

use super::store::{Claimed, TestStore};
use crate::api::Game;
use crate::error::StartError;
use crate::ids::SessionId;
use crate::io::{
    Account, Action, Arrival, Commit, Input, Intent, Message, Outcome, Outputs, PartyCall,
    ServiceCall, Settlement, TopicCall, TopicMessage, Watch, WatchKey, ZoneCall,
};
use crate::level::Levels;
use crate::save::{Snapshot, Start};
use crate::zone::Zone;

/// When virtual time begins.
const START_MS: u64 = 1_000_000;

/// A game that answers each finished call with another never settles.
const MAX_SETTLING_TICKS: usize = 20;

#[derive(Default)]
pub(crate) struct Client {
    pub(crate) replica: Replica,
    /// Everything in the order heard.
    pub(crate) heard: Vec<Message>,
    /// While set, it acknowledges nothing.
    pub(crate) is_stalled: bool,
    requests: u32,
}

/// A zone with a store in memory and a replica for each player.
pub(crate) struct Rig<S: ?Sized> {
    pub(crate) levels: Levels,
    pub(crate) zone: Zone,
    /// See [`Start::stored_as`]. It takes effect when the zone starts again.
    pub(crate) stored_as: Option<Name>,
    pub(crate) stored: Box<S>,
    pub(crate) clients: BTreeMap<SessionId, Client>,
    /// What each player arrives with.
    pub(crate) accounts: BTreeMap<Name, Account>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) admin_answers: Vec<(u64, Outcome)>,
    /// Those that have yet to be answered.
    pub(crate) service_calls: Vec<ServiceCall>,
    /// The calls for other zones that have yet to be answered.
    pub(crate) zone_calls: Vec<(u64, ZoneCall)>,
    /// All that the zone has published.
    pub(crate) published: Vec<TopicMessage>,
    /// While set, batches gather in `unsettled`.
    pub(crate) store_is_slow: bool,
    /// While set, no batch, party or checkpoint reaches the store.
    pub(crate) store_is_away: bool,
    pub(crate) unsettled: Vec<Vec<Commit>>,
    /// The groups that the zone wants to hear of.
    pub(crate) watched: BTreeSet<WatchKey>,
    pub(crate) now_ms: u64,
    pub(crate) ticks: u64,
    /// The recording, while there is one.
    pub(crate) recording: Option<Vec<u8>>,
}

impl<S: TestStore + ?Sized> Rig<S> {
    pub(crate) fn open(
        world: Arc<World>,
        zone: &str,
        game: Box<dyn Game>,
        mut stored: Box<S>,
    ) -> Result<Self, StartError> {
        let levels = Levels::new(world);
        let start = Start { name: zone.into(), now_ms: START_MS, ..Start::default() };
        let zone = Zone::start(&levels, start, game)?;
        stored.set_time(START_MS);
        stored.claim(None);
        Ok(Self {
            zone,
            levels,
            stored,
            clients: BTreeMap::new(),
            accounts: BTreeMap::new(),
            inputs: Vec::new(),
            admin_answers: Vec::new(),
            service_calls: Vec::new(),
            zone_calls: Vec::new(),
            published: Vec::new(),
            store_is_slow: false,
            store_is_away: false,
            stored_as: None,
            unsettled: Vec::new(),
            watched: BTreeSet::new(),
            now_ms: START_MS,
            ticks: 0,
            recording: None,
        })
    }

    /// Starts the zone again from `snapshot` with these of its `players`, or else from its last
    /// checkpoint. Returns their new sessions.
    pub(crate) fn reopen(
        &mut self,
        game: Box<dyn Game>,
        snapshot: Option<&[u8]>,
        players: &[Name],
    ) -> Vec<SessionId> {
        let Claimed { records, containers, journal, state } = self.stored.claim(snapshot);
        let arrivals: Vec<_> = players.iter().map(|player| *self.arrival(player)).collect();
        let sessions = arrivals.iter().map(|it| it.session).collect();
        let start = Start {
            name: self.zone.view().name().into(),
            stored_as: self.stored_as.clone(),
            seed: self.now_ms,
            now_ms: self.now_ms,
            records,
            containers,
            snapshot: Snapshot::read(snapshot.unwrap_or(&state)).expect("the zone wrote it"),
            journal,
            arrivals,
        };
        self.zone = Zone::start(&self.levels, start, game).expect("it has started before");
        self.inputs.retain(|it| snapshot.is_some() && matches!(it, Input::Published(_)));
        self.unsettled.clear();
        self.service_calls.clear();
        self.zone_calls.clear();
        self.ticks = 0;
        sessions
    }

    /// Finishes the commits in flight while nothing moves, and stores a checkpoint.
    pub(crate) fn settle(&mut self) {
        self.zone.set_frozen(true);
        for _ in 0..MAX_SETTLING_TICKS {
            self.refuse_zone_calls();
            self.run(1);
            if self.zone.is_settled() {
                break;
            }
        }
        self.zone.set_frozen(false);
        self.stored.save(self.zone.last_checkpoint());
    }

    /// Answers the calls for other zones as a world without any would.
    pub(crate) fn refuse_zone_calls(&mut self) {
        let refusal = |(number, _)| Input::ZoneAnswered(number, Err(Refusal::UnknownZone));
        self.inputs.extend(self.zone_calls.drain(..).map(refusal));
    }

    /// Returns the new session of each of `players`.
    pub(crate) fn hand_over(&mut self, players: &[Name], game: Box<dyn Game>) -> Vec<SessionId> {
        self.settle();
        let snapshot = self.zone.snapshot();
        self.reopen(game, Some(&snapshot), players)
    }

    fn tick_ms(&self) -> u64 {
        self.levels.world().settings.tick_ms.into()
    }

    /// Claims and loads `player` for a new session.
    pub(crate) fn arrival(&mut self, player: &str) -> Box<Arrival> {
        let session = SessionId(self.clients.len() as u64);
        self.clients.insert(session, Client::default());
        let arrival = self.stored.admit(session, player, &format!("login {}", session.0));
        let account = self.accounts.get(player).cloned().unwrap_or_default();
        Box::new(Arrival { account, ..arrival })
    }

    pub(crate) fn admit(&mut self, arrival: Box<Arrival>) -> SessionId {
        let session = arrival.session;
        self.inputs.push(Input::Join(arrival));
        self.run(1);
        session
    }

    #[cfg(test)]
    pub(crate) fn join(&mut self, player: &str) -> SessionId {
        let arrival = self.arrival(player);
        self.admit(arrival)
    }

    pub(crate) fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.answer_batches();
            self.now_ms += self.tick_ms();
            self.stored.set_time(self.now_ms);
            self.ticks += 1;
            let mut out = Outputs::default();
            self.record(|rig| rig.zone.record_inputs(rig.now_ms, &rig.inputs));
            self.zone.step(self.now_ms, self.inputs.drain(..), &mut out);
            self.deliver(out);
        }
    }

    /// Has the zone decide between two ticks, a millisecond after the last call.
    #[cfg(test)]
    pub(crate) fn decide(&mut self) {
        self.answer_batches();
        self.now_ms += 1;
        let mut out = Outputs::default();
        self.record(|rig| rig.zone.record_decision(rig.now_ms, &rig.inputs));
        self.zone.decide(self.now_ms, self.inputs.drain(..), &mut out);
        self.deliver(out);
    }

    fn answer_batches(&mut self) {
        if self.store_is_slow {
            return;
        }
        for batch in std::mem::take(&mut self.unsettled) {
            self.inputs.push(if self.store_is_away {
                Input::Settled(batch[0].id, Settlement::Unavailable)
            } else {
                self.stored.settle(batch)
            });
        }
    }

    fn record(&mut self, entry: impl FnOnce(&Self) -> Vec<u8>) {
        if let Some(mut recording) = self.recording.take() {
            recording.extend(entry(self));
            self.recording = Some(recording);
        }
    }

    fn deliver(&mut self, out: Outputs) {
        self.record(|rig| rig.zone.record_result(&out));
        for (session, message) in out.messages {
            let client = self.clients.get_mut(&session).expect("it has joined");
            match &message {
                Message::Document(it) => client.replica.learn(&it.hash, &it.json),
                Message::Frame(range) => {
                    client
                        .replica
                        .apply(&out.frames[range.clone()])
                        .expect("frames are well-formed");
                    if !client.is_stalled {
                        self.inputs.push(Input::Ack { session, tick: client.replica.tick() });
                    }
                }
                Message::Patch(range) => {
                    let patch = &out.frames[range.clone()];
                    client.replica.apply_patch(patch).expect("patches are well-formed");
                }
                Message::Items(news) => {
                    let view = |it: &Arc<Item>| ItemView::new(&it.id, &it.kind, it.data.clone());
                    let changed = news.changed.iter().map(view).collect();
                    let removed = news.removed.iter().map(ToString::to_string).collect();
                    let (is_first, is_last) = (news.is_first, news.is_last);
                    client.replica.apply_items(ItemUpdate { is_first, changed, removed, is_last });
                    continue;
                }
                // The gateway's business.
                Message::Received => continue,
                _ => {}
            }
            client.heard.push(message);
        }
        self.unsettled.extend(out.batches);
        self.admin_answers.extend(out.admin_answers);
        self.service_calls.extend(out.service_calls);
        self.zone_calls.extend(out.zone_calls);
        for call in out.topic_calls {
            if let TopicCall::Publish(topic, payload) = call {
                let message =
                    TopicMessage::new(topic, Some(self.zone.view().name().into()), payload);
                self.inputs.push(Input::Published(vec![message.clone()]));
                self.published.push(message);
            }
        }
        for watch in out.watches {
            match watch {
                Watch::Start(watch_key) => {
                    self.watched.insert(watch_key.clone());
                    self.inputs.push(self.stored.load(watch_key));
                }
                Watch::Stop(watch_key) => _ = self.watched.remove(&watch_key),
            }
        }
        for player in out.character_reads {
            let stored = self.stored.character(&player).map(Box::new);
            self.inputs.push(Input::Character(player, stored));
        }
        for (call, key) in out.record_reads {
            self.inputs.push(Input::GameRecord(call, Some(self.stored.game_record(key).into())));
        }
        match out.party {
            Some(_) if self.store_is_away => {
                self.inputs.push(Input::PartyChanged(Err(Refusal::StoreUnavailable)));
            }
            Some(call) => {
                let outcome = self.change_party(&call);
                self.inputs.push(Input::PartyChanged(outcome));
            }
            None => {}
        }
        if let Some(checkpoint) = out.checkpoint.filter(|_| !self.store_is_away) {
            self.stored.save(checkpoint);
        }
    }

    /// Stores a party, and tells the zone. An empty name leaves each of `members` alone.
    pub(crate) fn set_party(&mut self, name: &str, members: &[&str]) {
        let change = PartyChange::Set(members.iter().copied().map(Name::from).collect());
        let call = PartyCall { party: name.into(), change };
        self.change_party(&call).expect("the party's name and members are legal");
    }

    fn change_party(&mut self, call: &PartyCall) -> Result<(), Refusal> {
        for player in self.stored.change_party(call)? {
            self.inputs.push(self.stored.load(WatchKey::Membership(player)));
        }
        Ok(())
    }

    pub(crate) fn steer(&mut self, session: SessionId, intent: Intent) {
        self.inputs.push(Input::Steer { session, number: self.ticks as u32, intent });
    }

    pub(crate) fn ask(&mut self, session: SessionId, action: Action) -> u32 {
        let client = self.clients.get_mut(&session).expect("it has joined");
        client.requests += 1;
        self.inputs.push(Input::Request {
            session,
            number: client.requests,
            zone: String::new(),
            action,
        });
        client.requests
    }

    pub(crate) fn events(&self, session: SessionId) -> Vec<&str> {
        let heard = self.clients[&session].heard.iter();
        heard
            .filter_map(|it| if let Message::Event(event) = it { Some(&*event.id) } else { None })
            .collect()
    }
}
