//! The checks and failures that many calls share, as gRPC statuses.

use tonic::Status;
use zoned_content::{LookupError, World, unknown};
use zoned_ids::check_name;
use zoned_store::StoreError;

/// For what an operator writes freely: a reason, or a message to a player.
const MAX_WORDS_BYTES: usize = 512;

pub(super) fn check(what: &str, name: &str) -> Result<(), Status> {
    check_name(name).map_err(|fault| Status::invalid_argument(format!("{what} {fault}")))
}

pub(super) fn check_words(what: &str, words: &str) -> Result<(), Status> {
    if words.len() > MAX_WORDS_BYTES {
        Err(Status::invalid_argument(format!("{what} is longer than {MAX_WORDS_BYTES} bytes")))
    } else if words.contains(char::is_control) {
        Err(Status::invalid_argument(format!("{what} contains a control character")))
    } else {
        Ok(())
    }
}

pub(super) fn unavailable(error: StoreError) -> Status {
    Status::unavailable(error.to_string())
}

pub(super) fn not_found(error: LookupError) -> Status {
    Status::not_found(error.to_string())
}

pub(super) fn check_world_state(world: &World, name: &str) -> Result<(), Status> {
    let declared = || world.settings.vocabulary.world_states.iter().map(|it| &**it);
    if declared().any(|it| it == name) {
        Ok(())
    } else {
        Err(Status::invalid_argument(unknown("world state", name, declared())))
    }
}
