//! Small worlds, and shorthand for playing in them.

use std::path::Path;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_content::{Extensions, World};

use zoned_wire::Replica;

use super::fake_store::FakeStore;
use crate::*;

pub(super) type Rig = crate::testing::rig::Rig<FakeStore>;

pub(super) fn test_zone(world: World, games: impl Fn() -> Box<dyn Game> + 'static) -> TestZone {
    TestZone::new(world.into(), "town", Box::new(games), Box::<FakeStore>::default()).unwrap()
}

pub(super) fn smoke() -> World {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../services/zoned/worlds/smoke");
    zoned_content::check(&folder, &Extensions::default()).into_world().unwrap()
}

/// A world whose town is an empty square, with `settings` in its `[objects]`, these `definitions`,
/// and `contents` as further keys of its zone file. Its other map is the template `cave`.
pub(super) fn yard(
    settings: &str,
    definitions: &str,
    contents: &str,
    extensions: &Extensions,
) -> World {
    yard_with(&format!("[objects]\n{settings}"), definitions, contents, extensions)
}

/// [`yard`] with `settings` at the top of `world.toml`.
pub(super) fn yard_with(
    settings: &str,
    definitions: &str,
    contents: &str,
    extensions: &Extensions,
) -> World {
    let map = |id| {
        format!(r#""id": "{id}", "bounds": {{"min": [0, 0], "max": [40, 40]}}, "spawn": [5, 5]"#)
    };
    let files = [
        ("world.toml", format!("name = 'yard'\nstart_zone = 'town'\n{settings}")),
        ("world_object_catalog.json", format!(r#"{{"definitions": [{definitions}]}}"#)),
        ("zones/town.json", format!("{{{}, {contents}}}", map("town"))),
        ("zones/cave.json", format!(r#"{{{}, "template": true}}"#, map("cave"))),
    ];
    zoned_content::check_files(files.iter().map(|(path, text)| (*path, &**text)), extensions)
        .into_world()
        .unwrap()
}

/// `"objects": […]` with a unit square for each id, definition and centre.
pub(super) fn placed(objects: &[(&str, &str, [f32; 2])]) -> String {
    let each = objects.iter().map(|(id, it, at)| {
        format!(r#"{{"id": "{id}", "definition": "{it}", "at": {at:?}, "size": [1, 1]}}"#)
    });
    format!(r#""objects": [{}]"#, each.collect::<Vec<_>>().join(","))
}

pub(super) fn interact(placement: &str, verb: Option<&str>, payload: &[u8]) -> Action {
    Action::Interact {
        placement: placement.into(),
        verb: verb.map(Into::into),
        payload: payload.into(),
    }
}

impl Rig {
    pub(super) fn town() -> Self {
        Self::new(&smoke(), ())
    }

    pub(super) fn new(world: &World, game: impl Game) -> Self {
        Self::open(Arc::new(world.clone()), "town", Box::new(game), Box::default()).unwrap()
    }

    /// Starts the zone again from what is stored, as after a crash.
    pub(super) fn restart(&mut self, game: impl Game) {
        self.reopen(Box::new(game), None, &[]);
    }

    pub(super) fn join_at(&mut self, player: &str, x: f32, z: f32) -> SessionId {
        self.stored.positions.insert(player.into(), Vec3::new(x, 0.0, z));
        self.join(player)
    }

    /// Heads for a point for ten seconds, and returns where that ends.
    pub(super) fn walk(&mut self, session: SessionId, x: f32, z: f32) -> [f32; 2] {
        self.steer(session, Intent::Target(Vec2::new(x, z)));
        self.run(200);
        self.steer(session, Intent::Stop);
        self.run(2);
        self.at(session)
    }

    /// Where a player believes itself to be, to the hundredth.
    pub(super) fn at(&self, session: SessionId) -> [f32; 2] {
        self.seen_by(session, &self.replica(session).avatar().unwrap().name).unwrap()
    }

    pub(super) fn seen_by(&self, session: SessionId, name: &str) -> Option<[f32; 2]> {
        let replica = self.replica(session);
        let player = replica.others().chain(replica.avatar()).find(|it| it.name == name)?;
        let position = replica.position(player, self.ticks as f64).xz();
        Some(position.to_array().map(|it| (it * 100.0).round() / 100.0))
    }

    pub(super) fn ask_to_use(&mut self, session: SessionId, placement: &str) -> u32 {
        self.ask(session, interact(placement, None, b""))
    }

    /// Uses an object, and describes the reply.
    pub(super) fn use_(&mut self, session: SessionId, placement: &str) -> String {
        self.request(session, interact(placement, None, b""))
    }

    /// Runs until a request has its reply, and describes that.
    pub(super) fn request(&mut self, session: SessionId, action: Action) -> String {
        let answered = self.replies(session).len();
        self.ask(session, action);
        for _ in 0..10 {
            if self.replies(session).len() == answered {
                self.run(1);
            }
        }
        self.replies(session).swap_remove(answered)
    }

    /// Each reply so far, as a state and revision, a count or a reason.
    pub(super) fn replies(&self, session: SessionId) -> Vec<String> {
        let describe = |message: &Message| match message {
            Message::Reply(_, Ok(Done::Interacted { state, revision, .. })) => {
                Some(format!("{state}@{}", revision.0))
            }
            Message::Reply(_, Ok(Done::Reset(count))) => Some(format!("reset {count}")),
            Message::Reply(_, Err(refusal)) => Some(refusal.reason().to_owned()),
            _ => None,
        };
        self.clients[&session].heard.iter().filter_map(describe).collect()
    }

    pub(super) fn replica(&self, session: SessionId) -> &Replica {
        &self.clients[&session].replica
    }

    pub(super) fn state(&self, session: SessionId, placement: &str) -> Option<&str> {
        Some(&self.replica(session).object(placement)?.state.id)
    }

    pub(super) fn items(&self, session: SessionId) -> Vec<(&str, u64)> {
        self.replica(session).inventory().iter().map(|(id, count)| (&**id, *count)).collect()
    }
}
