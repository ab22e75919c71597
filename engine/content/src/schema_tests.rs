//! The JSON Schemas are written by hand, so they are held against what the reader asks for.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;

use serde_json::{Map, Value as Json, json};

use crate::check_files;

/// Keys, each after the key that its table stands under.
type Keys = BTreeSet<(String, String)>;

thread_local! {
    static ASKED: RefCell<Keys> = RefCell::default();
}

pub(crate) fn note_asked(table: &str, keys: &[&str]) {
    ASKED.with_borrow_mut(|it| it.extend(keys.iter().map(|key| (table.into(), (*key).into()))));
}

fn schema(file: &str) -> Json {
    let path = format!("{}/../../services/zoned/schemas/{file}", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

/// The forms that `part` may take. A `oneOf` beside a type only says which keys are required.
fn forms(part: &Json) -> Option<&Vec<Json>> {
    part["oneOf"].as_array().filter(|_| part["type"].is_null())
}

/// The most forms that any part has.
const MAX_FORMS: usize = 3;

/// Makes a file that has every key of its schema.
struct Sampler {
    /// `minimum` or `maximum`.
    bound: &'static str,
    /// Which of a part's forms to take, counting round.
    form: usize,
    listed: Keys,
    references: Vec<String>,
}

impl Sampler {
    fn sample(&mut self, file: &str, key: &str, part: &Json) -> Json {
        if let Some(reference) = part["$ref"].as_str() {
            let (other, pointer) = reference.split_once('#').unwrap();
            let file = if other.is_empty() { file } else { other };
            if self.references.iter().any(|it| it == pointer) {
                return Json::Null;
            }
            self.references.push(pointer.to_owned());
            let sample = self.sample(file, key, schema(file).pointer(pointer).unwrap());
            self.references.pop();
            return sample;
        }
        if let Some(forms) = forms(part) {
            return self.sample(file, key, &forms[self.form % forms.len()]);
        }
        match part["type"].as_str() {
            Some("object") if part["additionalProperties"].is_object() => {
                json!({"a": self.sample(file, "a", &part["additionalProperties"])})
            }
            Some("object") => {
                let properties = part["properties"].as_object().into_iter().flatten();
                self.listed.extend(properties.clone().map(|(it, _)| (key.into(), it.clone())));
                properties.map(|(key, it)| (key.clone(), self.sample(file, key, it))).collect()
            }
            Some("array") => match self.sample(file, key, &part["items"]) {
                form if forms(&part["items"]).is_some() => json!([form]),
                // Some keys exclude others, so each gets an item of its own.
                Json::Object(table) => table.into_iter().map(|it| Map::from_iter([it])).collect(),
                Json::Null if part["minItems"].is_null() => json!([]),
                item => vec![item; part["minItems"].as_u64().unwrap_or(1) as usize].into(),
            },
            Some("number" | "integer") => part[self.bound].clone(),
            Some("boolean") => json!(true),
            Some("string") => json!("a"),
            _ if part["anyOf"].is_array() => self.sample(file, key, &part["anyOf"][0]),
            _ => part["enum"][0].clone(),
        }
    }
}

#[test]
fn the_schemas_have_the_readers_keys_and_it_takes_their_ranges() {
    for bound in ["minimum", "maximum"] {
        let mut sampler = Sampler { bound, form: 0, listed: Keys::new(), references: Vec::new() };
        let mut problems = Vec::new();
        for form in 0..MAX_FORMS {
            sampler.form = form;
            let mut sample = |file| sampler.sample(file, "", &schema(file));
            let settings = toml_table(&sample("world.json")).join("\n");
            let [catalog, zone] = ["catalog.json", "zone.json"].map(|it| sample(it).to_string());
            let files = [
                ("world.toml", &*settings),
                ("world_object_catalog.json", &catalog),
                ("a.json", &zone),
            ];
            problems.extend(check_files(files, &Default::default()).problems);
        }

        let (asked, none) = (ASKED.take(), Vec::<&(String, String)>::new());
        assert_eq!(
            Vec::from_iter(asked.difference(&sampler.listed)),
            none,
            "add these to services/zoned/schemas"
        );
        assert_eq!(Vec::from_iter(sampler.listed.difference(&asked)), none, "nothing reads these");
        for problem in problems {
            assert!(
                !(problem.message.contains(" must be ") && problem.message.contains(", not ")),
                "{problem}"
            );
        }
    }
}

fn toml_table(table: &Json) -> Vec<String> {
    table.as_object().unwrap().iter().map(|(key, it)| format!("{key} = {}", toml(it))).collect()
}

fn toml(value: &Json) -> String {
    match value {
        Json::Object(_) => format!("{{{}}}", toml_table(value).join(", ")),
        Json::Array(items) => {
            format!("[{}]", items.iter().map(toml).collect::<Vec<_>>().join(", "))
        }
        Json::Null => "inf".to_owned(),
        plain => plain.to_string(),
    }
}
