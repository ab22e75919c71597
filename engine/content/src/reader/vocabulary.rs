//! The layers, tags and world states that `world.toml` declares, and the places that name them.

use zoned_contact::{ALL, Layer};
use zoned_ids::Name;

use super::{Table, Value};
use crate::LookupError;

/// One bit of a mask for each.
const MAX_WORLD_STATES: usize = 32;

const MAX_TAGS: usize = 1024;

/// The names that a world declares. A layer's or world state's number is its place in the list.
#[derive(Clone, Debug, PartialEq)]
pub struct Vocabulary {
    /// Never empty.
    pub layers: Vec<Name>,
    /// Labels for entities.
    pub tags: Vec<Name>,
    /// Never empty.
    pub world_states: Vec<Name>,
}

impl Vocabulary {
    /// The layer of this name.
    ///
    /// # Errors
    /// Says that there is none, and which was probably meant. So do the other look-ups.
    pub fn layer(&self, name: &str) -> Result<Layer, LookupError> {
        let index = find("layer", &self.layers, name)?;
        Layer::new(index).map_err(|_| LookupError::unknown("layer", name, []))
    }

    /// The number of a tag.
    pub fn tag(&self, name: &str) -> Result<usize, LookupError> {
        find("tag", &self.tags, name)
    }

    /// The number of a world state.
    pub fn world_state(&self, name: &str) -> Result<usize, LookupError> {
        find("world state", &self.world_states, name)
    }

    pub(crate) fn read(file: Option<&Table<'_>>) -> Self {
        let list = |key, most| file.and_then(|file| file.read(key, |it| names(it, most)));
        let or_default = |names: Option<Vec<Name>>| {
            names.filter(|it| !it.is_empty()).unwrap_or_else(|| vec!["default".into()])
        };
        Self {
            layers: or_default(list("layers", Layer::COUNT)),
            tags: list("tags", MAX_TAGS).unwrap_or_default(),
            world_states: or_default(list("world_states", MAX_WORLD_STATES)),
        }
    }
}

fn find(kind: &'static str, names: &[Name], name: &str) -> Result<usize, LookupError> {
    names.iter().position(|it| **it == *name).ok_or_else(|| match names {
        [] => LookupError::NoneDeclared { kind, name: name.to_owned() },
        _ => LookupError::unknown(kind, name, names.iter().map(|it| &**it)),
    })
}

fn names(value: &Value<'_>, most: usize) -> Option<Vec<Name>> {
    let items = value.list()?;
    if items.len() > most {
        value.expected::<()>(format!("a list of at most {most} names"));
    }
    let mut names = Vec::new();
    for item in items.iter().take(most) {
        match item.name() {
            Some(name) if names.contains(&name) => {
                item.error::<()>(format!("{name:?} is listed twice"));
            }
            name => names.extend(name),
        }
    }
    Some(names)
}

/// A file that is checked without its world may name anything, which then counts as the first.
impl Value<'_> {
    pub(crate) fn layer(&self) -> Option<Layer> {
        self.declared(Vocabulary::layer).map(|(_, layer)| layer)
    }

    pub(crate) fn tag(&self) -> Option<Name> {
        self.declared(Vocabulary::tag).map(|(name, _)| name)
    }

    /// Its name and its number.
    pub(crate) fn world_state(&self) -> Option<(Name, usize)> {
        self.declared(Vocabulary::world_state)
    }

    /// One world state, or a list of at least one.
    pub(crate) fn world_states(&self) -> Option<Vec<(Name, usize)>> {
        self.one_or_more("world state", Self::world_state)
    }

    pub(crate) fn world_state_mask(&self) -> Option<u32> {
        let mask = self.world_states()?.iter().fold(0, |mask, (_, index)| mask | 1 << index);
        Some(if self.vocabulary().is_some() { mask } else { ALL })
    }

    pub(crate) fn layer_mask(&self) -> Option<u32> {
        Some(self.one_or_more("layer", Self::layer)?.iter().fold(0, |mask, it| mask | it.bit()))
    }

    fn one_or_more<T>(&self, kind: &str, read: impl Fn(&Self) -> Option<T>) -> Option<Vec<T>> {
        let items = if self.is_text() { vec![self.clone()] } else { self.list()? };
        if items.is_empty() {
            return self.expected(format!("a list of at least one {kind}"));
        }
        // Each is read before any fails the whole, so that all are reported.
        items.iter().map(read).collect::<Vec<_>>().into_iter().collect()
    }

    fn declared<T: Default>(
        &self,
        find: impl Fn(&Vocabulary, &str) -> Result<T, LookupError>,
    ) -> Option<(Name, T)> {
        let name = self.name()?;
        match self.vocabulary().map(|known| find(known, &name)).transpose() {
            Ok(found) => Some((name, found.unwrap_or_default())),
            Err(fault) => self.error(fault.to_string()),
        }
    }
}
