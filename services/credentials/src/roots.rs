use std::path::Path;

use rustls::{ClientConfig, RootCertStore};
use tonic::transport::ClientTlsConfig;

use crate::identity::certificates;
use crate::{FileError, cryptography};

/// The authorities that vouch for the servers that this process dials.
#[derive(Clone, Debug)]
pub struct Roots(RootCertStore);

impl Roots {
    /// Those in a PEM file, or without one the system's.
    ///
    /// # Errors
    /// The file is unfit.
    pub fn load(file: Option<&Path>) -> Result<Self, FileError> {
        let Some(file) = file else { return Ok(Self::of_system()) };
        let mut store = RootCertStore::empty();
        for certificate in certificates(file)? {
            store.add(certificate).map_err(|error| FileError::new(file, error))?;
        }
        Ok(Self(store))
    }

    /// The system's.
    pub fn of_system() -> Self {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        Self(store)
    }

    /// For gRPC, to a server whose certificate bears `name`, or else the host that is dialled.
    pub fn for_grpc(&self, name: Option<&str>) -> ClientTlsConfig {
        let config = ClientTlsConfig::new().trust_anchors(self.0.roots.clone());
        match name {
            Some(name) => config.domain_name(name),
            None => config,
        }
    }

    /// For anything else.
    pub fn client_config(self) -> ClientConfig {
        ClientConfig::builder_with_provider(cryptography::provider().into())
            .with_safe_default_protocol_versions()
            .expect("ring supports the default versions")
            .with_root_certificates(self.0)
            .with_no_client_auth()
    }
}
