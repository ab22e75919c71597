use zoned_objects::all_hold;

use crate::draft::{Draft, Notes};
use crate::{PlayerId, Scene, SceneError};

/// A test in the language that transitions, links and portals share, for [`Scene::holds`].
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
        zoned_content::parse_condition(json).map(Self).map_err(SceneError::Invalid)
    }
}

impl Scene {
    /// Whether `condition` holds for `player`. Without one, every test of the player fails.
    pub fn holds(&self, condition: &Condition, player: Option<PlayerId>) -> bool {
        let notes = Notes::new();
        let mut facts = Draft::new(self, player.and_then(|it| self.avatars.get(it)), &notes);
        all_hold(std::slice::from_ref(&condition.0), &mut facts, None)
    }
}
