//! The kinds of [`RecordGroup`](crate::RecordGroup) that the store itself has a use for.

/// The kind of the groups that go when their instance is released.
pub const INSTANCE_GROUPS: &str = "instance";

/// The kind of the groups that hold a player's receipts for `per_party` grants.
pub const RECEIPT_GROUPS: &str = "receipts";

/// The kinds of the groups that go when their player is erased.
pub const PLAYER_GROUPS: [&str; 6] =
    ["player", "solo", RECEIPT_GROUPS, MEMBER_GROUPS, TICKET_GROUPS, ITEM_GROUPS];

/// The kind of the group that holds a player's unique items. The character's revision guards them.
pub(crate) const ITEM_GROUPS: &str = "items";

/// The kind of the groups that hold a party's records, and go when it is disbanded.
pub const PARTY_GROUPS: &str = "party";

/// The kind of the groups that everyone shares.
pub(crate) const GLOBAL_GROUPS: &str = "global";

/// The kind of the group that lists a party's members.
pub(crate) const ROSTER_GROUPS: &str = "roster";

/// The kind of the group that says which party a player is in.
pub(crate) const MEMBER_GROUPS: &str = "member";

/// The kind of a group with one value for each ticket that has been honoured.
pub(crate) const TICKET_GROUPS: &str = "granted";

/// The kind of the group that describes a world's content. It holds nothing that players have done.
pub(crate) const CONTENT_GROUPS: &str = "content";
