use std::convert::Infallible;
use std::sync::Arc;

use axum::middleware::from_fn_with_state;
use tokio::sync::Notify;
use zoned_content::{Origin, World};
use zoned_credentials::{BearerSecret, Require};
use zoned_ports::{Health, Port};
use zoned_store::Store;

use crate::admin::{self, Admin};
use crate::admission::Admission;
use crate::dialler::Dialler;
use crate::limits::Limits;
use crate::live_world::LiveWorld;
use crate::page::{self, Page};
use crate::router::Router;
use crate::{console, floors, play};

/// What a gateway needs to start.
pub struct GatewayConfig {
    /// The content.
    pub world: Arc<World>,
    /// Where a reload finds it.
    pub origin: Arc<Origin>,
    /// Whether saving a file there reloads it.
    pub reloads_on_save: bool,
    /// Notified when the game's object source has changed, which reloads it too.
    pub source_changed: Arc<Notify>,
    /// The store.
    pub store: Arc<Store>,
    /// Who may play.
    pub admission: Admission,
    /// What they may ask.
    pub limits: Limits,
    /// Admin calls must show one of these. With none, anyone may call.
    pub admin_tokens: Vec<BearerSecret>,
    /// How it reaches nodes.
    pub dialler: Dialler,
    /// What a browser may fetch from the players' port.
    pub page: Page,
    /// What its ports say to health checks.
    pub health: Health,
    /// Whether the admin port also serves the probes and metrics, without a token.
    pub shows_metrics: bool,
}

/// The server that players and operators connect to.
pub struct Gateway;

impl Gateway {
    /// The gRPC services that a health check may name.
    pub const SERVICES: &[&str] = &["zoned.v1.PlayService", "zoned.v1.AdminService"];

    /// Serves players on one port and the admin API on the other, until it is dropped.
    pub async fn serve(config: GatewayConfig, players: Port, admins: Port) -> Infallible {
        let GatewayConfig {
            world,
            origin,
            reloads_on_save,
            source_changed,
            store,
            admission,
            limits,
            admin_tokens,
            dialler,
            page,
            health,
            shows_metrics,
        } = config;
        let player_rules = limits.for_players(admission.trusts_names);
        let admin_rules = limits.for_admins(!admin_tokens.is_empty());
        let world = Arc::new(LiveWorld::new(world, origin, store.clone()));
        let router = Arc::new(Router::new(world.clone(), store.clone(), dialler));
        let admin = Arc::new(Admin::new(&router, &world, &store));

        let mut player_routes =
            play::routes(admission, limits, router.clone(), world.clone(), &health);
        if !page.is_empty() {
            player_routes = player_routes.merge(floors::routes(world.clone()));
        }
        let player_routes = player_routes.layer(from_fn_with_state(page, page::serve));
        let token = Require { secrets: admin_tokens, name: "admin token" };
        let mut admin_routes = admin::routes(admin.clone(), token, &health);
        if shows_metrics {
            admin_routes = admin_routes.merge(health.pages());
        }
        let admin_routes = admin_routes.layer(from_fn_with_state(console::FILES, page::serve));

        health.set_ready(true).await;
        tokio::select! {
            never = players.serve(player_routes, player_rules) => never,
            never = admins.serve(admin_routes, admin_rules) => never,
            never = router.watch_leases() => never,
            never = world.follow_reloads() => never,
            never = admin.relay_topics() => never,
            never = admin.reload_on_signal(&source_changed) => never,
            never = admin.reload_on_save(), if reloads_on_save => never,
        }
    }
}
