//! A game's calls to its own services.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use zoned_ids::Name;

/// The most bytes of a request, and of an answer, as JSON. Both are stored.
pub(crate) const MAX_SERVICE_BYTES: usize = 64 << 10;

/// Names one call of a service. It stays the same after a handover or a crash, so it can be saved,
/// and its text makes a good idempotency key for your backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ServiceCallId(pub(crate) u64);

/// What game code has asked of a service.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ServiceCall {
    /// What [`Scene::call_service`](crate::Scene::call_service) returned.
    pub id: ServiceCallId,
    /// The name under which the service is registered.
    pub service: Name,
    /// The player for whom it is made, if any.
    pub player: Option<Name>,
    /// What is asked.
    pub request: Value,
}

/// How a call of a service has ended.
pub type ServiceAnswer = Result<Value, ServiceError>;

/// Why a call of a service has no answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ServiceError {
    /// No service of that name is registered.
    #[error("there is no such service")]
    Unknown,
    /// The service has all the calls in flight that it takes, or the zone all the requests. It was
    /// not called.
    #[error("too many calls are in flight")]
    Busy,
    /// The service returned this error, panicked, or gave an answer that is too large.
    #[error("{0}")]
    Failed(String),
    /// The service took longer than its timeout, and was cancelled. It may have done its work.
    #[error("the service did not answer in time")]
    TimedOut,
    /// A handover, a reload or a crash has cut the call off. The service may have done its work.
    #[error("the zone restarted before the service answered")]
    Interrupted,
}

/// A call as the zone's journal holds it: first by itself, and then with its answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ServiceEntry {
    pub(crate) call: ServiceCall,
    pub(crate) answer: Option<ServiceAnswer>,
}

impl fmt::Display for ServiceCallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
