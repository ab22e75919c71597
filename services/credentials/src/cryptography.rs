#[allow(deprecated, reason = "ring builds with a C compiler alone")]
pub(crate) fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
