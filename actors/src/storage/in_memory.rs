//! The real store's rules on its back end in memory, for a game's own tests.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use zoned_content::World;
use zoned_ids::Name;
use zoned_objects::Refusal;
use zoned_store::backend::Memory;
use zoned_store::{Lease, Login, Node, Store, StoreOptions, Successor, Vacancy, parties};
use zoned_zone::{
    Arrival, Checkpoint, Claimed, Commit, GameRecord, GameRecordKey, Input, PartyCall, PartyChange,
    SessionId, Settlement, StoredCharacter, TestStore, WatchKey,
};

use super::zone_store::{Opened, ZoneStore};

/// No test runs for this long in virtual time.
const LEASE_MS: u64 = u64::MAX / 4;

const SOUND: &str = "a store in memory has only what this zone has written";

/// One zone's store, which needs no runtime.
pub struct MemoryZoneStore {
    memory: Arc<Memory>,
    store: Arc<Store>,
    world: Arc<World>,
    zone: Name,
    /// Absent until the first claim.
    run: Option<ZoneStore>,
    checkpoints: u64,
    now_ms: u64,
    destinations: BTreeMap<Name, Name>,
}

impl MemoryZoneStore {
    /// An empty store, in which `zone` exists.
    pub fn new(world: Arc<World>, zone: &str) -> Self {
        let memory = Arc::new(Memory::new(1, 0));
        let store = Arc::new(Store::new(memory.clone(), StoreOptions::new("test")));
        finish(store.renew(&Lease::new(node(), LEASE_MS))).expect(SOUND);
        finish(store.add_zone(zone)).expect(SOUND);
        let (zone, destinations) = (zone.into(), BTreeMap::new());
        Self { memory, store, world, zone, run: None, checkpoints: 0, now_ms: 0, destinations }
    }

    fn run(&self) -> &ZoneStore {
        self.run.as_ref().expect("the zone has been claimed")
    }
}

impl TestStore for MemoryZoneStore {
    fn set_time(&mut self, now_ms: u64) {
        self.now_ms = now_ms;
        self.memory.set_time(now_ms);
    }

    fn claim(&mut self, snapshot: Option<&[u8]>) -> Claimed {
        if let Some(snapshot) = snapshot {
            let vacancy = Vacancy { snapshot: snapshot.into(), successor: Successor::Same };
            finish(self.run().vacate(&vacancy)).expect(SOUND);
        }
        let (store, world) = (self.store.clone(), self.world.clone());
        let Opened { zone_store, records, containers, journal, state, .. } =
            finish(ZoneStore::open(store, &node(), &self.zone, world)).expect(SOUND);
        self.run = Some(zone_store);
        Claimed { records, containers, journal, state: state.into() }
    }

    fn admit(&mut self, session: SessionId, player: &str, login: &str) -> Arrival {
        let rescue_from = finish(self.store.character(player)).expect(SOUND).map(|it| it.zone);
        let login =
            Login { player: player.into(), id: login.into(), rescue_from, ..Login::default() };
        finish(self.run().admit_all(&[(session, login)])).pop().expect(SOUND)
    }

    fn settle(&mut self, batch: Vec<Commit>) -> Input {
        let (last, settlement) = finish(self.run().settle(&batch, self.now_ms)).expect(SOUND);
        let tried = batch.iter().position(|it| it.id == last).unwrap_or(0);
        let stored = &batch[..tried + usize::from(settlement == Settlement::Applied)];
        for actor in stored.iter().flat_map(|it| &it.actors) {
            if let Some(to) = &actor.destination {
                self.destinations.insert(actor.player.clone(), to.zone.clone());
            }
        }
        Input::Settled(last, settlement)
    }

    fn load(&self, watch_key: WatchKey) -> Input {
        finish(self.run().refresh(vec![watch_key], &[])).expect(SOUND)
    }

    fn character(&self, player: &str) -> Option<StoredCharacter> {
        finish(self.run().read_character(player)).map(|it| *it)
    }

    fn game_record(&self, key: GameRecordKey) -> GameRecord {
        finish(self.run().read_game_record(key)).expect(SOUND)
    }

    fn save(&mut self, checkpoint: Checkpoint) {
        self.checkpoints += 1;
        finish(self.run().checkpoint(self.checkpoints, &checkpoint, self.now_ms)).expect(SOUND);
    }

    fn change_party(&mut self, call: &PartyCall) -> Result<Vec<Name>, Refusal> {
        let mut affected = call.change.players().to_vec();
        let mut rosters = vec![finish(parties::named(&self.store, &call.party))];
        rosters.extend(affected.iter().map(|it| finish(parties::of(&self.store, it))));
        for roster in rosters {
            affected.extend(roster.expect(SOUND).members.into_iter().map(Name::from));
        }
        affected.sort();
        affected.dedup();
        if call.party.is_empty() && matches!(call.change, PartyChange::Set(_)) {
            for player in call.change.players() {
                finish(parties::leave(&self.store, player)).expect(SOUND);
            }
        } else {
            finish(self.run().change_party(call))?;
        }
        Ok(affected)
    }

    fn destination(&self, player: &str) -> Option<&str> {
        self.destinations.get(player).map(|it| &**it)
    }
}

fn node() -> Node {
    Node { name: "test".into(), incarnation: 1, address: String::new() }
}

/// A call to a store in memory waits for nothing, though it may yield.
fn finish<T>(call: impl Future<Output = T>) -> T {
    let mut call = pin!(call);
    loop {
        if let Poll::Ready(answer) = call.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return answer;
        }
    }
}
