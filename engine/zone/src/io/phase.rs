/// A part of a step. The engine says where each ends, and whoever has a clock times them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepPhase {
    /// Joins, steers and the store's answers.
    Inputs,
    /// Respawns, and deciding requests.
    Requests,
    /// The game's own tick.
    Game,
    /// Walking, walls and contact.
    Movement,
    /// Portals and touches.
    Triggers,
    /// Interest and frames.
    Replication,
}

impl StepPhase {
    /// Their names, in order.
    pub const NAMES: [&str; 6] =
        ["inputs", "requests", "game", "movement", "triggers", "replication"];
}
