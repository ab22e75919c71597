//! What a crate's imports may not do. Each rule returns a message for each breach.

use std::collections::BTreeMap;

use pathfinding::prelude::bfs;

use crate::modules::{Crate, ModulePath};

/// For each module, the siblings that it uses, each with one place where it does.
type Graph = BTreeMap<ModulePath, BTreeMap<ModulePath, String>>;

/// Two sibling folders may not reach each other, directly or through other siblings.
pub(crate) fn circles(krate: &Crate) -> Vec<String> {
    let graph = sibling_graph(krate);
    let route = |from: &ModulePath, to: &ModulePath| {
        bfs(from, |it| graph[it].keys().cloned(), |it| it == to)
    };
    let folders = Vec::from_iter(krate.modules().filter(|it| krate.is_folder(it)));
    let mut messages = Vec::new();
    for (index, first) in folders.iter().enumerate() {
        for second in &folders[index + 1..] {
            let (Some(there), Some(back)) = (route(first, second), route(second, first)) else {
                continue;
            };
            let circle = [&there[..], &back[1..]].concat();
            let names = Vec::from_iter(circle.iter().map(|it| it.join("::")));
            let edges = circle.windows(2).map(|it| format!("\n    {}", graph[&it[0]][&it[1]]));
            messages.push(format!("circle: {}{}", names.join(" -> "), String::from_iter(edges)));
        }
    }
    messages
}

/// Each top-level module must be one of `parts`, and may use only the parts before it.
pub(crate) fn order(krate: &Crate, parts: &[&str]) -> Vec<String> {
    let rank = |module: &ModulePath| parts.iter().position(|part| *module == [*part]);
    let mut messages = Vec::new();
    for (from, uses) in sibling_graph(krate).iter().filter(|(module, _)| module.len() == 1) {
        if rank(from).is_none() {
            messages.push(format!("{} is not one of the parts", from[0]));
            continue;
        }
        for (to, source) in uses.iter().filter(|(to, _)| rank(to) > rank(from)) {
            messages
                .push(format!("{} uses {}, which comes after it\n    {source}", from[0], to[0]));
        }
    }
    messages
}

/// An import counts for the two siblings at which the paths of its modules part.
fn sibling_graph(krate: &Crate) -> Graph {
    let mut graph = Graph::from_iter(krate.modules().map(|it| (it.clone(), BTreeMap::new())));
    for import in krate.imports() {
        if let Some(depth) = import.from.iter().zip(&import.to).position(|(a, b)| a != b) {
            let uses = graph.get_mut(&import.from[..=depth]).unwrap();
            uses.entry(import.to[..=depth].to_vec()).or_insert(import.source);
        }
    }
    graph
}
