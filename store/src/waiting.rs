//! Waits for a store at a process's start.

use std::time::{Duration, Instant};

use backon::{ConstantBuilder, Retryable};

use crate::{Result, StoreError};

const RETRY_PAUSE: Duration = Duration::from_millis(200);

/// Makes `call` again while the store is away or has lost the world, for up to `timeout`.
///
/// # Errors
/// The last call's.
pub async fn wait_for_store<T, F: Future<Output = Result<T>>>(
    timeout: Duration,
    call: impl Fn() -> F,
) -> Result<T> {
    let started = Instant::now();
    let mut last_warning = None;
    call.retry(ConstantBuilder::new().with_delay(RETRY_PAUSE).without_max_times())
        .when(|error| {
            matches!(error, StoreError::Unavailable(_) | StoreError::Lost { .. })
                && started.elapsed() < timeout
        })
        .notify(|error, _| {
            let kind = std::mem::discriminant(error);
            if last_warning.replace(kind) != Some(kind) {
                tracing::warn!("waiting for Redis: {error}");
            }
        })
        .await
}
