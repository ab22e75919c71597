//! Random worlds against a model that looks at every pair.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles, vec3};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use zoned_wire::EntityRef;

use super::rig::{Rig, SPACE, State};
use crate::{Audience, Settings};

const CLIENTS: usize = 3;
const RADIUS: f32 = 20.0;

/// The tolerance, and a step of position on each axis.
const MAX_ERROR: f32 = 0.05 + 1e-4;

#[derive(Clone, Debug)]
enum Deed {
    Spawn(Vec3, bool),
    Remove,
    Steer(Vec3),
    Teleport(Vec3),
    Update(State),
    Recast,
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
}

fn deed() -> impl Strategy<Value = Deed> {
    let point = |size: f32| {
        (-size..size, -0.2f32..0.2, -size..size).prop_map(move |(x, y, z)| vec3(x, y * size, z))
    };
    let state = || {
        (0..3u8, 0..3u32, any::<u32>()).prop_map(|(hp, mood, secret)| State { hp, mood, secret })
    };
    prop_oneof![
        4 => (point(30.0), prop::bool::weighted(0.7))
            .prop_map(|(at, moves)| Deed::Spawn(at, moves)),
        1 => Just(Deed::Remove),
        4 => prop_oneof![point(0.5), point(0.01), Just(Vec3::ZERO)].prop_map(Deed::Steer),
        2 => point(30.0).prop_map(Deed::Teleport),
        3 => state().prop_map(Deed::Update),
        1 => Just(Deed::Recast),
        1 => (1..4u32).prop_map(Deed::Shift),
        1 => prop::sample::select(vec![0.0, 3.0, 12.0, f32::INFINITY]).prop_map(Deed::Extend),
        1 => any::<bool>().prop_map(Deed::Hide),
        2 => (1..6u64, state(), any::<bool>())
            .prop_map(|(who, it, hides)| Deed::Vary(who, it, hides)),
        2 => prop::option::of(0..CLIENTS).prop_map(Deed::Own),
        1 => (0..CLIENTS, 4..6u64).prop_map(|(client, party)| Deed::Regroup(client, party)),
        1 => (1..CLIENTS, any::<bool>()).prop_map(|(client, stalls)| Deed::Stall(client, stalls)),
        1 => (0..CLIENTS).prop_map(Deed::Hasten),
        6 => (1..8usize).prop_map(Deed::Run),
    ]
}

impl Model {
    fn new(is_tight: bool) -> Self {
        let mut settings =
            Settings { view_radius: RADIUS, view_height: 6.0, ..Settings::default() };
        (settings.skip_after_ms, settings.resync_after_ms, settings.close_after_ms) =
            (150, 1500, u32::MAX);
        if is_tight {
            (settings.enters_per_tick, settings.bytes_per_second) = (1, 200);
        }
        let (rig, truths) = (Rig::new(settings), BTreeMap::new());
        let mut model =
            Self { rig, settings, truths, parties: [0; CLIENTS], is_prompt: [!is_tight; CLIENTS] };
        for client in 0..CLIENTS {
            let truth = Truth {
                moves: true,
                world_states: u32::MAX,
                owner: Some(client),
                ..Truth::default()
            };
            model.truths.insert(model.rig.join(Vec3::ZERO), truth);
            model.apply(EntityRef(0), Deed::Regroup(client, 4));
        }
        model
    }

    fn apply(&mut self, entity: EntityRef, deed: Deed) {
        let (rig, truth) = (&mut self.rig, self.truths.get_mut(&entity).unwrap());
        let (entities, is_avatar) = (&mut rig.replicator.entities, (entity.0 as usize) < CLIENTS);
        let archetype = |moves| if moves { &rig.mover } else { &rig.post };
        match deed {
            Deed::Remove | Deed::Recast | Deed::Own(_) if is_avatar => {}
            Deed::Recast if !truth.variants.is_empty() => {}
            Deed::Spawn(at, moves) => {
                let truth = Truth { moves, world_states: u32::MAX, ..Truth::default() };
                self.truths.insert(rig.spawn(at, moves), truth);
            }
            Deed::Remove => {
                self.truths.remove(&entity);
                rig.remove(entity);
            }
            Deed::Steer(step) => truth.step = step,
            Deed::Teleport(to) => drop(rig.positions.insert(entity, to)),
            Deed::Update(state) => {
                truth.state = state;
                entities.update(entity, archetype(truth.moves), &state).unwrap();
            }
            Deed::Recast => {
                truth.moves = !truth.moves;
                entities.update(entity, archetype(truth.moves), &truth.state).unwrap();
            }
            Deed::Shift(mask) => {
                truth.world_states = mask;
                entities.set_world_states(entity, mask);
            }
            Deed::Extend(extent) => {
                truth.extent = extent;
                entities.set_extent(entity, extent);
            }
            Deed::Hide(hides) => {
                truth.is_hidden = hides;
                entities.set_hidden(entity, hides);
            }
            Deed::Vary(who, state, hides) => {
                truth.variants.insert(who, (state, hides));
                entities
                    .vary((entity, Audience(who)), archetype(truth.moves), &state, hides)
                    .unwrap();
            }
            Deed::Own(owner) => {
                truth.owner = owner;
                rig.replicator.set_owner(entity, owner.map(|client| rig.clients[client].view));
            }
            Deed::Regroup(client, party) => {
                self.parties[client] = party;
                rig.replicator.set_audiences(
                    rig.clients[client].view,
                    [client as u64 + 1, party].map(Audience),
                );
            }
            Deed::Stall(client, stalls) => {
                rig.clients[client].is_stalled = stalls;
                self.is_prompt[client] &= !stalls;
            }
            Deed::Hasten(client) => rig.replicator.hasten(rig.clients[client].view),
            Deed::Run(ticks) => (0..ticks).for_each(|_| self.tick()),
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
        cases: 128,
        ..Default::default()
    })]

    #[test]
    fn each_replica_converges_on_exactly_what_it_may_see(
        is_tight: bool,
        deeds in prop::collection::vec((any::<Index>(), deed()), 1..200),
    ) {
        let mut model = Model::new(is_tight);
        for (target, deed) in deeds {
            let entity = *model.truths.keys().nth(target.index(model.truths.len())).unwrap();
            model.apply(entity, deed);
        }

        model.truths.values_mut().for_each(|truth| truth.step = Vec3::ZERO);
        model.rig.clients.iter_mut().for_each(|client| client.is_stalled = false);
        (0..if is_tight { 120 } else { 3 }).for_each(|_| model.tick());
        (0..CLIENTS).for_each(|client| model.check(client));
    }
}
