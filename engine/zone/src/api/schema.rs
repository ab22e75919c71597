use zoned_content::World;
use zoned_wire::Schema;

use super::Game;
use crate::error::StartError;
use crate::replication::Declarations;

/// What the clients of a zone that runs `game` learn of its archetypes, without starting one.
///
/// # Errors
/// What the game declares breaks a limit.
pub fn schema_of(game: &dyn Game, world: &World) -> Result<Schema, StartError> {
    let mut declarations = Declarations::default();
    game.declare(&mut declarations);
    declarations.into_schema(world.settings.motion)
}
