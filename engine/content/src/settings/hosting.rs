use super::Section;

const DAY_MS: u64 = 86_400_000;

/// How long zones and avatars stay when nobody is there, and how often a zone may crash.
#[derive(Clone, Debug, PartialEq)]
pub struct HostingSettings {
    /// How long an avatar waits for a client that has lost its connection.
    pub resume_grace_ms: u64,
    /// How long a static zone is empty before it leaves its node's memory.
    pub unload_after_ms: u64,
    /// How often a zone may crash within the window before it is quarantined.
    pub max_restarts: u32,
    /// How long a crash counts against a zone.
    pub restart_window_ms: u64,
    /// How long a quarantine lasts.
    pub quarantine_ms: u64,
    /// How long an instance is empty before all of it is deleted.
    pub release_after_ms: u64,
    /// How many instances a party may have at once.
    pub max_instances_per_party: u32,
}

impl HostingSettings {
    pub(crate) fn read(player: &Section<'_>, zones: &Section<'_>, instances: &Section<'_>) -> Self {
        Self {
            resume_grace_ms: player.integer("resume_grace_ms", 0..=DAY_MS, 30_000),
            unload_after_ms: zones.integer("unload_after_ms", 100..=DAY_MS, 600_000),
            max_restarts: zones.integer("max_restarts", 0..=1000, 5),
            restart_window_ms: zones.integer("restart_window_ms", 100..=DAY_MS, 60_000),
            quarantine_ms: zones.integer("quarantine_ms", 100..=DAY_MS, 300_000),
            release_after_ms: instances.integer("release_after_ms", 100..=30 * DAY_MS, 300_000),
            max_instances_per_party: instances.integer("max_per_party", 1..=1000, 8),
        }
    }
}

impl Default for HostingSettings {
    fn default() -> Self {
        Self::read(&Section(None), &Section(None), &Section(None))
    }
}
