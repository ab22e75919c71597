//! Calls the pure zone on the watchdog's threads, and records each call.

use std::panic::{AssertUnwindSafe, resume_unwind};
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::sync::OwnedSemaphorePermit;
use zoned_zone::{Checkpoint, Input, Outputs, Start, Zone, recording_header};

use super::bad_hooks::BadHooks;
use super::gauges::Stopwatch;
use super::shared::Shared;
use crate::ending::{Crash, Ending};
use crate::host::{Host, Recorder};
use crate::storage::ZoneStore;

const LOST: &str = "an actor ends when its zone does not come back from a call";

/// A zone with the inputs that wait for it. Whatever may run the game's hooks is an `async` method
/// here. After an error from one the zone is gone, and the actor must end.
pub(super) struct Engine {
    host: Arc<Host>,
    shared: Arc<Shared>,
    /// `None` while another thread has it.
    core: Option<Box<Core>>,
    recorder: Recorder,
    bad_hooks: BadHooks,
    /// Given back by a step and not by a decision, so that they bound a whole tick's inputs.
    permits: Vec<OwnedSemaphorePermit>,
    inputs_since_step: usize,
}

/// What goes to the game's thread for a call. The buffers come back, so that their memory is used
/// again.
struct Core {
    zone: Zone,
    recorder: Recorder,
    inputs: Vec<Input>,
    /// A step and the decision after it are hashed apart, so each has outputs of its own.
    step_outputs: Outputs,
    decision_outputs: Outputs,
}

/// What the caller of a step needs beyond its outputs.
pub(super) struct Stepped {
    pub(super) stopwatch: Stopwatch,
    pub(super) has_decided: bool,
    /// Those that the step took, and the decisions since the last one.
    pub(super) input_count: usize,
}

impl Engine {
    pub(super) async fn start(
        host: Arc<Host>,
        shared: Arc<Shared>,
        zone_store: Arc<ZoneStore>,
        start: Start,
    ) -> Result<Self, Ending> {
        let recorder = host.recordings.take(shared.name());
        recorder.write(|| recording_header(&shared.levels().world().sources, &start));
        let (games, levels) = (host.games.clone(), shared.levels().clone());
        let last_left_over = start.journal.iter().map(|(id, _)| *id).max();
        let starting = move || {
            let game = games(&start.name);
            Zone::start(&levels, start, game)
        };
        let started = host.watchdog.run(shared.name(), shared.levels().world(), starting).await?;
        let core = Core {
            zone: started.map_err(Crash::Start)?,
            recorder: recorder.clone(),
            inputs: Vec::new(),
            step_outputs: Outputs::default(),
            decision_outputs: Outputs::default(),
        };
        let bad_hooks = BadHooks { zone_store, running: core.zone.running_entry(), last_left_over };
        let core = Some(Box::new(core));
        Ok(Self {
            host,
            shared,
            core,
            recorder,
            bad_hooks,
            permits: Vec::new(),
            inputs_since_step: 0,
        })
    }

    pub(super) fn zone(&self) -> &Zone {
        &self.core.as_ref().expect(LOST).zone
    }

    pub(super) fn has_inputs(&self) -> bool {
        !self.core.as_ref().expect(LOST).inputs.is_empty()
    }

    /// Queues an input for the next step or decision.
    pub(super) fn push(&mut self, input: Input, permit: Option<OwnedSemaphorePermit>) {
        self.core.as_mut().expect(LOST).inputs.push(input);
        self.permits.extend(permit);
        self.inputs_since_step += 1;
    }

    /// The outputs of the last step and of the last decision, in that order. The caller empties
    /// them after each call.
    pub(super) fn outputs(&mut self) -> [&mut Outputs; 2] {
        let core = self.core.as_mut().expect(LOST);
        [&mut core.step_outputs, &mut core.decision_outputs]
    }

    /// Steps, and decides the requests that the step has left. It decides only once, or a game that
    /// answers each call with another would keep the thread for ever.
    pub(super) async fn step(
        &mut self,
        now_ms: u64,
        is_frozen: bool,
        mut stopwatch: Stopwatch,
    ) -> Result<Stepped, Ending> {
        let input_count = std::mem::take(&mut self.inputs_since_step);
        let stepping = move |core: &mut Core| {
            core.step(now_ms, is_frozen, &mut stopwatch);
            let has_decided = core.zone.has_new_requests();
            if has_decided {
                core.decide(now_ms);
            }
            Stepped { stopwatch, has_decided, input_count }
        };
        let stepped = self.call(stepping).await?;
        self.permits.clear();
        Ok(stepped)
    }

    pub(super) async fn decide(&mut self, now_ms: u64) -> Result<(), Ending> {
        self.call(move |core| core.decide(now_ms)).await
    }

    /// The last checkpoint and the snapshot of a zone that is about to stop. A replay would not
    /// take them, so the recording ends here even if the zone goes on.
    pub(super) async fn save(&mut self) -> Result<(Checkpoint, Vec<u8>), Ending> {
        self.recorder.stop();
        self.call(|core| (core.zone.last_checkpoint(), core.zone.snapshot())).await
    }

    /// What follows a failure is boxed, or every call would carry room for its store calls.
    async fn call<T: Send + 'static>(
        &mut self,
        call: impl FnOnce(&mut Core) -> T + Send + 'static,
    ) -> Result<T, Ending> {
        let mut core = self.core.take().expect(LOST);
        let (zone, world) = (self.shared.name(), self.shared.levels().world());
        let running = self.host.watchdog.run(zone, world, move || (call(&mut core), core));
        match AssertUnwindSafe(running).catch_unwind().await {
            Ok(Ok((answer, core))) => {
                self.core = Some(core);
                Ok(answer)
            }
            Ok(Err(hang)) => {
                Box::pin(self.bad_hooks.after_hang(&self.host)).await;
                Err(hang)
            }
            Err(panic) => {
                Box::pin(self.bad_hooks.after_panic(&self.host)).await;
                resume_unwind(panic)
            }
        }
    }
}

impl Drop for Engine {
    /// A thread that has hung still holds the core's clone of the recorder.
    fn drop(&mut self) {
        self.recorder.stop();
    }
}

impl Core {
    /// The zone freezes and thaws only here, because a recording notes that with each step.
    fn step(&mut self, now_ms: u64, is_frozen: bool, stopwatch: &mut Stopwatch) {
        let Self { zone, recorder, inputs, step_outputs: outputs, .. } = self;
        zone.set_frozen(is_frozen);
        recorder.write(|| zone.record_inputs(now_ms, inputs));
        stopwatch.restart();
        zone.step_marking(now_ms, inputs.drain(..), outputs, &mut |it| stopwatch.end_phase(it));
        recorder.write(|| zone.record_result(outputs));
    }

    fn decide(&mut self, now_ms: u64) {
        let Self { zone, recorder, inputs, decision_outputs: outputs, .. } = self;
        recorder.write(|| zone.record_decision(now_ms, inputs));
        zone.decide(now_ms, inputs.drain(..), outputs);
        recorder.write(|| zone.record_result(outputs));
    }
}
