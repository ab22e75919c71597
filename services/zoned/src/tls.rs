//! The flags for TLS: what a server shows, and whom a caller believes.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use tonic::transport::ClientTlsConfig;
use zoned_client::Options;
use zoned_credentials::{Identity, Roots};

use crate::failure::Failure;
use crate::variables::is_from_variable;

#[derive(clap::Args)]
#[command(next_help_heading = "TLS")]
pub(crate) struct Certificate {
    /// A PEM certificate chain. With it, every port speaks only TLS. It is read again when it changes
    #[arg(long, env = "ZONED_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,

    /// That certificate's PEM key
    #[arg(long, env = "ZONED_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

/// How a gateway dials nodes.
#[derive(clap::Args)]
#[command(next_help_heading = "TLS")]
pub(crate) struct NodeTrust {
    /// Whether nodes speak TLS [default: if any other TLS flag is given]
    #[arg(long, env = "ZONED_NODE_TLS", value_name = "BOOL", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    node_tls: Option<bool>,

    /// The PEM certificates that vouch for nodes [default: the system's]
    #[arg(long, env = "ZONED_TLS_CA", value_name = "FILE")]
    tls_ca: Option<PathBuf>,

    /// The name in the nodes' certificates [default: the host that each advertises]
    #[arg(long, env = "ZONED_NODE_TLS_NAME", value_name = "NAME", value_parser = host_name)]
    node_tls_name: Option<String>,
}

/// How a command dials a gateway.
#[derive(clap::Args)]
pub(crate) struct Trust {
    /// The PEM certificates that vouch for the gateway [default: the system's]
    #[arg(long, env = "ZONED_TLS_CA", global = true, value_name = "FILE")]
    tls_ca: Option<PathBuf>,

    /// The name in the gateway's certificate [default: the URL's host]
    #[arg(long, env = "ZONED_TLS_NAME", global = true, value_name = "NAME", value_parser = host_name)]
    tls_name: Option<String>,
}

impl Certificate {
    pub(crate) fn identity(&self) -> Result<Option<Identity>, Failure> {
        let files = self.tls_cert.as_deref().zip(self.tls_key.as_deref());
        Ok(files.map(|(chain, key)| Identity::watch(chain, key)).transpose()?)
    }
}

impl NodeTrust {
    pub(crate) fn config(&self, has_certificate: bool) -> Result<Option<ClientTlsConfig>, Failure> {
        let is_implied = has_certificate || self.tls_ca.is_some() || self.node_tls_name.is_some();
        let roots = self
            .node_tls
            .unwrap_or(is_implied)
            .then(|| Roots::load(self.tls_ca.as_deref()))
            .transpose()?;
        Ok(roots.map(|it| it.for_grpc(self.node_tls_name.as_deref())))
    }
}

impl Trust {
    pub(crate) fn for_grpc(&self, url: &str) -> Result<Option<ClientTlsConfig>, Failure> {
        Ok(self.roots(url)?.map(|it| it.for_grpc(self.tls_name.as_deref())))
    }

    pub(crate) fn for_players(&self, url: &str) -> Result<Options, Failure> {
        let mut options =
            self.tls_name.iter().fold(Options::default(), |it, name| it.tls_name(name));
        if let Some(file) = self.roots(url)?.and(self.tls_ca.as_ref()) {
            options = options.tls_ca(&std::fs::read(file)?);
        }
        Ok(options)
    }

    /// Whoever gives one of the flags believes that their token travels encrypted.
    fn roots(&self, url: &str) -> Result<Option<Roots>, Failure> {
        let flags = [
            (self.tls_ca.as_ref().and_then(|it| it.to_str()), "ZONED_TLS_CA"),
            (self.tls_name.as_deref(), "ZONED_TLS_NAME"),
        ];
        if url.split(',').any(|it| it.starts_with("https://") || it.starts_with("wss://")) {
            Ok(Some(Roots::load(self.tls_ca.as_deref())?))
        } else if flags
            .into_iter()
            .any(|(value, variable)| value.is_some() && !is_from_variable(value, variable))
        {
            Err(Failure::Misuse(format!(
                "--tls-ca and --tls-name need an https:// or wss:// URL, not {url:?}"
            )))
        } else {
            Ok(None)
        }
    }
}

fn host_name(text: &str) -> Result<String, &'static str> {
    rustls::pki_types::ServerName::try_from(text)
        .map(|_| text.to_owned())
        .or(Err("expected a host's name or IP address"))
}
