//! The calls about players, apart from their items.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use glam::Vec2;
use tonic::Status;
use zoned_proto::v1::order_request::{self, Order};
use zoned_proto::v1::*;
use zoned_store::{Store, StoredCharacter, journal, parties};

use super::nodes::{Nodes, retry_while_unavailable};
use super::paging::Page;
use super::requests::AdminRequests;
use super::status::{check, check_words, check_world_state, not_found, unavailable};
use super::{characters, feed};
use crate::live_world::LiveWorld;

/// A zone takes a player out between two ticks.
const KICK_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct Players {
    nodes: Nodes,
    requests: AdminRequests,
    world: Arc<LiveWorld>,
    store: Arc<Store>,
}

impl Players {
    pub(super) fn new(
        nodes: Nodes,
        requests: AdminRequests,
        world: Arc<LiveWorld>,
        store: Arc<Store>,
    ) -> Self {
        Self { nodes, requests, world, store }
    }

    pub(super) async fn list_players(
        &self,
        request: ListPlayersRequest,
    ) -> Result<ListPlayersResponse, Status> {
        let page = Page::of("players", request.page_size, &request.page_token)?;
        let directory = self.store.directory(Some(&request.zone)).await.map_err(unavailable)?;
        let nodes: Vec<_> = if request.zone.is_empty() {
            directory.nodes.into_iter().map(|it| it.node).collect()
        } else {
            self.world.get().map_of(&request.zone).map_err(not_found)?;
            directory.zones.into_iter().map(|it| it.node).collect()
        };
        let roll = &RollRequest {
            zone: request.zone,
            after: page.after.clone(),
            limit: page.size as u32 + 1,
        };
        let rolls = nodes.iter().map(|it| {
            self.nodes.ask_briefly(it, |mut node| async move { node.roll(roll.clone()).await })
        });

        let (mut players, mut unreachable) = (Vec::new(), Vec::new());
        for (answer, node) in join_all(rolls).await.into_iter().zip(&nodes) {
            match answer {
                Some(answer) => players.extend(answer.players),
                None => unreachable.push(node.name.clone()),
            }
        }
        let next_page_token = page.cut(&mut players, |it| &it.player);
        Ok(ListPlayersResponse { players, next_page_token, unreachable })
    }

    pub(super) async fn get_player(
        &self,
        GetPlayerRequest { player }: GetPlayerRequest,
    ) -> Result<GetPlayerResponse, Status> {
        let stored = characters::find(&self.store, &player).await?;
        let character = characters::decode(&stored)?;
        Ok(GetPlayerResponse {
            items: characters::items(&self.store, &player).await?,
            saved: characters::saved(&stored),
            zone: stored.zone,
            inventory: characters::inventory(&character),
            flags: character.flags.iter().map(ToString::to_string).collect(),
            party: parties::of(&self.store, &player).await.map_err(unavailable)?.party,
            world_states: character.world_states.iter().map(ToString::to_string).collect(),
        })
    }

    pub(super) async fn shift_player(
        &self,
        request: ShiftPlayerRequest,
    ) -> Result<ShiftPlayerResponse, Status> {
        let ShiftPlayerRequest { player, world_states } = request;
        let world = self.world.get();
        world_states.iter().try_for_each(|it| check_world_state(&world, it))?;
        self.requests
            .send_for_player(&player, Order::Shift(order_request::Shift { world_states }))
            .await?;
        Ok(ShiftPlayerResponse {})
    }

    pub(super) async fn teleport_player(
        &self,
        request: TeleportPlayerRequest,
    ) -> Result<TeleportPlayerResponse, Status> {
        let TeleportPlayerRequest { player, zone, at } = request;
        let world = self.world.get();
        let map =
            world.template_of(&zone).map_or_else(|| world.map_of(&zone), Ok).map_err(not_found)?;
        if at.is_some_and(|it| {
            !(map.bounds.contains(Vec2::new(it.x, it.z)) && it.y.abs() <= zoned_content::MAX_HEIGHT)
        }) {
            let (min, max) = (map.bounds.min, map.bounds.max);
            return Err(Status::invalid_argument(format!(
                "the place is outside {zone:?}, which spans {min} to {max}"
            )));
        }
        self.requests
            .send_for_player(&player, Order::Travel(order_request::Travel { to: zone, at }))
            .await?;
        Ok(TeleportPlayerResponse { zone: characters::find(&self.store, &player).await?.zone })
    }

    pub(super) async fn kick_player(
        &self,
        KickPlayerRequest { player, message }: KickPlayerRequest,
    ) -> Result<KickPlayerResponse, Status> {
        check_words("the message", &message)?;
        let player = &player;
        let message =
            if message.is_empty() { "an operator has ended the session" } else { &message };
        let kicked = retry_while_unavailable(|_| async move {
            let before = characters::find(&self.store, player).await?;
            let kicked = self.kick(player, &before, message).await?;
            let has_moved =
                !kicked && characters::find(&self.store, player).await?.fence != before.fence;
            if has_moved {
                Err(Status::unavailable("the player is between zones"))
            } else {
                Ok(kicked)
            }
        });
        Ok(KickPlayerResponse { kicked: kicked.await? })
    }

    /// The store refuses if the player has come back since the kick, and it all starts over.
    pub(super) async fn erase_player(
        &self,
        ErasePlayerRequest { player }: ErasePlayerRequest,
    ) -> Result<ErasePlayerResponse, Status> {
        check("the player's name", &player)?;
        let player = &player;
        let erased = retry_while_unavailable(|_| async move {
            let character = self.store.character(player).await.map_err(unavailable)?;
            if let Some(character) = &character {
                self.kick(player, character, "the player has been erased").await?;
            }
            parties::leave(&self.store, player).await.map_err(unavailable)?;
            let instances = self
                .store
                .erase(player, character.as_ref().map(|it| it.fence))
                .await
                .map_err(unavailable)?;
            for zone in
                instances.ok_or_else(|| Status::unavailable("the player keeps logging in"))?
            {
                self.store.release(&zone, None).await.map_err(unavailable)?;
            }
            feed::erase_player(&self.store, player).await.map_err(unavailable)?;
            self.erase_from_journals(player, character.as_ref()).await.map_err(unavailable)?;
            Ok(character.is_some())
        });
        Ok(ErasePlayerResponse { erased: erased.await? })
    }

    /// Searches the zones that run, the static ones that do not, and the player's own.
    async fn erase_from_journals(
        &self,
        player: &str,
        character: Option<&StoredCharacter>,
    ) -> zoned_store::Result<()> {
        let running = self.store.directory(None).await?.zones;
        let mut zones = BTreeSet::from_iter(running.into_iter().map(|it| it.zone));
        zones.extend(self.world.get().maps.keys().map(ToString::to_string));
        zones.extend(character.map(|it| it.zone.clone()));
        journal::erase_player(&self.store, &Vec::from_iter(zones), player).await
    }

    async fn kick(
        &self,
        player: &str,
        character: &StoredCharacter,
        message: &str,
    ) -> Result<bool, Status> {
        let (Some(owner), _) = self.nodes.owner_of(&character.zone).await? else {
            return Ok(false);
        };
        let request = KickRequest {
            zone: character.zone.clone(),
            player: player.into(),
            message: message.into(),
        };
        Ok(self
            .nodes
            .call_node(&owner, KICK_TIMEOUT, |mut node| async move { node.kick(request).await })
            .await?
            .was_there)
    }
}
