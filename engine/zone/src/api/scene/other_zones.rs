use zoned_ids::Name;
use zoned_objects::Scope;

use super::Scene;
use crate::durable::Task;
use crate::ids::CallId;
use crate::io::{AdminChange, ObjectEdit};

/// # Other zones
///
/// These are [stored changes](#stored-changes) for the zone or instance of any name, on whichever
/// node it runs. A town that is asleep is woken. The result comes in
/// [`Game::call_answered`](crate::Game::call_answered). Calls to one zone are made in order, and each
/// counts once, however often it has to be sent.
///
/// They name no player, so only `per_instance` and `global` objects can be read or changed. A zone
/// that does not exist, or an instance that has been released, is refused as `unknown_zone`.
impl Scene {
    /// Like [`Scene::reset`], in `zone`.
    pub fn reset_in(&mut self, zone: &str, scopes: &[Scope]) -> CallId {
        self.call_in(zone, AdminChange::Reset(scopes.to_vec()))
    }

    /// Like [`Scene::object_count`], in `zone`, once all its objects have appeared.
    pub fn object_count_in(&mut self, zone: &str) -> CallId {
        self.call_in(zone, AdminChange::Count)
    }

    /// Finds an object of `zone` and reads its record. Without such a placement, the call is refused
    /// as `unknown_object`.
    pub fn resolve_in(&mut self, zone: &str, placement: &str) -> CallId {
        self.edit_in(zone, placement, ObjectEdit::Read)
    }

    /// Like [`Scene::apply_verb`], in `zone`.
    pub fn apply_verb_in(
        &mut self,
        zone: &str,
        placement: &str,
        verb: Option<&str>,
        payload: &[u8],
    ) -> CallId {
        self.edit_in(zone, placement, ObjectEdit::Verb(verb.map(Name::from), payload.to_vec()))
    }

    /// Like [`Scene::set_value`], in `zone`.
    pub fn set_value_in(&mut self, zone: &str, placement: &str, value: i32) -> CallId {
        self.edit_in(zone, placement, ObjectEdit::Value(value))
    }

    /// Like [`Scene::stamp`], in `zone`.
    pub fn stamp_in(&mut self, zone: &str, placement: &str, at_ms: u64) -> CallId {
        self.edit_in(zone, placement, ObjectEdit::Stamp(Some(at_ms)))
    }

    fn edit_in(&mut self, zone: &str, placement: &str, edit: ObjectEdit) -> CallId {
        self.call_in(zone, AdminChange::Object(placement.into(), edit))
    }

    fn call_in(&mut self, zone: &str, change: AdminChange) -> CallId {
        let task = if *zone == *self.name {
            Task::of_admin(change, &self.level, self.now_ms)
        } else {
            Task::Elsewhere(zone.into(), change)
        };
        self.call(None, task)
    }
}
