//! Gives maps of the same name different ones, and finds the map that a portal names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::editor_map::EditorMap;
use super::error::ImportError;
use crate::reader::{MAP_EXTENSIONS, extension, folded, portable, relative, stem, tidy};

/// Puts the fewest folders before each shared name that tell its maps apart, as in `north.inn`.
pub(super) fn tell_apart(editor_maps: &mut [EditorMap], world: &Path) {
    let mut namesakes = BTreeMap::<_, Vec<_>>::new();
    for editor_map in editor_maps {
        namesakes.entry(editor_map.name.clone()).or_default().push(editor_map);
    }
    for maps in namesakes.into_values().filter(|it| it.len() > 1) {
        let trails: Vec<_> = maps.iter().map(|it| trail(it, world)).collect();
        let mut counts = BTreeMap::<_, usize>::new();
        for name in trails.iter().flat_map(|it| endings(it)) {
            *counts.entry(name).or_default() += 1;
        }
        // One map keeps the name if it alone is the likeliest to have had it first: it is in an
        // editor's own format, and lies above the others.
        let is_json = maps.iter().map(|it| extension(&it.source) == "json");
        let ranks: Vec<_> = is_json.zip(trails.iter().map(Vec::len)).collect();
        let best = ranks.iter().min();
        let keeper = best.filter(|best| ranks.iter().filter(|it| it == best).count() == 1);
        for ((editor_map, trail), rank) in maps.into_iter().zip(&trails).zip(&ranks) {
            // A map in the world's own folder has no folder to be named after.
            let by_format = || format!("{}.{}", trail.join("."), extension(&editor_map.source));
            let unique = endings(trail).find(|it| counts[it] == 1);
            let unique = unique.or_else(|| keeper.map(|_| by_format()));
            if let Some(name) = unique.filter(|_| keeper != Some(rank)) {
                editor_map.name = name;
            }
        }
    }
}

/// The longer names that a map may get, the shortest first.
fn endings(trail: &[String]) -> impl Iterator<Item = String> {
    (0..trail.len().saturating_sub(1)).rev().map(|start| trail[start..].join("."))
}

/// The folders from the world to a map, then an LDtk level's project, and then the map's name.
fn trail(editor_map: &EditorMap, world: &Path) -> Vec<String> {
    let way = relative(&address(editor_map), world);
    way.split('/').filter(|it| *it != "..").map(Into::into).collect()
}

/// A map's file without its extension. An LDtk level counts as a file within its project.
fn address(editor_map: &EditorMap) -> PathBuf {
    let file = tidy(&editor_map.source);
    match editor_map.iid {
        Some(_) => file.with_extension("").join(&editor_map.own_name),
        None => file.with_file_name(&editor_map.own_name),
    }
}

/// The imported maps, by the names that they have in their editor.
pub(super) struct Directory<'a>(BTreeMap<String, Vec<&'a EditorMap>>);

impl<'a> Directory<'a> {
    pub(super) fn new(editor_maps: &'a [EditorMap]) -> Self {
        let mut maps = BTreeMap::<_, Vec<_>>::new();
        editor_maps.iter().for_each(|it| maps.entry(folded(&it.own_name)).or_default().push(it));
        Self(maps)
    }

    /// Whether several maps have this very name.
    pub(super) fn is_shared(&self, name: &str) -> bool {
        self.0.get(&folded(name)).into_iter().flatten().filter(|it| it.own_name == name).count() > 1
    }

    /// The map that `written`, a name or a path in any spelling, means in `home`.
    pub(super) fn find(
        &self,
        home: &EditorMap,
        written: &str,
    ) -> Result<Option<&'a EditorMap>, ImportError> {
        let mut path = portable(written);
        if MAP_EXTENSIONS.contains(&&*extension(&path)) {
            path.set_extension("");
        }
        let name = folded(&path.file_name().unwrap_or_default().to_string_lossy());
        let namesakes = self.0.get(&name).map_or(&[][..], |it| it);
        if namesakes.len() < 2 {
            return Ok(namesakes.first().copied());
        }
        let fold = |path: &Path| PathBuf::from(folded(&tidy(path).to_string_lossy()));
        let beside = fold(&address(home).with_file_name("").join(&path));
        let the_one = |fits: &dyn Fn(&EditorMap) -> bool| {
            let mut fitting = namesakes.iter().copied().filter(|it| fits(it));
            fitting.next().filter(|_| fitting.next().is_none())
        };
        let found = the_one(&|it| fold(&address(it)) == beside)
            .or_else(|| the_one(&|it| fold(&address(it)).ends_with(fold(&path))))
            .or_else(|| the_one(&|it| it.name == map_name(written)));
        found.map(Some).ok_or_else(|| ImportError::AmbiguousMap {
            written: written.to_owned(),
            choices: super::roles::listed(namesakes.iter().map(|it| &it.name)),
        })
    }
}

/// The name of the map that a path is to. Any other text is a name already.
pub(super) fn map_name(text: &str) -> String {
    let path = portable(text);
    if MAP_EXTENSIONS.contains(&&*extension(&path)) { stem(&path).into() } else { text.into() }
}
