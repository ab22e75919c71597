//! Runs a game's async services, away from its zones and from the node's own work.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use zoned_ids::Name;
use zoned_zone::{ServiceAnswer, ServiceCall, ServiceError};

type Outcome = Result<Value, Box<dyn std::error::Error + Send + Sync>>;

/// Async code that hooks can call without waiting for it, such as a client of your backend.
///
/// Services run on a tokio runtime of their own, so they may use any tokio library.
#[derive(Clone)]
#[must_use]
pub struct Service {
    handler: Arc<dyn Fn(ServiceCall) -> BoxFuture<'static, Outcome> + Send + Sync>,
    timeout: Duration,
    max_in_flight: u32,
}

/// All of a node's services.
pub struct Services {
    /// Each with a permit for every call that it may have in flight.
    by_name: BTreeMap<Name, (Service, Arc<Semaphore>)>,
    runtime: Handle,
}

impl Service {
    /// A service whose calls `handler` answers with JSON. If it fails or panics, the game hears that
    /// as [`ServiceError::Failed`].
    pub fn new<F>(handler: impl Fn(ServiceCall) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Value, Box<dyn std::error::Error + Send + Sync>>>,
        F: Send + 'static,
    {
        Self {
            handler: Arc::new(move |call| handler(call).boxed()),
            timeout: Duration::from_secs(5),
            max_in_flight: 256,
        }
    }

    /// Cancels a call after this long, as [`ServiceError::TimedOut`]. The default is 5 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Ends a call as [`ServiceError::Busy`] if the node has this many in flight. The default is 256.
    pub fn max_in_flight(self, max_in_flight: u32) -> Self {
        Self { max_in_flight, ..self }
    }
}

impl Services {
    /// `services` will run on `runtime`.
    pub fn new(services: BTreeMap<Name, Service>, runtime: Handle) -> Self {
        let with_permits = |(name, service): (Name, Service)| {
            let permits = Arc::new(Semaphore::new(service.max_in_flight as usize));
            (name, (service, permits))
        };
        Self { by_name: services.into_iter().map(with_permits).collect(), runtime }
    }

    /// The timeout runs on the caller's runtime, so it holds for a service that blocks its own.
    /// Dropping the future cancels the call.
    pub(crate) async fn call(&self, call: ServiceCall) -> ServiceAnswer {
        let (service, permits) = self.by_name.get(&call.service).ok_or(ServiceError::Unknown)?;
        let permit = permits.clone().try_acquire_owned().map_err(|_| ServiceError::Busy)?;
        let handler = service.handler.clone();
        let running = async move {
            let _permit = permit;
            handler(call).await
        };
        let mut task = JoinSet::new();
        task.spawn_on(running, &self.runtime);
        match tokio::time::timeout(service.timeout, task.join_next()).await {
            Ok(Some(Ok(outcome))) => outcome.map_err(|it| ServiceError::Failed(it.to_string())),
            Ok(Some(Err(error))) if error.is_panic() => {
                Err(ServiceError::Failed("the service panicked".into()))
            }
            // The node is stopping.
            Ok(_) => Err(ServiceError::Interrupted),
            Err(_) => Err(ServiceError::TimedOut),
        }
    }
}
