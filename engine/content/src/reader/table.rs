use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use zoned_ids::Name;

use super::Value;
use super::syntax::{Data, Field};
use super::value::Subject;
use crate::diagnostics::nearest;
use crate::{Severity, unknown};

/// Keys and values. When dropped it reports each key that nobody asked for, so a reader asks for
/// all of its keys before it gives up on any.
pub(crate) struct Table<'a> {
    whole: Value<'a>,
    fields: &'a [Field],
    asked: RefCell<Vec<&'static str>>,
    missing: RefCell<Vec<&'static str>>,
}

/// The ids taken so far in one list, each with where it stands.
#[derive(Default)]
pub(crate) struct Ids(BTreeMap<Name, String>);

impl Ids {
    pub(crate) fn names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.0.keys().map(|id| &**id)
    }

    pub(crate) fn contains(&self, id: &str) -> bool {
        self.0.contains_key(id)
    }
}

impl<'a> Table<'a> {
    pub(super) fn new(whole: Value<'a>, fields: &'a [Field]) -> Self {
        Self { whole, fields, asked: RefCell::default(), missing: RefCell::default() }
    }

    /// The table itself, for a problem that belongs to no one key.
    pub(crate) fn whole(&self) -> &Value<'a> {
        &self.whole
    }

    /// Reads the `id` of a `kind` of thing, which must be new among `ids`. Later problems name it.
    pub(crate) fn identify(&mut self, kind: &str, ids: &mut Ids) -> Option<Name> {
        let value = self.required("id")?;
        let id = value.name()?;
        let outer = &self.whole.subject;
        let separator = if outer.description.is_empty() { "" } else { ", " };
        self.whole.subject = Rc::new(Subject {
            description: format!("{}{separator}{kind} {id:?}", outer.description),
            id: outer.id.clone().or_else(|| Some(id.clone())),
        });
        if let Some(first) = ids.0.get(&id) {
            let value = Value { node: value.node, ..self.whole.clone() };
            return value.error(format!("duplicate id, first used at {first}"));
        }
        ids.0.insert(id.clone(), value.document.place(value.node.offset));
        Some(id)
    }

    /// The value under `key`. `null` counts as absent.
    pub(crate) fn optional(&self, key: &'static str) -> Option<Value<'a>> {
        if !self.asked.borrow().contains(&key) {
            self.asked.borrow_mut().push(key);
        }
        let node = &self.fields.iter().find(|field| field.key == key)?.value;
        (!matches!(node.data, Data::Null)).then(|| Value { node, key, ..self.whole.clone() })
    }

    /// Whether `key` is here. That does not count as asking for it.
    pub(crate) fn has(&self, key: &str) -> bool {
        self.fields.iter().any(|field| field.key == key && !matches!(field.value.data, Data::Null))
    }

    pub(crate) fn required(&self, key: &'static str) -> Option<Value<'a>> {
        let value = self.optional(key);
        if value.is_none() {
            self.missing.borrow_mut().push(key);
        }
        value
    }

    /// What `read` makes of the value under `key`, if there is one.
    pub(crate) fn read<T>(
        &self,
        key: &'static str,
        read: impl FnOnce(&Value<'a>) -> Option<T>,
    ) -> Option<T> {
        read(&self.optional(key)?)
    }

    /// Like [`Self::read`], for a key that the importer writes and a zone file may not have.
    pub(crate) fn read_imported<T>(
        &self,
        key: &'static str,
        read: impl FnOnce(&Value<'a>) -> Option<T>,
    ) -> Option<T> {
        (self.whole.document.is_restated() && self.has(key)).then(|| self.read(key, read))?
    }

    /// What `read` makes of the value under `key`, which must be there.
    pub(crate) fn require<T>(
        &self,
        key: &'static str,
        read: impl FnOnce(&Value<'a>) -> Option<T>,
    ) -> Option<T> {
        read(&self.required(key)?)
    }

    /// The sound items of the list under `key`, which may be absent.
    pub(crate) fn each<T>(
        &self,
        key: &'static str,
        read: impl FnMut(&Value<'a>) -> Option<T>,
    ) -> Vec<T> {
        let items = self.read(key, Value::list).unwrap_or_default();
        items.iter().take_while(|it| !it.document.has_too_many_errors()).filter_map(read).collect()
    }

    /// Like [`Self::each`], for things whose own id is enough to find them by.
    pub(crate) fn each_apart<T>(
        &self,
        key: &'static str,
        mut read: impl FnMut(&Value<'a>) -> Option<T>,
    ) -> Vec<T> {
        self.each(key, |item| read(&item.apart()))
    }

    /// The earlier ids of the thing, oldest first. One may stand without a list.
    pub(crate) fn formerly(&self) -> Vec<Name> {
        match self.optional("formerly") {
            Some(one) if one.is_text() => Vec::from_iter(one.name()),
            _ => self.each("formerly", Value::name),
        }
    }

    /// Accepts the key that tells a text editor which JSON Schema a file follows.
    pub(crate) fn allow_schema(&self) {
        self.read("$schema", Value::text);
    }

    /// Accepts `keys` unread, where an earlier error leaves their meaning open.
    pub(crate) fn excuse(&self, keys: &[&'static str]) {
        self.asked.borrow_mut().extend(keys);
    }

    /// The one of `keys` that the table has, as its index and value.
    pub(crate) fn exactly_one(&self, keys: &[&'static str]) -> Option<(usize, Value<'a>)> {
        let found =
            keys.iter().enumerate().filter_map(|(index, key)| Some((index, self.optional(key)?)));
        let mut found: Vec<_> = found.collect();
        let misspelt = self.unasked().any(|field| nearest(&field.key, keys).is_some());
        match found.len() {
            1 => found.pop(),
            0 if misspelt => None,
            _ => self.whole.error(format!("needs exactly one of: {}", keys.join(", "))),
        }
    }

    fn unasked(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| !self.asked.borrow().contains(&field.key.as_str()))
    }
}

impl Drop for Table<'_> {
    fn drop(&mut self) {
        let error = |offset, message| self.whole.report(Severity::Error, offset, message);
        let asked = self.asked.borrow();
        #[cfg(test)]
        crate::schema_tests::note_asked(self.whole.key, &asked);
        let mut missing = self.missing.take();
        for Field { key, key_offset, .. } in
            self.unasked().take_while(|_| !self.whole.document.has_too_many_errors())
        {
            error(*key_offset, unknown("key", key, asked.iter().copied()));
            // A misspelt key is one problem, not two.
            let meant = nearest(key, &asked);
            missing.retain(|key| Some(*key) != meant);
        }
        for key in missing {
            error(self.whole.node.offset, format!("missing key {key:?}"));
        }
        let mut seen = BTreeSet::new();
        for field in self.fields.iter().filter(|field| !seen.insert(&field.key)) {
            error(field.key_offset, format!("the key {:?} is given twice", field.key));
        }
    }
}
