//! The ways in which Redis's settings can lose acknowledged writes, and how to mend them.

use std::fmt;

/// A way to lose acknowledged writes that an operator may accept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Risk {
    /// Redis answers before a write is on disk.
    Restart,
    /// Redis deletes keys when its memory is full.
    Eviction,
    /// Redis does not let zoned read some of its settings.
    Unverified,
}

impl Risk {
    /// Every risk.
    pub const ALL: [Self; 3] = [Self::Restart, Self::Eviction, Self::Unverified];

    /// What `--accept-data-loss` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Restart => "restart",
            Self::Eviction => "eviction",
            Self::Unverified => "unverified",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Wrong {
        name: &'static str,
        found: String,
        required: &'static str,
        risk: Risk,
    },
    /// `appendonly` has just been switched on, and the file does not hold the data yet.
    FirstRewrite,
    Hidden,
}

/// The settings of one server that could lose writes. Its text says how to mend them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnsafeSettings {
    pub(crate) place: String,
    pub(crate) faults: Vec<Fault>,
}

impl Fault {
    pub(crate) fn risk(&self) -> Risk {
        match self {
            Self::Wrong { risk, .. } => *risk,
            Self::FirstRewrite => Risk::Restart,
            Self::Hidden => Risk::Unverified,
        }
    }

    pub(crate) fn cause(&self) -> String {
        match self {
            Self::Wrong { name, found, .. } => format!("{name} is {found}"),
            Self::FirstRewrite => "it is still writing its first append-only file".into(),
            Self::Hidden => "it does not let zoned read its settings".into(),
        }
    }
}

/// The advice changes the running server first. One that is restarted with `appendonly yes` newly
/// in its file loads an append-only file that does not exist yet, and so starts empty.
impl fmt::Display for UnsafeSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let causes = Vec::from_iter(self.faults.iter().map(Fault::cause)).join(", ");
        write!(f, "{} can lose writes that it has acknowledged: {causes}.", self.place)?;

        let commands = self.faults.iter().filter_map(|fault| match fault {
            Fault::Wrong { name, required, .. } => Some(format!("`CONFIG SET {name} {required}`")),
            _ => None,
        });
        let commands = Vec::from_iter(commands).join(", ");
        if !commands.is_empty() {
            write!(
                f,
                " Run {commands}, then `CONFIG REWRITE` (with no configuration file, add the \
                 settings to its command line). Do not restart it until `INFO persistence` shows \
                 aof_rewrite_in_progress:0."
            )?;
        }
        if self.faults.contains(&Fault::FirstRewrite) {
            write!(f, " Wait until `INFO persistence` shows aof_rewrite_in_progress:0.")?;
        }
        if self.faults.contains(&Fault::Hidden) {
            write!(f, " Allow zoned's user +config|get.")?;
        }

        let is_taken = |risk: &Risk| self.faults.iter().any(|it| it.risk() == *risk);
        let risks = Vec::from_iter(Risk::ALL.into_iter().filter(is_taken).map(Risk::name));
        write!(f, " Or accept the loss with --accept-data-loss {}", risks.join(","))
    }
}
