//! What a game says and hears, and its protobuf form.

use glam::Vec2;
use zoned_proto::v1 as proto;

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
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Intent {
    /// Not at all.
    Stop,
    /// This way: at full speed for a length of 1 or more, slower for less.
    Direction(Vec2),
    /// Straight to this point.
    Target(Vec2),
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
    pub(crate) fn hello(&self, resume_login: &str) -> proto::Hello {
        proto::Hello {
            protocol_version: zoned_proto::PROTOCOL_VERSION,
            credential: Some(match self.clone() {
                Self::Token(token) => proto::hello::Credential::Token(token),
                Self::Name(name) => proto::hello::Credential::Name(name),
            }),
            resume_login: resume_login.to_owned(),
        }
    }
}

impl Intent {
    pub(crate) fn encode(self) -> Option<proto::steer::Intent> {
        // JSON has no form for infinity or NaN.
        let finite = |it: f32| if it.is_nan() { 0.0 } else { it.clamp(-1e30, 1e30) };
        let vector = |it: Vec2| proto::Vector { x: finite(it.x), z: finite(it.y) };
        match self {
            Self::Stop => None,
            Self::Direction(direction) => Some(proto::steer::Intent::Direction(vector(direction))),
            Self::Target(target) => Some(proto::steer::Intent::Target(vector(target))),
        }
    }
}

impl Event {
    pub(crate) fn decode(proto::Event { id, placement, player, reason }: proto::Event) -> Self {
        let given = |text: String| Some(text).filter(|text| !text.is_empty());
        Self { id, placement: given(placement), player: given(player), reason: given(reason) }
    }
}
