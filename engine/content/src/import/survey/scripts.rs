//! Recognises the warps that are written as a line of script, such as `teleport cave.tmx,3,4`.

use std::collections::{BTreeMap, BTreeSet};

use glam::dvec2;

use super::warps::{DESTINATION_WORDS, WARP_WORDS, is_tile_of};
use super::{ProposedRule, Stray};
use crate::import::keys::Resolver;
use crate::import::script;
use crate::import::words::{mentions, quoted};

/// The most words before the map's name: a command, and whom it moves.
const MAX_COMMAND_WORDS: usize = 2;

/// The warps of one kind of object.
#[derive(Default)]
struct Warps {
    patterns: BTreeSet<String>,
    /// How many more of their arrivals lie within their map as tiles than outside.
    votes: i64,
}

/// Takes these warps out of `strays`, and returns their rules.
pub(super) fn take(strays: &mut Vec<Stray<'_>>, resolver: &Resolver<'_>) -> Vec<ProposedRule> {
    let mut kinds = BTreeMap::<String, Warps>::new();
    strays.retain(|stray| {
        let lines = script::lines(stray.thing);
        let warp = lines.iter().find_map(|(property, line)| warp(stray, property, line, resolver));
        let Some((pattern, is_tile)) = warp else { return true };
        let warps = kinds.entry(stray.filter()).or_default();
        warps.patterns.insert(pattern);
        warps.votes += if is_tile { 1 } else { -1 };
        false
    });
    kinds.into_iter().map(|(filter, warps)| rule(filter, &warps)).collect()
}

/// The pattern of a line that names a map and a point, and whether the point can be a tile there.
fn warp(
    stray: &Stray<'_>,
    property: &str,
    line: &[String],
    resolver: &Resolver<'_>,
) -> Option<(String, bool)> {
    (0..=MAX_COMMAND_WORDS).find_map(|start| {
        let (command, [map, x, y, ..]) = line.split_at_checked(start)? else { return None };
        let point = dvec2(x.parse().ok()?, y.parse().ok()?);
        let verb = command.first().map_or(property, |it| it);
        if !mentions(verb, &WARP_WORDS) && !mentions(verb, &DESTINATION_WORDS) {
            return None;
        }
        let there = resolver.imported(&resolver.zone_named(stray.home, map).ok()?)?;
        let pattern = format!("{} {{map}},{{x}},{{y}}", command.join(" "));
        Some((pattern.trim_start().to_owned(), is_tile_of(there, point)))
    })
}

fn rule(filter: String, warps: &Warps) -> ProposedRule {
    let patterns: Vec<_> = warps.patterns.iter().map(|it| quoted(it)).collect();
    let arrive = if warps.votes >= 0 { "arrive_tile" } else { "arrive_pixel" };
    let lines = vec![
        filter,
        format!("script = [{}]", patterns.join(", ")),
        "as = \"portal\"".to_owned(),
        format!(r#"set = {{ to = "{{map}}", {arrive} = ["{{x}}", "{{y}}"] }}"#),
    ];
    ProposedRule { purpose: "Warps in a line of script, whose conditions are not read", lines }
}
