//! What a new world's files say, and their text.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::Problem;
use crate::import::{Survey, listed, quoted};

/// A pawn's radius, and the usual one of a player.
const RADIUS: f64 = 0.4;

/// How much of the narrowest way a body may take.
const SNUGNESS: f64 = 0.85;

pub(super) struct Plan {
    /// From the world's folder to the maps.
    path: String,
    pub(super) start: Option<Start>,
    /// The objects that are left out, by map and id, each with its error.
    pub(super) ignored: BTreeMap<(String, String), String>,
    /// The files that are left out, each with its error.
    pub(super) excluded: BTreeMap<String, String>,
    /// Those errors with their places.
    pub(super) errors: Vec<Problem>,
}

#[derive(PartialEq)]
pub(super) struct Start {
    pub(super) zone: String,
    /// Whether its map says where players start.
    pub(super) is_marked: bool,
    pub(super) at: Option<Vec3>,
}

impl Plan {
    pub(super) fn new(path: String) -> Self {
        let path = if path.is_empty() { ".".to_owned() } else { path };
        let (ignored, excluded, errors) = Default::default();
        Self { path, start: None, ignored, excluded, errors }
    }

    /// Whether `file` was not left out before.
    pub(super) fn exclude(&mut self, file: String, cause: &Problem) -> bool {
        self.excluded.insert(file, cause.message.clone()).is_none()
    }

    pub(super) fn settings(&self, survey: &Survey) -> String {
        let start = self.start.as_ref().map(|it| &it.zone).or(survey.maps.keys().next());
        let mut blocks = vec![format!("start_zone = {}", quoted(start.map_or("none", |it| it)))];
        let radius = survey.widest_player.map_or(RADIUS, |it| (it * SNUGNESS).clamp(0.05, RADIUS));
        if radius < RADIUS {
            blocks.push(format!(
                "# Small enough for a way of one cell.\n[player]\nradius = {radius:.2}"
            ));
        }
        if survey.has_spawners {
            blocks.push(format!(
                "# The body of any monster without a profile of its own.\n[contact]\n\
                 default_profile = \"monster\"\nprofiles.monster = {{ radius = {radius:.2} }}"
            ));
        }
        blocks.push(self.import_table());
        if let Some(Start { zone, at: Some(at), .. }) = &self.start {
            blocks.push(format!("[import.zones.{}]\nspawn = [{}, {}]", quoted(zone), at.x, at.z));
        }
        for ((map, id), error) in &self.ignored {
            blocks.push(format!(
                "# Left out until this is mended: {}\n[[import.rules]]\nmap = {}\nname = {}\n\
                 as = \"ignore\"",
                comment(error),
                quoted(map),
                quoted(id)
            ));
        }
        for rule in &survey.rules {
            blocks.push(format!(
                "# {}.\n[[import.rules]]\n{}",
                rule.purpose,
                rule.lines.join("\n")
            ));
        }
        blocks.join("\n\n") + "\n"
    }

    fn import_table(&self) -> String {
        let mut table = format!("[import]\npaths = [{}]", quoted(&self.path));
        if !self.excluded.is_empty() {
            table += "\nexclude = [\n";
            for (file, error) in &self.excluded {
                table += &format!("  {}, # {}\n", quoted(file), comment(error));
            }
            table += "]";
        }
        table
    }

    pub(super) fn decisions(&self, survey: &Survey) -> Vec<String> {
        let mut decisions = Vec::new();
        if let Some(Start { zone, is_marked, .. }) = &self.start {
            let mark = if *is_marked { "" } else { ", whose map marks no spawn" };
            decisions.push(format!(
                "Players start in {zone:?}{mark}. To choose another, set start_zone."
            ));
        }
        if !survey.rules.is_empty() {
            decisions.push("The rules in world.toml are guesses. Read them.".into());
        }
        if survey.has_spawners {
            decisions.push(
                "All monsters have one body and do not come back. Give their kinds profiles, and \
                 their rule a respawn_ms."
                    .into(),
            );
        }
        if !survey.classes.is_empty() {
            let counted = survey.classes.iter().map(|(class, count)| format!("{class} ({count})"));
            decisions.push(format!(
                "These classes have placeholder definitions, which only toggle: {}. Say in the \
                 catalog what each does, or delete it there and give it a rule with as = \"ignore\".",
                listed(&Vec::from_iter(counted))
            ));
        }
        if !self.errors.is_empty() {
            decisions.push(
                "What has the errors above is left out. Mend each, and delete its entry in \
                 world.toml."
                    .into(),
            );
        }
        decisions
    }
}

/// A definition for each class, which can be used and neither blocks nor pays.
pub(super) fn definitions(survey: &Survey) -> Vec<String> {
    let definition = |class: &String| format!("{{\"id\": {}, \"rule\": \"flag\"}}", quoted(class));
    survey.classes.keys().map(definition).collect()
}

fn comment(text: &str) -> String {
    text.replace(char::is_control, " ")
}
