use std::fmt::Display;

use super::Severity;

/// What becomes of a world with a portal that leads nowhere, or into a wall.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BrokenPortals {
    /// It does not load.
    #[default]
    Refuse,
    /// It loads without that portal, with a warning.
    Close,
}

impl BrokenPortals {
    /// How a portal's `fault` is reported.
    pub(crate) fn problem(self, fault: impl Display) -> (Severity, String) {
        match self {
            Self::Refuse => (Severity::Error, fault.to_string()),
            Self::Close => {
                (Severity::Warning, format!("{fault} (the portal is closed until this is mended)"))
            }
        }
    }
}
