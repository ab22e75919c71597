use std::sync::{Arc, LazyLock};

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

/// Reading them takes milliseconds, and a process may have thousands of clients.
static SYSTEM_ROOTS: LazyLock<Arc<RootCertStore>> =
    LazyLock::new(|| Arc::new(roots(rustls_native_certs::load_native_certs().certs)));

/// What [`Client::connect_with`](crate::Client::connect_with) takes beyond a URL and a credential.
///
/// ```no_run
/// # async fn play(token: zoned_client::Credential) -> Result<(), Box<dyn std::error::Error>> {
/// use zoned_client::{Client, Options};
///
/// let options = Options::default().tls_ca(&std::fs::read("ca.pem")?);
/// let client = Client::connect_with("https://play.example.com", token, options).await?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    roots: Option<Arc<RootCertStore>>,
    pub(crate) tls_name: Option<String>,
    pub(crate) documents: Vec<(String, String)>,
    /// Takes the place of the network, for tests in virtual time.
    #[cfg(test)]
    pub(crate) listener: Option<crate::scenarios::Listener>,
}

/// Why no authority could vouch for a gateway.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RootsError {
    #[error("the CA that was given holds no PEM certificate")]
    EmptyCa,
    #[error("the system has no CA certificates, and none was given")]
    NoSystemRoots,
}

impl Options {
    /// Believes the certificates in this PEM text, and not the system's.
    pub fn tls_ca(self, pem: &[u8]) -> Self {
        Self { roots: Some(Arc::new(roots(CertificateDer::pem_slice_iter(pem).flatten()))), ..self }
    }

    /// Expects this name in the gateway's certificate, and not the URL's host.
    pub fn tls_name(self, name: &str) -> Self {
        Self { tls_name: Some(name.into()), ..self }
    }

    /// Takes what [`Replica::documents`](crate::Replica::documents) gave in an earlier run. The
    /// server does not send those schemas and maps again.
    pub fn documents<'a>(self, documents: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self {
            documents: documents
                .into_iter()
                .map(|(hash, json)| (hash.into(), json.into()))
                .collect(),
            ..self
        }
    }

    pub(crate) fn roots(&self) -> Result<Arc<RootCertStore>, RootsError> {
        let (roots, fault) = match &self.roots {
            Some(given) => (given, RootsError::EmptyCa),
            None => (&*SYSTEM_ROOTS, RootsError::NoSystemRoots),
        };
        if roots.is_empty() { Err(fault) } else { Ok(roots.clone()) }
    }

    pub(crate) fn client_config(&self) -> Result<ClientConfig, RootsError> {
        #[allow(deprecated, reason = "ring builds with a C compiler alone")]
        let config =
            ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let config = config
            .with_safe_default_protocol_versions()
            .expect("ring supports the default versions");
        Ok(config.with_root_certificates(self.roots()?).with_no_client_auth())
    }
}

fn roots(certificates: impl IntoIterator<Item = CertificateDer<'static>>) -> RootCertStore {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(certificates);
    store
}
