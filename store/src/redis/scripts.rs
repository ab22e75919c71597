//! The Lua scripts. Each names every key that it touches, and all of those lie in one slot.

use std::sync::LazyLock;

use redis::Script;

macro_rules! scripts {
    ($($name:ident = $($file:literal)+;)*) => {$(
        pub(super) static $name: LazyLock<Script> = LazyLock::new(|| {
            Script::new(concat!($(include_str!(concat!("lua/", $file, ".lua"))),+))
        });
    )*};
}

scripts! {
    EXECUTE = "execute";
    JOIN = "history" "join";
    ACCEPT = "history" "accept";
    EXPORT = "export";
    REPLACE = "replace";
}
