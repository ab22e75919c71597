use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use zoned_ids::Name;

/// What the studio's backend says of a player, in their token.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub(crate) display_name: Option<Name>,
    pub(crate) claims: Arc<Map<String, Value>>,
}

impl Account {
    /// `claims` is a JSON object. Anything else stands for none.
    pub fn new(display_name: Option<&str>, claims: &str) -> Self {
        let claims = serde_json::from_str(claims).unwrap_or_default();
        Self { display_name: display_name.map(Name::from), claims }
    }
}
