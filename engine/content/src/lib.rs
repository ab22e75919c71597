//! Reads a world's files and reports everything that is wrong with them.
//!
//! This crate is internal to zoned, and any release may change it. Only what `zoned` re-exports is
//! promised, and only under those names.
//!
//! ```
//! let report = zoned_content::check_files([
//!     ("world.toml", "name = 'tiny'\nstart_zone = 'twon'"),
//!     ("zones/town.json", r#"{"id": "town",
//!         "bounds": {"min": [0, 0], "max": [9, 9]}, "spawn": [4, 4]}"#),
//! ], &Default::default());
//! assert_eq!(
//!     report.problems[0].to_string(),
//!     r#"world.toml:2:14: error: unknown zone "twon"; did you mean "town"?"#
//! );
//! assert!(report.into_world().is_err());
//! ```

mod area;
mod catalog;
mod diagnostics;
mod extensions;
mod import;
mod load;
mod manifest;
mod map;
mod reader;
mod settings;
mod world;

pub use area::union_area;
pub use catalog::BUILT_IN_RULES;
pub use catalog::condition::{ConditionError, parse_condition};
pub use diagnostics::{
    BrokenPortals, LookupError, Problem, ProblemGroup, Severity, grouped, unknown,
};
pub use extensions::{Extensions, ObjectSource, SourceError};
pub use load::{
    Origin, ReloadError, Scaffold, ScaffoldError, check, check_files, check_files_in, check_with,
};
pub use manifest::{Manifest, Outline, PaidRounds, PaysAgain};
pub use map::{Bakeries, Link, MAX_ANCESTORS, Map, Placement, Portal, Routine, Spawner};
pub use reader::Vocabulary;
pub use reader::geometry::MAX_HEIGHT;
pub use settings::{
    ContactSettings, HostingSettings, NavigationSettings, ObjectSettings, ReportSettings, Settings,
};
pub use world::{Report, Sources, StoredNames, World};

#[cfg(test)]
mod schema_tests;
#[cfg(test)]
mod tests;
