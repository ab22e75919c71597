//! What format 1 of the store kept in other places than later formats do. Exports before version 3
//! have it there too.

use super::{Change, Item, VersionedValue};
use crate::admin_replies;

/// The kind of group that was a ring of a player's changes.
const HISTORY_GROUPS: &str = "history";

/// The items that `item` is now.
pub(crate) fn upgrade(item: Item) -> Vec<Item> {
    match item {
        Item::VersionedValue(it) if it.kind == HISTORY_GROUPS => {
            vec![Item::Change(Change { player: it.owner, value: it.value })]
        }
        Item::Zone(mut zone) => {
            let group = admin_replies(&zone.name, false);
            let replies = std::mem::take(&mut zone.replies).into_iter().map(|(id, value)| {
                let (kind, owner, map) =
                    (group.kind.clone(), group.owner.clone(), group.map.clone());
                let name = unescape(&id).unwrap_or(id);
                Item::VersionedValue(VersionedValue { kind, owner, map, name, revision: 1, value })
            });
            replies.chain([Item::Zone(zone)]).collect()
        }
        item => vec![item],
    }
}

/// Undoes [`str::escape_default`], with which a zone listed the ids of operators' requests.
fn unescape(mut escaped: &str) -> Option<String> {
    let mut text = String::new();
    while let Some((plain, rest)) = escaped.split_once('\\') {
        text.push_str(plain);
        let (character, rest) = match rest.split_at_checked(1)? {
            ("n", rest) => ('\n', rest),
            ("r", rest) => ('\r', rest),
            ("t", rest) => ('\t', rest),
            ("u", rest) => {
                let (digits, rest) = rest.strip_prefix('{')?.split_once('}')?;
                (char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest)
            }
            (itself, rest) => (itself.chars().next()?, rest),
        };
        text.push(character);
        escaped = rest;
    }
    Some(text + escaped)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_escaped_id_is_the_id_again() {
        for id in ["plain", "o\nld\t\r", "\\n 'é' \"😀\" \\", ""] {
            assert_eq!(super::unescape(&id.escape_default().to_string()).as_deref(), Some(id));
        }
    }
}
