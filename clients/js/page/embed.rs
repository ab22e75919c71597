//! The page that `zoned dev` serves, with the JavaScript client that it runs on.
//!
//! This crate is internal to zoned, and carries no promise of its own: depend on `zoned`.

macro_rules! embed {
    ($($path:literal,)*) => {
        &[("/", include_str!("index.html")), $(($path, include_str!(concat!("..", $path)))),*]
    };
}

/// Each file's path in a URL, and its text.
pub static FILES: &[(&str, &str)] = embed![
    "/page/art/figures.js",
    "/page/art/floors.js",
    "/page/art/ground.js",
    "/page/art/items.js",
    "/page/art/landmarks.js",
    "/page/art/paint.js",
    "/page/art/props.js",
    "/page/art/terrain.js",
    "/page/camera.js",
    "/page/captions.js",
    "/page/controls.js",
    "/page/dom.js",
    "/page/hud.css",
    "/page/hud.js",
    "/page/icon.svg",
    "/page/items.js",
    "/page/main.js",
    "/page/meter.js",
    "/page/minimap.js",
    "/page/stage.js",
    "/page/style.css",
    "/page/words.js",
    "/src/client.js",
    "/src/emitter.js",
    "/src/error.js",
    "/src/index.js",
    "/src/names.js",
    "/src/session/connection.js",
    "/src/session/messages.js",
    "/src/session/outbox.js",
    "/src/session/session.js",
    "/src/view/clock.js",
    "/src/view/objects.js",
    "/src/view/path.js",
    "/src/view/prediction.js",
    "/src/view/shapes.js",
    "/src/view/slide.js",
    "/src/view/view.js",
    "/src/wire/cursor.js",
    "/src/wire/decode.js",
    "/src/wire/frame.js",
    "/src/wire/items.js",
    "/src/wire/replica.js",
];

#[cfg(test)]
mod tests {
    use std::path::Path;

    #[test]
    fn every_file_that_a_browser_loads_is_embedded() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let mut paths = vec![root.join("page"), root.join("src")];
        while let Some(path) = paths.pop() {
            if path.is_dir() {
                paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            } else if path.extension().is_some_and(|it| it == "js" || it == "css" || it == "svg") {
                let mut listed = super::FILES.iter().map(|(url, _)| root.join(&url[1..]));
                assert!(listed.any(|it| it == path), "add {} to FILES", path.display());
            }
        }
    }
}
