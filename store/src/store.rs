//! What the store offers, on any back end.

use std::convert::Infallible;
use std::sync::Arc;

use tokio::sync::{Mutex, broadcast};
use tokio::time::Instant;

use crate::backend::{Backend, Durability};
use crate::rules::keys::Keys;
use crate::rules::upkeep;
use crate::rules::{
    World, characters, checkpoints, commits, feed, histories, instances, leases, placements,
    values, zones,
};
use crate::transaction::{Coordinator, transact};
use crate::{
    BatchEnd, Checkpoint, Claim, Commit, Committed, Directory, Entry, EntryRefusal, FeedPage,
    Fence, InstanceRequest, Invalidation, Lease, Login, Node, Presence, Probe, RecordGroup,
    Released, Renewal, Result, Route, StoreOptions, StoredCharacter, Strays, Vacancy, ValueKey,
    VersionedValue, ZoneFence, batch,
};

/// Where a world's durable state lives.
///
/// # Errors
/// Every call fails with a [`StoreError`](crate::StoreError) if a partition that it needs does.
pub struct Store {
    pub(crate) world: World,
    /// When the latest collecting of the feed for a reader began, and how it ended.
    last_collection: Mutex<Option<(Instant, Result<()>)>>,
}

impl Store {
    /// The world that `backend` holds.
    pub fn new(backend: Arc<dyn Backend>, options: StoreOptions) -> Self {
        let world = World {
            keys: Keys(backend.partitions()),
            coordinator: Coordinator::new(backend),
            options,
            heads: characters::Heads::default(),
        };
        Self { world, last_collection: Mutex::default() }
    }

    /// Starts or extends a node's lease. A lease of length 0 ends it.
    ///
    /// The first renewal after an outage of the store also extends the leases that it cut short.
    pub async fn renew(&self, lease: &Lease) -> Result<Renewal> {
        let mut step = self.world.vital_step(Durability::Advisory);
        Ok(transact!(step.tx, leases::renew(&mut step, lease).await?))
    }

    /// Opens a presence for `node`, which its leases then name. Only Redis gives one.
    pub async fn open_presence(&self, node: &Node) -> Result<Option<Presence>> {
        self.world.coordinator.backend().open_presence(node.incarnation).await
    }

    /// Ends the lease of `node` if its presence has ended, and it does not come back within a
    /// moment. Says whether it did.
    pub async fn end_lease_if_dead(&self, node: &Node) -> Result<bool> {
        leases::end_if_dead(&self.world, node).await
    }

    /// Notes how a gateway's calls to nodes went, which decides their
    /// [`Reachability`](crate::Reachability).
    pub async fn report_probes(&self, probes: &[Probe]) -> Result<()> {
        let mut step = self.world.vital_step(Durability::Advisory);
        transact!(step.tx, leases::note_probes(&mut step, probes).await?);
        Ok(())
    }

    /// The live nodes, and which of them has `zone`, or each zone.
    pub async fn directory(&self, zone: Option<&str>) -> Result<Directory> {
        placements::directory(&mut self.world.step(Durability::Advisory), zone).await
    }

    /// Where `zone` runs. If no live node has it, it is placed on the least loaded.
    pub async fn route(&self, zone: &str) -> Result<Route> {
        let mut step = self.world.vital_step(Durability::Advisory);
        Ok(transact!(step.tx, placements::route(&mut step, zone).await?))
    }

    /// Looks through the next part of the directory for zones that `node` should be running, and
    /// places those that have lost their node.
    pub async fn strays(&self, node: &Node, cursor: u64) -> Result<Strays> {
        placements::strays(&self.world, node, cursor).await
    }

    /// Makes `node` the one writer of `zone`, unless another live node has it.
    pub async fn claim(&self, zone: &str, node: &Node) -> Result<Claim> {
        zones::claim(&self.world, zone, node).await
    }

    /// Gives a zone up, unless its fence no longer holds. Either way it is no longer the caller's.
    pub async fn vacate(&self, zone: &ZoneFence, vacancy: &Vacancy) -> Result<()> {
        let mut step = self.world.vital_step(Durability::Counted);
        transact!(step.tx, zones::vacate(&mut step, zone, vacancy).await?);
        Ok(())
    }

    /// Keeps a zone that `node` has from running anywhere, for `length_ms` or until the node stops.
    /// A length of 0 only takes the zone from the node, and its players keep their reservations.
    pub async fn quarantine(&self, zone: &str, node: &Node, length_ms: u64) -> Result<()> {
        let mut step = self.world.vital_step(Durability::Advisory);
        transact!(step.tx, zones::quarantine(&mut step, zone, node, length_ms).await?);
        Ok(())
    }

    /// The name of the instance that `request` asks for, which is made and placed if there is none.
    pub async fn provide(
        &self,
        request: &InstanceRequest,
    ) -> Result<std::result::Result<String, EntryRefusal>> {
        let mut step = self.world.step(Durability::Counted);
        Ok(transact!(step.tx, instances::provide(&mut step, request).await?))
    }

    /// Makes `zone` exist under that very name, as a game's test may want of an instance.
    pub async fn add_zone(&self, zone: &str) -> Result<()> {
        let (mut step, row) = (self.world.step(Durability::Counted), zones::ZoneRow::default());
        transact!(step.tx, zones::restore(&mut step, zone, &row, &[]));
        Ok(())
    }

    /// Deletes all that is stored of the instance `zone`, unless a player is in it or on the way.
    /// With a fence, it does so only while that holds.
    pub async fn release(&self, zone: &str, fence: Option<Fence>) -> Result<Released> {
        let mut step = self.world.vital_step(Durability::Counted);
        Ok(transact!(step.tx, instances::release(&mut step, zone, fence).await?))
    }

    /// Gives a character a new fence in a zone and loads it. A new player gets an empty one.
    pub async fn enter(&self, zone: &ZoneFence, login: &Login) -> Result<Entry> {
        let mut step = self.world.step(Durability::Counted);
        Ok(transact!(step.tx, characters::enter(&mut step, zone, login).await?))
    }

    /// Reads a character without claiming it.
    pub async fn character(&self, player: &str) -> Result<Option<StoredCharacter>> {
        let mut step = self.world.step(Durability::Read);
        Ok(transact!(step.tx, characters::read(&mut step, player).await?))
    }

    /// Deletes a character, its replies, history and reservation, its zone's snapshot and the
    /// player's [`PLAYER_GROUPS`](crate::PLAYER_GROUPS), unless the character's fence is no longer `fence`.
    /// Returns the instances that the player holds alone.
    pub async fn erase(&self, player: &str, fence: Option<Fence>) -> Result<Option<Vec<String>>> {
        let mut step = self.world.vital_step(Durability::Counted);
        let instances = transact!(step.tx, characters::erase(&mut step, player, fence).await?);
        if instances.is_some() {
            histories::erase(&self.world, player).await?;
            // The caller redacts the feed next, so no entry may still be on its way there.
            feed::collect(&self.world).await?;
        }
        Ok(instances)
    }

    /// Reads every value in each of `groups`.
    pub async fn load(&self, groups: &[RecordGroup]) -> Result<Vec<(ValueKey, VersionedValue)>> {
        values::load(&self.world, groups).await
    }

    /// Reads each of `keys`, in order.
    pub async fn read(&self, keys: &[ValueKey]) -> Result<Vec<VersionedValue>> {
        values::read(&self.world, keys).await
    }

    /// Listens for writes to shared values from now on.
    pub async fn invalidations(&self) -> Result<broadcast::Receiver<Invalidation>> {
        self.world.coordinator.backend().subscribe().await
    }

    /// A count that rises when an operator has restored the world or accepted a loss, before any call
    /// is answered from that world. An [`Invalidation::Gap`] follows each rise.
    pub fn restorations(&self) -> u64 {
        self.world.coordinator.backend().restorations()
    }

    /// Checks the request id, then the fences, then the revisions, and writes all or nothing.
    ///
    /// After [`InDoubt`](crate::StoreError::InDoubt), sending the same commit again settles it.
    pub async fn commit(&self, commit: &Commit) -> Result<Committed> {
        Ok(commits::run(&self.world, std::slice::from_ref(commit), false).await?.answer)
    }

    /// Runs `commits` in order, each as [`commit`](Self::commit) does and each on the writes of
    /// those before it, until one is not stored. Each shared value that they write is invalidated
    /// once.
    ///
    /// A commit that is found to be a repeat with its own reply counts as stored. After
    /// [`InDoubt`](crate::StoreError::InDoubt), call [`resend_batch`](Self::resend_batch). After any
    /// other error, this call has written nothing.
    ///
    /// A batch ends with [`Committed::NotTried`] after [`MAX_BATCH`](crate::MAX_BATCH) commits,
    /// after twice [`REQUEST_WINDOW`](crate::REQUEST_WINDOW) requests of one player, and at once if
    /// it is empty.
    pub async fn commit_batch(&self, commits: &[Commit]) -> Result<BatchEnd> {
        batch::run(commits, |commits| commits::run(&self.world, commits, false)).await
    }

    /// Settles a batch that is in doubt, unless one of its requests is
    /// [`Unnamed`](crate::Request::Unnamed). After any error it is still in doubt.
    pub async fn resend_batch(&self, commits: &[Commit]) -> Result<BatchEnd> {
        batch::run(commits, |commits| commits::run(&self.world, commits, true)).await
    }

    /// Saves the zone's state and the characters whose fences hold, and makes the deletions, unless
    /// this or a later checkpoint has been saved under the zone's fence. Says whether the zone's
    /// fence holds.
    pub async fn checkpoint(&self, zone: &ZoneFence, checkpoint: &Checkpoint) -> Result<bool> {
        checkpoints::save(&self.world, zone, checkpoint).await
    }

    /// Up to `limit` feed entries with ids above `after`.
    pub async fn feed(&self, after: u64, limit: usize) -> Result<FeedPage> {
        // A partition that is away must not keep the others' entries from being read.
        drop(self.collect().await);
        feed::page(&self.world, after, limit).await
    }

    /// Gives the feed entries with these ids new values, if they are still kept.
    pub async fn redact_feed(&self, entries: &[(u64, Vec<u8>)]) -> Result<()> {
        if entries.is_empty() { Ok(()) } else { feed::redact(&self.world, entries).await }
    }

    /// Takes turns with other processes at what must be done unasked: deleting disbanded parties
    /// and old messages, collecting the feed, and sweeping up after transactions. It never ends.
    pub async fn keep_up(&self) -> Infallible {
        upkeep::run(&self.world).await
    }

    /// One collection covers every commit that was answered before it began, so readers share it.
    async fn collect(&self) -> Result<()> {
        let asked = Instant::now();
        let mut last = self.last_collection.lock().await;
        match &*last {
            Some((began, outcome)) if *began > asked => outcome.clone(),
            _ => {
                let began = Instant::now();
                last.insert((began, feed::collect(&self.world).await)).1.clone()
            }
        }
    }
}
