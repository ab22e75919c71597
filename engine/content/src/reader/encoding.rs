//! The encodings beside UTF-8 in which Tiled opens XML.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::diagnostics::pattern;

static DECLARES_LATIN_1: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i)^<\?xml[^>]*encoding\s*=\s*["'](iso[-_]?8859-1|latin-?1)["']"#)
});

/// The text of XML that is in UTF-16, or is not UTF-8 and declares that it is Latin-1.
///
/// A world's sources keep the decoded text under its old declaration, so valid UTF-8 always wins.
pub(super) fn decode_xml(bytes: &[u8]) -> Option<String> {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = bytes.as_chunks().0.iter().map(|it| unit(*it)).collect();
        Some(String::from_utf16(&units).ok()?.trim_start_matches('\u{feff}').to_owned())
    };
    match bytes {
        [0xff, 0xfe, b'<', 0, ..] | [b'<', 0, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, 0, b'<', ..] | [0, b'<', ..] => utf16(u16::from_be_bytes),
        [b'<', ..] if std::str::from_utf8(bytes).is_err() => {
            let text: String = bytes.iter().copied().map(char::from).collect();
            DECLARES_LATIN_1.is_match(&text).then_some(text)
        }
        _ => None,
    }
}
