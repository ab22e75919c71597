//! Connections to nodes.

use std::time::Duration;

use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tonic::{Request, Status};
use zoned_credentials::{BearerSecret, Present};
use zoned_proto::v1::node_service_client::NodeServiceClient;
use zoned_store::Node;

/// A silent node is pinged after this long, and given up after twice as long again. One that is dead
/// or frozen loses its lease sooner.
const KEEPALIVE: Duration = Duration::from_secs(2);

/// HTTP/2's default is 16 KiB, which would cut each of a crowd's batches into many writes.
const MAX_FRAME_BYTES: u32 = 512 << 10;

pub(crate) type NodeClient = NodeServiceClient<InterceptedService<Channel, CallHeaders>>;

/// Adds the cluster secret to each call, and says which node is meant, so that another one at the
/// same address refuses.
#[derive(Clone)]
pub(crate) struct CallHeaders {
    secret: Present,
    incarnation: u64,
}

impl Interceptor for CallHeaders {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().insert("zoned-incarnation", self.incarnation.into());
        self.secret.call(request)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("node {:?} advertises the invalid address {:?}", .0.name, .0.address)]
pub(crate) struct InvalidAddress(Node);

/// How a gateway reaches nodes.
pub struct Dialler {
    /// What it shows them.
    pub cluster_secret: Option<BearerSecret>,
    /// How it checks their certificates. Without it, it does not speak TLS.
    pub tls: Option<ClientTlsConfig>,
}

impl Dialler {
    /// A client that connects on its first call.
    pub(crate) fn dial(&self, node: &Node) -> Result<NodeClient, InvalidAddress> {
        let endpoint = match self.tls.clone() {
            Some(tls) => Endpoint::from_shared(format!("https://{}", node.address))
                .and_then(|it| it.tls_config(tls.timeout(2 * KEEPALIVE))),
            None => Endpoint::from_shared(format!("http://{}", node.address)),
        };
        let endpoint = endpoint
            .map_err(|_| InvalidAddress(node.clone()))?
            .connect_timeout(KEEPALIVE)
            .max_frame_size(MAX_FRAME_BYTES)
            .http2_keep_alive_interval(KEEPALIVE)
            .keep_alive_timeout(2 * KEEPALIVE);
        let secret = Present(self.cluster_secret.clone());
        let headers = CallHeaders { secret, incarnation: node.incarnation };
        Ok(NodeServiceClient::with_interceptor(endpoint.connect_lazy(), headers)
            .max_decoding_message_size(usize::MAX))
    }
}

/// A failed call to `node`, in words.
pub(crate) fn describe(node: &Node, status: &Status) -> String {
    format!("node {:?} at {}: {}", node.name, node.address, root_cause(status))
}

/// Why a call failed. A transport error says so only in the last of its sources.
pub(crate) fn root_cause(status: &Status) -> String {
    let cause =
        std::iter::successors(std::error::Error::source(status), |error| error.source()).last();
    cause.map_or_else(|| status.message().to_owned(), ToString::to_string)
}
