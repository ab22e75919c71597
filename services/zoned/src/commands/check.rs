use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use serde_json::{Value, json};
use zoned_content::{Extensions, Map, Problem, Report, Severity, union_area};

use super::rounded;
use crate::failure::{Failure, print};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A world's folder, or one zone file
    #[arg(env = "ZONED_WORLD")]
    world: PathBuf,

    /// Print the zones and problems as one JSON object
    #[arg(long, env = "ZONED_JSON", value_parser = BoolishValueParser::new())]
    json: bool,
}

pub(crate) fn run(args: &Args, extensions: &Extensions) -> Result<(), Failure> {
    let report = zoned_content::check(&args.world, extensions);
    if args.json {
        let zones: Vec<_> = report.maps.iter().map(map_json).collect();
        let problems: Vec<_> = report.problems.iter().map(problem_json).collect();
        print(json!({"ok": report.is_ok(), "zones": zones, "problems": problems}))?;
    } else {
        report.problems.iter().try_for_each(print)?;
        print(summary(&report))?;
    }
    report.is_ok().then_some(()).ok_or(Failure::Reported)
}

fn summary(report: &Report) -> String {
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

fn map_json(map: &Map) -> Value {
    let ground = |point: glam::Vec2| point.to_array().map(rounded);
    let objects = map.objects.iter().map(|it| {
        let bounds = it.footprint.bounds();
        json!({"id": it.id, "definition": it.definition, "min": ground(bounds.min), "max": ground(bounds.max)})
    });
    let portals = map.portals.iter().map(|it| {
        let bounds = it.footprint.bounds();
        json!({"id": it.id, "to": it.to, "min": ground(bounds.min), "max": ground(bounds.max)})
    });
    json!({
        "id": map.id,
        "template": map.template,
        "objects": objects.collect::<Value>(),
        "portals": portals.collect::<Value>(),
        "wall_area": rounded(union_area(map.walls.iter().flat_map(|wall| &wall.shapes))),
    })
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
