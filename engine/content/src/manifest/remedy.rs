//! Words the cause of a refusal, and its remedy for the kind of file that the author has to edit.

use std::collections::{BTreeMap, BTreeSet};

use zoned_objects::Scope;

use super::replacements::{Address, Edit, Finding, Located};
use super::{Entry, Kind, MapEntry, Outline};
use crate::import::Import;

/// Explains the findings of one refusal.
pub(super) struct Advisor<'a> {
    outline: &'a Outline,
    /// All that is in the new content.
    present: BTreeMap<Address<'a>, &'a Entry>,
    /// What has a finding of its own.
    refused: BTreeSet<Address<'a>>,
}

impl<'a> Advisor<'a> {
    pub(super) fn new(
        findings: &[Finding<'a>],
        maps: &'a [MapEntry],
        outline: &'a Outline,
    ) -> Self {
        let all =
            maps.iter().flat_map(|map| map.entries().map(move |entry| Located { map, entry }));
        Self {
            outline,
            present: all.map(|it| (it.address(), it.entry)).collect(),
            refused: findings.iter().map(|it| it.new.address()).collect(),
        }
    }

    /// The cause and the remedy.
    pub(super) fn explain(&self, &Finding { old, new, edit }: &Finding<'a>) -> (String, String) {
        let (kind, old_id) = (noun(old.entry.kind), &old.entry.id);
        match edit {
            Edit::Scope => {
                let (from, to) = (scope(old), scope(new));
                let definition = new.entry.payout.as_ref().map_or("", |it| &it.definition);
                (
                    format!("its scope was {from}, and its definition {definition:?} has {to}"),
                    format!("give it the scope {from} again"),
                )
            }
            Edit::Template => {
                let was = if old.map.is_template { "a template" } else { "a static zone" };
                let value = old.map.is_template.to_string();
                (
                    format!("it was {was}, and what it paid for each instance does not carry over"),
                    format!("give it {}", self.zone_key(new.map, "template", &value)),
                )
            }
            Edit::RenamedTemplate => (
                format!("its instances are named after the id {old_id:?}, and would be replaced"),
                format!("give it {}", self.old_id(old.map, new.map)),
            ),
            Edit::TakenBy(Entry { id: taker, .. }) => (
                format!("the formerly of {kind} {taker:?} takes its records"),
                format!(
                    "remove that formerly, or, if {taker:?} is the {kind} that had the id \
                     {old_id:?}, give this one an id that has never been used"
                ),
            ),
            Edit::Displaced => (
                format!("it stands where the {kind} {old_id:?} stood, and looks like it"),
                format!(
                    "move it in an edit of its own. Or, if it is the {kind} that had the id \
                     {old_id:?}, {}",
                    self.rename_remedy(old, new)
                ),
            ),
            Edit::Renamed if old.entry.kind == Kind::Zone => (
                format!("it looks like {}", former_zone(old.map, new.map)),
                format!("give it {}", self.zone_remedy(old.map, new.map)),
            ),
            Edit::Renamed if old.map.zone.key == new.map.zone.key => (
                format!("it looks like the {kind} that had the id {old_id:?}"),
                self.rename_remedy(old, new),
            ),
            Edit::Renamed => (
                format!("it looks like the {kind} {old_id:?} of {}", former_zone(old.map, new.map)),
                self.other_map_remedy(old, new),
            ),
        }
    }

    fn rename_remedy(&self, old: Located<'a>, new: Located<'a>) -> String {
        let mut remedy = self.formerly(new, &old.entry.id);
        if scope(old) != scope(new) && !scope(old).is_empty() {
            remedy += &format!(", and give it the scope {}", scope(old));
        }
        let heir = self.present.get(&old.address()).filter(|it| it.payout.is_some());
        if let Some(heir) = heir.filter(|_| !self.refused.contains(&old.address())) {
            let (kind, id) = (noun(heir.kind), &heir.id);
            remedy +=
                &format!(", and give the {kind} that is now {id:?} an id that has never been used");
        }
        remedy
    }

    fn other_map_remedy(&self, old: Located<'a>, new: Located<'a>) -> String {
        let (kind, old_zone) = (noun(old.entry.kind), &old.map.zone);
        let old_address = (&*old_zone.key, Kind::Zone, &*old_zone.key);
        if self.present.contains_key(&old_address) {
            return format!("put the {kind} back");
        }
        let (zone, key) = (&new.map.zone.id, self.zone_remedy(old.map, new.map));
        let mut remedy = format!("give zone {zone:?} {key} if it is that zone");
        if old.entry.id != new.entry.id {
            remedy += &format!("; then, for the {kind}, {}", self.formerly(new, &old.entry.id));
        }
        format!("{remedy}. If it is another zone, put the {kind} back")
    }

    /// `formerly` does not carry a template's instances over, so such a template needs its id back.
    fn zone_remedy(&self, old: &MapEntry, new: &MapEntry) -> String {
        let id = &old.zone.id;
        if old.is_template && old.has_paid_per_instance() && *id != new.zone.id {
            self.old_id(old, new)
        } else {
            self.zone_key(new, "formerly", &format!("[{id:?}]"))
        }
    }

    fn old_id(&self, old: &MapEntry, new: &MapEntry) -> String {
        let key = self.zone_key(new, "id", &format!("{:?}", old.zone.id));
        format!("{key} (and lead its portals to that id)")
    }

    /// A key of the zone, as and where the author writes it.
    fn zone_key(&self, map: &MapEntry, key: &str, value: &str) -> String {
        match self.outline.imports.get(&map.zone.id) {
            Some(import) => format!("{key} = {value} under {} in world.toml", table(import)),
            None => format!("{key:?}: {value}"),
        }
    }

    /// How to say that a placement or spawner had the id `old_id`.
    fn formerly(&self, Located { map, entry }: Located<'a>, old_id: &str) -> String {
        let Some(import) = self.outline.imports.get(&map.zone.id) else {
            return format!("give it \"formerly\": [{old_id:?}]");
        };
        let layer = entry.id.rsplit_once(':').map(|(layer, _)| layer);
        if import.drawn.contains(&*entry.id) {
            let property = if import.is_ldtk { "String field" } else { "custom string property" };
            format!("give it a {property} named formerly with the value {old_id}")
        } else if layer.is_some_and(|it| import.painted_layers.contains(it)) {
            "undo the edit, since a painted tile's id is its layer and its place".to_owned()
        } else {
            format!("give it formerly = [{old_id:?}] under {} in world.toml", table(import))
        }
    }
}

fn former_zone(old: &MapEntry, new: &MapEntry) -> String {
    if old.zone.id == new.zone.id {
        format!("the earlier level {:?}, which had another iid", old.zone.id)
    } else {
        format!("the zone that had the id {:?}", old.zone.id)
    }
}

/// The header of the table in `world.toml` that holds an imported zone's keys.
fn table(Import { name, .. }: &Import) -> String {
    if name.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it)) {
        format!("[import.zones.{name}]")
    } else {
        format!("[import.zones.{name:?}]")
    }
}

pub(super) fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Zone => "zone",
        Kind::Object => "object",
        Kind::Spawner => "spawner",
    }
}

pub(super) fn scope(located: Located<'_>) -> &'static str {
    let scope = located.entry.payout.as_ref().map(|it| it.scope);
    Scope::NAMED.into_iter().find(|(_, it)| Some(*it) == scope).map_or("", |(name, _)| name)
}
