//! Starts a zone: from its last owner's snapshot if there is one, and else from the store alone.

use std::collections::BTreeMap;
use std::sync::Arc;

use ractor::ActorRef;
use zoned_zone::Zone;

use crate::departure::Handover;
use crate::guests::Guests;
use crate::handle::Shared;
use crate::running::Running;
use crate::zone_actor::Message;
use crate::{Ending, Host, Ledger, Opened};

/// However short the grace period, a snapshot keeps connected players for this long.
const MIN_WAIT_MS: u64 = 5000;

pub(crate) async fn open(
    myself: ActorRef<Message>,
    host: Arc<Host>,
    shared: Arc<Shared>,
) -> Result<Running, Ending> {
    let (name, world) = (shared.name.clone(), host.levels.world().clone());
    let (store, node, zone) = (host.store.clone(), host.node.clone(), name.clone());
    let Opened { ledger, records, snapshot, state } =
        host.aside(async move { Ledger::open(store, &node, &zone, world).await }).await?;
    tracing::info!(zone = &*name, epoch = ledger.epoch(), "zone started");
    let (ledger, game) = (Arc::new(ledger), (host.games)(&name));
    let mut zone = Zone::new(&host.levels, name.clone(), records, game).map_err(Ending::Crashed)?;
    zone.load_state(state.into());

    let guests = match snapshot {
        Some(bytes) => restore(&mut zone, &bytes, &ledger, &host, &shared).await,
        None => Ok(Guests::default()),
    };
    let guests = guests.unwrap_or_else(|fault| {
        tracing::warn!(zone = &*name, "starting from the checkpoint, because the snapshot {fault}");
        Guests::default()
    });
    Ok(Running::new(myself, host, shared, zone, ledger, guests))
}

/// Claims the snapshot's characters again, since inventories come from the store alone.
async fn restore(
    zone: &mut Zone,
    bytes: &[u8],
    ledger: &Arc<Ledger>,
    host: &Host,
    shared: &Shared,
) -> Result<Guests, String> {
    let (Handover { at_ms, guests: mut saved }, snapshot) = Handover::split(bytes)?;
    let expected_until_ms = at_ms + ledger.world.settings.hosting.resume_grace_ms.max(MIN_WAIT_MS);
    saved.retain(|it| host.clock.now_ms() < it.away_until_ms.unwrap_or(expected_until_ms));
    let logins: Vec<_> = saved.iter().map(|guest| (shared.new_session(), guest.login())).collect();
    let saved = BTreeMap::from_iter(logins.iter().map(|(session, _)| *session).zip(saved));

    let (ledger, mut guests) = (ledger.clone(), Guests::default());
    let arrivals = host.aside(async move { ledger.admit_all(&logins).await }).await;
    arrivals.iter().for_each(|it| guests.restore(it.session, &saved[&it.session]));
    zone.restore(snapshot, arrivals, host.clock.now_ms()).map(|()| guests)
}
