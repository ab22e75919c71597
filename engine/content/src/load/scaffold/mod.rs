//! Makes a world for a folder of maps that a studio has already.

mod plan;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use self::plan::Plan;
use super::finder::{CATALOG_FILE, Finder, SETTINGS_FILE};
use super::load_world;
use crate::diagnostics::listing;
use crate::import::{Culprit, Mapping, Survey};
use crate::reader::{Document, MAP_EXTENSIONS, extension, relative};
use crate::{BrokenPortals, Extensions, Map, Problem, Report, Severity, grouped};

/// Leaving out a map breaks the portals to it, and leaving out an object may not mend it. So the
/// world is checked again, at most this often.
const MAX_ROUNDS: usize = 8;

/// The files of a new world, and what its author has yet to decide.
#[derive(Debug)]
pub struct Scaffold {
    /// The text of `world.toml`, without its name.
    pub settings: String,
    /// The entries of the catalog's `definitions`, each as JSON.
    pub definitions: Vec<String>,
    /// What is left to decide, in whole sentences.
    pub decisions: Vec<String>,
    /// The errors for which an object or a map is left out.
    pub left_out: Vec<Problem>,
    /// The check of the new world.
    pub report: Report,
}

/// Why no world can be made from some maps.
#[derive(Debug, thiserror::Error)]
pub enum ScaffoldError {
    /// There is nothing to import.
    #[error("{} holds no Tiled, LDtk or glTF map", .0.display())]
    NoMaps(PathBuf),
    /// Every map has an error.
    #[error("none of the maps can be read:{}", listing(.0))]
    Unreadable(Vec<Problem>),
}

impl Scaffold {
    /// A world in `folder` for the maps in the file or folder `maps`. Nothing is written.
    ///
    /// # Errors
    /// There is no map that can be read.
    pub fn new(folder: &Path, maps: &Path) -> Result<Self, ScaffoldError> {
        let mut plan = Plan::new(relative(maps, folder));
        let mut survey = survey(folder, &plan);
        if leave_out_tilesets(&mut plan, &survey, folder) {
            survey = self::survey(folder, &plan);
        }
        let mut report = check(folder, &plan, &survey);
        if survey.maps.is_empty() && report.files.is_empty() {
            return Err(ScaffoldError::NoMaps(maps.to_owned()));
        }
        for _ in 0..MAX_ROUNDS {
            let start = choose_start(&report.maps, &survey);
            let has_moved = plan.start != start;
            plan.start = start;
            if !leave_out_errors(&mut plan, &report, &survey, folder) && !has_moved {
                break;
            }
            report = check(folder, &plan, &survey);
        }
        if report.maps.is_empty() {
            let problems = grouped(&[plan.errors, report.problems].concat());
            let of_maps =
                problems.into_iter().filter(|it| !it.summary.file.ends_with(SETTINGS_FILE));
            return Err(ScaffoldError::Unreadable(of_maps.map(|it| it.summary).collect()));
        }
        Ok(Self {
            settings: plan.settings(&survey),
            definitions: plan::definitions(&survey),
            decisions: plan.decisions(&survey),
            left_out: plan.errors,
            report,
        })
    }
}

/// A finder for the world as it would be with `plan`.
fn finder(folder: &Path, plan: &Plan, survey: &Survey) -> Finder<'static> {
    let parse = |file, text: String| {
        Some(Rc::new(Document::parse(&folder.join(file).display().to_string(), text.as_bytes())))
    };
    let definitions = plan::definitions(survey).join(",");
    Finder {
        folder: Some(folder.to_owned()),
        settings: parse(SETTINGS_FILE, format!("name = \"new\"\n{}", plan.settings(survey))),
        catalog: parse(CATALOG_FILE, format!("{{\"definitions\": [{definitions}]}}")),
        ..Finder::default()
    }
}

fn survey(folder: &Path, plan: &Plan) -> Survey {
    let mut finder = finder(folder, plan, &Survey::default());
    let settings = finder.settings.clone();
    let table = settings.as_ref().and_then(|it| it.root()?.table());
    let mapping = Mapping::read(table.as_ref());
    finder.find_maps(&mapping);
    Survey::of(&finder.files, &finder.maps, &mapping)
}

fn check(folder: &Path, plan: &Plan, survey: &Survey) -> Report {
    load_world(finder(folder, plan, survey), &Extensions::default(), BrokenPortals::Refuse)
}

/// Whether any tileset cannot be read. The maps that use one are then read without it.
fn leave_out_tilesets(plan: &mut Plan, survey: &Survey, folder: &Path) -> bool {
    for file in &survey.broken_tilesets {
        let message = "the tileset cannot be read, so its tiles have no colliders or properties";
        let problem = Problem::with_file(Severity::Error, &file.display().to_string(), message);
        plan.exclude(relative(file, folder), &problem);
        plan.errors.push(problem);
    }
    !survey.broken_tilesets.is_empty()
}

/// Whether anything more is left out.
fn leave_out_errors(plan: &mut Plan, report: &Report, survey: &Survey, folder: &Path) -> bool {
    let (objects, files) = (plan.ignored.clone(), plan.excluded.len());
    for problem in report.problems.iter().filter(|it| it.severity == Severity::Error) {
        let file = Path::new(&problem.file);
        let is_map = MAP_EXTENSIONS.contains(&&*extension(file)) && !file.ends_with(CATALOG_FILE);
        let is_new = match survey.culprit(problem) {
            Some(Culprit::Object { map, id })
                if !objects.contains_key(&(map.clone(), id.clone())) =>
            {
                plan.ignored.insert((map, id), problem.message.clone()).is_none()
            }
            Some(Culprit::File(source)) => plan.exclude(relative(&source, folder), problem),
            _ => is_map && plan.exclude(relative(file, folder), problem),
        };
        if is_new {
            plan.errors.push(problem.clone());
        }
    }
    plan.ignored.len() > objects.len() || plan.excluded.len() > files
}

/// The zone in which players start, and the point if its map marks none.
fn choose_start(maps: &[Map], survey: &Survey) -> Option<plan::Start> {
    let mut arrivals = BTreeMap::<_, Vec<_>>::new();
    for portal in maps.iter().flat_map(|it| &it.portals) {
        arrivals.entry(&portal.to).or_default().extend(portal.arrive);
    }
    let is_marked = |map: &Map| survey.maps.get(&*map.id) != Some(&false);
    let merit = |map: &&Map| {
        let neighbours: BTreeSet<_> = map.portals.iter().map(|it| &it.to).collect();
        (!neighbours.is_empty(), is_marked(map), neighbours.len())
    };
    // Of equals, the last would win.
    let map = maps.iter().filter(|it| !it.template).rev().max_by_key(merit)?;
    // The middle of a map may be a closed yard, but players can walk on from where a warp arrives.
    let arrival = arrivals.get(&map.id).and_then(|it| it.first()).filter(|_| !is_marked(map));
    Some(plan::Start { zone: map.id.to_string(), is_marked: is_marked(map), at: arrival.copied() })
}
