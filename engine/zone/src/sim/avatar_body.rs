use glam::Vec3;
use zoned_content::ReportSettings;
use zoned_ids::Name;

use super::causes::Displacement;
use super::ground::{Flight, ReportQueue};
use super::mover::Mover;
use crate::io::Intent;
use crate::records::Viewpoint;

/// How long a correction keeps its tag, so that a client which looks once a frame cannot miss it.
const TAG_SECONDS: f32 = 0.5;

/// A body that a client steers.
#[derive(Debug)]
pub(crate) struct AvatarBody {
    pub(super) mover: Mover,
    /// Which records say what is solid for it, and what it can touch.
    pub(super) viewpoint: Viewpoint,
    /// The number of the last steer.
    pub(super) steered: u32,
    pub(super) reporting: Reporting,
    /// What the game calls the last move that the server made to it, and for how many more seconds.
    correction_tag: Option<(Name, f32)>,
    /// Whether it stands still and takes no portal, because it is on its way to another zone.
    pub(super) is_held: bool,
    /// The move that its client asked for in the last step, whatever came of it.
    pub(super) own_step: Vec3,
    pub(super) displacement: Displacement,
    /// What another player has made it touch, which it sets off only by walking on into it.
    pub(super) deferred_touches: Vec<Touched>,
    /// Whether it came back to where it had been standing.
    pub(super) is_returning: bool,
}

/// How a body stands with its client's reports.
#[derive(Clone, Debug, Default)]
pub(super) struct Reporting {
    /// The number of the last report that was not taken as it was.
    pub(super) corrected: u32,
    /// How far it may still walk, in world units.
    pub(super) allowance: f32,
    /// The height from which it may jump: where it last stood, or how far it has come down since.
    pub(super) footing: f32,
    /// During a step: where it starts, and where it ends if nothing is in its way.
    pub(super) way: Option<[Vec3; 2]>,
    /// These two are kept only in a 3D level.
    pub(super) queue: ReportQueue,
    pub(super) flight: Flight,
}

/// An object or a portal, by its index in the map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Touched {
    Object(usize),
    Portal(usize),
}

impl AvatarBody {
    pub(super) fn new(
        mover: Mover,
        viewpoint: Viewpoint,
        footing: f32,
        is_returning: bool,
    ) -> Self {
        Self {
            mover: Mover { intent: Intent::Stop, ..mover },
            viewpoint,
            steered: 0,
            reporting: Reporting { footing, ..Reporting::default() },
            correction_tag: None,
            is_held: false,
            own_step: Vec3::ZERO,
            displacement: Displacement::default(),
            deferred_touches: Vec::new(),
            is_returning,
        }
    }

    pub(crate) fn mover(&self) -> &Mover {
        &self.mover
    }

    pub(crate) fn viewpoint(&self) -> Viewpoint {
        self.viewpoint
    }

    pub(crate) fn steered(&self) -> u32 {
        self.steered
    }

    pub(crate) fn corrected(&self) -> u32 {
        self.reporting.corrected
    }

    pub(crate) fn correction_tag(&self) -> Option<&Name> {
        self.correction_tag.as_ref().map(|(tag, _)| tag)
    }

    pub(crate) fn tag_correction(&mut self, tag: Name) {
        self.correction_tag = Some((tag, TAG_SECONDS));
    }

    pub(super) fn age_correction_tag(&mut self, seconds: f32) {
        // Checked before it ages, so that a frame shows it however long a tick is.
        self.correction_tag.take_if(|(_, left)| *left <= 0.0);
        if let Some((_, left)) = &mut self.correction_tag {
            *left -= seconds;
        }
    }

    /// Game code has moved it. A client that reports its position must not walk it back.
    pub(crate) fn note_move_by_game(&mut self) {
        self.correction_tag = None;
        self.correct();
    }

    pub(crate) fn footing(&self) -> f32 {
        self.reporting.footing
    }

    pub(crate) fn set_footing(&mut self, height: f32) {
        self.reporting.land(height);
    }

    pub(crate) fn is_held(&self) -> bool {
        self.is_held
    }

    /// Stands where it is for a new client, and forgets what the last one asked for.
    pub(crate) fn take_over(&mut self, viewpoint: Viewpoint) {
        let Reporting { footing, flight, .. } = self.reporting;
        *self = Self::new(self.mover.clone(), viewpoint, footing, true);
        self.reporting.flight = flight;
    }

    pub(crate) fn set_viewpoint(&mut self, viewpoint: Viewpoint) {
        self.viewpoint = viewpoint;
    }

    pub(crate) fn set_held(&mut self, is_held: bool) {
        self.is_held = is_held;
    }

    pub(crate) fn steer(&mut self, number: u32, intent: Intent) {
        self.steered = number;
        self.mover.intent = intent;
        if !matches!(intent, Intent::Report { .. }) {
            self.reporting.queue.clear();
        }
    }

    pub(crate) fn stop(&mut self) {
        self.steer(self.steered, Intent::Stop);
    }

    /// Adds a tick's walking to what it may still walk, and returns that.
    pub(super) fn earn_allowance(&mut self, rules: &ReportSettings, seconds: f32) -> f32 {
        let (speed, most_seconds) = (self.mover.speed, seconds + rules.burst_ms as f32 / 1000.0);
        let allowance = &mut self.reporting.allowance;
        *allowance = (*allowance + speed * seconds).min(speed * most_seconds);
        *allowance
    }

    /// Has it set off `object` when it walks on into it.
    pub(crate) fn defer_touch(&mut self, object: usize) {
        self.deferred_touches.push(Touched::Object(object));
    }

    /// Drops the report being followed, if there is one, and tells the client so.
    pub(super) fn correct(&mut self) {
        if matches!(self.mover.intent, Intent::Report { .. }) {
            self.reporting.corrected = self.steered;
            self.stop();
        }
    }
}

impl Reporting {
    pub(super) fn land(&mut self, footing: f32) {
        self.footing = footing;
        self.flight = Flight::default();
    }

    /// How far up the report being followed takes the body in this step.
    pub(super) fn rise(&self) -> f32 {
        self.way.map_or(0.0, |[start, end]| end.y - start.y)
    }
}
