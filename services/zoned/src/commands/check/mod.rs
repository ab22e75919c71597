mod drawing;
mod edits;
mod storeys;

use std::path::{Path, PathBuf};

use clap::builder::BoolishValueParser;
use glam::Vec3;
use serde_json::{Value, json};
use zoned_contact::Presence;
use zoned_content::{
    Extensions, Map, Problem, ProblemGroup, Report, Routine, Severity, grouped, union_area, unknown,
};
use zoned_terrain::Waypoint;

use self::drawing::Picture;
use self::edits::Baselines;
use self::storeys::Storeys;
use super::{rounded, write_file};
use crate::bakery::CommandBakeries;
use crate::failure::{Failure, print};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A world's folder, or one map: a zone file, or a Tiled, LDtk or glTF file
    #[arg(env = "ZONED_WORLD")]
    world: PathBuf,

    /// Print the zones and problems as one JSON object
    #[arg(long, env = "ZONED_JSON", value_parser = BoolishValueParser::new())]
    json: bool,

    /// List every problem, where many of one kind would be reported as one
    #[arg(long, env = "ZONED_ALL_PROBLEMS", value_parser = BoolishValueParser::new())]
    all_problems: bool,

    /// Draw each zone into this folder, or one zone into a file whose name ends in .svg
    #[arg(long, env = "ZONED_SVG", value_name = "PATH")]
    svg: Option<PathBuf>,

    /// The one zone to draw
    #[arg(long, env = "ZONED_ZONE", requires = "svg")]
    zone: Option<String>,

    #[command(flatten)]
    baselines: Baselines,
}

pub(crate) async fn run(args: &Args, extensions: &Extensions) -> Result<(), Failure> {
    let mut report = zoned_content::check_with(&args.world, extensions, &CommandBakeries);
    let mut groups = if args.all_problems {
        report.problems.iter().cloned().map(ProblemGroup::from).collect()
    } else {
        grouped(&report.problems)
    };
    if let Some(world) = report.world() {
        let edits = args.baselines.problems(world, &args.world, extensions).await;
        // Each refused edit has a remedy of its own, so these are never grouped.
        groups.extend(edits.iter().cloned().map(ProblemGroup::from));
        report.problems.extend(edits);
    } else if report.is_ok() && args.baselines.are_asked_for() {
        return Err(Failure::Misuse("only a whole world can be compared; give its folder".into()));
    }
    if args.json {
        let zones: Vec<_> = report.maps.iter().map(|it| map_json(it, &report)).collect();
        let problems: Vec<_> = groups.iter().map(group_json).collect();
        print(json!({"ok": report.is_ok(), "zones": zones, "problems": problems}))?;
    } else {
        groups.iter().try_for_each(|it| print(&it.summary))?;
        print(summary(&report))?;
    }
    // A picture helps most when something is wrong, so whatever could be read is drawn.
    if let Some(path) = args.svg.as_ref().filter(|_| !report.maps.is_empty()) {
        draw(&report, args.zone.as_deref(), path)?;
    }
    report.is_ok().then_some(()).ok_or(Failure::Reported)
}

fn draw(report: &Report, zone: Option<&str>, path: &Path) -> Result<(), Failure> {
    let maps = &report.maps;
    let chosen: Vec<_> = maps.iter().filter(|it| zone.is_none_or(|zone| *it.id == *zone)).collect();
    let is_file = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("svg"));
    if let Some(zone) = zone.filter(|_| chosen.is_empty()) {
        return Err(Failure::Misuse(unknown("zone", zone, maps.iter().map(|it| &*it.id))));
    } else if is_file && chosen.len() > 1 {
        let count = chosen.len();
        return Err(Failure::Misuse(format!(
            "there are {count} zones: choose a --zone, or give --svg a folder"
        )));
    }
    for map in chosen {
        let name = map.id.replace('%', "%25").replace('/', "%2F").replace('\\', "%5C");
        let file = if is_file { path.to_owned() } else { path.join(format!("{name}.svg")) };
        let storeys =
            report.navmeshes.get(&map.id).map(|it| Storeys::of(map, it, &starts(map, report)));
        write_file(&file, &Picture { map, storeys }.to_string())?;
    }
    Ok(())
}

/// The points at which players enter `map`.
fn starts(map: &Map, report: &Report) -> Vec<Vec3> {
    let leads_here = |to: &str| {
        to == &*map.id
            || report.world().and_then(|it| it.template_of(to)).is_some_and(|it| it.id == map.id)
    };
    let portals = report.maps.iter().flat_map(|it| &it.portals).filter(|it| leads_here(&it.to));
    portals.filter_map(|it| it.arrive).chain([map.spawn]).collect()
}

pub(super) fn summary(report: &Report) -> String {
    let count =
        |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let errors =
        report.problems.iter().filter(|problem| problem.severity == Severity::Error).count();
    let warnings = count(report.problems.len() - errors, "warning");
    if errors > 0 {
        return format!("{}, {warnings}", count(errors, "error"));
    }
    let objects = report.maps.iter().map(|map| map.objects.len()).sum();
    format!("ok: {}, {}, {warnings}", count(report.maps.len(), "zone"), count(objects, "object"))
}

fn map_json(map: &Map, report: &Report) -> Value {
    let ground = |point: glam::Vec2| point.to_array().map(rounded);
    let objects = map.objects.iter().map(|it| {
        let bounds = it.footprint.bounds();
        let mut object = json!({"id": it.id, "definition": it.definition, "min": ground(bounds.min), "max": ground(bounds.max)});
        add_heights(&mut object, it.presence, map);
        if !it.properties.is_empty() {
            object["properties"] = json!(it.properties);
        }
        object
    });
    let portals = map.portals.iter().map(|it| {
        let bounds = it.footprint.bounds();
        let mut portal =
            json!({"id": it.id, "to": it.to, "min": ground(bounds.min), "max": ground(bounds.max)});
        add_heights(&mut portal, it.presence, map);
        if let Some(at) = it.arrive {
            portal["arrive"] = json!(at.to_array().map(rounded));
        }
        portal
    });
    let spawners = map.spawners.iter().map(|it| {
        let mut spawner = json!({"id": it.id, "kind": it.kind, "count": it.count, "at": it.at.to_array().map(rounded)});
        if let Routine::Patrol(route) = &it.routine {
            let point = |it: &Waypoint| match *it {
                Waypoint::Exact(at) if map.terrain.is_some() => json!(at.to_array().map(rounded)),
                _ => json!(ground(drawing::from_above(it))),
            };
            spawner["route"] = route.iter().map(point).collect();
        }
        spawner
    });
    let mut zone = json!({
        "id": map.id,
        "template": map.template,
        "bounds": {"min": ground(map.bounds.min), "max": ground(map.bounds.max)},
        "spawn": map.spawn.to_array().map(rounded),
        "objects": objects.collect::<Value>(),
        "portals": portals.collect::<Value>(),
        "spawners": spawners.collect::<Value>(),
        "wall_area": rounded(union_area(map.walls.iter().flat_map(|wall| &wall.shapes))),
    });
    if let Some((terrain, navmesh)) = map.terrain.as_ref().zip(report.navmeshes.get(&map.id)) {
        zone["triangles"] = json!(terrain.mesh().triangle_count());
        zone["walkable_area"] = json!(rounded(navmesh.area()));
    }
    zone
}

/// In a 3D level, `min` and `max` do not tell which floor a thing is on.
fn add_heights(thing: &mut Value, Presence { heights, .. }: Presence, map: &Map) {
    if map.terrain.is_some() {
        thing["heights"] = json!([heights.bottom(), heights.top()].map(rounded));
    }
}

fn group_json(ProblemGroup { summary, others }: &ProblemGroup) -> Value {
    let mut group = problem_json(summary);
    if !others.is_empty() {
        group["count"] = json!(others.len() + 1);
        group["others"] = others.iter().map(problem_json).collect();
    }
    group
}

fn problem_json(problem: &Problem) -> Value {
    let (line, column) = problem.position.unzip();
    json!({
        "severity": problem.severity.to_string(),
        "file": problem.file,
        "line": line,
        "column": column,
        "id": problem.id,
        "message": problem.message,
    })
}
