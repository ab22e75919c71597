//! bevy_replicon, fed motion segments. Finding the segments and the views is not counted against
//! it.

use std::collections::HashMap;

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_replicon::prelude::*;
use bevy_replicon::server::visibility::client_visibility::ClientVisibility;
use bevy_replicon::server::visibility::filters_mask::FilterBit;
use bevy_replicon::server::visibility::registry::FilterRegistry;
use bevy_replicon::shared::replication::registry::ReplicationRegistry;
use bevy_replicon::shared::server_entity_map::ServerEntityMap;
use bevy_replicon::test_app::{ServerTestAppExt, TestClientEntity};
use serde::{Deserialize, Serialize};

use super::scenario::Scenario;
use super::segments::{Segment, Segments};
use super::trial::{Seen, Server};
use super::views::{Sight, Views};

#[derive(Component, Default, Serialize, Deserialize)]
struct Motion([u32; 2], [i16; 2], u32);

#[derive(Component, Serialize, Deserialize)]
struct Hp(u8);

/// The server and its clients.
pub struct Replicon {
    server: App,
    clients: Vec<App>,
    movers: Vec<Entity>,
    numbers: HashMap<Entity, usize>,
    in_range: FilterBit,
    segments: Segments,
    views: Views,
    tick: u32,
    renewed: Vec<(Entity, Segment)>,
    /// A client, a mover, and whether it is now in view.
    sights: Vec<(Entity, Entity, bool)>,
}

fn app() -> App {
    let mut app = App::new();
    let replicon = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
    app.add_plugins((MinimalPlugins, StatesPlugin, replicon));
    app.replicate::<Motion>().replicate::<Hp>().finish();
    app
}

fn connection(client: &App) -> Entity {
    **client.world().resource::<TestClientEntity>()
}

impl Replicon {
    fn show(&mut self, (client, mover, is_seen): (Entity, Entity, bool)) {
        let visibility = self.server.world_mut().get_mut::<ClientVisibility>(client);
        visibility.expect("the client is authorized").set(mover, self.in_range, is_seen);
    }
}

impl Server for Replicon {
    const NAME: &str = "bevy_replicon 0.44";

    fn new(scenario: &Scenario) -> Self {
        let mut server = app();
        let in_range = server.world_mut().resource_scope(|world, mut it: Mut<FilterRegistry>| {
            world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
                it.register_scope::<Entity>(world, &mut registry, ScopeLifetime::WhileVisible)
            })
        });
        let mut clients: Vec<_> = (0..scenario.observers).map(|_| app()).collect();
        clients.iter_mut().for_each(|client| server.connect_client(client));
        let spawn =
            |hp: &u8| server.world_mut().spawn((Replicated, Motion::default(), Hp(*hp))).id();
        let movers: Vec<_> = scenario.hp.iter().map(spawn).collect();

        let hidden = |client| movers.iter().map(move |mover| (client, *mover, false));
        Self {
            sights: clients.iter().map(connection).flat_map(hidden).collect(),
            numbers: movers.iter().copied().zip(0..).collect(),
            segments: Segments::new(scenario),
            views: Views::new(scenario),
            tick: 0,
            renewed: Vec::new(),
            server,
            clients,
            movers,
            in_range,
        }
    }

    fn prepare(&mut self, scenario: &Scenario) {
        let Self { segments, views, renewed, sights, movers, clients, .. } = self;
        self.tick = scenario.tick as u32;
        segments.follow(scenario, |mover, segment| renewed.push((movers[mover], segment)));
        views.index(scenario);
        for (observer, client) in clients.iter().map(connection).enumerate() {
            views.diff(observer, scenario.positions[observer], |mover, sight| match sight {
                Sight::Entered => sights.push((client, movers[mover as usize], true)),
                Sight::Left => sights.push((client, movers[mover as usize], false)),
                Sight::Stayed => {}
            });
        }
    }

    fn tick(&mut self, scenario: &Scenario) {
        std::mem::take(&mut self.sights).into_iter().for_each(|sight| self.show(sight));
        let world = self.server.world_mut();
        for (mover, Segment { origin, velocity, start }) in self.renewed.drain(..) {
            *world.get_mut(mover).expect("it was spawned") = Motion(origin, velocity, start);
        }
        for mover in scenario.hurt.iter().map(|it| *it as usize) {
            *world.get_mut(self.movers[mover]).expect("it was spawned") = Hp(scenario.hp[mover]);
        }
        self.server.update();
    }

    fn deliver(&mut self) -> usize {
        let sent = self.server.world().resource::<ServerMessages>().iter_sent();
        let bytes = sent.map(|(.., message)| message.len()).sum();
        for client in &mut self.clients {
            self.server.exchange_with_client(client);
            client.update();
            self.server.exchange_with_client(client);
        }
        bytes
    }

    fn view(&mut self, observer: usize) -> Vec<Seen> {
        let world = self.clients[observer].world_mut();
        let mut movers = world.query::<(Entity, &Motion, &Hp)>();
        let on_server = world.resource::<ServerEntityMap>().to_server();
        let seen = movers.iter(world).map(|(entity, &Motion(origin, velocity, start), hp)| Seen {
            mover: self.numbers[&on_server[&entity]],
            position: Segment { origin, velocity, start }.position(self.segments.step, self.tick),
            hp: hp.0,
        });
        seen.collect()
    }
}
