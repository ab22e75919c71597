use std::collections::BTreeMap;
use std::sync::Arc;

use zoned_objects::Rule;

/// Why an [`ObjectSource`] has no answer.
pub type SourceError = Box<dyn std::error::Error + Send + Sync>;

/// Supplies the object table from somewhere other than the world's files, such as a database or a
/// studio's own export.
///
/// It answers in the files' own JSON, which is checked like theirs, or with `None` to leave the
/// files in charge. It is asked when a world is loaded, and may block.
#[allow(unused_variables)]
pub trait ObjectSource: Send + Sync + 'static {
    /// What `world_object_catalog.json` would hold.
    ///
    /// # Errors
    /// The world then does not load.
    fn catalog(&self) -> Result<Option<String>, SourceError> {
        Ok(None)
    }

    /// What the `objects` list of the zone file with this id would hold.
    ///
    /// # Errors
    /// The world then does not load.
    fn placements(&self, zone: &str) -> Result<Option<String>, SourceError> {
        Ok(None)
    }

    /// Takes a function to call, from any thread, whenever the answers have changed. The world is
    /// then reloaded as by `zoned admin reload`. Each gateway gives one as it starts, and so does
    /// `zoned dev`. This method must not block.
    fn watch(&self, changed: Box<dyn Fn() + Send + Sync>) {}
}

/// What a game's binary adds to the content format.
#[derive(Clone, Default)]
pub struct Extensions {
    /// Custom rules, by their names in lower case.
    pub rules: BTreeMap<String, Arc<dyn Rule>>,
    /// Where the object table comes from, if not from the files.
    pub source: Option<Arc<dyn ObjectSource>>,
}
