//! The store's steps as Lua scripts.

use std::sync::LazyLock;

use redis::{Script, ScriptInvocation};

use crate::{RESERVATION_MS, SEAT_HOLD_MS, STRAY_AFTER_MS};

/// One script, with the libraries that it uses before it.
pub(super) struct Step {
    script: LazyLock<Script>,
    /// Whether anyone may be told of what it wrote. Such a step waits for replicas, and its loss
    /// counts as a change of history.
    pub(super) must_last: bool,
}

impl Step {
    /// A call for the world whose keys start with `root`. The step's own arguments follow.
    pub(super) fn call(&self, root: &str) -> ScriptInvocation<'_> {
        self.script.arg((root, self.must_last))
    }
}

fn assemble(libraries: &str, step: &str) -> Script {
    Script::new(&format!(
        "local SEAT_HOLD_MS, RESERVATION_MS, STRAY_AFTER_MS = \
         {SEAT_HOLD_MS}, {RESERVATION_MS}, {STRAY_AFTER_MS}\n\
         {}{libraries}local function step()\n{step}end\n{}",
        include_str!("lua/prelude.lua"),
        include_str!("lua/epilogue.lua"),
    ))
}

macro_rules! steps {
    (
        must_last: $must_last:literal;
        $($name:ident = $file:literal $(with $($library:literal)+)?;)*
    ) => {$(
        pub(super) static $name: Step = Step {
            script: LazyLock::new(|| assemble(
                concat!($($(include_str!(concat!("lua/", $library, ".lua"))),+)?),
                include_str!(concat!("lua/", $file, ".lua")),
            )),
            must_last: $must_last,
        };
    )*};
}

steps! {
    must_last: true;
    CLAIM = "claim" with "nodes";
    VACATE = "vacate" with "nodes";
    PROVIDE = "provide" with "nodes" "seats";
    RELEASE = "release" with "nodes" "seats";
    ENTER = "enter" with "nodes" "seats";
    ERASE = "erase";
    COMMIT = "commit";
    TRANSFER = "commit" with "nodes" "seats";
}

steps! {
    must_last: false;
    CONNECT = "connect" with "nodes";
    RENEW = "renew" with "nodes";
    DIRECTORY = "directory" with "nodes";
    ROUTE = "route" with "nodes";
    STRAYS = "strays" with "nodes";
    QUARANTINE = "quarantine" with "nodes";
    CHECKPOINT = "checkpoint";
    CHARACTER = "character";
    LOAD = "load";
    READ = "read";
    FEED = "feed";
    EXPORT_START = "export_start" with "export";
    EXPORT_PAGE = "export_page" with "export";
    EXPORT_CHANGES = "export_changes" with "export";
    IMPORT_START = "import_start" with "nodes";
    IMPORT_PAGE = "import_page";
}
