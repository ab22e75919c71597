//! Finds, before a deploy, the edits that a server would refuse.

use std::path::{Path, PathBuf};

use zoned_content::{Extensions, Manifest, Outline, PaidRounds, Problem, Severity, World};
use zoned_store::manifest;

use crate::bakery::CommandBakeries;
use crate::content_edits::{PrefixError, Storage};
use crate::failure::Failure;
use crate::startup::Keys;
use crate::variables::is_from_variable;

/// What the world is compared with.
#[derive(clap::Args)]
#[command(mut_arg("redis", |it| it.required(false)))]
pub(super) struct Baselines {
    /// The world's folder as it was last released. Edits since then that would pay again are errors
    #[arg(long, env = "ZONED_PREVIOUS", value_name = "DIR")]
    previous: Option<PathBuf>,

    /// The data folder of a `zoned dev`, to compare with what it has run, as --redis does
    #[arg(long, env = "ZONED_DATA", value_name = "DIR")]
    data: Option<PathBuf>,

    #[command(flatten)]
    redis: crate::redis::Args,

    #[command(flatten)]
    keys: Keys,
}

impl Baselines {
    /// Whether the command line itself asks for a comparison.
    pub(super) fn are_asked_for(&self) -> bool {
        self.previous.is_some()
            || self.redis.url().is_some() && self.is_redis_asked_for()
            || self.data.is_some() && self.is_data_asked_for()
    }

    /// What would pay again if `world`, which lies at `path`, were deployed.
    pub(super) async fn problems(
        &self,
        world: &World,
        path: &Path,
        extensions: &Extensions,
    ) -> Vec<Problem> {
        let mut comparisons = Vec::new();
        if let Some(folder) = &self.previous {
            comparisons.push((self.against_release(world, folder, extensions), true));
        }
        if let Some(folder) = &self.data {
            let found = self.against_store(world, &Storage::Folder(folder)).await;
            comparisons.push((found, self.is_data_asked_for()));
        }
        if self.redis.url().is_some() {
            comparisons.push((self.against_redis(world).await, self.is_redis_asked_for()));
        }

        let file = path.display().to_string();
        let problem = |severity, message| Problem {
            severity,
            file: file.clone(),
            position: None,
            id: None,
            message,
        };
        let mut problems = Vec::new();
        for (found, is_asked_for) in comparisons {
            match found {
                Ok(Finding::Placements(found)) => problems.extend(found),
                Ok(Finding::World(error)) => {
                    problems.push(problem(Severity::Error, error.to_string()));
                }
                // A variable that is set for the servers must not fail a check that has no store.
                Err(Failure::Failed(why) | Failure::Misuse(why)) => problems.push(problem(
                    if is_asked_for { Severity::Error } else { Severity::Warning },
                    format!("edits were not checked: {why}"),
                )),
                Err(Failure::Reported) => {}
            }
        }
        problems
    }

    fn is_redis_asked_for(&self) -> bool {
        !is_from_variable(self.redis.url(), "ZONED_REDIS")
    }

    fn is_data_asked_for(&self) -> bool {
        !is_from_variable(self.data.as_deref().and_then(Path::to_str), "ZONED_DATA")
    }

    fn against_release(
        &self,
        world: &World,
        folder: &Path,
        extensions: &Extensions,
    ) -> Result<Finding, Failure> {
        let previous = zoned_content::check_with(folder, extensions, &CommandBakeries)
            .into_world()
            .map_err(|_| {
                Failure::Failed(format!("{} (--previous) is not a valid world", folder.display()))
            })?;
        let names = || std::iter::once(&world.name).chain(&world.formerly);
        let keeps_prefix = names().any(|it| *it == previous.name || previous.formerly.contains(it));
        if !keeps_prefix && self.keys.prefix().is_none() {
            let (name, stored) = (world.name.to_string(), previous.name.to_string());
            return Ok(Finding::World(PrefixError::Renamed { name, stored }));
        }
        let paid = PaidRounds::new();
        let manifest = Manifest::default().revise(&Outline::of(&previous), &paid, &[])?;
        Ok(self.compare(&manifest, &Outline::of(world), &paid))
    }

    async fn against_redis(&self, world: &World) -> Result<Finding, Failure> {
        self.against_store(world, &Storage::redis(self.redis.options()?).await?).await
    }

    async fn against_store(
        &self,
        world: &World,
        storage: &Storage<'_>,
    ) -> Result<Finding, Failure> {
        let prefix = match self.keys.prefix() {
            Some(prefix) => prefix.to_owned(),
            None => match storage.prefix_of(world).await {
                Ok(prefix) => prefix,
                Err(PrefixError::Store(error)) => return Err(error.into()),
                Err(error) => return Ok(Finding::World(error)),
            },
        };
        if !storage.holds(&prefix).await? {
            return Err(Failure::Failed(format!("the store holds no world {prefix:?}")));
        }
        let (store, outline) = (storage.open(&prefix).await?, Outline::of(world));
        let stored = manifest::read(&store, |it: &Manifest| it.zones_to_inspect(&outline)).await?;
        if stored.manifest.is_empty() {
            return Err(Failure::Failed(format!(
                "the store has no manifest of {prefix:?} yet; compare with --previous instead"
            )));
        }
        Ok(self.compare(&stored.manifest, &outline, &stored.paid))
    }

    fn compare(&self, manifest: &Manifest, outline: &Outline, paid: &PaidRounds) -> Finding {
        let refusal = manifest.revise(outline, paid, self.keys.pay_again().tokens()).err();
        Finding::Placements(refusal.map(|it| it.problems().to_vec()).unwrap_or_default())
    }
}

/// What a comparison found.
enum Finding {
    /// The errors in the world's maps, if there are any.
    Placements(Vec<Problem>),
    /// The world as a whole would not find its records.
    World(PrefixError),
}
