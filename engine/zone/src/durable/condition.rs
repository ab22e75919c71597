use zoned_objects::{Facts, all_hold};

use super::context::Context;
use super::draft::{Draft, Pending};
use super::request::Notes;
use crate::error::SceneError;
use crate::players::Avatar;

/// A test in the language that transitions, links and portals share, for
/// [`Scene::holds`](crate::Scene::holds).
///
/// ```
/// # use zoned_zone::*;
/// let is_in_company = Condition::parse(r#"{"party_size": {"min": 2}}"#)?;
/// # Ok::<(), SceneError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Condition(zoned_objects::Condition);

impl Condition {
    /// Reads one condition from JSON, as content writes it.
    ///
    /// # Errors
    /// The first thing that is wrong with it.
    pub fn parse(json: &str) -> Result<Self, SceneError> {
        zoned_content::parse_condition(json)
            .map(Self)
            .map_err(|it| SceneError::Invalid(it.to_string()))
    }

    pub(crate) fn holds(&self, context: Context<'_>, actor: Option<&Avatar>) -> bool {
        let (notes, pending) = (Notes::new(), Pending::new());
        self.holds_in(&mut Draft::new(context, actor, &notes, &pending, 0))
    }

    pub(super) fn holds_in(&self, facts: &mut dyn Facts) -> bool {
        all_hold(std::slice::from_ref(&self.0), facts, None)
    }
}
