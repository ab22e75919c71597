use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use zoned_ids::Name;

use super::encoding::decode_xml;
use super::model::{Model, ModelError};
use super::source::Source;
use super::syntax::{self, Node};
use super::{Draft, Value};
use crate::{Problem, Severity, Vocabulary};

/// One parsed file, or a zone file that was made from an editor's.
pub(crate) struct Document {
    source: Rc<Source>,
    /// A second file that some values come from. Its offsets follow those of the first.
    appendix: Option<Rc<Source>>,
    root: Option<Node>,
    /// What a glTF file holds in place of a root.
    model: Option<Rc<Model>>,
    is_restated: bool,
    adopted: RefCell<Vec<Problem>>,
    /// The names that it may use, if its world is known.
    pub(super) vocabulary: OnceCell<Arc<Vocabulary>>,
}

impl Document {
    /// Parses `bytes` in the syntax that the name `file` or their start shows.
    pub(crate) fn parse(file: &str, bytes: &[u8]) -> Self {
        let decoded = decode_xml(bytes);
        let bytes = decoded.as_ref().map_or(bytes, String::as_bytes);
        let utf8 = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let source = Source::new(file, String::from_utf8_lossy(utf8).into_owned());
        let unreadable = |offset, message: &str| {
            Err(syntax::SyntaxError { offset, message: format!("{message}; save it as UTF-8") })
        };
        let parsed = match (bytes, std::str::from_utf8(utf8)) {
            ([0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, ..] | [_, 0, ..], _) => {
                unreadable(0, "the file is UTF-16")
            }
            (_, Err(error)) => unreadable(error.valid_up_to(), "the file is not UTF-8"),
            (_, Ok(text)) => syntax::parse(file, text),
        };
        let root = parsed.map_err(|it| source.report(Severity::Error, it.offset, None, it.message));
        Self::new(Rc::new(source), root.ok())
    }

    /// A glTF file. Its text is the model in a form that needs no other file.
    pub(super) fn of_model(file: &str, model: Result<Model, ModelError>) -> Self {
        let mut source = Source::new(file, model.as_ref().map(Model::text).unwrap_or_default());
        source.has_lines = false;
        let report = |fault| source.report(Severity::Error, 0, None, format!("the level {fault}"));
        let model = model.map_err(report).ok().map(Rc::new);
        Self { model, ..Self::new(Rc::new(source), None) }
    }

    pub(crate) fn model(&self) -> Option<&Rc<Model>> {
        self.model.as_ref()
    }

    fn new(source: Rc<Source>, root: Option<Node>) -> Self {
        let (adopted, vocabulary) = Default::default();
        Self { source, appendix: None, root, model: None, is_restated: false, adopted, vocabulary }
    }

    /// A document that holds `draft` with the keys of the table `additions`, and whose problems go
    /// to the files that those come from.
    pub(crate) fn restated(&self, draft: Option<Draft>, additions: Option<&Value<'_>>) -> Self {
        let root = draft.map(|mut draft| {
            for (key, value) in additions.and_then(Value::entries).unwrap_or_default() {
                let offset = self.appendix_start() + value.offset();
                match value.json().unwrap_or_default() {
                    serde_json::Value::Array(items) if items.iter().all(|it| it.is_object()) => {
                        items.into_iter().for_each(|item| draft.push(key, item, offset));
                    }
                    other => draft.set(key, other, offset),
                }
            }
            draft.into_node()
        });
        let appendix = additions.map(|it| it.document.source.clone());
        Self { appendix, is_restated: true, ..Self::new(self.source.clone(), root) }
    }

    pub(crate) fn text(&self) -> &str {
        &self.source.text
    }

    pub(crate) fn is_restated(&self) -> bool {
        self.is_restated
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.source.has_errors()
    }

    /// Whether it has so many errors that long lists need not be read to their end.
    pub(crate) fn has_too_many_errors(&self) -> bool {
        self.source.has_too_many_errors()
    }

    pub(crate) fn file(&self) -> &str {
        &self.source.file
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
        [self.source.take_problems(), self.adopted.take()].concat()
    }

    /// Takes over the problems of a document that stands in for a part of this one.
    pub(crate) fn adopt_problems(&self, other: &Self) {
        self.adopted.borrow_mut().extend(other.take_problems());
    }

    pub(crate) fn report(
        &self,
        severity: Severity,
        offset: usize,
        id: Option<Name>,
        message: String,
    ) {
        let (source, offset) = self.locate(offset);
        source.report(severity, offset, id, message);
    }

    /// The offset of a problem's line and column.
    pub(crate) fn offset(&self, position: (usize, usize)) -> Option<usize> {
        self.source.offset(position)
    }

    /// The file and line of `offset`.
    pub(super) fn place(&self, offset: usize) -> String {
        let (source, offset) = self.locate(offset);
        match source.has_lines {
            true => format!("{}:{}", source.file, source.line(offset)),
            false => source.file.clone(),
        }
    }

    fn locate(&self, offset: usize) -> (&Source, usize) {
        let in_appendix = self.appendix.as_deref().zip(offset.checked_sub(self.appendix_start()));
        in_appendix.unwrap_or((&self.source, offset))
    }

    fn appendix_start(&self) -> usize {
        self.source.text.len() + 1
    }
}
