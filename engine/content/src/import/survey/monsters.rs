//! Recognises the objects that say where monsters appear.

use std::collections::BTreeMap;

use super::{ProposedRule, Stray, has_line, in_order, placeholder};
use crate::import::editor_map::Thing;
use crate::import::roles::{MONSTER_WORDS, is_for_monsters};
use crate::import::spawner::is_wide;
use crate::import::words::{mentions, words};

/// The names of properties that say how many there are, without spaces.
const COUNT_NAMES: &str = "count maxbeings amount quantity number num max maxcount spawncount \
    maxmonsters monstercount maxmobs mobcount maxenemies enemycount population";

/// The last words of the names of properties that say which monster it is.
const KIND_WORDS: [&str; 5] = ["id", "type", "kind", "name", "species"];

/// How one kind of area says what it spawns.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    filter: String,
    /// A placeholder's name.
    kind: String,
    count: Option<String>,
}

/// How the objects of one pattern are drawn.
#[derive(Default)]
struct Shapes {
    has_area: bool,
    has_route: bool,
}

/// Takes the monsters' areas out of `strays`, and returns their rules.
pub(super) fn take(strays: &mut Vec<Stray<'_>>) -> Vec<ProposedRule> {
    let (areas, others): (Vec<_>, Vec<_>) = strays.iter().partition(|it| is_area(it.thing));
    *strays = others;
    let mut kinds = BTreeMap::<_, Vec<Stray<'_>>>::new();
    areas.into_iter().for_each(|it: Stray<'_>| kinds.entry(it.filter()).or_default().push(it));

    let mut patterns = BTreeMap::<Pattern, Shapes>::new();
    for (filter, areas) in kinds {
        let all_have_names = areas.iter().all(|it| !it.thing.name.is_empty());
        for Stray { home, thing } in areas {
            let fallback =
                if all_have_names || thing.class.is_empty() { "@name" } else { "@class" };
            let pattern = Pattern {
                filter: filter.clone(),
                kind: property(thing, names_a_kind).unwrap_or(fallback).to_owned(),
                count: property(thing, names_a_count).map(Into::into),
            };
            let shapes = patterns.entry(pattern).or_default();
            shapes.has_area |= is_wide(thing, home.bounds);
            shapes.has_route |= thing.shapes.iter().any(|it| it.round_trip().is_some());
        }
    }
    let rules = patterns.iter().map(|(pattern, it)| rule(pattern, it.has_area && !it.has_route));
    in_order(rules.collect())
}

fn is_area(thing: &Thing) -> bool {
    let kind = if thing.class.is_empty() { &thing.layer.name } else { &thing.class };
    // A shopkeeper is more likely an object to talk to than a pawn.
    let is_monster = mentions(kind, &MONSTER_WORDS) && !mentions(kind, &["npc"]);
    is_monster || mentions(kind, &["spawn"]) && is_for_monsters(thing)
}

fn property(thing: &Thing, fits: fn(&str) -> bool) -> Option<&str> {
    let set = thing.properties.iter().filter(|(_, it)| it.is_set() && it.text().is_some());
    set.map(|(name, _)| &**name).find(|name| fits(name))
}

fn names_a_count(name: &str) -> bool {
    let joined = words(name).concat();
    COUNT_NAMES.split_whitespace().any(|it| it == joined)
}

fn names_a_kind(name: &str) -> bool {
    match &words(name)[..] {
        [only] => {
            mentions(only, &MONSTER_WORDS[..4]) || ["kind", "type", "species"].contains(&&**only)
        }
        [first, last] => mentions(first, &MONSTER_WORDS) && KIND_WORDS.contains(&&**last),
        _ => false,
    }
}

fn rule(Pattern { filter, kind, count }: &Pattern, wanders: bool) -> (usize, ProposedRule) {
    let required = std::iter::once(kind).filter(|it| !it.starts_with('@')).chain(count);
    let required: Vec<_> = required.map(String::as_str).collect();
    let mut keys = vec![format!("kind = {}", placeholder(kind))];
    keys.extend(count.iter().map(|it| format!("count = {}", placeholder(it))));
    if wanders {
        keys.push("behaviour = \"wander\"".to_owned());
    }
    let mut lines = vec![filter.clone()];
    lines.extend(has_line(&required));
    lines.push("as = \"spawner\"".to_owned());
    lines.push(format!("set = {{ {} }}", keys.join(", ")));
    (required.len(), ProposedRule { purpose: "Monsters' areas", lines })
}
