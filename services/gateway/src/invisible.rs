//! Finds the characters that would let one name look like another.

use icu_properties::props::{
    CanonicalCombiningClass, DefaultIgnorableCodePoint, Emoji, EmojiModifier, EmojiPresentation,
    ExtendedPictographic, GeneralCategory, JoiningType,
};
use icu_properties::{CodePointMapData, CodePointSetData};

const NON_JOINER: char = '\u{200C}';
const JOINER: char = '\u{200D}';
const AS_EMOJI: char = '\u{FE0F}';
const KEYCAP: char = '\u{20E3}';

/// Unicode counts these as symbols, but they are drawn blank.
const BLANK_SYMBOLS: [char; 3] = ['\u{2800}', '\u{FFFC}', '\u{1D159}'];

/// The first character of `name` that cannot be seen, or cannot be told from one space.
pub(crate) fn first(name: &str) -> Option<char> {
    classify(name).find_map(|(character, is_invisible)| is_invisible.then_some(character))
}

/// `name` with each such character written out, as in `ann<200B>`.
pub(crate) fn spelt_out(name: &str) -> String {
    let spell = |(character, is_invisible): (char, bool)| {
        if is_invisible { format!("<{:04X}>", u32::from(character)) } else { character.into() }
    };
    classify(name).map(spell).collect()
}

/// Each character, with whether it is invisible where it stands.
fn classify(name: &str) -> impl Iterator<Item = (char, bool)> {
    name.char_indices().map(move |(index, character)| {
        let (before, after) = (&name[..index], &name[index + character.len_utf8()..]);
        let is_invisible = match character {
            // A web page shows any run of spaces as one.
            ' ' => before.ends_with(' '),
            // The ideographic space is plainly wider, and usual in Japanese names.
            '\u{3000}' => false,
            NON_JOINER => !follows_virama(before) && !parts_joined_letters(before, after),
            JOINER => !follows_virama(before) && !joins_emoji(before, after),
            AS_EMOJI => !makes_emoji(before, after),
            _ => is_blank(character),
        };
        (character, is_invisible)
    })
}

fn is_blank(character: char) -> bool {
    character.is_whitespace()
        || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
        || CodePointMapData::<GeneralCategory>::new().get(character) == GeneralCategory::Format
        || BLANK_SYMBOLS.contains(&character)
}

/// In the scripts of India, either joiner there chooses how two consonants are drawn.
fn follows_virama(before: &str) -> bool {
    let classes = CodePointMapData::<CanonicalCombiningClass>::new();
    before.ends_with(|it| classes.get(it) == CanonicalCombiningClass::Virama)
}

/// Whether the letters on both sides would otherwise be joined, as in Persian.
fn parts_joined_letters(before: &str, after: &str) -> bool {
    let joining = |it| CodePointMapData::<JoiningType>::new().get(it);
    let is_letter = |it: &JoiningType| *it != JoiningType::Transparent;
    let previous = before.chars().rev().map(joining).find(is_letter);
    let next = after.chars().map(joining).find(is_letter);
    matches!(previous, Some(JoiningType::DualJoining | JoiningType::LeftJoining))
        && matches!(next, Some(JoiningType::DualJoining | JoiningType::RightJoining))
}

fn joins_emoji(before: &str, after: &str) -> bool {
    let is_picture = |it| CodePointSetData::new::<ExtendedPictographic>().contains(it);
    let is_style = |it| it == AS_EMOJI || CodePointSetData::new::<EmojiModifier>().contains(it);
    before.trim_end_matches(is_style).ends_with(is_picture) && after.starts_with(is_picture)
}

/// Whether the character before would otherwise be drawn as text.
fn makes_emoji(before: &str, after: &str) -> bool {
    before.ends_with(|it: char| {
        CodePointSetData::new::<Emoji>().contains(it)
            && !CodePointSetData::new::<EmojiPresentation>().contains(it)
            && (!it.is_ascii() || after.starts_with(KEYCAP))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_seen_is_found_wherever_it_stands() {
        let unseen = "\u{200B}\u{200C}\u{200D}\u{2060}\u{FEFF}\u{AD}\u{34F}\u{202E}\u{2066}\u{200E}\
                      \u{3164}\u{115F}\u{FE00}\u{FE0F}\u{E0041}\u{A0}\u{2009}\u{2028}\u{2800}\u{FFF9}";
        for it in unseen.chars() {
            for name in
                [format!("{it}ann"), format!("a{it}nn"), format!("ann{it}"), format!("7{it}")]
            {
                assert_eq!(first(&name), Some(it), "{name:?}");
            }
        }
        assert_eq!(first("ann  lee"), Some(' '));
        assert_eq!(first("می\u{200C}\u{200C}ر"), Some(NON_JOINER));
        assert_eq!(spelt_out("a\u{200B}nn"), "a<200B>nn");
    }

    #[test]
    fn names_in_any_script_and_emoji_pass() {
        for name in [
            "Ann the Red",
            "Zoe\u{308}",
            "山田\u{3000}太郎",
            "علی\u{200C}رضا",
            "ශ්\u{200D}රී",
            "\u{2764}\u{FE0F}",
            "1\u{FE0F}\u{20E3}",
            "\u{1F469}\u{1F3FD}\u{200D}\u{1F680}",
            "\u{1F3F3}\u{FE0F}\u{200D}\u{1F308}",
        ] {
            assert_eq!(first(name), None, "{name:?}");
        }
    }
}
