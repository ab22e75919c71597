use super::Archive;

/// Every later version must still read this.
const VERSION_1: &str = include_str!("version-1.jsonl");

fn refusal(file: impl AsRef<[u8]>) -> String {
    Archive::read(file.as_ref()).unwrap_err().to_string()
}

/// The same world as this version writes it.
fn current() -> String {
    let mut written = Vec::new();
    Archive::read(VERSION_1.as_bytes()).unwrap().write(&mut written).unwrap();
    String::from_utf8(written).unwrap()
}

#[test]
fn a_file_is_written_as_it_was_read() {
    // A zone's replies to operators are now values like any other.
    let reply = r#"{"cell":{"kind":"instance","owner":"town","map":" requests","name":"ticket-1","revision":1,"value":"{\"v\":1,\"reset\":2}"}}"#;
    let mut expected =
        Vec::from_iter(VERSION_1.lines().map(|line| match line.split_once(",\"replies") {
            Some((zone, _)) if line.starts_with("{\"zone") => format!("{zone}}}}}"),
            _ => line.replace("export\":1", "export\":3"),
        }));
    expected.insert(7, reply.into());
    *expected.last_mut().unwrap() = "{\"end\":11,\"xxh3\":\"".into();
    assert!(current().starts_with(&expected.join("\n")), "{}", current());
    let archive = Archive::read(current().as_bytes()).unwrap();
    assert_eq!(archive.to_string(), "characters: 2, records: 3, zones: 3, feed entries: 2");
}

#[test]
fn no_changed_character_goes_unnoticed() {
    let file = current().into_bytes();
    for index in 0..file.trim_ascii().len() {
        for change in [1, 3] {
            let mut changed = file.clone();
            changed[index] ^= change;
            assert!(Archive::read(&changed[..]).is_err(), "byte {index}");
        }
    }
    assert_eq!(
        refusal(current().replace("gold\\\":10", "gold\\\":90")),
        "is damaged: its checksum does not match its contents"
    );
}

#[test]
fn an_editor_may_have_saved_it() {
    for clean in [VERSION_1.to_owned(), current()] {
        let saved = format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n"));
        for file in [&saved, clean.trim_end()] {
            let read = Archive::read(file.as_bytes()).unwrap();
            assert_eq!(read, Archive::read(VERSION_1.as_bytes()).unwrap());
        }
    }
}

#[test]
fn no_part_of_a_file_passes_for_the_whole() {
    for length in 0..VERSION_1.trim_end().len() {
        assert!(Archive::read(&VERSION_1.as_bytes()[..length]).is_err(), "{length} bytes");
    }
    assert_eq!(refusal(VERSION_1.replace("{\"end\":10}\n", "")), "is cut short after line 11");
}

#[test]
fn other_files_are_named_for_what_they_are() {
    assert_eq!(refusal(""), "is not an export of zoned: it is empty");
    assert_eq!(refusal("REDIS0011"), "is not an export of zoned");
    assert!(refusal([0x1f, 0x8b, 8]).contains("compressed"));
    assert!(refusal([0xff, 0xfe, b'{', 0]).contains("UTF-16"));
    assert_eq!(
        refusal("{\"zoned_export\":4}"),
        "is an export of version 4, and this version of zoned reads only up to 3"
    );
}

#[test]
fn damage_is_named_with_its_line() {
    for (sound, damaged, expected) in [
        ("{\"feed\":{\"id\":9,\"value\":\"nine\"}}\n", "", "11: it counts 10 items, not 9"),
        ("{\"end\":10}", "{\"end\":10}\n{\"end\":10}", "13: it follows the end"),
        ("\"id\":10", "\"id\":11", "11: the feed has a gap before it"),
        ("\"id\":10", "\"id\":9", "11: another line names the same thing"),
        ("\"player\":\"a:b%3A é\"", "\"player\":\"ann\"", "5: another line names the same thing"),
        ("\"revision\":4", "\"revision\":0", "7: its revision, epoch or id is out of range"),
        ("\"epoch\":7", "\"epoch\":7,\"colour\":1", "3: unknown field `colour`"),
        ("[\"party\",\"red\"]", "null", "2: an instance must have a holder"),
        ("ticket-1", "ticket\\n1", "3: a request id spans lines"),
        ("1798180000000", "null", "1: invalid type: null"),
        ("AP8K", "A?8K", "2: bad base64"),
    ] {
        let message = refusal(VERSION_1.replace(sound, damaged));
        assert!(message.starts_with(&format!("is damaged at line {expected}")), "{message}");
    }
}
