use std::time::Duration;

use zoned_client::Vec2;
use zoned_ids::{NameError, check_name};

pub(super) const USAGE: &str = "walk X Z, use PLACEMENT [VERB [PAYLOAD]], look, reset [ZONE], wait MS, send KIND [TEXT], messages";

/// One line of a script.
#[derive(Debug, PartialEq)]
pub(super) enum Command {
    Walk(Vec2),
    Use { placement: String, verb: Option<String>, payload: String },
    Look,
    Reset,
    ResetZone(String),
    Wait(Duration),
    Send { kind: String, text: String },
    Messages,
}

/// Why a line is no command.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum ParseError {
    #[error("{0:?} is not a coordinate")]
    NotACoordinate(String),
    #[error("{0:?} is not a number of milliseconds")]
    NotADuration(String),
    #[error("a name {0}")]
    InvalidName(#[from] NameError),
    #[error("expected one of: {USAGE}")]
    Unknown,
}

impl Command {
    /// A blank line is no command.
    pub(super) fn parse(line: &str) -> Result<Option<Self>, ParseError> {
        let coordinate = |word: &str| {
            word.parse()
                .ok()
                .filter(|it: &f32| it.is_finite())
                .ok_or_else(|| ParseError::NotACoordinate(word.into()))
        };
        let line = line.trim_start_matches('\u{feff}').trim();
        let words: Vec<_> = line.split_whitespace().collect();
        if let ["use", names @ ..] = &*words {
            names.iter().take(2).try_for_each(|name| check_name(name))?;
        }
        Ok(Some(match *words {
            [] => return Ok(None),
            ["walk", x, z] => Self::Walk(Vec2::new(coordinate(x)?, coordinate(z)?)),
            ["use", placement, ref rest @ ..] => Self::Use {
                placement: placement.into(),
                verb: rest.first().map(|&verb| verb.into()),
                payload: rest.get(1..).unwrap_or_default().join(" "),
            },
            ["send", kind, ..] => {
                // The text keeps its own spaces.
                let text = line["send".len()..].trim_start()[kind.len()..].trim_start();
                Self::Send { kind: kind.into(), text: text.into() }
            }
            ["messages"] => Self::Messages,
            ["look"] => Self::Look,
            ["reset"] => Self::Reset,
            ["reset", zone] => Self::ResetZone(zone.into()),
            ["wait", ms] => {
                let parsed = ms.parse().map_err(|_| ParseError::NotADuration(ms.into()));
                Self::Wait(Duration::from_millis(parsed?))
            }
            _ => return Err(ParseError::Unknown),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_may_come_from_any_editor() {
        assert_eq!(
            Command::parse("\u{feff} walk\t7  -5.5\r"),
            Ok(Some(Command::Walk(Vec2::new(7.0, -5.5))))
        );
        assert_eq!(Command::parse(" \r"), Ok(None));
        assert_eq!(
            Command::parse("\u{feff}send\tsay  hello,  all\r"),
            Ok(Some(Command::Send { kind: "say".into(), text: "hello,  all".into() }))
        );
    }

    #[test]
    fn a_bad_line_says_what_is_wrong() {
        for (line, message) in [
            ("walk NaN 1", "\"NaN\" is not a coordinate"),
            ("wait -1", "\"-1\" is not a number of milliseconds"),
            ("look around", "expected one of"),
            (&format!("use {}", "x".repeat(99_999)), "a name is longer"),
        ] {
            assert!(Command::parse(line).unwrap_err().to_string().starts_with(message), "{line}");
        }
    }
}
