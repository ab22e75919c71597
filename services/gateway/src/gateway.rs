use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::middleware::from_fn_with_state;
use axum::routing::any;
use axum::serve::ListenerExt;
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpStream};
use tonic::service::Routes;
use zoned_content::World;
use zoned_credentials::{BearerSecret, Require};
use zoned_proto::v1::admin_service_server::AdminServiceServer;
use zoned_proto::v1::play_service_server::PlayServiceServer;
use zoned_store::Store;

use crate::router::Router;
use crate::session::MAX_MESSAGE_BYTES;
use crate::{Admission, Page, admin, grpc, page, websocket};

/// How long a connection is silent before the system starts to ask whether its peer is there.
const KEEPALIVE: Duration = Duration::from_secs(10);

/// What a gateway needs to start.
pub struct GatewayConfig {
    /// The content, of which a gateway needs only the zones' names.
    pub world: Arc<World>,
    /// The store.
    pub store: Arc<dyn Store>,
    /// Who may play.
    pub admission: Admission,
    /// What admin calls must show. Without it, anyone may call.
    pub admin_token: Option<BearerSecret>,
    /// What it shows to nodes.
    pub cluster_secret: Option<BearerSecret>,
    /// What a browser may fetch from the players' port.
    pub page: Page,
}

/// The state that a gateway's sessions and admin calls share.
pub struct Gateway {
    pub(crate) admission: Admission,
    pub(crate) router: Router,
}

impl Gateway {
    /// Serves players on one listener and the admin API on the other, until it is dropped.
    ///
    /// # Errors
    /// A listener failed.
    pub async fn serve(
        config: GatewayConfig,
        players: TcpListener,
        admins: TcpListener,
    ) -> io::Result<()> {
        let GatewayConfig { world, store, admission, admin_token, cluster_secret, page } = config;
        let gateway =
            Arc::new(Self { admission, router: Router::new(world, store, cluster_secret) });

        let play = PlayServiceServer::new(grpc::Service(gateway.clone()))
            .max_decoding_message_size(MAX_MESSAGE_BYTES);
        let play = Routes::new(play)
            .into_axum_router()
            .route("/", any(websocket::upgrade).with_state(gateway.clone()))
            .layer(from_fn_with_state(page, page::serve));
        let require = Require { secret: admin_token, name: "admin token" };
        let admin = Routes::new(AdminServiceServer::with_interceptor(
            admin::Service(gateway.clone()),
            require,
        ));

        let play = axum::serve(players.tap_io(tune), play).into_future();
        let admin = axum::serve(admins.tap_io(tune), admin.into_axum_router()).into_future();
        tokio::select! {
            served = play => served,
            served = admin => served,
            never = gateway.router.watch_leases() => match never {},
        }
    }
}

/// A socket that refuses these is about to fail anyway.
fn tune(stream: &mut TcpStream) {
    let _ = stream.set_nodelay(true);
    let _ = SockRef::from(&*stream)
        .set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE).with_interval(KEEPALIVE));
}
