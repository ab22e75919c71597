//! Steps a real zone in virtual time, on a store in memory.

pub(crate) mod store;
pub(crate) mod table;

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use zoned_content::World;
use zoned_objects::{Name, Refusal};
use zoned_wire::Replica;

use self::table::Table;
use crate::{Action, Done, Game, Input, Intent, Message, Outcome, PlayerId, Scene, SessionId};

/// A walker who has not moved for this long is stuck.
const STUCK_MS: u64 = 1000;

/// The longest that a walk or a request may take.
const PATIENCE_MS: u64 = 600_000;

type Games = Box<dyn Fn() -> Box<dyn Game>>;

/// One zone with fake players, for testing a game. It takes a tick only when it is told to, gives
/// the same result every time, and stores each commit in the tick after it is made.
///
/// # Panics
/// A call that names a player who has never joined panics, and so does one in which game code does.
pub struct TestZone {
    table: Table,
    games: Games,
    sessions: BTreeMap<Name, SessionId>,
}

impl TestZone {
    #[doc(hidden)]
    pub fn new(world: Arc<World>, zone: &str, games: Games) -> Result<Self, String> {
        Ok(Self { table: Table::open(world, zone, games())?, games, sessions: BTreeMap::new() })
    }

    /// Brings a player in, where they last stood or else at the spawn. It takes a tick.
    pub fn join(&mut self, player: &str) -> PlayerId {
        self.sessions.insert(player.into(), self.table.join(player));
        self.scene().find_player(player).expect("the player has just joined")
    }

    /// Like [`TestZone::join`], at `position` if there is room.
    pub fn join_at(&mut self, player: &str, position: Vec3) -> PlayerId {
        self.table.stored.positions.insert(player.into(), position);
        self.join(player)
    }

    /// Takes a player out. It takes a tick.
    pub fn leave(&mut self, player: &str) {
        self.table.inputs.push(Input::Leave(self.session(player)));
        self.step();
    }

    /// Makes these players a party. It takes effect within two ticks.
    pub fn set_party(&mut self, party: &str, members: &[&str]) {
        self.table.set_party(party, members);
    }

    /// Takes one tick.
    pub fn step(&mut self) {
        self.table.run(1);
    }

    /// Takes ticks until at least this much time has passed.
    pub fn advance_ms(&mut self, ms: u64) {
        let until_ms = self.table.now_ms + ms;
        while self.table.now_ms < until_ms {
            self.step();
        }
    }

    /// Has a player walk this way from the next tick on.
    pub fn steer(&mut self, player: &str, direction: Vec2) {
        self.table.steer(self.session(player), Intent::Direction(direction));
    }

    /// Walks a player straight to a point, until they are there, are stuck or have left the zone.
    pub fn walk(&mut self, player: &str, to: Vec2) {
        let (session, started_ms) = (self.session(player), self.table.now_ms);
        self.table.steer(session, Intent::Target(to));
        let (mut best, mut best_ms) = (f32::INFINITY, started_ms);
        while self.table.now_ms < (best_ms + STUCK_MS).min(started_ms + PATIENCE_MS) {
            self.step();
            let Some(avatar) = self.table.zone.scene.avatar_of(session) else { return };
            let distance = to.distance(Vec2::new(avatar.position().x, avatar.position().z));
            if avatar.mover.intent == Intent::Stop {
                return;
            } else if distance < best - 0.01 {
                (best, best_ms) = (distance, self.table.now_ms);
            }
        }
        self.table.steer(session, Intent::Stop);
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
        self.table.inputs.push(Input::Game { session, kind, payload });
    }

    /// Lets the commits in flight finish, and saves what a checkpoint saves.
    pub fn checkpoint(&mut self) {
        self.table.settle();
    }

    /// Moves the zone as if to another node, with a new value of the game. It takes a few ticks.
    pub fn hand_over(&mut self) {
        let players = self.players();
        let sessions = self.table.hand_over(&players, (self.games)());
        self.sessions.extend(players.into_iter().zip(sessions));
        self.step();
    }

    /// Loses all that has not been stored, starts the zone again, and lets its players back in.
    pub fn crash(&mut self) {
        let players = self.players();
        self.table.reopen((self.games)(), None, Vec::new());
        players.iter().for_each(|player| _ = self.join(player));
    }

    /// The scene, to look at or to call as game code would.
    pub fn scene(&mut self) -> &mut Scene {
        &mut self.table.zone.scene
    }

    /// The zone's value of the game, if it is a `G`.
    pub fn game<G: Game>(&mut self) -> Option<&mut G> {
        (self.table.zone.game.as_mut() as &mut dyn Any).downcast_mut()
    }

    /// What a player's client knows.
    pub fn replica(&self, player: &str) -> &Replica {
        &self.table.clients[&self.session(player)].replica
    }

    /// How many of an item a player has in the store.
    pub fn item_count(&self, player: &str, item_id: &str) -> u64 {
        self.table.stored.characters.get(player).map_or(0, |(it, _)| it.inventory.count(item_id))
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
        self.table.events(self.session(player))
    }

    /// The zone, or the prefix of the instance, that a portal or a transfer last sent a player to.
    pub fn destination(&self, player: &str) -> Option<&str> {
        self.table.stored.sent_to.get(player).map(|it| &**it)
    }

    fn request(&mut self, player: &str, action: Action) -> Outcome {
        let (session, until_ms) = (self.session(player), self.table.now_ms + PATIENCE_MS);
        let asked = self.table.ask(session, action);
        while self.table.zone.scene.avatar_of(session).is_some() && self.table.now_ms < until_ms {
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
        self.table.zone.scene.by_name.keys().cloned().collect()
    }

    fn heard(&self, player: &str) -> std::slice::Iter<'_, Message> {
        self.table.clients[&self.session(player)].heard.iter()
    }

    fn session(&self, player: &str) -> SessionId {
        *self.sessions.get(player).unwrap_or_else(|| panic!("{player:?} has not joined"))
    }
}
