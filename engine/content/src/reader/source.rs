use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use zoned_objects::Name;

use crate::{Problem, Severity};

/// The most problems that are listed for one file.
const MAX_PROBLEMS: usize = 1000;

/// A file's text and the problems found in it so far.
pub(super) struct Source {
    pub(super) file: String,
    pub(super) text: String,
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
            problems: RefCell::default(),
            unlisted: Cell::default(),
        }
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
        let mut problems = self.problems.borrow_mut();
        if problems.len() < MAX_PROBLEMS {
            let problem = Problem { id, ..Problem::with_file(severity, &self.file, &message) };
            problems.insert((self.text.floor_char_boundary(offset), message), problem);
        } else if self.unlisted.get() != Some(Severity::Error) {
            self.unlisted.set(Some(severity));
        }
    }

    /// Whether it is refused already, and no further problem would be listed.
    pub(super) fn is_hopeless(&self) -> bool {
        self.unlisted.get() == Some(Severity::Error)
    }

    /// The problems from the top of the file down.
    pub(super) fn take_problems(&self) -> Vec<Problem> {
        // A whole file may be one line, so each column is counted on from the last.
        let (mut counted_to, mut column) = (0, 1);
        let placed = self.problems.take().into_iter().map(|((offset, _), problem)| {
            let line = self.line(offset);
            if counted_to < self.line_offsets[line - 1] {
                (counted_to, column) = (self.line_offsets[line - 1], 1);
            }
            column += self.text[std::mem::replace(&mut counted_to, offset)..offset].chars().count();
            Problem { position: Some((line, column)), ..problem }
        });
        let message = format!("there are more problems than these {MAX_PROBLEMS}");
        placed
            .chain(self.unlisted.take().map(|it| Problem::with_file(it, &self.file, message)))
            .collect()
    }
}
