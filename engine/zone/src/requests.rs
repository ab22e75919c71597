//! The line that requests wait in, and the commits that they become.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use zoned_objects::{Name, Refusal};

use crate::transaction::Transaction;
use crate::{
    Action, Actor, AdminCall, Commit, CommitId, Game, Message, Outcome, Outputs, RecordKey,
    RequestId, Scene, SessionId, Settlement,
};

/// How long a request waits for the store before it is answered without it.
const PATIENCE_MS: u64 = 5000;

/// The length of the line. A request beyond it is refused as `rate_limited`.
const MAX_WAITING: usize = 16_384;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Asker {
    Player { session: SessionId, number: u32 },
    Admin(AdminCall),
}

struct Request {
    asker: Asker,
    action: Action,
    deadline_ms: u64,
}

struct InFlight {
    request: Request,
    player: Option<Name>,
    transaction: Transaction,
    /// Whether the asker has been told `outcome_unknown`.
    is_answered: bool,
}

/// What became of a request at the head of its asker's line.
enum Turn {
    Wait,
    Answer(Outcome),
    Commit(Transaction),
}

/// A session has one commit in flight at most, and so has a record. The rest wait in order.
#[derive(Default)]
pub(crate) struct Requests {
    waiting: VecDeque<Request>,
    in_flight: BTreeMap<CommitId, InFlight>,
    busy_records: BTreeSet<RecordKey>,
    /// With the number of the request in flight.
    busy_sessions: BTreeMap<SessionId, u32>,
    last_commit: CommitId,
}

impl Asker {
    fn session(&self) -> Option<SessionId> {
        match self {
            Self::Player { session, .. } => Some(*session),
            Self::Admin(_) => None,
        }
    }

    fn answer(&self, outcome: Outcome, scene: &mut Scene, out: &mut Outputs) {
        match self {
            Self::Player { session, number } => {
                scene.after_frames.push((*session, Message::Reply(*number, outcome)));
            }
            Self::Admin(call) => out.admin_answers.push((call.number, outcome)),
        }
    }
}

impl Requests {
    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.in_flight.is_empty()
    }

    pub(crate) fn push(
        &mut self,
        asker: Asker,
        action: Action,
        scene: &mut Scene,
        out: &mut Outputs,
    ) {
        if self.waiting.len() < MAX_WAITING {
            self.waiting.push_back(Request {
                asker,
                action,
                deadline_ms: scene.now_ms + PATIENCE_MS,
            });
        } else {
            asker.answer(Err(Refusal::RateLimited), scene, out);
        }
    }

    /// Gives every waiting request its turn.
    pub(crate) fn run(&mut self, scene: &mut Scene, game: &mut dyn Game, out: &mut Outputs) {
        for it in self.in_flight.values_mut() {
            if it.request.deadline_ms <= scene.now_ms
                && !std::mem::replace(&mut it.is_answered, true)
            {
                it.request.asker.answer(Err(Refusal::OutcomeUnknown), scene, out);
            }
        }

        let mut held_up = BTreeSet::new();
        let mut is_behind_reset = false;
        for _ in 0..self.waiting.len() {
            let Some(request) = self.waiting.pop_front() else { break };
            let session = request.asker.session();
            if session.is_some_and(|session| !scene.by_session.contains_key(&session)) {
                continue;
            }
            let is_busy = session.is_some_and(|session| self.busy_sessions.contains_key(&session));
            let turn = if is_busy || is_behind_reset || held_up.contains(&session) {
                Turn::Wait
            } else {
                let turn = self
                    .take_turn(&request, scene, game)
                    .unwrap_or_else(|why| Turn::Answer(Err(why)));
                is_behind_reset = request.action == Action::Reset && matches!(turn, Turn::Wait);
                turn
            };
            match turn {
                Turn::Answer(outcome) => request.asker.answer(outcome, scene, out),
                Turn::Commit(transaction) => {
                    out.commits.push(self.launch(request, transaction, scene))
                }
                Turn::Wait if request.deadline_ms <= scene.now_ms => {
                    let outcome = self.overdue_outcome(&request.asker, scene);
                    request.asker.answer(outcome, scene, out);
                }
                Turn::Wait => {
                    held_up.insert(session);
                    self.waiting.push_back(request);
                }
            }
        }
    }

    /// Acts on the store's answer. Returns the session that has lost its character, if one has.
    pub(crate) fn settle(
        &mut self,
        id: CommitId,
        settlement: Settlement,
        scene: &mut Scene,
        game: &mut dyn Game,
        out: &mut Outputs,
    ) -> Option<SessionId> {
        let InFlight { request, player, mut transaction, is_answered } =
            self.in_flight.remove(&id)?;
        for (key, _) in &transaction.reads {
            self.busy_records.remove(key);
        }
        let session = request.asker.session();
        session.and_then(|session| self.busy_sessions.remove(&session));

        let outcome = match settlement {
            Settlement::Applied => {
                let done = transaction.done.clone();
                // A later session of the same player loaded this commit's character when it entered.
                if let Asker::Player { session, number } = request.asker
                    && let Some(avatar) = scene.avatar_of(session)
                {
                    avatar.remember(number, done.clone());
                    if let Some(character) = transaction.character.take() {
                        (avatar.character, avatar.revision) = (character, avatar.revision.next());
                    }
                }
                transaction.apply_records(scene, game, player.as_ref());
                Ok(done)
            }
            Settlement::Conflict(records) => {
                for (key, record) in records {
                    scene.records.learn(&scene.level, &key, record);
                }
                if !is_answered {
                    self.waiting.push_front(request);
                }
                return None;
            }
            Settlement::ActorFenced => return session,
            Settlement::Repeated(done) => Ok(done),
            Settlement::Expired => Err(Refusal::RequestExpired),
            Settlement::Unavailable => Err(Refusal::StoreUnavailable),
        };
        if !is_answered {
            request.asker.answer(outcome, scene, out);
        }
        None
    }

    fn take_turn(
        &self,
        request: &Request,
        scene: &Scene,
        game: &mut dyn Game,
    ) -> Result<Turn, Refusal> {
        let reset = || {
            if self.in_flight.is_empty() {
                Turn::Commit(Transaction::reset(scene))
            } else {
                Turn::Wait
            }
        };
        let Asker::Player { session, number } = request.asker else { return Ok(reset()) };
        let player = scene.by_session[&session];
        let actor = &scene.avatars[player];
        if let Some(done) = actor.answer_to(number) {
            return Ok(Turn::Answer(Ok(done.clone())));
        }
        let Action::Interact { placement, verb } = &request.action else {
            return game.may_reset(scene, player).then(reset).ok_or(Refusal::ResetRefused);
        };

        let object = scene.level.find(placement).ok_or(Refusal::UnknownObject)?;
        if scene.level.objects[object].distance(actor.position)
            > scene.settings.reach + scene.settings.reach_slack
        {
            return Err(Refusal::OutOfReach);
        }
        let key = scene.records.key(&scene.level, actor.viewpoint.slot(&scene.level, object));
        if self.busy_records.contains(&key) {
            return Ok(Turn::Wait);
        }
        Transaction::interact(scene, actor, object, verb.as_deref()).map(Turn::Commit)
    }

    /// `store_unavailable` promises that nothing was sent, which is untrue of a retry whose first
    /// attempt was.
    fn overdue_outcome(&self, asker: &Asker, scene: &mut Scene) -> Outcome {
        let is_retry = match asker {
            Asker::Player { session, number } => {
                if let Some(done) = scene.avatar_of(*session).and_then(|it| it.answer_to(*number)) {
                    return Ok(done.clone());
                }
                self.busy_sessions.get(session) == Some(number)
            }
            Asker::Admin(call) => self.in_flight.values().any(
                |it| matches!(&it.request.asker, Asker::Admin(first) if first.request_id == call.request_id),
            ),
        };
        Err(if is_retry { Refusal::OutcomeUnknown } else { Refusal::StoreUnavailable })
    }

    fn launch(&mut self, request: Request, transaction: Transaction, scene: &Scene) -> Commit {
        let (request_id, player) = match &request.asker {
            Asker::Admin(call) => (RequestId::Admin(call.request_id.clone()), None),
            Asker::Player { session, number } => {
                self.busy_sessions.insert(*session, *number);
                let avatar = &scene.avatars[scene.by_session[session]];
                let actor = Actor {
                    player: avatar.name.clone(),
                    fence: avatar.fence,
                    revision: avatar.revision,
                    character: transaction.character.clone(),
                };
                (
                    RequestId::Player { login: avatar.login.clone(), number: *number, actor },
                    Some(avatar.name.clone()),
                )
            }
        };
        self.last_commit.0 += 1;
        self.busy_records.extend(transaction.reads.iter().map(|(key, _)| key.clone()));
        let commit = Commit {
            id: self.last_commit,
            request: request_id,
            done: transaction.done.clone(),
            reads: transaction.reads.clone(),
            writes: transaction
                .writes
                .iter()
                .map(|it| (it.key.clone(), it.record.clone()))
                .collect(),
            feed: transaction.feed.clone(),
        };
        self.in_flight
            .insert(commit.id, InFlight { request, player, transaction, is_answered: false });
        commit
    }
}
