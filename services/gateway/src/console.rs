//! The operators' page. Its files hold no data, so they need no token.

use crate::page::Page;

macro_rules! files {
    ($($name:literal),*) => {
        &[
            ("/", include_str!("../console/index.html")),
            $((concat!("/console/", $name), include_str!(concat!("../console/", $name)))),*
        ]
    };
}

pub(crate) const FILES: Page = files![
    "api.js",
    "dom.js",
    "icon.svg",
    "main.js",
    "nodes.js",
    "player.js",
    "style.css",
    "zone.js"
];
