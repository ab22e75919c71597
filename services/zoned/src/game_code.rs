use std::collections::BTreeMap;

use zoned_actors::Service;
use zoned_content::Extensions;
use zoned_ids::Name;
use zoned_node::Games;

/// What a game's binary brings to the commands.
pub(crate) struct GameCode {
    pub(crate) games: Games,
    pub(crate) services: BTreeMap<Name, Service>,
    pub(crate) extensions: Extensions,
}
