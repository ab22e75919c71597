//! Works out what one request comes to, and changes nothing.

use zoned_ids::{MAX_NAME_BYTES, Name};
use zoned_objects::{DEFAULT_VERB, Refusal, Scope, Trigger};

use super::context::{Context, Policy};
use super::draft::{Draft, Pending};
use super::gates;
use super::plan::Plan;
use super::request::Request;
use super::task::Task;
use crate::io::{Action, AdminChange, Done, Interaction, Key, Outcome, Ruling, SavedState, saved};
use crate::players::{Avatar, Standing};

#[allow(clippy::large_enum_variant, reason = "it is returned and taken apart at once")]
pub(super) enum Decision {
    /// Its object has yet to appear, or its actor is being read.
    NotYet,
    /// It is a reset or a count, which must wait until nothing else is undone or in flight.
    NeedsWholeZone,
    /// It is for the zone of this name to decide.
    Elsewhere(Name, AdminChange),
    /// It rests on no stored value.
    Answer(Outcome),
    /// A refusal, too, holds only while what it rests on does.
    Decided { rests_on: Vec<Key>, result: Result<Plan, Refusal> },
}

/// Decides `request` on the zone's records, with the `pending` results of earlier requests on top.
/// `is_alone` says that there are none of those, and no commits in flight.
pub(super) fn decide(
    request: &Request,
    context: Context<'_>,
    pending: &Pending,
    is_alone: bool,
    policy: &mut dyn Policy,
) -> Decision {
    if let Some(done) = request.earlier_answer(context.players) {
        return Decision::Answer(Ok(done));
    }
    if let Task::Journal(entry) = &request.task {
        let result = Ok(Plan::of_entry((**entry).clone()));
        return Decision::Decided { rests_on: Vec::new(), result };
    }
    let mut players = Vec::new();
    for name in &request.players {
        players.push(match context.players.standing(name) {
            Standing::InScene(avatar) => avatar,
            Standing::Departed { avatar, is_here, is_in_transit } => match request.task {
                Task::Transfer(_) if !is_here => return Decision::Answer(Err(Refusal::NotInWorld)),
                // Its gates ask where the actor stands.
                Task::Interact { .. } => return Decision::Answer(Err(Refusal::NotInWorld)),
                Task::SaveState(_) if !is_in_transit => {
                    return Decision::Answer(Err(Refusal::NotInWorld));
                }
                _ => avatar,
            },
            Standing::Loading => return Decision::NotYet,
            Standing::Gone => return Decision::Answer(Err(Refusal::NotInWorld)),
        });
    }
    let actor = players.first().copied();
    let draft = Draft::new(context, actor, &request.notes, pending, request.number);
    let mut decider = Decider { context, players, draft, is_alone, policy };
    let result = match decider.run(&request.task) {
        Ok(done) => Ok(done),
        Err(Stop::Refused(refusal)) => Err(refusal),
        Err(Stop::Without(decision)) => return *decision,
    };
    let rests_on = decider.draft.rests_on();
    let result = match result {
        Ok(done) => Ok(decider.draft.finish(done)),
        Err(refusal) if matches!(request.task, Task::Transact(_)) => {
            decider.draft.refuse(refusal, &decider.players)
        }
        Err(refusal) => Err(refusal),
    };
    Decision::Decided { rests_on, result }
}

/// Why a task makes no plan.
enum Stop {
    Refused(Refusal),
    Without(Box<Decision>),
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Decision> for Stop {
    fn from(decision: Decision) -> Self {
        Self::Without(Box::new(decision))
    }
}

struct Decider<'a, 'p> {
    context: Context<'a>,
    /// The actor is first.
    players: Vec<&'a Avatar>,
    draft: Draft<'a>,
    is_alone: bool,
    policy: &'p mut dyn Policy,
}

impl<'a> Decider<'a, '_> {
    fn run(&mut self, task: &Task) -> Result<Done, Stop> {
        let level = self.context.level;
        let definition = |object: usize| &level.object(object).definition;
        Ok(match task {
            Task::Refused(refusal) => return Err(refusal.clone().into()),
            Task::Repeated => return Err(Decision::Answer(Ok(Done::Changed)).into()),
            Task::Party(_) | Task::Journal(_) => unreachable!("neither has a draft"),
            Task::Reset(scopes) => self.reset(scopes)?,
            Task::Action(_, Action::Reset) => {
                if !self.policy.may_reset(self.actor()?.id()) {
                    return Err(Refusal::ResetRefused.into());
                }
                self.reset(&[Scope::PerInstance])?
            }
            Task::Action(_, Action::ResetZone(zone)) => {
                if !self.policy.may_reset_zone(self.actor()?.id(), zone) {
                    return Err(Refusal::ResetRefused.into());
                }
                let reset = AdminChange::Reset(vec![Scope::PerInstance]);
                return Err(self.elsewhere(zone, reset));
            }
            Task::Elsewhere(zone, change) => return Err(self.elsewhere(zone, change.clone())),
            Task::Count => return Err(self.count().into()),
            Task::Read(object) => self.draft.look(*object)?,
            Task::Action(zone, Action::Interact { placement, verb, payload }) => {
                self.interact(zone, placement, verb.as_deref(), payload, true)?
            }
            Task::Interact { placement, verb, payload } => {
                self.interact("", placement, verb.as_deref(), payload, false)?
            }
            Task::Touch(object) => self.touch(*object, true)?,
            Task::PassiveTouch(object) => self.touch(*object, false)?,
            Task::PawnTouch(toucher, object) => {
                gates::tags(self.context, *toucher, *object)?;
                let done = self.apply(*object, Trigger::Touch, &[], false)?;
                if self.draft.forfeits_loot() {
                    return Err(Refusal::PlayerRequired.into());
                }
                done
            }
            Task::Verb { object, verb, payload } => {
                self.apply(*object, Trigger::Server(verb.as_deref()), payload, true)?
            }
            Task::Portal(portal) => {
                self.draft.pass(&level.map().portals[*portal], self.state()?)?
            }
            Task::Transfer(transfer) => self.draft.travel(transfer, self.state()?)?,
            Task::Evict => self.draft.evict(self.state()?)?,
            Task::SetValue(object, value) => {
                self.draft.edit(*object, |it| Ok(definition(*object).with_value(it, *value)))?
            }
            Task::SetState(object, state) => {
                self.draft.edit(*object, |it| definition(*object).with_state(it, state))?
            }
            Task::Stamp(object, at_ms) => {
                self.draft.edit(*object, |it| definition(*object).with_stamp(it, *at_ms))?
            }
            Task::Adjust(adjustment) => self.draft.adjust(adjustment)?,
            Task::Enact(effects) => self.draft.enact(effects)?,
            Task::Transact(transaction) => self.draft.transact(transaction, &self.players)?,
            Task::SaveState(state) => self.draft.save_state(state.clone()),
        })
    }

    fn actor(&self) -> Result<&'a Avatar, Refusal> {
        self.players.first().copied().ok_or(Refusal::NotInWorld)
    }

    /// The game state that the actor would take to another zone now.
    fn state(&self) -> Result<SavedState, Refusal> {
        let actor = self.actor()?;
        let is_in_scene = self.context.players.get(actor.id()).is_some();
        let fresh = is_in_scene.then(|| self.policy.save_player(actor.id())).flatten();
        Ok(fresh.map_or_else(|| actor.state().clone(), |it| saved::encode(&it).into()))
    }

    fn elsewhere(&self, zone: &str, change: AdminChange) -> Stop {
        match self.context.level.world().map_of(zone) {
            Ok(_) => Decision::Elsewhere(zone.into(), change).into(),
            Err(_) => Refusal::UnknownZone.into(),
        }
    }

    fn count(&self) -> Decision {
        if self.context.sim.spawned_objects() < self.context.level.objects().len() {
            return Decision::NotYet;
        } else if !self.is_alone {
            return Decision::NeedsWholeZone;
        }
        Decision::Answer(Ok(Done::Counted(self.context.object_count() as u32)))
    }

    /// The actor uses an object, a drop or a container. The game reviews only what a client asks.
    fn interact(
        &mut self,
        meant_zone: &str,
        placement: &str,
        verb: Option<&str>,
        payload: &[u8],
        is_reviewed: bool,
    ) -> Result<Done, Stop> {
        let (context, actor) = (self.context, self.actor()?);
        let interaction = |own_verb: &str| Interaction {
            player: actor.player().clone(),
            placement: placement.into(),
            verb: verb.unwrap_or(own_verb).into(),
            payload: payload.to_vec(),
            is_touch: false,
        };
        if let Some((revision, container)) = context.records.containers().get(placement) {
            gates::container(context, actor, meant_zone, container)?;
            if is_reviewed && self.is_taken_over(interaction(DEFAULT_VERB))? {
                let (state, value) = (container.state().into(), container.value());
                return Ok(Done::Interacted { state, value, revision: *revision });
            } else if verb.is_some_and(|it| it != DEFAULT_VERB) {
                return Err(Refusal::NoTransition.into());
            }
            return Ok(self.draft.pick_up(container.name())?);
        }
        let object = gates::interaction(context, actor, meant_zone, placement, payload)?;
        if is_reviewed
            && self.is_taken_over(interaction(&context.level.object(object).definition.verb))?
        {
            // What is absent is not there to be used, by the game's verbs either.
            self.draft.check_present(object)?;
            return Ok(self.draft.look(object)?);
        }
        self.apply(object, Trigger::Player(verb), payload, true)
    }

    /// A touch that is not the actor's own may cost them nothing. What the game would make of it is
    /// unknown, so a takeover waits as a cost does.
    fn touch(&mut self, object: usize, is_own: bool) -> Result<Done, Stop> {
        let (actor, touched) = (self.actor()?, self.context.level.object(object));
        gates::tags(self.context, actor.id().into(), object)?;
        let interaction = Interaction {
            player: actor.player().clone(),
            placement: touched.placement.id.clone(),
            verb: touched.definition.verb.clone(),
            payload: Vec::new(),
            is_touch: true,
        };
        match self.is_taken_over(interaction)? {
            false => self.apply(object, Trigger::Touch, &[], is_own),
            true if is_own => {
                self.draft.check_present(object)?;
                Ok(self.draft.look(object)?)
            }
            true => Err(Refusal::ConditionFailed.into()),
        }
    }

    /// Asks the game. What it takes over is stored for its hook, so that a retry does not repeat it.
    fn is_taken_over(&mut self, interaction: Interaction) -> Result<bool, Refusal> {
        let max_payload_bytes = self.context.level.settings().objects.max_payload_bytes;
        match self.policy.review_interaction(self.actor()?.id(), &interaction) {
            Ruling::Allow => Ok(false),
            Ruling::Refuse(refusal) => Err(refusal),
            Ruling::TakeOver if interaction.verb.len() > MAX_NAME_BYTES => {
                Err(Refusal::NameTooLong)
            }
            // A drop or container has no gate for this, since it ignores a payload.
            Ruling::TakeOver if interaction.payload.len() > max_payload_bytes => {
                Err(Refusal::PayloadTooLarge)
            }
            Ruling::TakeOver => {
                self.draft.hand_to_game(interaction);
                Ok(true)
            }
        }
    }

    fn reset(&mut self, scopes: &[Scope]) -> Result<Done, Stop> {
        if self.is_alone {
            Ok(self.draft.reset(scopes))
        } else {
            Err(Decision::NeedsWholeZone.into())
        }
    }

    fn apply(
        &mut self,
        object: usize,
        trigger: Trigger<'_>,
        payload: &[u8],
        may_cost: bool,
    ) -> Result<Done, Stop> {
        if object >= self.context.sim.spawned_objects() {
            return Err(Decision::NotYet.into());
        }
        let done = self.draft.apply(object, trigger, payload)?;
        if !may_cost && self.draft.has_costs() {
            return Err(Refusal::ConditionFailed.into());
        }
        let object = self.context.level.object(object);
        if let Some(actor) = self.players.first()
            && object.definition.is_harmed_by(trigger)
            && !self.policy.may_harm(actor.id(), &object.placement.id)
        {
            return Err(Refusal::HarmRefused.into());
        }
        Ok(done)
    }
}
