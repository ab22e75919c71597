use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use zoned_objects::Name;

use super::Value;
use super::syntax::{self, Node};
use crate::{Problem, Severity, Vocabulary};

/// One parsed file and the problems found in it so far.
pub(crate) struct Document {
    file: String,
    text: String,
    line_offsets: Vec<usize>,
    root: Option<Node>,
    problems: RefCell<Vec<Problem>>,
    /// The names that it may use, if its world is known.
    pub(super) vocabulary: OnceCell<Arc<Vocabulary>>,
}

impl Document {
    /// Parses `bytes` as TOML if `file` is named so, and otherwise as JSON.
    pub(crate) fn parse(file: &str, bytes: &[u8]) -> Self {
        let utf8 = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let text = String::from_utf8_lossy(utf8).into_owned();
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let mut document = Self {
            file: file.to_owned(),
            line_offsets: std::iter::once(0).chain(line_ends).collect(),
            text,
            root: None,
            problems: RefCell::default(),
            vocabulary: OnceCell::new(),
        };

        let unreadable = |offset, message: &str| {
            Err(syntax::SyntaxError { offset, message: format!("{message}; save it as UTF-8") })
        };
        let parsed = match (bytes, std::str::from_utf8(utf8)) {
            ([0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, ..] | [_, 0, ..], _) => {
                unreadable(0, "the file is UTF-16")
            }
            (_, Err(error)) => unreadable(error.valid_up_to(), "the file is not UTF-8"),
            (_, Ok(text)) if file.ends_with(".toml") => {
                syntax::parse_toml(text).map_err(|it| it.quoting(text))
            }
            (_, Ok(text)) => syntax::parse_json(text).map_err(|it| it.quoting(text)),
        };
        match parsed {
            Ok(root) => document.root = Some(root),
            Err(error) => document.report(Severity::Error, error.offset, None, error.message),
        }
        document
    }

    pub(crate) fn file(&self) -> &str {
        &self.file
    }

    /// From now on, only these layers, tags and world states may be named.
    pub(crate) fn hold_to(&self, vocabulary: &Arc<Vocabulary>) {
        self.vocabulary.get_or_init(|| vocabulary.clone());
    }

    /// The top value, unless the file could not be parsed.
    pub(crate) fn root(&self) -> Option<Value<'_>> {
        Some(Value::root(self, self.root.as_ref()?))
    }

    /// The problems from the top of the file down.
    pub(crate) fn take_problems(&self) -> Vec<Problem> {
        let mut problems = self.problems.take();
        problems.sort_by_key(|problem| (problem.file != self.file, problem.position));
        problems
    }

    /// Takes over the problems of a document that stands in for a part of this one.
    pub(crate) fn adopt_problems(&self, other: &Self) {
        self.problems.borrow_mut().extend(other.take_problems());
    }

    pub(super) fn line(&self, offset: usize) -> usize {
        self.line_offsets.partition_point(|&start| start <= offset)
    }

    pub(super) fn report(
        &self,
        severity: Severity,
        offset: usize,
        id: Option<Name>,
        message: String,
    ) {
        let line = self.line(offset);
        let before = &self.text[self.line_offsets[line - 1]..self.text.floor_char_boundary(offset)];
        let position = Some((line, before.chars().count() + 1));
        let problem = Problem { position, id, ..Problem::with_file(severity, &self.file, message) };
        self.problems.borrow_mut().push(problem);
    }
}
