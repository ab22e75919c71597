use serde::Serialize;
use zoned_ids::check_name;

use super::Scene;
use crate::error::SceneError;
use crate::ids::PlayerId;
use crate::io::ServiceCallId;

/// # Services
///
/// A hook must not wait for anything. To reach a backend, register an async service with
/// `App::service` and call it from here.
impl Scene {
    /// Has `service` called with `request`, and returns at once. The end of the call comes in
    /// [`Game::service_answered`](crate::Game::service_answered), with the request and the name of
    /// `player`, so you need keep nothing meanwhile.
    ///
    /// The call is stored before it is made, so it waits while the store is away.
    ///
    /// # Errors
    /// The request has no JSON form or is over 64 KiB as JSON, the zone has 1,024 calls open, the
    /// player has left, or the service's name is unfit.
    pub fn call_service(
        &mut self,
        service: &str,
        request: &(impl Serialize + ?Sized),
        player: Option<PlayerId>,
    ) -> Result<ServiceCallId, SceneError> {
        check_name(service)
            .map_err(|fault| SceneError::Invalid(format!("a service's name {fault}")))?;
        let request = serde_json::to_value(request)
            .map_err(|error| SceneError::Invalid(format!("a request must be JSON: {error}")))?;
        let avatar =
            player.map(|it| self.player(it).ok_or(SceneError::NoSuchEntity)).transpose()?;
        let player = avatar.map(|it| it.player().clone());
        self.requests.call_service(service.into(), player, request, self.now_ms)
    }
}
