use std::collections::BTreeMap;

use crate::content::Content;
use crate::{Change, Entity, ObjectState, ObjectView};

/// The level objects that a client shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Objects {
    /// By entity number.
    pub(crate) bound: BTreeMap<u32, ObjectView>,
    pub(crate) by_placement: BTreeMap<String, u32>,
    /// The deadlines that have yet to pass, by entity number.
    pub(crate) respawns: BTreeMap<u32, u64>,
    /// The latest known time on the server.
    pub(crate) now_ms: u64,
}

impl Objects {
    /// Brings what is shown of one object up to date. Without an `entity`, it has left.
    pub(crate) fn refresh(
        &mut self,
        number: u32,
        entity: Option<&Entity>,
        content: &Content,
    ) -> Option<Change> {
        let mut object = entity.map(Entity::as_object);
        let deadline = object.as_ref().and_then(|object| object.state.respawn_at_ms);
        match deadline.filter(|at_ms| *at_ms > self.now_ms) {
            Some(at_ms) => self.respawns.insert(number, at_ms),
            None => self.respawns.remove(&number),
        };
        object.take_if(|object| !dress(object, content, self.now_ms));

        let Some(object) = object else {
            let placement = self.bound.remove(&number)?.placement;
            self.by_placement.remove(&placement);
            return Some(Change::Unbound(placement));
        };
        match self.bound.insert(number, object.clone()) {
            Some(before) if before == object => None,
            Some(_) => Some(Change::Changed(Box::new(object))),
            None => {
                self.by_placement.insert(object.placement.clone(), number);
                Some(Change::Bound(Box::new(object)))
            }
        }
    }
}

/// Gives an object the look that it has at `now_ms`, and says whether it is present.
fn dress(object: &mut ObjectView, content: &Content, now_ms: u64) -> bool {
    let Some(definition) = content.definitions.get(&object.definition) else { return true };
    object.is_resolved = true;
    object.label.clone_from(&definition.label);
    object.kind.clone_from(&definition.kind);

    let state = &mut object.state;
    if state.respawn_at_ms.is_some_and(|at_ms| at_ms <= now_ms) {
        let (id, value) = (definition.initial_state.clone(), definition.initial_value);
        *state = ObjectState { id, value, revision: state.revision, ..ObjectState::default() };
    }
    let own = definition.states.get(&state.id);
    let Some(look) = own.or(definition.states.get(&definition.initial_state)) else { return true };
    state.visual_variant.clone_from(&look.visual_variant);
    state.prompt.clone_from(&look.prompt);
    state.solid = look.solid;
    if let Some(own) = own {
        state.interactable = own.interactable;
        state.verbs = own.verbs.clone();
    }
    look.present
}
