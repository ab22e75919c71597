//! What a game says and hears, and its protobuf form.

use glam::{Vec2, Vec3};
use zoned_proto::v1 as proto;
use zoned_wire::Replica;
use zoned_wire::{ItemUpdate, ItemView};

/// As many as a hello may name.
const MAX_KNOWN_DOCUMENTS: usize = 64;

/// Who the player is.
#[derive(Clone)]
#[non_exhaustive]
pub enum Credential {
    /// A JWT from the studio's backend.
    Token(String),
    /// A name, which only `zoned dev` and an insecure gateway accept.
    Name(String),
}

/// How the player wants to move. A vector is (X, Z).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Intent {
    /// Not at all.
    #[default]
    Stop,
    /// This way: at full speed for a length of 1 or more, slower for less.
    Direction(Vec2),
    /// Straight to this point.
    Target(Vec2),
    /// To where the game's own character controller has put it, as far as its speed and the walls
    /// allow. When [`OwnView::corrected`](crate::OwnView::corrected) changes, they did not.
    Report {
        /// Where it stands.
        position: Vec3,
        /// Which way it faces. Without one, the way that it moved.
        yaw: Option<f32>,
    },
}

#[derive(Clone, Default)]
pub(crate) struct Steer {
    pub(crate) number: u32,
    pub(crate) intent: Intent,
    /// The zone that the intent's place lies in, if it has one.
    pub(crate) zone: String,
}

/// A message from the game's server code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GameMessage {
    /// What the game calls it.
    pub kind: String,
    /// Whatever the game put there.
    pub payload: Vec<u8>,
}

/// An object's record after an interaction, which is durable.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Interacted {
    /// Its object state.
    pub state: String,
    /// Its value.
    pub value: i32,
    /// Its revision.
    pub revision: u64,
}

/// Something that happened, named by content or by game code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// Its name.
    pub id: String,
    /// The object concerned.
    pub placement: Option<String>,
    /// Who caused it, if they are in view.
    pub player: Option<String>,
    /// Why, for an event that reports a refusal, such as `zoned.portal_refused`.
    pub reason: Option<String>,
}

impl Credential {
    pub(crate) fn hello(&self, resume_login: &str, replica: &Replica) -> proto::Hello {
        let known = replica.documents().take(MAX_KNOWN_DOCUMENTS);
        proto::Hello {
            protocol_version: zoned_proto::PROTOCOL_VERSION,
            credential: Some(match self.clone() {
                Self::Token(token) => proto::hello::Credential::Token(token),
                Self::Name(name) => proto::hello::Credential::Name(name),
            }),
            resume_login: resume_login.to_owned(),
            known_documents: known.map(|(hash, _)| hash.to_owned()).collect(),
            wants_items: true,
            wants_patches: true,
        }
    }
}

pub(crate) fn item_update(items: proto::Items) -> serde_json::Result<ItemUpdate> {
    let proto::Items { is_first, changed, removed, is_last } = items;
    let view =
        |it: &proto::Item| Ok(ItemView::new(&it.id, &it.kind, serde_json::from_str(&it.data)?));
    let changed = changed.iter().map(view).collect::<serde_json::Result<_>>()?;
    Ok(ItemUpdate { is_first, changed, removed, is_last })
}

impl Steer {
    pub(crate) fn encode(self) -> proto::Steer {
        use proto::steer::Intent::{Direction, Report, Target};
        // JSON has no form for infinity or NaN.
        let finite = |it: f32| if it.is_nan() { 0.0 } else { it.clamp(-1e30, 1e30) };
        let vector = |it: Vec2| proto::Vector { x: finite(it.x), z: finite(it.y) };
        let intent = match self.intent {
            Intent::Stop => None,
            Intent::Direction(direction) => Some(Direction(vector(direction))),
            Intent::Target(target) => Some(Target(vector(target))),
            Intent::Report { position, yaw } => {
                let [x, y, z] = position.to_array().map(finite);
                Some(Report(proto::Report { x, y, z, yaw: yaw.map(finite) }))
            }
        };
        proto::Steer { number: self.number, intent, zone: self.zone }
    }
}

impl Event {
    pub(crate) fn decode(proto::Event { id, placement, player, reason }: proto::Event) -> Self {
        let given = |text: String| Some(text).filter(|text| !text.is_empty());
        Self { id, placement: given(placement), player: given(player), reason: given(reason) }
    }
}
