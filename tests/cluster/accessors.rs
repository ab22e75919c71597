//! `zoned schemas --accessors`. Each client's own tests compile and run the files that it writes.

use std::fs;
use std::path::Path;

use crate::harness::{run, zoned};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const WORLD: &str = "services/zoned/worlds/demo";

/// With `ZONED_WRITE_DOCS` set, it brings the clients' copies up to date.
#[tokio::test]
async fn the_accessors_that_the_clients_test_are_those_that_the_command_writes() {
    let folder = tempfile::tempdir().unwrap();
    let languages = "csharp,gdscript,typescript";
    let mut command = zoned(&["schemas", "--accessors", languages, "--world", WORLD]);
    command.arg(folder.path()).env("ZONED_TEST_GAME", "menagerie").current_dir(ROOT);
    let written = run(&mut command).await;
    assert_eq!(written.stdout.lines().count(), 3, "{written:?}");

    for file in written.stdout.lines().map(Path::new) {
        let kept = Path::new(ROOT).join(match file.extension().unwrap().to_str().unwrap() {
            "cs" => "clients/csharp/tests/Generated/ZonedFields.cs",
            "gd" => "clients/godot/tests/generated/zoned_fields.gd",
            _ => "clients/js/test/generated/zoned-fields.ts",
        });
        if std::env::var_os("ZONED_WRITE_DOCS").is_some() {
            fs::copy(file, &kept).unwrap();
        }
        assert_eq!(fs::read_to_string(file).unwrap(), fs::read_to_string(kept).unwrap());
    }
}

#[tokio::test]
async fn a_binary_without_a_game_says_so_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = zoned(&["schemas", "--accessors", "csharp", "--world", WORLD]);
    run(command.arg(folder.path()).current_dir(ROOT))
        .await
        .assert_fails(1, "your game's own binary");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
