//! How an author is told what is wrong, and what they may have meant.

mod broken_portals;
mod grouping;
mod lookup_error;
mod problem;
mod suggestion;

pub use self::broken_portals::BrokenPortals;
pub(crate) use self::grouping::pattern;
pub use self::grouping::{ProblemGroup, grouped};
pub use self::lookup_error::LookupError;
pub(crate) use self::problem::listing;
pub use self::problem::{Problem, Severity};
pub use self::suggestion::unknown;
pub(crate) use self::suggestion::{HintBudget, nearest};
