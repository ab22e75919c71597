use glam::Vec3;
use zoned_objects::ItemHolder;

use super::Scene;
use crate::durable::{Grant, Task, Transaction};
use crate::error::SceneError;
use crate::ids::CallId;
use crate::io::{Container, GameRecordKey};

/// How long a drop lasts by default, and how long a container does.
const DROP_MS: u64 = 5 * 60 * 1000;
const CONTAINER_MS: u64 = 24 * 60 * 60 * 1000;

/// # Transactions
impl Scene {
    /// Stores a change to several holders, whole or not at all. It is a
    /// [stored change](#stored-changes). A name that has no character is refused as `not_in_world`.
    pub fn transact(&mut self, mut transaction: Transaction) -> CallId {
        let players = match transaction.players() {
            Ok(players) => players,
            Err(refusal) => return self.call(None, Task::Refused(refusal)),
        };
        transaction.number_saves(|| self.saved.next_save());
        players.iter().for_each(|it| self.players.expect_call(it, &mut self.records, self.now_ms));
        self.requests.call(players, Task::Transact(transaction.into()), &self.level, self.now_ms)
    }

    /// Starts a drop, which everyone sees and which expires after five minutes. Nothing happens until
    /// you place it.
    pub fn new_drop(&mut self, at: Vec3) -> Container {
        let id = format!("drop:{:016x}", self.requests.new_id());
        Container::new(id.into(), at, true, self.now_ms, DROP_MS)
    }

    /// Like [`Scene::new_drop`], for a container that stays when it is empty, and expires after a day.
    pub fn new_container(&mut self, at: Vec3) -> Container {
        let id = format!("container:{:016x}", self.requests.new_id());
        Container::new(id.into(), at, false, self.now_ms, CONTAINER_MS)
    }

    /// Places a new drop or container with what `grant` gives. With a [bounty](Scene::bounty), a
    /// monster drops its loot once for each life.
    pub fn drop_loot(&mut self, container: &Container, grant: Grant) -> CallId {
        self.transact(Transaction::of_drop(container, grant))
    }

    /// The drop or container with this id, as it is stored.
    pub fn container(&self, id: &str) -> Option<&Container> {
        let (_, container) = self.records.containers().get(id)?;
        (self.now_ms < container.expires_at_ms()).then_some(container)
    }

    /// Every drop and container, in order of id.
    pub fn containers(&self) -> impl Iterator<Item = &Container> {
        self.records.containers().iter().filter(|it| self.now_ms < it.expires_at_ms())
    }

    /// Reads one of the game's own records, which then comes in
    /// [`Game::record_read`](crate::Game::record_read). It shows every call that has finished.
    ///
    /// # Errors
    /// A name in the key is unfit, or 1,024 reads are waiting.
    pub fn read_record(&mut self, key: GameRecordKey) -> Result<CallId, SceneError> {
        key.check(None).map_err(|_| SceneError::Invalid(format!("a name in {key:?} is unfit")))?;
        self.requests.read_record(key)
    }

    pub(super) fn pay(&mut self, player: ItemHolder, grant: Grant) -> CallId {
        self.transact(Transaction::of_grant(player, grant))
    }
}
