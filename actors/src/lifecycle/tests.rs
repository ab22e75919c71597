use super::Action::*;
use super::*;

const TICK_MS: u64 = 50;
const EMPTY_TIMEOUT_MS: u64 = 3000;

const EMPTY: Status = Status { players: 0, is_idle: true, is_settled: true, has_game_calls: false };
const SETTLED: Status = Status { players: 2, is_idle: false, ..EMPTY };
const COMMITTING: Status = Status { is_settled: false, ..SETTLED };
const CALLING: Status = Status { has_game_calls: true, ..COMMITTING };

type Did = (u64, Action<&'static str>);

/// A driver in virtual time, whose engine always leaves the zone in `status`.
struct Rig {
    lifecycle: Lifecycle<&'static str>,
    origin: Instant,
    now_ms: u64,
    status: Status,
    is_in_use: bool,
    /// How long the next step takes, and whether a decision follows it.
    next_step_ms: u64,
    next_step_decides: bool,
    /// Every timer that has yet to fire, with its time. A real one cannot be taken back either.
    timers: Vec<(u64, Option<u64>)>,
    /// The actions other than arming a timer, each with its time.
    log: Vec<Did>,
}

impl Rig {
    fn start(status: Status, expected: &[&str], is_instance: bool) -> Self {
        let origin = Instant::now();
        let settings = Settings {
            tick: Duration::from_millis(TICK_MS),
            slots: Slots::new(origin, Duration::from_millis(1)),
            empty_timeout: Duration::from_millis(EMPTY_TIMEOUT_MS),
            is_instance,
        };
        let expected = expected.iter().copied().map(Name::from).collect();
        let mut rig = Self {
            lifecycle: Lifecycle::start(settings, expected, status.is_idle, origin),
            origin,
            now_ms: 0,
            status,
            is_in_use: status.players > 0,
            next_step_ms: 0,
            next_step_decides: false,
            timers: Vec::new(),
            log: Vec::new(),
        };
        rig.act();
        rig
    }

    /// A static zone, 10 ms after its start.
    fn running(status: Status) -> Self {
        let mut rig = Self::start(status, &[], false);
        rig.run_until(10);
        rig
    }

    /// A zone that froze for a handover at 50 ms, 10 ms later.
    fn settling(status: Status) -> Self {
        let mut rig = Self::running(status);
        rig.tell(Event::HandOver(Move::Away, status));
        assert_eq!(rig.run_until(60), [rig.step(50), rig.frozen_step(50)]);
        rig
    }

    fn at(&self, ms: u64) -> Instant {
        self.origin + Duration::from_millis(ms)
    }

    fn ms(&self, at: Instant) -> u64 {
        (at - self.origin).as_millis() as u64
    }

    fn step(&self, ms: u64) -> Did {
        (ms, Step { is_frozen: false, deadline: self.at(ms + TICK_MS) })
    }

    fn frozen_step(&self, ms: u64) -> Did {
        (ms, Step { is_frozen: true, deadline: self.at(ms + TICK_MS) })
    }

    fn tell(&mut self, event: Event<&'static str>) -> Vec<Action<&'static str>> {
        self.handle(event);
        self.log.drain(..).map(|(_, action)| action).collect()
    }

    /// Fires the timers that are due by `end_ms`.
    fn run_until(&mut self, end_ms: u64) -> Vec<Did> {
        self.timers.sort();
        while self.timers.first().is_some_and(|(at_ms, _)| *at_ms <= end_ms) {
            let (at_ms, number) = self.timers.remove(0);
            self.now_ms = self.now_ms.max(at_ms);
            let review = Event::ReviewDue { is_in_use: self.is_in_use };
            self.handle(number.map_or(review, Event::Timer));
            self.timers.sort();
        }
        self.now_ms = self.now_ms.max(end_ms);
        std::mem::take(&mut self.log)
    }

    /// Like `run_until`, leaving out the steps.
    fn outcomes_until(&mut self, end_ms: u64) -> Vec<Did> {
        let mut log = self.run_until(end_ms);
        log.retain(|(_, action)| !matches!(action, Step { .. }));
        log
    }

    fn handle(&mut self, event: Event<&'static str>) {
        self.lifecycle.handle(event, self.at(self.now_ms));
        self.act();
    }

    fn act(&mut self) {
        while let Some(action) = self.lifecycle.next_action() {
            match action {
                ArmTimer { number, at } => self.timers.push((self.ms(at), Some(number))),
                ArmReview(at) => self.timers.push((self.ms(at), None)),
                Step { .. } => {
                    self.log.push((self.now_ms, action));
                    self.now_ms += std::mem::take(&mut self.next_step_ms);
                    let stepped = Event::Stepped {
                        had_players: self.status.players > 0,
                        has_decided: std::mem::take(&mut self.next_step_decides),
                        status: self.status,
                    };
                    self.lifecycle.handle(stepped, self.at(self.now_ms));
                }
                action => self.log.push((self.now_ms, action)),
            }
        }
    }
}

#[test]
fn a_zone_that_was_handed_over_steps_as_soon_as_its_players_are_back() {
    let mut rig = Rig::start(SETTLED, &["ann", "bob"], false);
    assert_eq!(rig.tell(Event::NewWork("join")), [Admit("join")]);
    rig.tell(Event::PlayerArrived("ann".into()));
    rig.tell(Event::PlayerArrived("a stranger".into()));
    assert_eq!(rig.tell(Event::Input(Urgency::Urgent)), []);
    assert_eq!(rig.run_until(30), []);

    rig.tell(Event::PlayerArrived("bob".into()));
    assert_eq!(rig.run_until(125), [rig.step(30), rig.step(80)]);
}

#[test]
fn gathering_ends_without_a_player_who_is_late() {
    let mut rig = Rig::start(SETTLED, &["ann"], false);
    assert_eq!(rig.run_until(170), [rig.step(120), rig.step(170)]);
    assert!(!rig.run_until(2000).iter().any(|(_, it)| *it == DisconnectLatecomers));
    assert_eq!(rig.run_until(2070), [(2020, DisconnectLatecomers), rig.step(2020), rig.step(2070)]);
}

#[test]
fn an_idle_zone_sleeps_and_wakes_no_sooner_than_its_next_tick() {
    let mut rig = Rig::start(EMPTY, &[], false);
    assert_eq!(rig.run_until(500), []);
    rig.tell(Event::Input(Urgency::Normal));
    assert_eq!(rig.run_until(510), [rig.step(500)]);
    assert!(rig.lifecycle.is_asleep());

    rig.tell(Event::Input(Urgency::Normal));
    assert_eq!(rig.run_until(1000), [rig.step(550)]);
}

#[test]
fn a_slow_step_shifts_no_tick_and_a_stall_piles_up_none() {
    let mut rig = Rig::running(SETTLED);
    rig.next_step_ms = 30;
    assert_eq!(rig.run_until(100), [rig.step(50), rig.step(100)]);
    rig.next_step_ms = 420;
    assert_eq!(rig.run_until(640), [rig.step(150), rig.step(570), rig.step(620)]);
}

#[test]
fn one_decision_serves_all_the_inputs_before_it_and_moves_no_tick() {
    let mut rig = Rig::running(SETTLED);
    assert_eq!(rig.tell(Event::Input(Urgency::Normal)), []);
    for _ in 0..2 {
        assert_eq!(rig.tell(Event::Input(Urgency::Urgent)), [QueueDecision]);
        assert_eq!(rig.tell(Event::Input(Urgency::Urgent)), []);
        assert_eq!(rig.tell(Event::DecisionDue), [Decide]);
    }
    assert_eq!(rig.run_until(60), [rig.step(50)]);
}

#[test]
fn a_decision_whose_inputs_a_step_has_taken_is_not_made() {
    let mut rig = Rig::running(SETTLED);
    rig.tell(Event::Input(Urgency::Urgent));
    rig.run_until(60);
    assert_eq!(rig.tell(Event::DecisionDue), []);
}

#[test]
fn a_tick_that_is_due_takes_the_place_of_a_decision_and_is_taken_once() {
    let mut rig = Rig::running(SETTLED);
    rig.tell(Event::Input(Urgency::Urgent));
    rig.now_ms = 55;
    assert_eq!(rig.tell(Event::DecisionDue), [rig.step(50).1]);
    assert_eq!(rig.run_until(100), [rig.step(100)]);
}

#[test]
fn a_step_follows_each_decision_even_in_an_empty_zone() {
    let mut rig = Rig::running(EMPTY);
    rig.tell(Event::Input(Urgency::Normal));
    rig.next_step_decides = true;
    assert_eq!(rig.run_until(70), [rig.step(10), rig.step(60)]);

    rig.tell(Event::Input(Urgency::Urgent));
    assert_eq!(rig.tell(Event::DecisionDue), [Decide]);
    assert_eq!(rig.run_until(500), [rig.step(110)]);
}

#[test]
fn a_step_follows_the_last_decision_before_a_handover() {
    let mut rig = Rig::running(SETTLED);
    rig.tell(Event::HandOver(Move::Away, SETTLED));
    rig.next_step_decides = true;
    let vacate = (50, Vacate(Successor::Another(3)));
    assert_eq!(rig.run_until(50), [rig.step(50), rig.frozen_step(50), vacate]);
}

#[test]
fn a_settled_zone_moves_after_its_next_step_and_a_sleeping_one_at_once() {
    let mut rig = Rig::running(SETTLED);
    assert_eq!(rig.tell(Event::HandOver(Move::Away, SETTLED)), []);
    assert_eq!(rig.run_until(50), [rig.step(50), (50, Vacate(Successor::Another(3)))]);
    assert_eq!(rig.tell(Event::Departed), [End(Departure::HandedOver)]);

    let mut rig = Rig::running(EMPTY);
    assert_eq!(rig.tell(Event::HandOver(Move::InPlace, EMPTY)), [Vacate(Successor::Same)]);
    assert_eq!(rig.tell(Event::Departed), [End(Departure::Restarting)]);
}

#[test]
fn a_chosen_node_wins_over_any_node_and_over_a_restart() {
    let mut rig = Rig::running(SETTLED);
    for to in [Move::InPlace, Move::Away, Move::To(7)] {
        rig.tell(Event::HandOver(to, SETTLED));
    }
    assert_eq!(rig.outcomes_until(50), [(50, Vacate(Successor::Chosen(7, 3)))]);
}

#[test]
fn an_unsettled_zone_freezes_and_moves_when_its_last_commit_is_answered() {
    let mut rig = Rig::settling(COMMITTING);
    assert_eq!(rig.tell(Event::NewWork("request")), []);
    rig.status = SETTLED;
    assert_eq!(rig.tell(Event::Input(Urgency::Urgent)), []);
    assert_eq!(rig.run_until(60), [rig.frozen_step(60), (60, Vacate(Successor::Another(3)))]);
    assert_eq!(rig.tell(Event::Departed), [End(Departure::HandedOver)]);
}

#[test]
fn a_stream_of_inputs_does_not_keep_a_settling_zone_from_stepping() {
    let mut rig = Rig::settling(COMMITTING);
    rig.status = SETTLED;
    rig.tell(Event::Input(Urgency::Normal));
    let first_timer = rig.lifecycle.timer.number;
    for urgency in [Urgency::Movement, Urgency::Normal, Urgency::Urgent] {
        rig.now_ms += 1;
        rig.tell(Event::Input(urgency));
    }
    let vacate = Vacate(Successor::Another(3));
    assert_eq!(rig.tell(Event::Timer(first_timer)), [rig.frozen_step(60).1, vacate]);
}

#[test]
fn steering_does_not_make_a_settling_zone_step_faster() {
    let mut rig = Rig::settling(COMMITTING);
    rig.tell(Event::Input(Urgency::Movement));
    assert_eq!(rig.run_until(100), [rig.frozen_step(100)]);
}

#[test]
fn a_handover_waits_a_second_for_the_commits_of_clients() {
    let mut rig = Rig::settling(COMMITTING);
    assert_eq!(rig.outcomes_until(1050), [(1050, Vacate(Successor::Another(3)))]);
}

#[test]
fn a_handover_of_an_idle_zone_times_out_on_an_admission_that_never_ends() {
    let entering = Status { is_settled: false, ..EMPTY };
    let mut rig = Rig::running(entering);
    rig.tell(Event::HandOver(Move::Away, entering));
    assert_eq!(rig.outcomes_until(1010), [(1010, Vacate(Successor::Another(1)))]);
}

#[test]
fn open_calls_of_the_game_make_a_handover_fail_after_a_second() {
    let mut rig = Rig::settling(CALLING);
    rig.tell(Event::NewWork("message"));
    let refusal = RefuseHandover { has_game_calls: true };
    assert_eq!(rig.outcomes_until(1050), [(1050, refusal), (1050, Admit("message"))]);
    assert_eq!(rig.run_until(1150), [rig.step(1100), rig.step(1150)]);
}

#[test]
fn a_zone_that_the_store_did_not_take_resumes_with_what_it_held_back_in_order() {
    let mut rig = Rig::settling(COMMITTING);
    rig.tell(Event::NewWork("join"));
    rig.tell(Event::NewWork("leave"));
    rig.status = SETTLED;
    assert_eq!(rig.outcomes_until(100), [(100, Vacate(Successor::Another(3)))]);

    let refusal = RefuseHandover { has_game_calls: false };
    assert_eq!(rig.tell(Event::DepartureFailed), [refusal, Admit("join"), Admit("leave")]);
    assert_eq!(rig.tell(Event::Input(Urgency::Urgent)), [QueueDecision]);
    assert_eq!(rig.run_until(200), [rig.step(150), rig.step(200)]);
}

#[test]
fn a_static_zone_unloads_once_it_has_been_empty_for_long_enough() {
    let mut rig = Rig::running(SETTLED);
    rig.run_until(1000);
    rig.status = EMPTY;
    rig.is_in_use = false;
    assert_eq!(rig.outcomes_until(9000), [(4000, Vacate(Successor::Nobody))]);
    assert_eq!(rig.tell(Event::Departed), [End(Departure::Unloaded)]);
}

#[test]
fn an_instance_is_released_and_tries_again_if_the_store_refuses() {
    let mut rig = Rig::start(EMPTY, &[], true);
    assert_eq!(rig.run_until(3000), [(3000, Release)]);
    assert_eq!(rig.tell(Event::DepartureFailed), []);
    assert_eq!(rig.run_until(9000), [(3250, Release)]);
    assert_eq!(rig.tell(Event::Departed), [End(Departure::Released)]);
}

#[test]
fn a_zone_without_players_stays_while_someone_is_entering_or_a_commit_is_open() {
    let mut rig = Rig::running(EMPTY);
    rig.is_in_use = true;
    assert_eq!(rig.run_until(9000), []);

    let mut rig = Rig::running(Status { players: 0, ..CALLING });
    assert_eq!(rig.outcomes_until(9000), []);
}
