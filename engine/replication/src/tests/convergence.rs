//! Random worlds against a model that looks at every pair.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles, vec3};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use zoned_wire::EntityRef;

use super::rig::{Rig, SPACE, State};
use crate::limits::Limits;
use crate::{Audience, Settings};

const CLIENTS: usize = 3;
const RADIUS: f32 = 20.0;

/// The tolerance, and a step of position on each axis.
const MAX_ERROR: f32 = 0.05 + 1e-4;

#[derive(Clone, Debug)]
enum Action {
    Spawn(Vec3, bool),
    Remove,
    Steer(Vec3),
    Teleport(Vec3),
    Update(State),
    ChangeArchetype,
    Shift(u32),
    Extend(f32),
    Hide(bool),
    Vary(u64, State, bool),
    Own(Option<usize>),
    Regroup(usize, u64),
    Stall(usize, bool),
    Hasten(usize),
    Run(usize),
}

#[derive(Default)]
struct Truth {
    moves: bool,
    step: Vec3,
    state: State,
    world_states: u32,
    extent: f32,
    is_hidden: bool,
    variants: BTreeMap<u64, (State, bool)>,
    owner: Option<usize>,
}

struct Model {
    rig: Rig,
    settings: Settings,
    truths: BTreeMap<EntityRef, Truth>,
    parties: [u64; CLIENTS],
    /// Whether each client is to be up to date after every tick.
    is_prompt: [bool; CLIENTS],
    /// Whether the edge of a view is too. Views of a large crowd take turns to look at theirs.
    has_prompt_edge: bool,
}

/// The defaults, under which these worlds have no crowd, or limits under which they mostly do.
fn limits() -> impl Strategy<Value = Limits> {
    let low = (1..8usize, 0..3usize, prop::sample::select(vec![8, usize::MAX]));
    let low = low.prop_map(|(crowd, nearest, scanned_per_tick)| Limits {
        crowd,
        overloaded_crowd: crowd,
        nearest,
        scanned_per_tick,
    });
    prop_oneof![1 => Just(Limits::default()), 2 => low]
}

fn action() -> impl Strategy<Value = Action> {
    let point = |size: f32| {
        (-size..size, -0.2f32..0.2, -size..size).prop_map(move |(x, y, z)| vec3(x, y * size, z))
    };
    let state = || {
        (0..3u8, 0..3u32, any::<u32>()).prop_map(|(hp, mood, secret)| State { hp, mood, secret })
    };
    prop_oneof![
        4 => (point(30.0), prop::bool::weighted(0.7))
            .prop_map(|(at, moves)| Action::Spawn(at, moves)),
        1 => Just(Action::Remove),
        4 => prop_oneof![point(0.5), point(0.01), Just(Vec3::ZERO)].prop_map(Action::Steer),
        2 => point(30.0).prop_map(Action::Teleport),
        3 => state().prop_map(Action::Update),
        1 => Just(Action::ChangeArchetype),
        1 => (1..4u32).prop_map(Action::Shift),
        1 => prop::sample::select(vec![0.0, 3.0, 12.0, f32::INFINITY]).prop_map(Action::Extend),
        1 => any::<bool>().prop_map(Action::Hide),
        2 => (1..6u64, state(), any::<bool>())
            .prop_map(|(who, it, hides)| Action::Vary(who, it, hides)),
        2 => prop::option::of(0..CLIENTS).prop_map(Action::Own),
        1 => (0..CLIENTS, 4..6u64).prop_map(|(client, party)| Action::Regroup(client, party)),
        1 => (1..CLIENTS, any::<bool>()).prop_map(|(client, stalls)| Action::Stall(client, stalls)),
        1 => (0..CLIENTS).prop_map(Action::Hasten),
        6 => (1..8usize).prop_map(Action::Run),
    ]
}

impl Model {
    fn new(is_tight: bool, limits: Limits) -> Self {
        let mut settings =
            Settings { view_radius: RADIUS, view_height: 6.0, ..Settings::default() };
        settings.skip_after_ms = 150;
        settings.resync_after_ms = 1500;
        settings.close_after_ms = u32::MAX;
        if is_tight {
            settings.enters_per_tick = 1;
            settings.bytes_per_second = 200;
        }
        let mut model = Self {
            rig: Rig::new(settings),
            settings,
            truths: BTreeMap::new(),
            parties: [0; CLIENTS],
            is_prompt: [!is_tight; CLIENTS],
            has_prompt_edge: limits.scanned_per_tick > 1000,
        };
        model.rig.replicator.limits = limits;
        for client in 0..CLIENTS {
            let truth = Truth {
                moves: true,
                world_states: u32::MAX,
                owner: Some(client),
                ..Truth::default()
            };
            model.truths.insert(model.rig.join(Vec3::ZERO), truth);
            model.apply(EntityRef(0), Action::Regroup(client, 4));
        }
        model
    }

    fn apply(&mut self, entity: EntityRef, action: Action) {
        let (rig, truth) = (&mut self.rig, self.truths.get_mut(&entity).unwrap());
        let (entities, is_avatar) = (&mut rig.replicator.entities, (entity.0 as usize) < CLIENTS);
        let archetype = |moves| if moves { &rig.mover } else { &rig.post };
        match action {
            Action::Remove | Action::ChangeArchetype | Action::Own(_) if is_avatar => {}
            Action::ChangeArchetype if !truth.variants.is_empty() => {}
            Action::Spawn(at, moves) => {
                let truth = Truth { moves, world_states: u32::MAX, ..Truth::default() };
                self.truths.insert(rig.spawn(at, moves), truth);
            }
            Action::Remove => {
                self.truths.remove(&entity);
                rig.remove(entity);
            }
            Action::Steer(step) => truth.step = step,
            Action::Teleport(to) => drop(rig.positions.insert(entity, to)),
            Action::Update(state) => {
                truth.state = state;
                entities.update(entity, archetype(truth.moves), &state).unwrap();
            }
            Action::ChangeArchetype => {
                truth.moves = !truth.moves;
                entities.update(entity, archetype(truth.moves), &truth.state).unwrap();
            }
            Action::Shift(mask) => {
                truth.world_states = mask;
                entities.set_world_states(entity, mask);
            }
            Action::Extend(extent) => {
                truth.extent = extent;
                entities.set_extent(entity, extent);
            }
            Action::Hide(hides) => {
                truth.is_hidden = hides;
                entities.set_hidden(entity, hides);
            }
            Action::Vary(who, state, hides) => {
                truth.variants.insert(who, (state, hides));
                entities
                    .vary((entity, Audience(who)), archetype(truth.moves), &state, hides)
                    .unwrap();
            }
            Action::Own(owner) => {
                truth.owner = owner;
                rig.replicator.set_owner(entity, owner.map(|client| rig.clients[client].view));
            }
            Action::Regroup(client, party) => {
                self.parties[client] = party;
                rig.replicator.set_audiences(
                    rig.clients[client].view,
                    [client as u64 + 1, party].map(Audience),
                );
            }
            Action::Stall(client, stalls) => {
                rig.clients[client].is_stalled = stalls;
                self.is_prompt[client] &= !stalls;
            }
            Action::Hasten(client) => rig.replicator.hasten(rig.clients[client].view),
            Action::Run(ticks) => (0..ticks).for_each(|_| self.tick()),
        }
    }

    fn tick(&mut self) {
        for (entity, at) in &mut self.rig.positions {
            let truth = &self.truths[entity];
            *at = (*at + truth.step * f32::from(truth.moves)).clamp(SPACE.min, SPACE.max);
        }
        self.rig.run(1);
        (0..CLIENTS).filter(|client| self.is_prompt[*client]).for_each(|client| self.check(client));
    }

    fn check(&self, client: usize) {
        let (rig, avatar) = (&self.rig, EntityRef(client as u32));
        assert!(
            rig.clients[client].replica.entities().all(|(it, _)| self.truths.contains_key(&it))
        );
        for (&entity, truth) in &self.truths {
            let variant = [client as u64 + 1, self.parties[client]]
                .iter()
                .find_map(|it| truth.variants.get(it));
            let (state, is_hidden) = variant.copied().unwrap_or((truth.state, truth.is_hidden));
            let (is_owned, way) =
                (truth.owner == Some(client), rig.positions[&entity] - rig.positions[&avatar]);
            let beyond = (way.xz().length() - RADIUS).max(way.y.abs() - self.settings.view_height)
                - truth.extent;
            // On the edge, it may be in view or not.
            let beyond = if self.has_prompt_edge { beyond } else { 0.0 };
            let may_see = !is_hidden && truth.world_states & self.truths[&avatar].world_states != 0;
            let Some(seen) = rig.seen(client, entity) else {
                assert!(!is_owned && (!may_see || beyond > -1e-4), "{client} lacks {entity:?}");
                continue;
            };
            assert!(
                is_owned || (may_see && beyond <= self.settings.hysteresis + 1e-4),
                "{client} has {entity:?}"
            );
            assert!(
                seen.distance(rig.positions[&entity]) <= MAX_ERROR,
                "{client} misplaces {entity:?}"
            );
            assert_eq!(
                ["hp", "mood", "secret"].map(|name| rig.field(client, entity, name)),
                [Some(state.hp.into()), Some(state.mood), is_owned.then_some(state.secret)],
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 256,
        ..Default::default()
    })]

    #[test]
    fn each_replica_converges_on_exactly_what_it_may_see(
        is_tight: bool,
        limits in limits(),
        actions in prop::collection::vec((any::<Index>(), action()), 1..200),
    ) {
        let mut model = Model::new(is_tight, limits);
        for (target, action) in actions {
            let entity = *model.truths.keys().nth(target.index(model.truths.len())).unwrap();
            model.apply(entity, action);
        }

        model.truths.values_mut().for_each(|truth| truth.step = Vec3::ZERO);
        model.rig.clients.iter_mut().for_each(|client| client.is_stalled = false);
        let ticks = if model.has_prompt_edge { 3 } else { 13 };
        (0..if is_tight { 120 } else { ticks }).for_each(|_| model.tick());
        model.has_prompt_edge = true;
        (0..CLIENTS).for_each(|client| model.check(client));
    }
}
