use std::fs;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tempfile::TempDir;

/// A private CA, and a folder with its certificate and one that it has issued.
pub(crate) struct Authority(TempDir);

impl Authority {
    pub(crate) fn vouching_for(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "test authority");
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let certificate =
            CertificateParams::new([name.into()]).unwrap().signed_by(&key, &issuer).unwrap();
        let authority = Self(tempfile::tempdir().unwrap());
        for (file, pem) in
            [("ca", issuer.pem()), ("cert", certificate.pem()), ("key", key.serialize_pem())]
        {
            fs::write(authority.file(file), pem).unwrap();
        }
        authority
    }

    /// The path of `ca`, `cert` or `key`.
    pub(crate) fn file(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }
}
