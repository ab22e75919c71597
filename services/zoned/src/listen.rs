//! The addresses that servers listen on.

use zoned_credentials::Identity;
use zoned_ports::Port;

use crate::failure::Failure;

/// Accepts `HOST:PORT`.
pub(crate) fn address(text: &str) -> Result<String, &'static str> {
    match text.rsplit_once(':') {
        Some((host, port))
            if !host.is_empty() && !host.contains(['/', ' ']) && port.parse::<u16>().is_ok() =>
        {
            Ok(text.to_owned())
        }
        _ => Err("expected HOST:PORT, such as 127.0.0.1:7700"),
    }
}

pub(crate) async fn bind(
    address: &str,
    flag: &str,
    identity: Option<&Identity>,
) -> Result<Port, Failure> {
    let bound = Port::bind(address, identity).await;
    bound.map_err(|error| Failure::Failed(format!("cannot listen on {address} ({flag}): {error}")))
}
