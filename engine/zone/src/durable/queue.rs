//! The life of a request: waiting, decided, in flight, answered.

use std::collections::VecDeque;

use xxhash_rust::xxh3::xxh3_128;
use zoned_ids::Name;
use zoned_objects::Refusal;

use super::context::{Context, Policy};
use super::event::{Event, Stored};
use super::in_flight::{InFlight, Member};
use super::journal::Journal;
use super::open_calls::OpenCalls;
use super::pass::{Pass, Turn};
use super::plan::Plan;
use super::request::{Asker, Request, TIMEOUT_MS};
use super::service_calls::ServiceCalls;
use super::task::Task;
use crate::error::SceneError;
use crate::ids::{CallId, CommitId, SessionId};
use crate::io::{
    Announcement, Done, Fact, GameRecordKey, Outcome, Outputs, ServiceAnswer, ServiceCall,
    ServiceCallId, Settlement, ZoneCall,
};
use crate::level::Level;
use crate::players::Standing;

/// The length of the queue. A request beyond it is refused as `busy`.
const MAX_WAITING: usize = 16_384;

/// The most reads of the game's records that wait for an answer.
const MAX_READS: usize = 1024;

/// A store that has kept a batch for this long is to blame for the requests that time out.
const SLOW_STORE_MS: u64 = 1000;

/// All of a zone's requests that have not been answered.
#[derive(Default)]
pub(crate) struct Requests {
    /// In the order of their arrival.
    waiting: VecDeque<Request>,
    /// Those that found the queue full.
    turned_away: Vec<Request>,
    in_flight: InFlight,
    open_calls: OpenCalls,
    journal: Journal,
    service_calls: ServiceCalls,
    /// The reads of the game's records that have yet to leave the zone.
    unsent_reads: Vec<(CallId, GameRecordKey)>,
    /// Those, and the reads that have been sent and not answered.
    open_reads: usize,
    last_id: u64,
    last_number: u64,
    /// The last request that has had a turn.
    last_seen: u64,
    /// When a batch last failed to reach the store.
    unreachable_ms: Option<u64>,
    /// What has come of requests since the caller was last told.
    events: Vec<Event>,
}

/// What there is.
impl Requests {
    pub(crate) fn new(journal: Journal) -> Self {
        Self { journal, ..Self::default() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
            && self.turned_away.is_empty()
            && self.in_flight.is_empty()
            && self.open_calls.oldest().is_none()
    }

    pub(crate) fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Whether any has yet to have its first turn.
    pub(crate) fn has_new(&self) -> bool {
        self.last_seen < self.last_number || !self.unsent_reads.is_empty()
    }

    /// Whether a request of `player` is in flight that is not a call of the game's.
    pub(crate) fn is_storing(&self, player: &Name) -> bool {
        self.in_flight.request_of(player).is_some_and(|it| it.asker.call().is_none())
    }

    /// The sessions whose requests are in the batch that has the commit `id`.
    pub(crate) fn clients_of(&self, id: CommitId) -> impl Iterator<Item = SessionId> {
        self.in_flight.batch_of(id).iter().filter_map(|it| match it.request.asker {
            Asker::Client { session, .. } => Some(session),
            _ => None,
        })
    }

    /// Whether a transfer of `player` is in flight.
    pub(crate) fn is_travelling(&self, player: &Name) -> bool {
        self.in_flight.request_of(player).is_some_and(|it| it.task.is_transfer())
    }

    pub(crate) fn open_calls(&self) -> &OpenCalls {
        &self.open_calls
    }

    pub(crate) fn journal(&self) -> &Journal {
        &self.journal
    }

    pub(crate) fn journal_mut(&mut self) -> &mut Journal {
        &mut self.journal
    }

    pub(crate) fn service_calls(&self) -> &ServiceCalls {
        &self.service_calls
    }

    pub(crate) fn service_calls_mut(&mut self) -> &mut ServiceCalls {
        &mut self.service_calls
    }
}

/// Arriving.
impl Requests {
    pub(crate) fn submit(
        &mut self,
        asker: Asker,
        players: impl IntoIterator<Item = Name>,
        task: Task,
        now_ms: u64,
    ) {
        self.last_number += 1;
        let request = Request::new(self.last_number, asker, Vec::from_iter(players), task, now_ms);
        if self.waiting.len() < MAX_WAITING {
            self.waiting.push_back(request);
        } else {
            self.turned_away.push(request);
        }
    }

    /// Submits a call of the game's.
    pub(crate) fn call(
        &mut self,
        players: Vec<Name>,
        task: Task,
        level: &Level,
        now_ms: u64,
    ) -> CallId {
        let call = self.open_calls.open(&players);
        let key = self.journal.key_of_call(&players, || task.identity(level));
        let is_repeated = key.is_some_and(|it| self.journal.has_stored(it));
        let task = match task {
            // The game has started from that state, and must not change its own copy again.
            Task::Transact(it) if is_repeated && it.saves_state() => {
                Task::Refused(Refusal::AlreadyClaimed)
            }
            _ if is_repeated => Task::Repeated,
            task => task,
        };
        self.submit(Asker::Game { call, key }, players, task, now_ms);
        call
    }

    /// Submits what the zone does on the game's behalf.
    pub(crate) fn call_unasked(&mut self, player: Option<Name>, task: Task, now_ms: u64) {
        let call = self.open_calls.open(player.as_slice());
        self.submit(Asker::Zone(call), player, task, now_ms);
    }

    /// Has one of the game's records read. Like any call, that holds up a handover.
    pub(crate) fn read_record(&mut self, key: GameRecordKey) -> Result<CallId, SceneError> {
        if self.open_reads >= MAX_READS {
            let fault = format!("a zone reads at most {MAX_READS} records at a time");
            return Err(SceneError::Invalid(fault));
        }
        self.open_reads += 1;
        let call = self.open_calls.open(&[]);
        self.unsent_reads.push((call, key));
        Ok(call)
    }

    pub(crate) fn finish_read(&mut self, call: CallId) {
        self.open_reads -= 1;
        self.open_calls.close(call, &[]);
    }

    /// A number that no other call of this gives, in this run of the zone or any other. A repeated hook
    /// gets the same as before, since the calls that it has stored name those.
    pub(crate) fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        let repeatable = self.journal.key_of_call(&[], || "id".into());
        repeatable.unwrap_or_else(|| self.journal.unique(self.last_id))
    }

    /// Submits a call of a service, unless a repeated hook has made it before.
    pub(crate) fn call_service(
        &mut self,
        service: Name,
        player: Option<Name>,
        request: serde_json::Value,
        now_ms: u64,
    ) -> Result<ServiceCallId, SceneError> {
        let key = self.journal.key_of_call(player.as_slice(), || format!("service {service}"));
        let id = ServiceCallId(key.unwrap_or_else(|| self.new_id()));
        if !key.is_some_and(|it| self.journal.has_stored(it)) {
            let entry =
                self.service_calls.open(ServiceCall { id, service, player, request }, key)?;
            self.add_to_journal(entry, now_ms);
        }
        Ok(id)
    }

    /// Submits a service's answer.
    pub(crate) fn answer_service(&mut self, id: ServiceCallId, answer: ServiceAnswer, now_ms: u64) {
        if let Some(entry) = self.service_calls.answer(id, answer) {
            self.add_to_journal(entry, now_ms);
        }
    }

    fn add_to_journal(&mut self, entry: Announcement, now_ms: u64) {
        self.call_unasked(None, Task::Journal(entry.into()), now_ms);
    }
}

/// Deciding.
impl Requests {
    /// Gives every waiting request its turn, and adds what is to be stored to `out`.
    pub(crate) fn decide(
        &mut self,
        context: Context<'_>,
        policy: &mut dyn Policy,
        out: &mut Outputs,
    ) -> Vec<Event> {
        self.last_seen = self.last_number;
        out.record_reads.append(&mut self.unsent_reads);
        self.time_out_in_flight(context.now_ms);
        for request in std::mem::take(&mut self.turned_away) {
            let outcome = self.outcome_of_first_attempt(&request, context);
            self.answer(request, outcome.unwrap_or(Err(Refusal::Busy)));
        }
        if self.waiting.is_empty() {
            return std::mem::take(&mut self.events);
        }

        let mut pass = Pass::new(context, &self.in_flight);
        let turns: Vec<_> = self.waiting.drain(..).map(|it| pass.give_turn(it, policy)).collect();
        for members in pass.into_batches() {
            self.send(members, context, out);
        }
        for turn in turns {
            match turn {
                Turn::Batched => {}
                Turn::Answer(request, outcome) => self.answer(request, outcome),
                Turn::Party(request) => {
                    if let Task::Party(party) = &request.task {
                        out.party = Some(party.clone());
                    }
                    self.in_flight.send_party_call(request);
                }
                Turn::Elsewhere(request, zone, change) => {
                    let request_id = self.id_elsewhere(&request, context);
                    out.zone_calls.push((request.number, ZoneCall { zone, request_id, change }));
                    self.in_flight.send_zone_call(request);
                }
                Turn::Wait(request) if request.is_overdue(context.now_ms) => {
                    let outcome = self.outcome_of_timeout(&request, context);
                    self.answer(request, outcome);
                }
                Turn::Wait(request) => self.waiting.push_back(request),
            }
        }
        std::mem::take(&mut self.events)
    }

    fn send(&mut self, members: Vec<Member>, context: Context<'_>, out: &mut Outputs) {
        for member in members.iter().filter(|it| it.result.is_ok()) {
            self.events.extend(hold(&member.request, true));
        }
        let Context { players, now_ms, .. } = context;
        out.batches.push(self.in_flight.send(members, &mut self.journal, players, now_ms));
    }

    /// The id by which another zone knows a request. A client's retry has the same, and so has the
    /// call of a repeated hook. It is a hash, so that it names no player.
    fn id_elsewhere(&self, request: &Request, context: Context<'_>) -> Name {
        let asker = match request.asker {
            Asker::Client { session, number } => {
                let avatar = context.players.of_session(session).expect("it has just had its turn");
                format!("client\n{}\n{}\n{number}", avatar.name(), avatar.login())
            }
            Asker::Game { key: Some(key), .. } => format!("hook\n{}\n{key}", context.zone),
            _ => format!("call\n{}\n{}", context.zone, self.journal.unique(request.number)),
        };
        format!("zone {:032x}", xxh3_128(asker.as_bytes())).into()
    }

    /// Tells clients and operators whose batches take too long what is known. The batches go on.
    fn time_out_in_flight(&mut self, now_ms: u64) {
        for Member { request, result, .. } in self.in_flight.members_mut() {
            let is_waited_for = matches!(request.asker, Asker::Client { .. } | Asker::Admin { .. });
            if is_waited_for && !request.is_answered && request.is_overdue(now_ms) {
                let refusal = if result.is_ok() {
                    Refusal::OutcomeUnknown
                } else {
                    Refusal::StoreUnavailable
                };
                self.events.extend(answer_of(request, Err(refusal)));
                request.is_answered = true;
            }
        }
    }

    /// `busy` and `store_unavailable` promise that nothing was sent, which is untrue of a retry
    /// whose first attempt was.
    fn outcome_of_first_attempt(&self, request: &Request, context: Context<'_>) -> Option<Outcome> {
        let is_first = |it: &Member| it.result.is_ok() && request.repeats(&it.request);
        let in_doubt =
            self.in_flight.members().any(is_first).then_some(Err(Refusal::OutcomeUnknown));
        request.earlier_answer(context.players).map(Ok).or(in_doubt)
    }

    fn outcome_of_timeout(&self, request: &Request, context: Context<'_>) -> Outcome {
        if let Some(outcome) = self.outcome_of_first_attempt(request, context) {
            return outcome;
        }
        let Context { players, now_ms, .. } = context;
        let is_loading = |player: &Name| matches!(players.standing(player), Standing::Loading);
        let is_store_at_fault = self.unreachable_ms.is_some_and(|it| now_ms < it + TIMEOUT_MS)
            || self.in_flight.oldest_sent_ms().is_some_and(|it| it + SLOW_STORE_MS <= now_ms)
            || request.players.iter().any(is_loading);
        Err(if is_store_at_fault { Refusal::StoreUnavailable } else { Refusal::Busy })
    }
}

/// The store's answers.
impl Requests {
    /// Returns news from the store, unless it must wait for a commit in flight.
    pub(crate) fn learn(&mut self, fact: Fact) -> Option<Fact> {
        self.in_flight.pass_on(fact)
    }

    /// Acts on the end of the batch that has the commit `id`. Its members up to that commit stand,
    /// and those after it are decided again.
    pub(crate) fn settle(
        &mut self,
        id: CommitId,
        settlement: Settlement,
        now_ms: u64,
    ) -> Vec<Event> {
        let Some((mut members, mut news)) = self.in_flight.take(id) else { return Vec::new() };
        let named =
            members.iter().position(|it| it.commit == Some(id)).expect("it was found by it");
        let standing = named + usize::from(settlement == Settlement::Applied);
        let refusals = members[standing..].iter().take_while(|it| it.commit.is_none()).count();
        let mut failed = members.split_off(standing + refusals).into_iter();
        members.into_iter().for_each(|member| self.conclude(member));

        let is_unreachable = settlement == Settlement::Unavailable;
        if is_unreachable {
            self.unreachable_ms = Some(now_ms);
        } else if settlement != Settlement::Applied
            && let Some(member) = failed.next()
        {
            news.extend(self.fail(member, settlement));
        }
        for Member { request, result, .. } in failed {
            if is_unreachable && result.is_ok() {
                self.retry_later(request, now_ms);
            } else {
                self.requeue(request);
            }
        }
        for fact in news {
            self.events.extend(self.in_flight.pass_on(fact).map(Event::Learned));
        }
        std::mem::take(&mut self.events)
    }

    /// Acts on the answer to the party call in flight. Making its change twice does no harm.
    pub(crate) fn settle_party(&mut self, result: Result<(), Refusal>, now_ms: u64) -> Vec<Event> {
        match (self.in_flight.take_party_call(), result) {
            (None, _) => {}
            (Some(request), Err(Refusal::StoreUnavailable | Refusal::OutcomeUnknown)) => {
                self.retry_later(request, now_ms);
            }
            (Some(request), result) => self.answer(request, result.map(|()| Done::Changed)),
        }
        std::mem::take(&mut self.events)
    }

    /// Acts on another zone's answer. Asking it again does no harm.
    pub(crate) fn settle_zone_call(
        &mut self,
        number: u64,
        outcome: Outcome,
        now_ms: u64,
    ) -> Vec<Event> {
        match (self.in_flight.take_zone_call(number), outcome) {
            (None, _) => {}
            (Some(request), Err(Refusal::StoreUnavailable | Refusal::OutcomeUnknown))
                if request.asker.call().is_some() =>
            {
                self.retry_later(request, now_ms);
            }
            (Some(request), outcome) => self.answer(request, outcome),
        }
        std::mem::take(&mut self.events)
    }

    /// Ends a member that is stored, or whose refusal rests on what is.
    fn conclude(&mut self, Member { request, result, journal_id, .. }: Member) {
        let plan = match result {
            Ok(Plan { refusal: Some(refusal), .. }) | Err(refusal) => {
                return self.answer(request, Err(refusal));
            }
            Ok(plan) => plan,
        };
        let done = plan.done.clone();
        let moved = plan.actors.first().and_then(|it| {
            let carried = it.destination.as_ref()?.state.clone();
            Some(Event::Moved { player: it.player.clone(), fence: it.fence, carried })
        });
        self.events.push(Event::Stored(Box::new(Stored {
            plan,
            journal_id,
            client_request: match request.asker {
                Asker::Client { session, number } => Some((session, number)),
                _ => None,
            },
            is_passive: matches!(request.task, Task::PassiveTouch(_) | Task::PawnTouch(..)),
            resets_instance: request.task.resets_instance(),
        })));
        self.answer(request, Ok(done));
        self.events.extend(moved);
    }

    /// Deals with the member that the store has named, and returns what its conflict has brought.
    fn fail(&mut self, Member { mut request, result, .. }: Member, why: Settlement) -> Vec<Fact> {
        let refusal = result.as_ref().ok().and_then(|it| it.refusal.clone());
        let actor = |index| result.ok().and_then(|it| it.actors.into_iter().nth(index));
        match why {
            Settlement::Conflict(facts) => {
                request.notes.extend(facts.iter().map(|fact| (fact.key.clone(), fact.clone())));
                self.requeue(request);
                return facts;
            }
            Settlement::ActorChanged(index) => {
                if let Some(actor) = actor(index) {
                    let revision = actor.revision.next();
                    self.events.push(Event::Written { player: actor.player, revision });
                }
                self.requeue(request);
            }
            Settlement::ActorFenced(index) => {
                if let Some(actor) = actor(index) {
                    self.events.push(Event::Fenced { player: actor.player, fence: actor.fence });
                }
                // A client asks again wherever it lands.
                match request.asker.call() {
                    Some(_) => self.requeue(request),
                    None => self.answer(request, Err(Refusal::NotInWorld)),
                }
            }
            Settlement::Repeated(done) => {
                self.events.extend(hold(&request, false));
                self.answer(request, refusal.map_or(Ok(done), Err));
            }
            Settlement::Refused(refusal) => self.answer(request, Err(refusal)),
            Settlement::Expired => self.answer(request, Err(Refusal::RequestExpired)),
            Settlement::Applied | Settlement::Unavailable => unreachable!("neither names a fault"),
        }
        Vec::new()
    }

    /// For a request that did not reach the store.
    fn retry_later(&mut self, mut request: Request, now_ms: u64) {
        if request.asker.call().is_none() {
            return self.answer(request, Err(Refusal::StoreUnavailable));
        }
        self.events.extend(hold(&request, false));
        request.back_off(now_ms);
        self.requeue(request);
    }

    /// Puts a request back in its place, unless its asker has given up on it.
    fn requeue(&mut self, request: Request) {
        if request.is_answered {
            return self.events.extend(hold(&request, false));
        }
        let place = self.waiting.partition_point(|it| it.number < request.number);
        self.waiting.insert(place, request);
    }

    fn answer(&mut self, request: Request, outcome: Outcome) {
        if let Some(call) = request.asker.call() {
            self.open_calls.close(call, &request.players);
        }
        if outcome.is_err() {
            self.events.extend(hold(&request, false));
        }
        if !request.is_answered {
            self.events.extend(answer_of(&request, outcome));
        }
    }
}

/// Holds or frees the actor of a transfer.
fn hold(request: &Request, is_held: bool) -> Option<Event> {
    let player = request.actor().cloned().filter(|_| request.task.is_transfer())?;
    Some(Event::Held { player, is_held })
}

/// What the asker is told, if anything.
fn answer_of(request: &Request, outcome: Outcome) -> Option<Event> {
    Some(match (&request.asker, &request.task, outcome) {
        (&Asker::Client { session, number }, _, outcome) => {
            Event::Reply { session, number, outcome }
        }
        (&Asker::Admin { number, .. }, _, outcome) => Event::AdminAnswer { number, outcome },
        (&Asker::Game { call, key }, _, outcome) => Event::CallFinished { call, key, outcome },
        (_, Task::Journal(entry), Err(_)) => Event::NotJournaled(entry.clone()),
        (&Asker::Body(player), &Task::Portal(portal), Err(refusal)) => {
            Event::PortalRefused { player, portal, refusal }
        }
        (&Asker::Body(player), &Task::PassiveTouch(object), Err(_)) => {
            Event::TouchDeferred { player, object }
        }
        _ => return None,
    })
}
