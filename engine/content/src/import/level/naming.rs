//! What the conventions of Godot, Unreal, Unity and Blender say in a node's name.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::diagnostics::pattern;
use crate::import::words::{mentions, words};

/// `.001`, ` (1)`, `_2` or `2`.
static COPY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\s*\(\d+\)|[._ -]?\d+)+$"));

static GODOT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)[-_$](col|colonly|convcol|convcolonly|noimp|navmesh|occonly)([._ ]*\d+| \(\d+\))*$",
    )
});

static UNREAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^U(CX|BX|SP|CP)_"));

static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)[-_. ]?(collision|collider)s?$"));

/// Unity's coarser copies of a mesh.
static COARSE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)_LOD[1-9]$"));

/// A mesh around the whole level would catch whoever falls out of it.
static SKY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(sm_)?sky[-_ ]?(box|dome|sphere)?[._ ]*\d*$"));

/// What a name says of a node's mesh.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Mark {
    #[default]
    None,
    /// It is collision, and may also be what players see.
    Visible { is_convex: bool },
    /// It is collision, and stands in for another mesh.
    Proxy { is_convex: bool },
    /// It stops nobody.
    Passable,
    /// Neither it nor anything below it is in the game.
    Absent,
}

impl Mark {
    pub(super) fn of(name: &str) -> Self {
        if let Some(suffix) = GODOT.captures(name) {
            match &*suffix[1].to_lowercase() {
                "col" => Self::Visible { is_convex: false },
                "convcol" => Self::Visible { is_convex: true },
                "colonly" => Self::Proxy { is_convex: false },
                "convcolonly" => Self::Proxy { is_convex: true },
                "noimp" => Self::Absent,
                _ => Self::Passable,
            }
        } else if UNREAL.is_match(name) {
            Self::Proxy { is_convex: true }
        } else if mentions(name, &["nocollision", "nocollider"])
            || COARSE.is_match(name)
            || SKY.is_match(name)
        {
            Self::Passable
        } else if mentions(name, &["collision", "collider"]) {
            let is_negation = |word: &String| ["no", "non", "without"].contains(&&**word);
            let is_negated = words(name).iter().any(is_negation);
            if is_negated { Self::Passable } else { Self::Proxy { is_convex: false } }
        } else {
            Self::None
        }
    }

    pub(super) fn is_collision(self) -> bool {
        matches!(self, Self::Visible { .. } | Self::Proxy { .. })
    }

    pub(super) fn is_convex(self) -> bool {
        matches!(self, Self::Visible { is_convex: true } | Self::Proxy { is_convex: true })
    }
}

/// A name without what marks it as a copy or as collision.
pub(in crate::import) fn class_of(name: &str) -> String {
    let name = GODOT.replace(name, "");
    let name = UNREAL.replace(&name, "");
    let name = COPY.replace(&name, "");
    COPY.replace(&WORD.replace(&name, ""), "").trim().to_owned()
}

/// The names that the mesh may have for which a [`Mark::Proxy`] of this name stands in.
pub(super) fn originals_of(name: &str) -> [String; 3] {
    let bare = UNREAL.replace(&GODOT.replace(name, ""), "").into_owned();
    // Unreal numbers the hulls of one mesh, and Blender puts its numbers after Godot's suffixes.
    let unnumbered = bare.rsplit_once('_').filter(|(_, it)| it.parse::<u32>().is_ok());
    let unnumbered = unnumbered.map_or(&*bare, |(it, _)| it).to_owned();
    let number = COPY.find(name).map_or("", |it| it.as_str());
    let stem = GODOT.replace(&name[..name.len() - number.len()], "");
    [WORD.replace(&stem, "").into_owned() + number, bare, unnumbered]
}
