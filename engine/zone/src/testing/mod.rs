//! Steps a real zone in virtual time, on a store in memory.

pub(crate) mod rig;
mod store;

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use zoned_content::World;
use zoned_ids::Name;
use zoned_objects::{Item, Refusal};
use zoned_wire::Replica;

use self::rig::Rig;
pub use self::store::{Claimed, TestStore};
use crate::api::{Game, Scene};
use crate::error::StartError;
use crate::ids::{PlayerId, SessionId};
use crate::io::{
    Account, Action, Done, GameRecord, GameRecordKey, Input, Intent, Message, Outcome,
    ServiceAnswer, ServiceCall, ServiceCallId, TopicMessage,
};

/// A walker who has not moved for this long is stuck.
const STUCK_MS: u64 = 1000;

/// The longest that a walk or a request may take.
const TIMEOUT_MS: u64 = 600_000;

type FakeService = Box<dyn FnMut(&ServiceCall) -> ServiceAnswer>;

type Games = Box<dyn Fn() -> Box<dyn Game>>;

/// One zone with fake players, for testing a game. It takes a tick only when it is told to, gives
/// the same result every time, and stores each commit in the tick after it is made. Its store is in
/// memory, and has the rules of a real one. No other zone runs, so calls for one are refused as
/// `unknown_zone`.
///
/// # Panics
/// A call that names a player who has never joined panics, and so does one in which game code does.
pub struct TestZone {
    rig: Rig<dyn TestStore>,
    games: Games,
    sessions: BTreeMap<Name, SessionId>,
    services: BTreeMap<Name, FakeService>,
}

impl TestZone {
    #[doc(hidden)]
    pub fn new(
        world: Arc<World>,
        zone: &str,
        games: Games,
        store: Box<dyn TestStore>,
    ) -> Result<Self, StartError> {
        let rig = Rig::open(world, zone, games(), store)?;
        Ok(Self { rig, games, sessions: BTreeMap::new(), services: BTreeMap::new() })
    }

    /// Brings a player in, where they last stood or else at the spawn. It takes a tick.
    pub fn join(&mut self, player: &str) -> PlayerId {
        self.admit(player, None)
    }

    /// Like [`TestZone::join`], at `position` if there is room.
    pub fn join_at(&mut self, player: &str, position: Vec3) -> PlayerId {
        self.admit(player, Some(position))
    }

    /// Gives a player the token that they join with from now on. `claims` is a JSON object, and its
    /// `display_name` is the player's.
    ///
    /// # Panics
    /// If it is no JSON object.
    pub fn set_claims(&mut self, player: &str, claims: &str) {
        let claims: serde_json::Map<_, _> =
            serde_json::from_str(claims).expect("claims are a JSON object");
        let display_name = claims.get("display_name").and_then(|it| it.as_str()).map(Name::from);
        self.rig.accounts.insert(player.into(), Account { display_name, claims: claims.into() });
    }

    /// Takes a player out. It takes a tick.
    pub fn leave(&mut self, player: &str) {
        self.rig.inputs.push(Input::Leave(self.session(player)));
        self.step();
    }

    /// Makes these players a party. It takes effect within two ticks.
    pub fn set_party(&mut self, party: &str, members: &[&str]) {
        self.rig.set_party(party, members);
    }

    /// Takes one tick.
    pub fn step(&mut self) {
        for call in self.rig.service_calls.clone() {
            if let Some(answer) = self.services.get_mut(&call.service).map(|fake| fake(&call)) {
                self.answer_service(call.id, answer);
            }
        }
        self.rig.refuse_zone_calls();
        self.rig.run(1);
    }

    /// Has `fake` answer each call of `service`, a tick after the call is made. The real services
    /// never run in a test.
    pub fn fake_service(
        &mut self,
        service: &str,
        fake: impl FnMut(&ServiceCall) -> ServiceAnswer + 'static,
    ) {
        self.services.insert(service.into(), Box::new(fake));
    }

    /// The calls of services that wait for an answer. Without a fake, a call waits until you answer
    /// it or the zone restarts.
    pub fn service_calls(&self) -> &[ServiceCall] {
        &self.rig.service_calls
    }

    /// Answers one of those calls. The game hears it within two ticks.
    ///
    /// # Panics
    /// If the call is not waiting.
    pub fn answer_service(&mut self, call: ServiceCallId, answer: ServiceAnswer) {
        let index = self.service_calls().iter().position(|it| it.id == call);
        self.rig.service_calls.remove(index.expect("the call waits for an answer"));
        self.rig.inputs.push(Input::ServiceAnswered(call, answer));
    }

    /// Takes ticks until at least this much time has passed.
    pub fn advance_ms(&mut self, ms: u64) {
        let until_ms = self.rig.now_ms + ms;
        while self.rig.now_ms < until_ms {
            self.step();
        }
    }

    /// Has a player walk this way from the next tick on.
    pub fn steer(&mut self, player: &str, direction: Vec2) {
        self.rig.steer(self.session(player), Intent::Direction(direction));
    }

    /// Walks a player straight to a point, until they are there, are stuck or have left the zone.
    pub fn walk(&mut self, player: &str, to: Vec2) {
        let (session, started_ms) = (self.session(player), self.rig.now_ms);
        self.rig.steer(session, Intent::Target(to));
        let (mut best, mut best_ms) = (f32::INFINITY, started_ms);
        while self.rig.now_ms < (best_ms + STUCK_MS).min(started_ms + TIMEOUT_MS) {
            self.step();
            let zone = self.rig.zone.view().context();
            let Some(avatar) = zone.players.of_session(session) else { return };
            let distance = to.distance(Vec2::new(avatar.position().x, avatar.position().z));
            if zone.sim.bodies().avatar(avatar.id()).mover().intent() == Intent::Stop {
                return;
            } else if distance < best - 0.01 {
                best = distance;
                best_ms = self.rig.now_ms;
            }
        }
        self.rig.steer(session, Intent::Stop);
    }

    /// Has a player apply `verb`, or else the definition's own, and takes ticks until the reply.
    ///
    /// # Errors
    /// The refusal that their client is told.
    pub fn interact(
        &mut self,
        player: &str,
        placement: &str,
        verb: Option<&str>,
        payload: &[u8],
    ) -> Result<(), Refusal> {
        let (placement, verb, payload) = (placement.into(), verb.map(Into::into), payload.into());
        self.request(player, Action::Interact { placement, verb, payload }).map(drop)
    }

    /// Has a player ask to reset the zone, and returns how many objects that changed.
    ///
    /// # Errors
    /// The refusal that their client is told.
    pub fn reset(&mut self, player: &str) -> Result<u32, Refusal> {
        let done = self.request(player, Action::Reset)?;
        Ok(if let Done::Reset(count) = done { count } else { 0 })
    }

    /// Has a player's client send a message, which the game gets in the next tick.
    pub fn send(&mut self, player: &str, kind: &str, payload: &[u8]) {
        let (session, kind, payload) = (self.session(player), kind.into(), payload.into());
        self.rig.inputs.push(Input::Game { session, kind, payload });
    }

    /// Publishes a message as the backend would. The game gets it in the next tick, if it listens.
    pub fn publish(&mut self, topic: &str, payload: &[u8]) {
        let message = TopicMessage::new(topic.into(), None, payload.into());
        self.rig.inputs.push(Input::Published(vec![message]));
    }

    /// All that the game has published, oldest first.
    pub fn published(&self) -> &[TopicMessage] {
        &self.rig.published
    }

    /// Lets the commits in flight finish, and saves what a checkpoint saves.
    pub fn checkpoint(&mut self) {
        self.rig.settle();
    }

    /// Moves the zone as if to another node, with a new value of the game. It takes a few ticks.
    pub fn hand_over(&mut self) {
        let players = self.players();
        let sessions = self.rig.hand_over(&players, (self.games)());
        self.sessions.extend(players.into_iter().zip(sessions));
        self.step();
    }

    /// Loses all that has not been stored, starts the zone again, and lets its players back in.
    pub fn crash(&mut self) {
        let players = self.players();
        self.rig.reopen((self.games)(), None, &[]);
        players.iter().for_each(|player| _ = self.join(player));
    }

    /// The scene, to look at or to call as game code would.
    pub fn scene(&mut self) -> &mut Scene {
        self.rig.zone.scene_mut()
    }

    /// The zone's value of the game, if it is a `G`.
    pub fn game<G: Game>(&mut self) -> Option<&mut G> {
        (self.rig.zone.game_mut() as &mut dyn Any).downcast_mut()
    }

    /// What a player's client knows.
    pub fn replica(&self, player: &str) -> &Replica {
        &self.rig.clients[&self.session(player)].replica
    }

    /// How many of an item a player has in the store.
    pub fn item_count(&self, player: &str, item_id: &str) -> u64 {
        self.rig.stored.character(player).map_or(0, |it| it.character.inventory.count(item_id))
    }

    /// The unique items that a player has in the store, in order of id.
    pub fn items(&self, player: &str) -> Vec<Item> {
        let mut items = self.rig.stored.character(player).map(|it| it.items).unwrap_or_default();
        items.sort_by(|a, b| a.id.cmp(&b.id));
        items
    }

    /// One of the game's own records, as the store has it.
    pub fn game_record(&self, key: GameRecordKey) -> GameRecord {
        self.rig.stored.game_record(key)
    }

    /// The kind and payload of each message that the game has sent a player since they last
    /// entered.
    pub fn messages(&self, player: &str) -> Vec<(&str, &[u8])> {
        let game_messages = self.heard(player).filter_map(|message| match message {
            Message::Game(it) => Some((&*it.kind, &*it.payload)),
            _ => None,
        });
        game_messages.collect()
    }

    /// The id of each event that a player has been told since they last entered.
    pub fn events(&self, player: &str) -> Vec<&str> {
        self.rig.events(self.session(player))
    }

    /// The zone, or the prefix of the instance, that a portal or a transfer last sent a player to.
    pub fn destination(&self, player: &str) -> Option<&str> {
        self.rig.stored.destination(player)
    }

    fn admit(&mut self, player: &str, position: Option<Vec3>) -> PlayerId {
        let mut arrival = self.rig.arrival(player);
        arrival.position = position.or(arrival.position);
        self.sessions.insert(player.into(), self.rig.admit(arrival));
        self.scene().find_player(player).expect("the player has just joined")
    }

    fn request(&mut self, player: &str, action: Action) -> Outcome {
        let (session, until_ms) = (self.session(player), self.rig.now_ms + TIMEOUT_MS);
        let asked = self.rig.ask(session, action);
        while self.rig.zone.view().context().players.of_session(session).is_some()
            && self.rig.now_ms < until_ms
        {
            self.step();
            let reply = self.heard(player).rev().find_map(|message| match message {
                Message::Reply(number, outcome) if *number == asked => Some(outcome.clone()),
                _ => None,
            });
            if let Some(outcome) = reply {
                return outcome;
            }
        }
        Err(Refusal::NotInWorld)
    }

    fn players(&self) -> Vec<Name> {
        let mut names =
            Vec::from_iter(self.rig.zone.view().players().map(|(_, it)| it.player().clone()));
        names.sort();
        names
    }

    fn heard(&self, player: &str) -> std::slice::Iter<'_, Message> {
        self.rig.clients[&self.session(player)].heard.iter()
    }

    fn session(&self, player: &str) -> SessionId {
        *self.sessions.get(player).unwrap_or_else(|| panic!("{player:?} has not joined"))
    }
}
