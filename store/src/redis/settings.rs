//! Whether a server's settings let it lose writes that it has acknowledged.

use std::collections::HashMap;

use redis::aio::MultiplexedConnection;

use super::report::Report;
use crate::safety::{Fault, Risk, UnsafeSettings};

/// Checks one server's settings again and again.
pub(super) struct Inspector {
    accepted: Vec<Risk>,
    /// Whether the append-only file has been seen whole since it was last seen switched off.
    has_file: Option<bool>,
}

/// The settings that `INFO` does not give. There are none if access rules forbid the question.
pub(super) async fn read_config(
    redis: &mut MultiplexedConnection,
) -> redis::RedisResult<HashMap<String, String>> {
    match redis::cmd("CONFIG").arg(("GET", "*appendfsync*")).query_async(redis).await {
        Err(error) if error.code().is_some() => Ok(HashMap::new()),
        answer => answer,
    }
}

impl Inspector {
    pub(super) fn new(accepted: &[Risk]) -> Self {
        Self { accepted: accepted.to_vec(), has_file: None }
    }

    pub(super) fn check(
        &mut self,
        place: &str,
        report: &Report,
        config: &HashMap<String, String>,
    ) -> Result<(), UnsafeSettings> {
        let mut faults = self.faults(report, config);
        faults.retain(|fault| !self.accepted.contains(&fault.risk()));
        if faults.is_empty() { Ok(()) } else { Err(UnsafeSettings { place: place.into(), faults }) }
    }

    fn faults(&mut self, report: &Report, config: &HashMap<String, String>) -> Vec<Fault> {
        let setting = |name| config.get(name).map(String::as_str);
        let appendonly = report.get("aof_enabled").map(|it| if it == "1" { "yes" } else { "no" });
        // zoned keeps nothing that matters in a key with a time to live.
        let eviction = report
            .get("maxmemory_policy")
            .map(|it| if it.starts_with("volatile-") { "noeviction" } else { it });

        let mut faults = Vec::new();
        for (name, found, required, risk) in [
            ("maxmemory-policy", eviction, "noeviction", Risk::Eviction),
            ("appendfsync", setting("appendfsync"), "always", Risk::Restart),
            (
                "no-appendfsync-on-rewrite",
                setting("no-appendfsync-on-rewrite"),
                "no",
                Risk::Restart,
            ),
            ("appendonly", appendonly, "yes", Risk::Restart),
        ] {
            match found {
                Some(found) if found == required => {}
                Some(found) => {
                    faults.push(Fault::Wrong { name, found: found.into(), required, risk })
                }
                None if faults.contains(&Fault::Hidden) => {}
                None => faults.push(Fault::Hidden),
            }
        }

        let is_rewriting =
            report.is("aof_rewrite_in_progress", "1") || report.is("aof_rewrite_scheduled", "1");
        let had_file = self.has_file.unwrap_or(!report.is("aof_base_size", "0"));
        let is_first_rewrite = appendonly == Some("yes") && is_rewriting && !had_file;
        self.has_file = Some(appendonly == Some("yes") && !is_first_rewrite);
        if is_first_rewrite {
            faults.push(Fault::FirstRewrite);
        }
        faults
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAFE: &str = "maxmemory_policy:noeviction\naof_enabled:1\naof_base_size:88\n";

    fn config(fsync: &str, pauses: &str) -> HashMap<String, String> {
        [("appendfsync", fsync), ("no-appendfsync-on-rewrite", pauses)]
            .map(|(name, value)| (name.into(), value.into()))
            .into()
    }

    fn causes(inspector: &mut Inspector, info: &str, config: &HashMap<String, String>) -> String {
        let checked = inspector.check("Redis", &Report::parse(&format!("{SAFE}{info}")), config);
        let faults = checked.err().map(|it| it.faults).unwrap_or_default();
        Vec::from_iter(faults.iter().map(Fault::cause)).join(", ")
    }

    #[test]
    fn each_risk_is_accepted_only_by_its_own_name() {
        let safe = config("always", "no");
        for (info, config, risk, cause) in [
            ("aof_enabled:0", &safe, Risk::Restart, "appendonly is no"),
            ("", &config("everysec", "no"), Risk::Restart, "appendfsync is everysec"),
            ("", &config("always", "yes"), Risk::Restart, "no-appendfsync-on-rewrite is yes"),
            (
                "maxmemory_policy:allkeys-lfu",
                &safe,
                Risk::Eviction,
                "maxmemory-policy is allkeys-lfu",
            ),
            ("", &HashMap::new(), Risk::Unverified, "it does not let zoned read its settings"),
        ] {
            let others = Vec::from_iter(Risk::ALL.into_iter().filter(|it| *it != risk));
            assert_eq!(causes(&mut Inspector::new(&others), info, config), cause);
            assert_eq!(causes(&mut Inspector::new(&[risk]), info, config), "");
        }
        assert_eq!(causes(&mut Inspector::new(&[]), "maxmemory_policy:volatile-lru", &safe), "");
    }

    #[test]
    fn only_the_first_rewrite_of_the_append_only_file_is_unsafe() {
        let (mut inspector, safe) = (Inspector::new(&[]), config("always", "no"));
        let rewriting = "aof_rewrite_in_progress:1";
        for (info, is_safe) in [
            (rewriting, true),
            ("aof_enabled:0", false),
            ("aof_rewrite_scheduled:1", false),
            (rewriting, false),
            ("", true),
            (rewriting, true),
        ] {
            assert_eq!(causes(&mut inspector, info, &safe).is_empty(), is_safe, "{info}");
        }
        let first = format!("{rewriting}\naof_base_size:0");
        assert_ne!(causes(&mut Inspector::new(&[]), &first, &safe), "");
    }
}
