//! The workloads' games, on the public API alone.

use std::process::ExitCode;

use zoned::{
    Codec, Declarations, Entity, Field, Game, Motion, PawnId, PlayerId, Projection, Saved, Scene,
    Vec2, Vec3,
};

use super::worlds::SIDE;

pub const NONE: &str = "zoned";
pub const TOWN: &str = "town";
pub const MERCHANTS: &str = "merchants";
pub const TICKER: &str = "ticker";
pub const PLAZA: &str = "plaza";

const WAYPOINT_RANGE: f32 = 30.0;

/// An NPC takes its next waypoint when it is within a tick's walk of the last.
const STEP_LENGTH: f32 = 0.15;

const HURT_SHARE: f32 = 0.02;

/// With a frame's own bytes, 150.
const NEWS_BYTES: usize = 145;

/// NPCs walk between waypoints and get hurt, and players start anywhere.
#[derive(Default)]
struct Town(Vec<Npc>);

struct Npc {
    pawn: PawnId,
    waypoint: Vec2,
    hp: u8,
}

/// Tells each player something new in every tick.
struct Ticker;

struct News(Vec<u8>);

/// Runs the `zoned` command line with one of the games.
pub fn run(game: &str) -> ExitCode {
    match game {
        TOWN => zoned::run(|_| Town::default()),
        TICKER => zoned::run(|_| Ticker),
        PLAZA => zoned::run(|_| super::plaza::game::Plaza::default()),
        MERCHANTS => zoned::run(|_| super::economy::Merchants::default()),
        _ => zoned::run(|_| ()),
    }
}

impl Game for Town {
    fn declare(&self, declarations: &mut Declarations) {
        let hp = Field::exact("hp", |it: &Npc| it.hp);
        declarations.archetype(Projection::moving("npc", Motion::new(12.0)).with(hp));
    }

    fn joined(&mut self, scene: &mut Scene, player: PlayerId) {
        scatter(scene, player);
    }

    fn spawned(&mut self, scene: &mut Scene, pawn: PawnId, _: Option<&Saved>) {
        let npc = Npc { pawn, waypoint: scatter(scene, pawn), hp: 100 };
        scene.project(pawn, &npc).expect("NPCs were declared");
        self.0.push(npc);
    }

    fn tick(&mut self, scene: &mut Scene) {
        for npc in &mut self.0 {
            let Vec3 { x, z, .. } = scene.position(npc.pawn).expect("no NPC leaves");
            if npc.waypoint.distance(Vec2::new(x, z)) < STEP_LENGTH {
                let anywhere = scene.random_point(npc.waypoint, WAYPOINT_RANGE);
                npc.waypoint = anywhere.clamp(Vec2::ONE, Vec2::splat(SIDE - 1.0));
                scene.walk_to(npc.pawn, npc.waypoint).expect("no NPC leaves");
            }
            if scene.random() < HURT_SHARE {
                npc.hp = npc.hp.wrapping_sub(1);
                scene.project(npc.pawn, npc).expect("NPCs were declared");
            }
        }
    }
}

impl Game for Ticker {
    fn declare(&self, declarations: &mut Declarations) {
        let codec = Codec::Bytes { length: NEWS_BYTES as u32 };
        let news = Field::borrowed("news", codec, |it: &News| &it.0[..]);
        declarations.player_fields([news.group("news").owner_only()]);
    }

    fn joined(&mut self, scene: &mut Scene, player: PlayerId) {
        scatter(scene, player);
    }

    fn tick(&mut self, scene: &mut Scene) {
        for player in Vec::from_iter(scene.players().map(|(id, _)| id)) {
            let news = News(vec![scene.tick() as u8; NEWS_BYTES]);
            scene.project_player(player, news).expect("news was declared");
        }
    }
}

impl Default for News {
    fn default() -> Self {
        Self(vec![0; NEWS_BYTES])
    }
}

pub fn scatter(scene: &mut Scene, entity: impl Into<Entity>) -> Vec2 {
    let at = 1.0 + Vec2::new(scene.random(), scene.random()) * (SIDE - 2.0);
    scene.teleport(entity, Vec3::new(at.x, 0.0, at.y)).expect("the town has no walls");
    at
}
