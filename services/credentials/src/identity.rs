use std::fmt;
use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use rustls::{Error, ServerConfig};

use crate::watched::{FileFault, Watched, read};
use crate::{FileError, cryptography};

/// A server's certificate and key. New connections get whatever their files hold by then.
#[derive(Clone)]
pub struct Identity(Arc<Watched<CertifiedKey>>);

impl Identity {
    /// # Errors
    /// A file is not PEM, or the two do not belong together.
    pub fn watch(chain: &Path, key: &Path) -> Result<Self, FileError> {
        let (chain, key) = (chain.to_owned(), key.to_owned());
        Watched::new(move || load(&chain, &key)).map(|it| Self(Arc::new(it)))
    }

    /// TLS 1.2 and 1.3, for HTTP/2 and HTTP/1.1.
    pub fn server_config(&self) -> ServerConfig {
        let mut config = ServerConfig::builder_with_provider(cryptography::provider().into())
            .with_safe_default_protocol_versions()
            .expect("ring supports the default versions")
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(self.clone()));
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        config
    }
}

impl ResolvesServerCert for Identity {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.0.get())
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Identity")
    }
}

pub(crate) fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, FileError> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(read(file)?.as_bytes()).collect();
    found
        .ok()
        .filter(|it| !it.is_empty())
        .ok_or_else(|| FileError::new(file, FileFault::NoCertificate))
}

fn load(chain_file: &Path, key_file: &Path) -> Result<CertifiedKey, FileError> {
    let chain = certificates(chain_file)?;
    // The parser's own error could quote the key.
    let key = PrivateKeyDer::from_pem_slice(read(key_file)?.as_bytes())
        .map_err(|_| FileError::new(key_file, FileFault::NoPrivateKey))?;
    CertifiedKey::from_der(chain, key, &cryptography::provider()).map_err(|error| match error {
        Error::InconsistentKeys(_) => {
            FileError::new(key_file, FileFault::NotTheKeyOf(chain_file.into()))
        }
        Error::InvalidCertificate(_) => FileError::new(chain_file, error),
        _ => FileError::new(key_file, error),
    })
}
