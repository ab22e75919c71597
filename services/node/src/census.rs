//! What a node tells operators about its zones.

use futures_util::future::join_all;
use glam::Vec3;
use tonic::Status;
use zoned_actors::ZoneHandle;
use zoned_proto::v1::{
    CensusResponse, GetZoneResponse, PawnSummary, PlayerSummary, Point, RollRequest, TickTimes,
    ZoneSummary,
};
use zoned_zone::Scene;

use crate::error::aborted;
use crate::hosting::Hosting;

pub(crate) fn summarize(hosting: &Hosting) -> CensusResponse {
    let zones = hosting.supervisor.zones().iter().map(|zone| summary(hosting, zone)).collect();
    CensusResponse { zones, version: env!("CARGO_PKG_VERSION").into() }
}

/// A zone that stops meanwhile has no players to list.
pub(crate) async fn list_players(
    hosting: &Hosting,
    RollRequest { zone, after, limit }: RollRequest,
) -> Vec<PlayerSummary> {
    let mut zones = hosting.supervisor.zones();
    zones.retain(|it| it.player_count() > 0 && (zone.is_empty() || it.name() == zone));
    let found = join_all(zones.iter().map(|zone| zone.inspect(players))).await;
    let mut found: Vec<_> =
        found.into_iter().flatten().flatten().filter(|it| it.player > after).collect();
    found.sort_by(|a, b| a.player.cmp(&b.player));
    found.truncate(limit as usize);
    found
}

pub(crate) async fn inspect(hosting: &Hosting, zone: &str) -> Result<GetZoneResponse, Status> {
    let zone = hosting.open(zone)?;
    let seen = zone.inspect(|scene| {
        let pawns = scene
            .pawns()
            .map(|(_, it)| PawnSummary { kind: it.kind().into(), at: point(it.position()) });
        GetZoneResponse {
            summary: None,
            world_state: scene.world_state().into(),
            players: players(scene),
            pawns: pawns.collect(),
        }
    });
    let mut seen = seen.await.map_err(aborted)?;
    seen.players.sort_by(|a, b| a.player.cmp(&b.player));
    Ok(GetZoneResponse { summary: Some(summary(hosting, &zone)), ..seen })
}

fn summary(hosting: &Hosting, zone: &ZoneHandle) -> ZoneSummary {
    let ticks = zone.tick_times().map(|(mean, max)| TickTimes {
        mean_ms: mean.as_secs_f32() * 1000.0,
        max_ms: max.as_secs_f32() * 1000.0,
        budget_ms: hosting.host.levels().world().settings.tick_ms as f32,
    });
    ZoneSummary {
        zone: zone.name().into(),
        players: Some(zone.player_count()),
        ticks,
        ..ZoneSummary::default()
    }
}

fn players(scene: &Scene) -> Vec<PlayerSummary> {
    let players = scene.players().map(|(_, it)| PlayerSummary {
        player: it.name().into(),
        zone: scene.name().into(),
        at: point(it.position()),
        connected: it.is_connected(),
    });
    players.collect()
}

fn point(Vec3 { x, y, z }: Vec3) -> Option<Point> {
    Some(Point { x, y, z })
}
