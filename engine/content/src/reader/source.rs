use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use zoned_ids::Name;

use crate::{Problem, Severity};

/// The most problems that are listed for one file.
const MAX_PROBLEMS: usize = 1000;

/// A file's text and the problems found in it so far.
pub(super) struct Source {
    pub(super) file: String,
    pub(super) text: String,
    /// Whether the text is the author's own, so that a line in it means something to them.
    pub(super) has_lines: bool,
    line_offsets: Vec<usize>,
    /// By offset and message, so that a fault that many tiles share is listed once.
    problems: RefCell<BTreeMap<(usize, String), Problem>>,
    /// The worst of the problems that did not fit.
    unlisted: Cell<Option<Severity>>,
}

impl Source {
    pub(super) fn new(file: &str, text: String) -> Self {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset + 1);
        Self {
            file: file.to_owned(),
            line_offsets: std::iter::once(0).chain(line_ends).collect(),
            text,
            has_lines: true,
            problems: RefCell::default(),
            unlisted: Cell::default(),
        }
    }

    pub(super) fn line(&self, offset: usize) -> usize {
        self.line_offsets.partition_point(|&start| start <= offset)
    }

    /// The offset of a problem's line and column.
    pub(super) fn offset(&self, (line, column): (usize, usize)) -> Option<usize> {
        let start = *self.line_offsets.get(line.checked_sub(1)?)?;
        Some(start + self.text[start..].char_indices().nth(column.checked_sub(1)?)?.0)
    }

    pub(super) fn report(
        &self,
        severity: Severity,
        offset: usize,
        id: Option<Name>,
        message: String,
    ) {
        let mut problems = self.problems.borrow_mut();
        if problems.len() < MAX_PROBLEMS {
            let problem = Problem { id, ..Problem::with_file(severity, &self.file, &message) };
            problems.insert((self.text.floor_char_boundary(offset), message), problem);
        } else if self.unlisted.get() != Some(Severity::Error) {
            self.unlisted.set(Some(severity));
        }
    }

    pub(super) fn has_errors(&self) -> bool {
        self.problems.borrow().values().any(|it| it.severity == Severity::Error)
    }

    /// Whether it is refused already, and no further problem would be listed.
    pub(super) fn has_too_many_errors(&self) -> bool {
        self.unlisted.get() == Some(Severity::Error)
    }

    /// The problems from the top of the file down.
    pub(super) fn take_problems(&self) -> Vec<Problem> {
        // A whole file may be one line, so each column is counted on from the last.
        let (mut counted_to, mut column) = (0, 1);
        let placed = self.problems.take().into_iter().map(|((offset, _), problem)| {
            let line = self.line(offset);
            if counted_to < self.line_offsets[line - 1] {
                counted_to = self.line_offsets[line - 1];
                column = 1;
            }
            column += self.text[std::mem::replace(&mut counted_to, offset)..offset].chars().count();
            Problem { position: self.has_lines.then_some((line, column)), ..problem }
        });
        let message = format!("there are more problems than these {MAX_PROBLEMS}");
        placed
            .chain(self.unlisted.take().map(|it| Problem::with_file(it, &self.file, message)))
            .collect()
    }
}
