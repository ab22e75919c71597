//! The connection to a gateway's admin port.

use std::time::Duration;

use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tonic::{Code, Request, Response, Status};
use zoned_credentials::{BearerSecret, Present};
use zoned_proto::v1::admin_service_client::AdminServiceClient;

use super::answer::Answer;
use crate::failure::{Failure, print};

/// Longer than a gateway waits for a zone, so that its reason arrives first.
const TIMEOUT: Duration = Duration::from_secs(30);

/// A gateway that is silent for this long is pinged, and given up after as long again.
const KEEPALIVE: Duration = Duration::from_secs(15);

/// The largest page that a gateway gives.
pub(super) const PAGE_SIZE: u32 = 1000;

pub(super) type Client = AdminServiceClient<InterceptedService<Channel, Introduce>>;

pub(super) struct Caller {
    client: Client,
    url: String,
    is_for_scripts: bool,
}

#[derive(Clone)]
pub(super) struct Introduce {
    token: Present,
    operator: Option<AsciiMetadataValue>,
}

#[derive(clap::Args)]
pub(super) struct RequestId {
    /// Makes it harmless to run the same command again [default: a new one]
    #[arg(long, env = "ZONED_REQUEST_ID", value_name = "ID")]
    request_id: Option<String>,
}

#[derive(clap::Args)]
pub(super) struct Ticket {
    /// Why, for the player's history
    #[arg(long, env = "ZONED_REASON", default_value = "", hide_default_value = true)]
    pub(super) reason: String,

    #[command(flatten)]
    pub(super) id: RequestId,
}

impl Interceptor for Introduce {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(operator) = &self.operator {
            request.metadata_mut().insert("zoned-operator", operator.clone());
        }
        self.token.call(request)
    }
}

impl Caller {
    pub(super) fn new(
        url: &str,
        tls: Option<ClientTlsConfig>,
        token: Option<BearerSecret>,
        operator: Option<String>,
        is_for_scripts: bool,
    ) -> Result<Self, Failure> {
        let endpoint = tls
            .into_iter()
            .try_fold(Endpoint::from_shared(url.to_owned())?, Endpoint::tls_config)?;
        let endpoint = endpoint
            .connect_timeout(TIMEOUT)
            .timeout(TIMEOUT)
            .http2_keep_alive_interval(KEEPALIVE)
            .keep_alive_timeout(KEEPALIVE);
        // A header holds only ASCII.
        let operator = operator.and_then(|it| it.escape_default().to_string().parse().ok());
        let client = AdminServiceClient::with_interceptor(
            endpoint.connect_lazy(),
            Introduce { token: Present(token), operator },
        );
        Ok(Self {
            client: client.max_decoding_message_size(usize::MAX),
            url: url.to_owned(),
            is_for_scripts,
        })
    }

    pub(super) async fn call<T>(
        &self,
        call: impl AsyncFnOnce(&mut Client) -> Result<Response<T>, Status>,
    ) -> Result<T, Failure> {
        call(&mut self.client.clone())
            .await
            .map(Response::into_inner)
            .map_err(|status| self.failed(&status))
    }

    /// For a change that must not happen twice. If its fate is unknown, the error says how to retry.
    pub(super) async fn call_once<T>(
        &self,
        RequestId { request_id }: RequestId,
        call: impl AsyncFnOnce(&mut Client, String) -> Result<Response<T>, Status>,
    ) -> Result<T, Failure> {
        let id = request_id.unwrap_or_else(|| format!("{:016x}", zoned_store::random_id()));
        let answer = call(&mut self.client.clone(), id.clone()).await;
        answer.map(Response::into_inner).map_err(|status| match status.code() {
            Code::Unavailable | Code::Unknown | Code::Cancelled => Failure::Failed(format!(
                "{}; it may yet happen, so retry with --request-id {id:?}",
                self.describe(&status)
            )),
            _ => self.failed(&status),
        })
    }

    /// A whole list. `page` is given a page's token, and returns its items and the next token.
    pub(super) async fn list<T>(
        &self,
        mut page: impl AsyncFnMut(&mut Client, String) -> Result<(Vec<T>, String), Status>,
    ) -> Result<Vec<T>, Failure> {
        let (mut items, mut token) = (Vec::new(), String::new());
        loop {
            let (more, next) = page(&mut self.client.clone(), token)
                .await
                .map_err(|status| self.failed(&status))?;
            items.extend(more);
            if next.is_empty() {
                return Ok(items);
            }
            token = next;
        }
    }

    pub(super) fn show(&self, answer: &Answer) -> Result<(), Failure> {
        if self.is_for_scripts { print(&answer.json) } else { print(&answer.text) }
    }

    pub(super) fn failed(&self, status: &Status) -> Failure {
        Failure::Failed(self.describe(status))
    }

    fn describe(&self, status: &Status) -> String {
        let url = &self.url;
        match std::iter::successors(std::error::Error::source(status), |error| error.source())
            .last()
        {
            Some(cause) => format!("cannot reach {url}: {cause}"),
            None if status.code() == Code::Unimplemented => {
                format!("{url} is not a gateway's admin port, or is too old for this call")
            }
            None => status.message().to_owned(),
        }
    }
}
