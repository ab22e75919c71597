//! A game that reaches into other zones, and whose town is furnished from a file that it watches.

use std::time::Duration;

use zoned::{
    Answer, App, CallId, Game, ObjectSource, PlayerId, Refusal, Scene, Scope, SourceError,
};

struct Surveyor;

/// The path of a file with the town's placements.
struct Export(String);

pub(crate) fn app() -> App {
    let app = App::new(|_| Surveyor);
    match std::env::var("ZONED_TEST_EXPORT") {
        Ok(path) => app.object_source(Export(path)),
        Err(_) => app,
    }
}

impl Game for Surveyor {
    /// The payload is a zone, and for some kinds a placement after a space.
    fn message(&mut self, scene: &mut Scene, _: PlayerId, kind: &str, payload: &[u8]) {
        let text = String::from_utf8_lossy(payload);
        let (zone, placement) = text.split_once(' ').unwrap_or((&text, ""));
        match kind {
            "reset" => scene.reset_in(zone, &[Scope::PerInstance]),
            "count" => scene.object_count_in(zone),
            "use" => scene.apply_verb_in(zone, placement, None, &[]),
            _ => scene.resolve_in(zone, placement),
        };
    }

    fn call_answered(&mut self, scene: &mut Scene, _: CallId, answer: &Answer) {
        match answer {
            Answer::Object { state, revision, .. } => {
                tell(scene, &format!("{state}@{}", revision.0))
            }
            other => tell(scene, &format!("{other:?}")),
        }
    }

    fn call_finished(&mut self, scene: &mut Scene, _: CallId, result: Result<(), Refusal>) {
        if let Err(refusal) = result {
            tell(scene, refusal.reason());
        }
    }

    fn may_reset_zone(&mut self, scene: &Scene, player: PlayerId, zone: &str) -> bool {
        zone == "hut" && scene.player(player).is_some_and(|it| it.name() == "warden")
    }
}

fn tell(scene: &mut Scene, text: &str) {
    scene.broadcast("answer", text.as_bytes()).expect("it is short");
}

impl ObjectSource for Export {
    fn placements(&self, zone: &str) -> Result<Option<String>, SourceError> {
        Ok((zone == "town").then(|| std::fs::read_to_string(&self.0)).transpose()?)
    }

    fn watch(&self, changed: Box<dyn Fn() + Send + Sync>) {
        let path = self.0.clone();
        let mut last = std::fs::read(&path).ok();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(Duration::from_millis(20));
                let now = std::fs::read(&path).ok();
                if now != last {
                    last = now;
                    changed();
                }
            }
        });
    }
}
