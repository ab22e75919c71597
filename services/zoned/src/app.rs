use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use zoned_content::{BUILT_IN_RULES, Extensions};
use zoned_node::Games;

use crate::game_code::GameCode;
use crate::{Game, Name, ObjectSource, Rule, Service, TestZone};

/// A game's binary: its rules, and the whole `zoned` command line.
///
/// ```no_run
/// use zoned::{App, Change, Refusal, RuleCall};
///
/// /// Hands out the items under the definition's `params`, in order.
/// fn dispense(call: &RuleCall<'_>) -> Result<Change, Refusal> {
///     let next = call.params[call.record.value as usize].as_str();
///     let item = next.ok_or(Refusal::Custom("sold_out".into()))?;
///     Ok(Change::new().grant(item, 1).value(call.record.value + 1))
/// }
///
/// fn main() -> std::process::ExitCode {
///     App::new(|_zone| ()).rule("dispenser", dispense).run()
/// }
/// ```
#[must_use]
pub struct App {
    games: Games,
    services: BTreeMap<Name, Service>,
    extensions: Extensions,
}

/// Why [`App::test`] has no zone to give. `unwrap` prints its message.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum TestError {
    /// The world's files have errors.
    #[error("{}", problems.join("\n"))]
    #[non_exhaustive]
    InvalidWorld {
        /// One line for each, as `zoned check` prints it.
        problems: Vec<String>,
    },
    /// The world has no such zone, or what the game declares breaks a limit.
    #[error(transparent)]
    NotStarted(Box<dyn std::error::Error + Send + Sync>),
}

impl fmt::Debug for TestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl App {
    /// `games` makes the rules for a zone, given its name, each time that it starts.
    pub fn new<G: Game>(games: impl Fn(&str) -> G + Send + Sync + 'static) -> Self {
        Self {
            games: Arc::new(move |zone| Box::new(games(zone))),
            services: BTreeMap::new(),
            extensions: Extensions::default(),
        }
    }

    /// Lets definitions name `rule` as their `"rule"`, in any case.
    ///
    /// # Panics
    /// If a built-in or earlier rule has the name.
    pub fn rule(mut self, name: &str, rule: impl Rule) -> Self {
        let name = name.to_lowercase();
        assert!(!BUILT_IN_RULES.contains(&&*name), "{name:?} is a built-in rule");
        assert!(
            !self.extensions.rules.contains_key(&name),
            "the rule {name:?} is registered twice"
        );
        self.extensions.rules.insert(name, Arc::new(rule));
        self
    }

    /// Lets hooks call `service` by `name`, with [`Scene::call_service`](crate::Scene::call_service).
    ///
    /// # Panics
    /// If an earlier service has the name.
    pub fn service(mut self, name: &str, service: Service) -> Self {
        let earlier = self.services.insert(name.into(), service);
        assert!(earlier.is_none(), "the service {name:?} is registered twice");
        self
    }

    /// Takes the catalog and placements from `source`, wherever it has any.
    pub fn object_source(mut self, source: impl ObjectSource) -> Self {
        self.extensions.source = Some(Arc::new(source));
        self
    }

    /// Starts the zone or instance `zone` of the world in a folder, in virtual time, for a test. An
    /// instance may have any id, as in `crypt:1`.
    ///
    /// # Errors
    /// The world's problems, or why the zone does not start.
    pub fn test(self, world: impl AsRef<Path>, zone: &str) -> Result<TestZone, TestError> {
        let report = zoned_content::check(world.as_ref(), &self.extensions);
        let world = report.into_world().map_err(|problems| TestError::InvalidWorld {
            problems: problems.iter().map(ToString::to_string).collect(),
        })?;
        let name = zone.to_owned();
        let world = Arc::new(world);
        let store = Box::new(zoned_actors::MemoryZoneStore::new(world.clone(), zone));
        TestZone::new(world, zone, Box::new(move || (self.games)(&name)), store)
            .map_err(|error| TestError::NotStarted(error.into()))
    }

    /// Runs the command line. The exit status is 0, 1 for a failure, or 2 for misuse.
    pub fn run(self) -> ExitCode {
        let _flush = zoned_telemetry::logs::FlushOnDrop;
        let Self { games, services, extensions } = self;
        crate::cli::run(GameCode { games, services, extensions })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(folder: &str, zone: &str) -> TestError {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        App::new(|_| ()).test(folder, zone).err().unwrap()
    }

    #[test]
    fn a_test_that_cannot_start_says_why_in_plain_words() {
        let (no_world, no_zone) = (failure("src", "town"), failure("worlds/smoke", "moon"));
        assert!(matches!(no_world, TestError::InvalidWorld { .. }));
        assert!(format!("{no_world:?}").contains("world.toml"), "{no_world:?}");
        assert!(matches!(no_zone, TestError::NotStarted(_)));
        assert!(format!("{no_zone:?}").starts_with("unknown zone \"moon\""), "{no_zone:?}");
    }
}
