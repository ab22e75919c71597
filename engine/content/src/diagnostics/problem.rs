use std::fmt;

use zoned_ids::Name;

/// A refusal travels in a header, so it lists only this many problems.
const MAX_LISTED: usize = 10;

/// Something wrong with a world's files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Whether the world can run all the same.
    pub severity: Severity,
    /// The file, under the path that the world was given by.
    pub file: String,
    /// Line and column, from 1. A problem with the file as a whole has none.
    pub position: Option<(usize, usize)>,
    /// The definition, zone, placement or portal concerned.
    pub id: Option<Name>,
    /// What is wrong and with what, and the likely fix.
    pub message: String,
}

/// How bad a [`Problem`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The world does not load.
    Error,
    /// The world loads, but may not do what its author meant.
    Warning,
}

impl Problem {
    pub(crate) fn with_file(severity: Severity, file: &str, message: impl Into<String>) -> Self {
        Self { severity, file: file.to_owned(), position: None, id: None, message: message.into() }
    }

    /// The file, with the line and column if there are any.
    pub(super) fn place(&self) -> String {
        match self.position {
            Some((line, column)) => format!("{}:{line}:{column}", self.file),
            None => self.file.clone(),
        }
    }
}

/// The first few of `problems`, each on a new line.
pub(crate) fn listing(problems: &[Problem]) -> String {
    let listed = problems.iter().take(MAX_LISTED).map(|it| format!("\n{it}"));
    let more = (problems.len() > MAX_LISTED).then(|| "\nzoned check lists the rest".into());
    listed.chain(more).collect()
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

/// One line in the form that editors and terminals turn into a link.
impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}", self.place(), self.severity, self.message)
    }
}
