//! Works out from a studio's maps which rules and definitions a world needs for them.

mod monsters;
mod scripts;
mod warps;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use zoned_ids::check_name;

use super::collision::{self, Clue};
use super::editor_map::{EditorMap, Thing};
use super::keys::Resolver;
use super::roles::{self, Assignment, conventional_role, players_start};
use super::rule::Role;
use super::words::{quoted, words};
use super::{Mapping, editor_maps};
use crate::Problem;
use crate::catalog::Catalog;
use crate::reader::{Document, Files, is_tileset};

/// What studios call the place where players start, without spaces.
const START_NAMES: &str = "start startpoint startposition spawn spawnpoint player playerspawn \
    playerstart playerspawnpoint hero";

/// What a folder of maps was found to need.
#[derive(Default)]
pub(crate) struct Survey {
    /// In the order in which `world.toml` must list them.
    pub(crate) rules: Vec<ProposedRule>,
    /// The classes that nothing explains, each with how many objects have it.
    pub(crate) classes: BTreeMap<String, usize>,
    /// The names of the maps, each with whether it marks where players start.
    pub(crate) maps: BTreeMap<String, bool>,
    pub(crate) has_spawners: bool,
    /// The greatest radius that fits every way of one cell, if some grid limits it.
    pub(crate) widest_player: Option<f64>,
    /// The tilesets that maps name and that cannot be read.
    pub(crate) broken_tilesets: Vec<PathBuf>,
    /// By the file that their problems are reported in.
    by_file: BTreeMap<String, Vec<EditorMap>>,
}

/// One of `[[import.rules]]`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ProposedRule {
    /// What it does, in a few words.
    pub(crate) purpose: &'static str,
    /// Its keys, each as a line of TOML.
    pub(crate) lines: Vec<String>,
}

/// What has to be left out for a problem to go away.
pub(crate) enum Culprit {
    Object { map: String, id: String },
    File(PathBuf),
}

/// An object that has no meaning yet.
#[derive(Clone, Copy)]
struct Stray<'a> {
    home: &'a EditorMap,
    thing: &'a Thing,
}

impl Survey {
    pub(crate) fn of(files: &Files<'_>, found: &[Rc<Document>], mapping: &Mapping<'_>) -> Self {
        let (editor_maps, _) = editor_maps(files, found, mapping);
        let mut broken_tilesets = files.unreadable();
        broken_tilesets.retain(|it| is_tileset(it));
        let mut survey = Self { broken_tilesets, ..Self::default() };
        survey.examine(&editor_maps, mapping);
        for editor_map in editor_maps {
            survey.by_file.entry(editor_map.document.file().into()).or_default().push(editor_map);
        }
        survey
    }

    fn examine(&mut self, editor_maps: &[EditorMap], mapping: &Mapping<'_>) {
        let (mut strays, mut wall_classes) = (Vec::new(), BTreeSet::new());
        let mut rules = BTreeSet::new();
        let mut walls = BTreeMap::<_, Vec<_>>::new();
        for home in editor_maps {
            let assignments = roles::assign(home, mapping, Some(&Catalog::default()));
            let clues = wall_clues(&assignments);
            clues.iter().for_each(|it| walls.entry(it.clone()).or_default().push(&home.name));
            let mut has_start = players_start(&assignments).is_some();
            for &Assignment { thing, role, .. } in
                assignments.iter().filter(|it| !it.thing.is_tile())
            {
                self.has_spawners |= role == Some(Role::Spawner);
                if role == Some(Role::Wall) || clues.iter().any(|it| it.fits(thing)) {
                    wall_classes.insert(&thing.class);
                } else if let Some(rule) = start_rule(thing).filter(|_| role.is_none()) {
                    rules.insert(rule);
                    has_start = true;
                } else if role.is_none() || role == Some(Role::Portal) {
                    strays.push(Stray { home, thing });
                }
            }
            self.maps.insert(home.name.clone(), has_start);
            let radii = collision::widest_player(home).into_iter().chain(self.widest_player);
            self.widest_player = radii.reduce(f64::min);
        }

        let resolver = Resolver::new(mapping, editor_maps, std::iter::empty());
        self.rules.extend(warps::take(&mut strays, &resolver));
        self.rules.extend(scripts::take(&mut strays, &resolver));
        let spawners = monsters::take(&mut strays);
        self.has_spawners |= !spawners.is_empty();
        self.rules.extend(spawners.into_iter().chain(rules));
        let has_own_walls =
            walls.values().flatten().collect::<BTreeSet<_>>().len() < self.maps.len();
        self.rules.extend(walls.iter().map(|(clue, maps)| wall_rule(clue, maps, has_own_walls)));

        // A definition would take the place of a wall or a portal of the same class.
        for Stray { thing, .. } in strays {
            let class = &thing.class;
            if check_name(class).is_ok() && !wall_classes.contains(class) && !is_reserved(class) {
                *self.classes.entry(class.clone()).or_default() += 1;
            }
        }
    }

    /// The object that `problem` is reported at, or else its map.
    pub(crate) fn culprit(&self, problem: &Problem) -> Option<Culprit> {
        let maps = self.by_file.get(&problem.file)?;
        let offset = problem.position.and_then(|it| maps[0].document.offset(it));
        let is_at_fault = |it: &&Thing| !it.is_tile() && Some(it.offset) == offset;
        let object = maps.iter().find_map(|map| {
            let id = map.things.iter().find(is_at_fault)?.id.clone();
            Some(Culprit::Object { map: map.name.clone(), id })
        });
        Some(object.unwrap_or_else(|| Culprit::File(maps[0].source.clone())))
    }
}

impl Stray<'_> {
    /// The filter that picks its kind.
    fn filter(&self) -> String {
        match &*self.thing.class {
            "" => format!("layer = {}", quoted(&self.thing.layer.name)),
            class => format!("class = {}", quoted(class)),
        }
    }
}

/// Rules with more filters come first, since the first that fits wins.
fn in_order(rules: BTreeSet<(usize, ProposedRule)>) -> Vec<ProposedRule> {
    rules.into_iter().rev().map(|(_, rule)| rule).collect()
}

/// The filter `has`, unless it would be empty.
fn has_line(properties: &[&str]) -> Option<String> {
    let names: Vec<_> = properties.iter().map(|it| quoted(it)).collect();
    (!names.is_empty()).then(|| format!("has = [{}]", names.join(", ")))
}

fn placeholder(property: &str) -> String {
    quoted(&format!("{{{property}}}"))
}

fn is_reserved(class: &str) -> bool {
    conventional_role(&Thing { class: class.to_owned(), ..Thing::default() }).is_some()
}

/// What looks like collision in a map that has no walls.
fn wall_clues(assignments: &[Assignment<'_>]) -> BTreeSet<Clue> {
    let has_walls = assignments.iter().any(|it| it.role == Some(Role::Wall));
    if has_walls { BTreeSet::new() } else { collision::clues(assignments) }
}

/// Where other maps have walls already, a layer such as `Walls` may only picture them there.
fn wall_rule(clue: &Clue, maps: &[&String], is_confined: bool) -> ProposedRule {
    let names: Vec<_> = maps.iter().map(|it| quoted(it)).collect();
    let confinement = is_confined.then(|| format!("map = [{}]", names.join(", ")));
    let lines = confinement.into_iter().chain([clue.filter(), "as = \"wall\"".to_owned()]);
    ProposedRule { purpose: "Walls, to judge by the name", lines: lines.collect() }
}

fn start_rule(thing: &Thing) -> Option<ProposedRule> {
    let is_start = |name: &str| {
        let joined = words(name).concat();
        START_NAMES.split_whitespace().any(|it| it == joined)
    };
    let class = format!("class = {}", quoted(&thing.class));
    let name = format!("name = {}", quoted(&thing.name));
    let mut lines = if is_start(&thing.class) {
        vec![class]
    } else if is_start(&thing.name) && thing.class.is_empty() {
        vec![name]
    } else if is_start(&thing.name) && words(&thing.name).len() > 1 {
        // Under a class of its own, a name of one word, such as `Hero`, may be anything.
        vec![class, name]
    } else {
        return None;
    };
    lines.push("as = \"spawn\"".to_owned());
    (!roles::is_for_monsters(thing))
        .then_some(ProposedRule { purpose: "Where players start", lines })
}
