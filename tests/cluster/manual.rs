//! The examples in the manual, played as they are written.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{Deployment, Shape, Wire, world_of};

/// The page's JSON blocks: definitions, and last the contents of a zone that places them.
fn examples(page: &str) -> Vec<Value> {
    let blocks = page.split("```json\n").skip(1).map(|it| it.split_once("```").unwrap().0);
    blocks.map(|block| serde_json::from_str(block).unwrap()).collect()
}

#[tokio::test]
async fn the_level_in_the_object_reference_can_be_finished() {
    let mut blocks = examples(include_str!("../../docs/objects.md"));
    let zone = blocks.pop().unwrap();
    let definitions = blocks.into_iter().flat_map(|it| it.as_array().cloned().unwrap_or(vec![it]));
    let folder = world_of(&definitions.collect(), zone);
    let mut world =
        Deployment::start_with(Shape::Dev, &[("ZONED_WORLD", folder.path().to_str().unwrap())])
            .await;
    let mut ann = world.join("ann", Wire::Grpc).await;

    assert_eq!([ann.use_("chest").await, ann.use_("left").await], ["open", "on"]);
    assert_eq!(ann.walk(12.0, 5.0).await, [9.1, 5.0]);
    assert_eq!(ann.use_("door").await, "not_interactable");
    assert_eq!(ann.use_("right").await, "on");
    world.host.kill().await;
    world.host.restart().await;
    assert_eq!(ann.walk(15.0, 5.0).await, [15.0, 5.0]);

    assert_eq!(ann.use_("raft").await, "running");
    ann.look_until(|look| look["at"] == json!([21.0, 0.0, 5.0])).await;
    ann.walk(24.0, 5.0).await;
    ann.look_until(|look| look["inventory"] == json!({"gold": 10, "medal": 1})).await;
    assert_eq!(
        world.admin(&["--json", "player", "ann"]).await.json()["flags"],
        json!(["finished"])
    );
}

#[test]
fn the_protocol_lists_every_refusal() {
    let source = include_str!("../../engine/objects/src/refusal.rs");
    let reasons: Vec<_> =
        source.split("=> \"").skip(1).flat_map(|it| it.split('"').next()).collect();
    assert!(reasons.contains(&"out_of_reach"));
    for reason in reasons {
        let row = format!("\n| `{reason}` |");
        assert!(include_str!("../../docs/protocol.md").contains(&row), "{reason} has no row");
    }
}

#[test]
fn each_test_that_the_guarantees_name_exists() {
    let code = ["engine", "store", "tests/cluster", "tests/economy"].map(sources).concat();
    let quoted = include_str!("../../docs/guarantees.md").split('`').skip(1).step_by(2);
    let names: Vec<_> = quoted.filter(|it| it.matches('_').count() > 3).collect();
    let missing = names.iter().filter(|name| !code.contains(&format!("fn {name}(")));
    assert_eq!((Vec::from_iter(missing), names.len() > 20), (vec![], true));
}

#[test]
fn the_tutorial_quotes_the_example() {
    assert!(count_quotes(include_str!("../../docs/tutorial.md"), "examples/hunt") > 10);
}

#[test]
fn the_economy_page_quotes_the_bazaar() {
    assert!(count_quotes(include_str!("../../docs/bazaar.md"), "examples/bazaar") > 5);
}

/// Each piece of code on the page must be in the example.
fn count_quotes(page: &str, example: &str) -> usize {
    let squeezed = |text: &str| {
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        code.flat_map(str::split_whitespace).collect::<String>()
    };
    let example =
        squeezed(&["src", "world"].map(|it| sources(&format!("{example}/{it}"))).concat());
    let blocks = page.split("```").skip(1).step_by(2);
    let quotes: Vec<_> = blocks
        .filter_map(|block| block.split_once('\n'))
        .filter(|(language, _)| ["rust", "json", "toml"].contains(language))
        // The page's manifest and imports are its own, and scripts/check-tutorial compiles them.
        .filter(|(_, code)| !code.starts_with("[package]"))
        .flat_map(|(_, code)| code.split("\n\n"))
        .filter(|quote| !quote.starts_with("use "))
        .collect();
    for quote in &quotes {
        assert!(example.contains(&squeezed(quote)), "the example does not have:\n{quote}");
    }
    quotes.len()
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let mut pages = files("docs");
    pages.retain(|path| path.extension().is_some_and(|it| it == "md"));
    pages.extend(["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(in_repository));
    for folder in ["clients/js", "tests/fixtures", "vectors"] {
        pages.push(in_repository(folder).join("README.md"));
    }

    let mut checked = 0;
    let mut broken = Vec::new();
    for page in pages {
        let text = prose(&page);
        let links = text.split("](").skip(1).filter_map(|it| it.split(')').next());
        for link in links.filter(|it| !it.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let resolves = target.exists()
                && (anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor));
            if !resolves {
                broken.push(format!("{}: {link}", page.display()));
            }
            checked += 1;
        }
    }
    assert_eq!(broken, Vec::<String>::new());
    assert!(checked > 100);
}

fn in_repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// Every file at or below a path of the repository.
fn files(path: impl AsRef<Path>) -> Vec<PathBuf> {
    let path = in_repository(path);
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|it| files(it.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

fn sources(folder: &str) -> String {
    files(folder).iter().filter_map(|it| fs::read_to_string(it).ok()).collect()
}

/// A Markdown page without its blocks of code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// The anchors that GitHub makes of a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let mut words = heading.trim_start_matches('#').trim().to_lowercase();
        words.retain(|it| it.is_alphanumeric() || " -_".contains(it));
        words.replace(' ', "-")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}
