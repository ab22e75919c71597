//! When a zone steps, decides, sleeps, moves and unloads.
//!
//! A [`Lifecycle`] does no I/O and reads no clock. Its driver tells it [`Event`]s with the time,
//! and carries out the [`Action`]s that follow, in order.
//!
//! ```text
//! Gathering ──► Running ──► Settling ──► Stopping ──► (ended)
//!                ▲  │          │           ▲  │
//!                │  └──────────┼───────────┘  │    settled already, or empty for long enough
//!                └─────────────┴──────────────┘    the game's calls are open, or the store failed
//! ```

mod slots;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use zoned_ids::Name;
use zoned_store::Successor;

pub(crate) use self::slots::Slots;
use crate::ending::Departure;

/// How long a zone that has been handed over waits for its players before its first step.
const GATHERING_TIMEOUT: Duration = Duration::from_millis(120);

/// How long after its start it keeps events and game messages for those who are still not back.
const LATECOMER_TIMEOUT: Duration = Duration::from_secs(2);

/// How long a handover waits for commits. Past it, clients' commits land before it or are fenced,
/// and a game's make the handover fail.
const SETTLING_TIMEOUT: Duration = Duration::from_secs(1);

/// The least time between two looks at whether a zone has been empty for long enough.
const REVIEW_INTERVAL: Duration = Duration::from_millis(250);

/// What stays the same through one run of a zone.
pub(crate) struct Settings {
    pub(crate) tick: Duration,
    pub(crate) slots: Slots,
    /// How long the zone may be empty before it gives itself up.
    pub(crate) empty_timeout: Duration,
    /// An empty instance is released, and any other zone is unloaded.
    pub(crate) is_instance: bool,
}

/// How the zone stands between two calls of its engine.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Status {
    pub(crate) players: usize,
    /// Whether a step would have nothing to do.
    pub(crate) is_idle: bool,
    /// Whether no input, request, commit or admission is under way.
    pub(crate) is_settled: bool,
    /// Whether a call of the game's is open. Unlike a client's, nobody would repeat it.
    pub(crate) has_game_calls: bool,
}

/// Where a zone is asked to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Move {
    /// To the best other node.
    Away,
    /// To the node of this incarnation.
    To(u64),
    InPlace,
}

/// How soon the engine should take an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Urgency {
    /// It lets a request go ahead, so it is decided at once.
    Urgent,
    /// It waits for the next step, which a zone that is settling takes at once.
    Normal,
    /// It only says how a player moves, so it never brings a step forward.
    Movement,
}

/// Something that has happened. `M` is the driver's message.
#[derive(Debug)]
pub(crate) enum Event<M> {
    /// A message has come that a handover must not wait for.
    NewWork(M),
    /// An input has been queued for the engine.
    Input(Urgency),
    /// This player has a connection to the zone again.
    PlayerArrived(Name),
    /// The timer of this number has fired.
    Timer(u64),
    /// Follows [`Action::QueueDecision`].
    DecisionDue,
    /// Follows [`Action::Step`].
    Stepped {
        /// Whether anyone was in the zone when the step began.
        had_players: bool,
        /// Whether a decision followed the step. What it has for clients needs another step.
        has_decided: bool,
        status: Status,
    },
    /// Follows [`Action::ArmReview`]. A zone is in use while it has sessions or waits for a service.
    ReviewDue { is_in_use: bool },
    /// Somebody wants the zone moved.
    HandOver(Move, Status),
    /// The store has taken an [`Action::Vacate`] or [`Action::Release`].
    Departed,
    /// The store has failed or refused one. If it took it after all, the fence will say so.
    DepartureFailed,
}

/// Something for the driver to do.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Action<M> {
    /// Act on the message of an [`Event::NewWork`].
    Admit(M),
    /// Send [`Event::Timer`] at this time. Earlier timers no longer count.
    ArmTimer { number: u64, at: Instant },
    /// Send [`Event::ReviewDue`] at this time.
    ArmReview(Instant),
    /// Send [`Event::DecisionDue`] behind the messages that are waiting.
    QueueDecision,
    /// Have the engine decide, with all the inputs that are queued.
    Decide,
    /// Treat the players who have not come back since the handover as disconnected.
    DisconnectLatecomers,
    /// Have the engine step. The step has overrun if it ends after `deadline`.
    Step { is_frozen: bool, deadline: Instant },
    /// Save the zone and give up its claim.
    Vacate(Successor),
    /// Delete the instance.
    Release,
    /// Tell those who asked for a handover that the zone stays.
    RefuseHandover { has_game_calls: bool },
    /// Stop the actor.
    End(Departure),
}

enum Phase {
    /// The zone has been handed over, and takes its first step when these players are back.
    Gathering(BTreeSet<Name>),
    Running,
    /// Nothing moves, and the zone steps only to finish its commits before a handover.
    Settling {
        until: Instant,
    },
    /// The store has been asked to take the zone.
    Stopping(Departure),
}

/// The states of one run of a zone, from its first step to its last.
pub(crate) struct Lifecycle<M> {
    settings: Settings,
    phase: Phase,
    timer: TickTimer,
    last_occupied: Instant,
    /// When the players whom a handover has brought count as disconnected, unless they are back.
    latecomers_due: Option<Instant>,
    /// Whether an urgent input has come since the engine was last called.
    has_urgent_input: bool,
    /// One queued decision serves all the inputs that arrive before it.
    is_decision_queued: bool,
    /// The handovers that have been asked for. One attempt serves them all.
    moves: Vec<Move>,
    /// Admitted if the handover fails. Otherwise gateways repeat joins, requests and game messages
    /// to the next owner.
    held_back: Vec<M>,
    actions: VecDeque<Action<M>>,
}

/// One deadline, armed again after each step. An interval would pile up ticks behind a stall.
struct TickTimer {
    /// While the timer is not armed, this is the earliest time for the next step.
    due: Instant,
    number: u64,
    is_armed: bool,
}

impl<M> Lifecycle<M> {
    /// For a zone that has just been loaded. A handover has brought the `expected` players without
    /// their connections.
    pub(crate) fn start(
        settings: Settings,
        expected: BTreeSet<Name>,
        is_idle: bool,
        now: Instant,
    ) -> Self {
        let mut lifecycle = Self {
            settings,
            phase: Phase::Running,
            timer: TickTimer { due: now, number: 0, is_armed: false },
            last_occupied: now,
            latecomers_due: (!expected.is_empty()).then(|| now + LATECOMER_TIMEOUT),
            has_urgent_input: false,
            is_decision_queued: false,
            moves: Vec::new(),
            held_back: Vec::new(),
            actions: VecDeque::from([Action::ArmReview(now + REVIEW_INTERVAL)]),
        };
        if !expected.is_empty() {
            lifecycle.phase = Phase::Gathering(expected);
            lifecycle.step_by(now + GATHERING_TIMEOUT);
        } else if !is_idle {
            lifecycle.wake(now);
        }
        lifecycle
    }

    pub(crate) fn handle(&mut self, event: Event<M>, now: Instant) {
        match event {
            Event::NewWork(message) => self.admit_or_hold(message),
            Event::Input(urgency) => self.note_input(urgency, now),
            Event::PlayerArrived(player) => self.stop_expecting(&player, now),
            Event::Timer(number) => {
                if self.timer.is_armed && number == self.timer.number {
                    self.step();
                }
            }
            Event::DecisionDue => self.decide(now),
            Event::Stepped { had_players, has_decided, mut status } => {
                if had_players {
                    self.last_occupied = now;
                }
                if has_decided {
                    status.is_idle = false;
                    status.is_settled = false;
                }
                self.finish_step(status, now);
            }
            Event::ReviewDue { is_in_use } => self.review(is_in_use, now),
            Event::HandOver(to, status) => {
                self.moves.push(to);
                // A zone that is awake first steps, so that it has taken its inputs.
                if self.is_asleep() {
                    self.advance_handover(status, now);
                }
            }
            Event::Departed => {
                if let Phase::Stopping(departure) = self.phase {
                    self.actions.push_back(Action::End(departure));
                }
            }
            Event::DepartureFailed => self.stay(now),
        }
    }

    pub(crate) fn next_action(&mut self) -> Option<Action<M>> {
        self.actions.pop_front()
    }

    /// Whether no step is planned.
    pub(crate) fn is_asleep(&self) -> bool {
        !self.timer.is_armed
    }

    fn is_settling(&self) -> bool {
        matches!(self.phase, Phase::Settling { .. })
    }

    fn admit_or_hold(&mut self, message: M) {
        match self.phase {
            Phase::Gathering(_) | Phase::Running => self.actions.push_back(Action::Admit(message)),
            Phase::Settling { .. } | Phase::Stopping(_) => self.held_back.push(message),
        }
    }

    fn note_input(&mut self, urgency: Urgency, now: Instant) {
        self.wake(now);
        match (&self.phase, urgency) {
            (Phase::Running, Urgency::Urgent) => {
                self.has_urgent_input = true;
                if !self.is_decision_queued {
                    self.is_decision_queued = true;
                    self.actions.push_back(Action::QueueDecision);
                }
            }
            (Phase::Settling { .. }, Urgency::Urgent | Urgency::Normal) => self.step_by(now),
            _ => {}
        }
    }

    fn stop_expecting(&mut self, player: &str, now: Instant) {
        if let Phase::Gathering(expected) = &mut self.phase
            && expected.remove(player)
            && expected.is_empty()
        {
            self.step_by(now);
        }
    }

    /// A tick that is due takes the decision's place, so that decisions cannot hold ticks up.
    fn decide(&mut self, now: Instant) {
        self.is_decision_queued = false;
        if !self.has_urgent_input || !matches!(self.phase, Phase::Running) {
            return;
        }
        if self.timer.due <= now {
            self.step();
        } else {
            self.has_urgent_input = false;
            self.actions.push_back(Action::Decide);
        }
    }

    fn step(&mut self) {
        if matches!(self.phase, Phase::Gathering(_)) {
            self.phase = Phase::Running;
        }
        if self.latecomers_due.take_if(|it| *it <= self.timer.due).is_some() {
            self.actions.push_back(Action::DisconnectLatecomers);
        }
        self.has_urgent_input = false;
        let deadline = self.timer.due + self.settings.tick;
        self.actions.push_back(Action::Step { is_frozen: self.is_settling(), deadline });
    }

    fn finish_step(&mut self, status: Status, now: Instant) {
        self.timer.due = self.settings.slots.start_of(self.timer.due + self.settings.tick);
        self.timer.is_armed = false;
        if !self.moves.is_empty() {
            self.advance_handover(status, now);
        }
        // A zone that is settling stays awake, or it could sleep through its timeout.
        if !status.is_idle || self.is_settling() {
            self.wake(now);
        }
    }

    fn wake(&mut self, now: Instant) {
        if self.is_asleep() {
            self.step_by(self.timer.due.max(now));
        }
    }

    /// A timer that fires soon enough is left alone. If each input replaced it, a steady stream of
    /// them would keep it from ever firing.
    fn step_by(&mut self, at: Instant) {
        if self.timer.is_armed && self.timer.due <= at {
            return;
        }
        self.timer = TickTimer { due: at, number: self.timer.number + 1, is_armed: true };
        self.actions.push_back(Action::ArmTimer { number: self.timer.number, at });
    }

    fn advance_handover(&mut self, status: Status, now: Instant) {
        match self.phase {
            Phase::Running if !status.is_settled => {
                self.phase = Phase::Settling { until: now + SETTLING_TIMEOUT };
                self.step_by(now);
            }
            Phase::Settling { until } if !status.is_settled && now < until => {}
            _ if status.has_game_calls => self.refuse_handover(true),
            _ if self.moves.iter().all(|it| *it == Move::InPlace) => {
                self.depart(Departure::Restarting, Action::Vacate(Successor::Same));
            }
            _ => {
                let load = 1 + status.players as u64;
                let chosen = self.moves.iter().find_map(|it| match it {
                    Move::To(incarnation) => Some(Successor::Chosen(*incarnation, load)),
                    Move::Away | Move::InPlace => None,
                });
                let successor = chosen.unwrap_or(Successor::Another(load));
                self.depart(Departure::HandedOver, Action::Vacate(successor));
            }
        }
    }

    fn refuse_handover(&mut self, has_game_calls: bool) {
        self.moves.clear();
        self.actions.push_back(Action::RefuseHandover { has_game_calls });
        self.resume();
    }

    fn review(&mut self, is_in_use: bool, now: Instant) {
        let deadline = self.last_occupied + self.settings.empty_timeout;
        if is_in_use || !self.is_asleep() || now < deadline {
            self.actions.push_back(Action::ArmReview(deadline.max(now + REVIEW_INTERVAL)));
        } else if self.settings.is_instance {
            self.depart(Departure::Released, Action::Release);
        } else {
            self.depart(Departure::Unloaded, Action::Vacate(Successor::Nobody));
        }
    }

    fn depart(&mut self, departure: Departure, action: Action<M>) {
        self.phase = Phase::Stopping(departure);
        self.actions.push_back(action);
    }

    fn stay(&mut self, now: Instant) {
        if matches!(self.phase, Phase::Stopping(Departure::Unloaded | Departure::Released)) {
            self.actions.push_back(Action::ArmReview(now + REVIEW_INTERVAL));
            self.resume();
        } else {
            self.refuse_handover(false);
        }
    }

    fn resume(&mut self) {
        self.phase = Phase::Running;
        self.actions.extend(self.held_back.drain(..).map(Action::Admit));
    }
}
