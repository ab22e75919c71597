//! Which operations may pass each other.
//!
//! An intent holds tokens that say what it does to which field or table. An operation names the
//! tokens that must not be held. A token is a hash, so a collision costs only a wait.

use bytes::Bytes;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::backend::{Condition, Key, Operation, Read, Write};

#[derive(Clone, Copy)]
enum Token {
    /// The field is rested on, written or deleted.
    Used,
    /// The field is written or deleted.
    Changed,
    /// The field is rested on or written. An update may pass a deletion, since the field ends up
    /// absent in either order.
    Kept,
    /// Anything is done to the table.
    Touched,
    /// The table may get a new field.
    Grown,
    /// The table's size is rested on.
    Counted,
    /// The table is deleted.
    Cleared,
}

/// The tokens that one kind of access holds, and those that it waits for.
struct Access {
    holds: &'static [Token],
    waits_for: &'static [Token],
}

use Token::*;

const REST_ON: Access = Access { holds: &[Used, Kept, Touched], waits_for: &[Changed, Cleared] };
const PUT: Access =
    Access { holds: &[Used, Changed, Kept, Touched, Grown], waits_for: &[Used, Cleared, Counted] };
const UPDATE: Access =
    Access { holds: &[Used, Changed, Kept, Touched], waits_for: &[Kept, Cleared] };
const DELETE: Access = Access { holds: &[Used, Changed, Touched], waits_for: &[Used, Cleared] };
const COUNT: Access = Access { holds: &[Counted, Touched], waits_for: &[Grown] };
const CLEAR: Access = Access { holds: &[Cleared, Touched], waits_for: &[Touched] };
const SCAN: Access = Access { holds: &[], waits_for: &[Touched] };

/// The tokens that an intent for `operation` holds.
pub(super) fn held_by(operation: &Operation) -> Bytes {
    tokens(operation, |access| access.holds)
}

/// The tokens that keep `operation` from running.
pub(super) fn awaited_by(operation: &Operation) -> Bytes {
    tokens(operation, |access| access.waits_for)
}

/// Logs have no locks. Whoever needs an order among entries also writes a common field.
fn tokens(operation: &Operation, side: fn(&Access) -> &'static [Token]) -> Bytes {
    let mut tokens = Vec::new();
    let mut add = |access: &Access, key: &Key, fields: &mut dyn Iterator<Item = &String>| {
        let table = xxh3_64(key.name.as_bytes());
        let fields = Vec::from_iter(fields.map(|it| xxh3_64_with_seed(it.as_bytes(), table)));
        for &token in side(access) {
            let places =
                if matches!(token, Used | Changed | Kept) { &fields } else { &[table][..] };
            tokens.extend(places.iter().map(|it| xxh3_64_with_seed(&[token as u8], *it)));
        }
    };
    for condition in &operation.conditions {
        match condition {
            Condition::Fields(key, it) => add(&REST_ON, key, &mut it.iter().map(|it| &it.0)),
            Condition::Below(key, field, _) => add(&REST_ON, key, &mut [field].into_iter()),
            Condition::AtMostFields(key, _) => add(&COUNT, key, &mut [].into_iter()),
            Condition::AtMostEntries(..) | Condition::Unlocked(..) => {}
            Condition::Before(_) | Condition::After(_) => {}
        }
    }
    for read in &operation.reads {
        match read {
            Read::Fields(key, fields) => add(&REST_ON, key, &mut fields.iter()),
            Read::Page(key, _) | Read::Size(key) => add(&SCAN, key, &mut [].into_iter()),
            Read::Entries { .. } => {}
        }
    }
    for write in &operation.writes {
        match write {
            Write::Put(key, it) => add(&PUT, key, &mut it.iter().map(|it| &it.0)),
            Write::Update(key, it) => add(&UPDATE, key, &mut it.iter().map(|it| &it.0)),
            Write::Add(key, field, _) => add(&PUT, key, &mut [field].into_iter()),
            Write::Delete(key, fields) => add(&DELETE, key, &mut fields.iter()),
            Write::Clear(key) => add(&CLEAR, key, &mut [].into_iter()),
            Write::Append(..) | Write::Rewrite(..) | Write::Trim(..) => {}
            Write::PutNumbered(..) | Write::Publish(_) => {}
        }
    }
    tokens.sort_unstable();
    tokens.dedup();
    tokens.into_iter().flat_map(u64::to_le_bytes).collect()
}
