//! Checks that imports between the folders of each crate run one way.

#![allow(clippy::unwrap_used, reason = "these are tests")]

mod modules;
mod rules;
mod samples;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::modules::Crate;

/// The parts of `engine/zone`. Each may use only those before it.
const ZONE_PARTS: [&str; 15] = [
    "ids",
    "error",
    "io",
    "level",
    "records",
    "sim",
    "players",
    "durable",
    "replication",
    "topics",
    "save",
    "api",
    "zone",
    "replay",
    "testing",
];

#[test]
fn no_folders_import_each_other_in_a_circle() {
    let roots = crate_roots();
    assert!(roots.iter().any(|root| root.ends_with("zone/src/lib.rs")), "{roots:?}");
    let circles = roots.iter().flat_map(|root| rules::circles(&Crate::read(Path::new(root))));
    assert_none(&Vec::from_iter(circles));
}

#[test]
fn each_part_of_the_zone_uses_only_those_before_it() {
    let root = workspace().join("engine/zone/src/lib.rs");
    assert_none(&rules::order(&Crate::read(&root), &ZONE_PARTS));
}

fn assert_none(breaches: &[String]) {
    assert!(breaches.is_empty(), "\n{}\n", breaches.join("\n"));
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The root file of each library, program and test program in the workspace.
fn crate_roots() -> Vec<String> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--format-version", "1"]).current_dir(workspace());
    let metadata: Value = serde_json::from_slice(&cargo.output().unwrap().stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    let targets = packages.iter().flat_map(|package| package["targets"].as_array().unwrap());
    targets.map(|target| target["src_path"].as_str().unwrap().to_owned()).collect()
}
