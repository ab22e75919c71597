use std::time::Duration;

use zoned_client::Vec2;

pub(super) const USAGE: &str = "walk X Z, use PLACEMENT [VERB [PAYLOAD]], look, reset, wait MS";

/// One line of a script.
#[derive(Debug, PartialEq)]
pub(super) enum Command {
    Walk(Vec2),
    Use { placement: String, verb: Option<String>, payload: String },
    Look,
    Reset,
    Wait(Duration),
}

impl Command {
    /// A blank line is no command.
    pub(super) fn parse(line: &str) -> Result<Option<Self>, String> {
        let coordinate = |word: &str| {
            word.parse()
                .ok()
                .filter(|it: &f32| it.is_finite())
                .ok_or_else(|| format!("{word:?} is not a coordinate"))
        };
        let words: Vec<_> = line.trim_start_matches('\u{feff}').split_whitespace().collect();
        if let ["use", names @ ..] = &*words {
            names.iter().take(2).try_for_each(|name| {
                zoned_objects::check_name(name).map_err(|it| format!("a name {it}"))
            })?;
        }
        Ok(Some(match *words {
            [] => return Ok(None),
            ["walk", x, z] => Self::Walk(Vec2::new(coordinate(x)?, coordinate(z)?)),
            ["use", placement, ref rest @ ..] => Self::Use {
                placement: placement.into(),
                verb: rest.first().map(|&verb| verb.into()),
                payload: rest.get(1..).unwrap_or_default().join(" "),
            },
            ["look"] => Self::Look,
            ["reset"] => Self::Reset,
            ["wait", ms] => {
                let parsed =
                    ms.parse().map_err(|_| format!("{ms:?} is not a number of milliseconds"));
                Self::Wait(Duration::from_millis(parsed?))
            }
            _ => return Err(format!("expected one of: {USAGE}")),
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
    }

    #[test]
    fn a_bad_line_says_what_is_wrong() {
        for (line, message) in [
            ("walk NaN 1", "\"NaN\" is not a coordinate"),
            ("wait -1", "\"-1\" is not a number of milliseconds"),
            ("look around", "expected one of"),
            (&format!("use {}", "x".repeat(99_999)), "a name is longer"),
        ] {
            assert!(Command::parse(line).unwrap_err().starts_with(message), "{line}");
        }
    }
}
