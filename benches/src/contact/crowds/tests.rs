//! Each workload, cut short, passes as it is and fails when the engine leaves out work.

use zoned_contact::{Options, Target};

use super::*;
use crate::contact::engine::{Engine, Zoned};
use crate::contact::trial::Trial;
use crate::timings::Side;

type Omission = (&'static str, fn(&mut Trial<Zoned>));

const OMISSIONS: [Omission; 4] = [
    ("no body is pushed", |trial| push_by(trial, 0.0)),
    ("a third of each push is made", |trial| push_by(trial, 0.33)),
    ("a tenth of the bodies meet no other", |trial| {
        for &id in trial.engine.ids.iter().step_by(10) {
            trial.engine.world.bodies_mut().clear_profile(id).unwrap();
        }
    }),
    ("a hundredth of the bodies are not moved", |trial| {
        for &id in trial.engine.ids.iter().step_by(100) {
            trial.engine.world.withdraw(Target::Body(id)).unwrap();
        }
    }),
];

const NO_WALLS: Omission = ("there are no walls", |trial| {
    let walls = std::mem::take(&mut trial.scenario.walls);
    trial.engine = Zoned::new(&trial.scenario);
    trial.scenario.walls = walls;
});

const NO_GIANT: Omission = ("the giant meets nobody", |trial| {
    let giant = *trial.engine.ids.last().unwrap();
    trial.engine.world.bodies_mut().clear_profile(giant).unwrap();
});

fn push_by(trial: &mut Trial<Zoned>, push_out_fraction: f32) {
    let options = Options { push_out_fraction, ..Options::default() };
    trial.engine = Zoned::with_options(&trial.scenario, options);
}

fn failures(crowd: &Crowd, ticks: [usize; 2], omit: fn(&mut Trial<Zoned>)) -> Vec<&'static str> {
    let mut trial = Trial::new((crowd.scenario)());
    omit(&mut trial);
    trial.run(ticks[0]);
    trial.measure(ticks[1]);
    let claims = crowd.claims(&trial.audit);
    claims.into_iter().filter(|(holds, _)| !holds).map(|(_, claim)| claim).collect()
}

/// `ticks` are those to warm up and those to measure.
fn assert_notices(crowd: &Crowd, ticks: [usize; 2], more: &[Omission]) {
    assert_eq!(failures(crowd, ticks, |_| ()), [""; 0]);
    for (name, omit) in OMISSIONS.iter().chain(more) {
        assert_ne!(failures(crowd, ticks, *omit), [""; 0], "it passes although {name}");
    }
}

#[test]
fn crowd_notices_work_left_out() {
    assert_notices(&PLAIN, [20, 10], &[]);
}

#[test]
fn crowd_fast_notices_work_left_out() {
    assert_notices(&FAST, [20, 10], &[]);
}

#[test]
fn crowd_boxes_notices_work_left_out() {
    assert_notices(&BOXES, [20, 10], &[]);
}

#[test]
fn crowd_streets_notices_work_left_out() {
    assert_notices(&STREETS, [20, 10], &[NO_WALLS]);
}

#[test]
fn tenfold_notices_work_left_out() {
    assert_notices(&TENFOLD, [10, 2], &[]);
}

#[test]
fn giant_notices_work_left_out() {
    assert_notices(&GIANT, [150, 10], &[NO_GIANT]);
}

#[test]
fn pillars_notices_work_left_out() {
    assert_notices(&PILLARS, [20, 10], &[NO_WALLS]);
}

#[test]
fn sparse_notices_work_left_out() {
    // The bodies start 100 units apart, and take this long to meet.
    assert_notices(&SPARSE, [400, 200], &[]);
}
