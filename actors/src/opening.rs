//! Starts a zone: from its last owner's snapshot if there is one, and else from the store alone.

use std::sync::Arc;

use futures_util::future::join_all;
use ractor::ActorRef;
use zoned_store::value::decode;
use zoned_zone::Zone;

use crate::departure::Handover;
use crate::guests::Guests;
use crate::handle::Shared;
use crate::running::Running;
use crate::zone_actor::Message;
use crate::{Ending, Host, Ledger, Opened};

pub(crate) async fn open(
    myself: ActorRef<Message>,
    host: Arc<Host>,
    shared: Arc<Shared>,
) -> Result<Running, Ending> {
    let (name, world) = (shared.name.clone(), host.levels.world().clone());
    let (store, node, zone) = (host.store.clone(), host.node.clone(), name.clone());
    let Opened { ledger, records, snapshot } =
        host.aside(async move { Ledger::open(store, &node, &zone, world).await }).await?;
    tracing::info!(zone = &*name, epoch = ledger.epoch(), "zone started");
    let (ledger, mut guests) = (Arc::new(ledger), Guests::default());
    let mut zone = Zone::new(&host.levels, name.clone(), records, (host.games)(&name))
        .map_err(Ending::Stopped)?;

    let handover = snapshot.map(|bytes| {
        let handover: Handover = decode(&bytes)?;
        zone.fits(&handover.zone).map(|()| handover)
    });
    match handover {
        None => {}
        Some(Err(fault)) => {
            tracing::warn!(
                zone = &*name,
                "starting from the checkpoint, because the snapshot {fault}"
            );
        }
        Some(Ok(Handover { at_ms, guests: saved, zone: snapshot })) => {
            let (now_ms, grace_ms) =
                (host.clock.now_ms(), ledger.world.settings.hosting.resume_grace_ms);
            let staying = saved
                .into_iter()
                .filter(|it| now_ms < it.away_until_ms.unwrap_or(at_ms + grace_ms));
            let admissions: Vec<_> = (staying
                .map(|guest| (guest, shared.new_session(), ledger.clone())))
            .map(|(guest, session, ledger)| async move {
                Some((ledger.admit(session, &guest.login()).await.ok()?, guest))
            })
            .collect();
            let mut arrivals = Vec::new();
            for (arrival, guest) in host.aside(join_all(admissions)).await.into_iter().flatten() {
                guests.restore(arrival.session, &guest);
                arrivals.push(arrival);
            }
            zone.restore(snapshot, arrivals, host.clock.now_ms());
        }
    }
    Ok(Running::new(myself, host, shared, zone, ledger, guests))
}
