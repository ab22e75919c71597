//! The content that a gateway runs, which reloads replace. Each process reads its own copy of the
//! world's folder.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use parking_lot::{Mutex, RwLock};
use tokio::task::{JoinError, spawn_blocking};
use tokio::time::sleep;
use zoned_content::{Manifest, Origin, Outline, PaidRounds, PaysAgain, ReloadError, World};
use zoned_store::reloads::{self, Reload};
use zoned_store::{Store, StoreError, manifest};

/// How often a gateway looks for another's reload.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// How a gateway waits for its folder to get a reload's files.
const SYNC_BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_secs(1))
    .with_max_delay(Duration::from_millis(1500))
    .with_total_delay(Some(Duration::from_secs(120)))
    .with_jitter()
    .without_max_times();

pub(crate) struct LiveWorld {
    current: RwLock<Arc<World>>,
    origin: Arc<Origin>,
    store: Arc<Store>,
    /// The count of the last reload that it has followed, or that came before it started.
    followed: Mutex<Option<u64>>,
}

/// Why the world's folder cannot replace the running world.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LoadError {
    #[error(transparent)]
    Content(#[from] ReloadError),
    /// A game's object source runs while the folder is read.
    #[error(transparent)]
    Panicked(#[from] JoinError),
    #[error("the folder does not have the reload's files")]
    OtherFiles,
    #[error(transparent)]
    PaysAgain(#[from] PaysAgain),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl LiveWorld {
    pub(crate) fn new(world: Arc<World>, origin: Arc<Origin>, store: Arc<Store>) -> Self {
        Self { current: world.into(), origin, store, followed: Mutex::default() }
    }

    pub(crate) fn get(&self) -> Arc<World> {
        self.current.read().clone()
    }

    pub(crate) fn set(&self, world: Arc<World>) {
        *self.current.write() = world;
    }

    /// Where the world's files are.
    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The world that the folder holds now. The running one stays.
    pub(crate) async fn read_again(&self) -> Result<Arc<World>, LoadError> {
        let (origin, running) = (self.origin.clone(), self.get());
        Ok(spawn_blocking(move || origin.read_again(&running)).await??)
    }

    /// Enters `world` in the store's manifest, and has it look for its records where that says.
    pub(crate) async fn adopt(
        &self,
        world: &World,
        outline: &Outline,
        revise: impl Fn(&Manifest, &PaidRounds) -> Result<Manifest, PaysAgain>,
    ) -> Result<(), LoadError> {
        let revised =
            manifest::update(&self.store, |it: &Manifest| it.zones_to_inspect(outline), revise);
        world.follow(&revised.await??, outline);
        Ok(())
    }

    /// Takes the content of each reload that another gateway makes from now on.
    pub(crate) async fn follow_reloads(&self) -> Infallible {
        loop {
            if let Ok(latest) = reloads::latest(&self.store).await {
                let followed = *self.followed.lock();
                if followed.is_some_and(|count| count != latest.count) {
                    self.catch_up(latest).await;
                }
                *self.followed.lock() = Some(latest.count);
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    pub(crate) async fn has_followed_reloads(&self) -> bool {
        let latest = reloads::latest(&self.store).await;
        latest.is_ok_and(|it| *self.followed.lock() == Some(it.count))
    }

    /// A mounted folder may get its files a while after the others did.
    async fn catch_up(&self, reload: Reload) {
        let attempt = || async {
            let loaded = self.load(reload).await;
            let is_superseded = loaded.is_err()
                && reloads::latest(&self.store).await.is_ok_and(|latest| latest != reload);
            if is_superseded { Ok(()) } else { loaded }
        };
        if attempt.retry(SYNC_BACKOFF).await.is_err() {
            tracing::warn!(
                "the cluster has reloaded files that this gateway's folder does not have"
            );
        }
    }

    async fn load(&self, reload: Reload) -> Result<(), LoadError> {
        let world = self.read_again().await?;
        if world.sources.fingerprint() != reload.fingerprint {
            return Err(LoadError::OtherFiles);
        }
        let outline = Outline::of(&world);
        self.adopt(&world, &outline, |it, paid| it.admit(&outline, paid, &[])).await?;
        self.set(world);
        Ok(())
    }
}
