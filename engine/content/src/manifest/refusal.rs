//! Tells an author what would pay again, and the two ways on.

use super::outline::digest;
use super::remedy::{Advisor, noun, scope};
use super::replacements::{Finding, Located};
use super::{Kind, MapEntry, Outline};
use crate::diagnostics::listing;
use crate::{Problem, Severity};

/// Content that would pay again what has been paid.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this content would pay again what has been paid:{}", listing(.problems))]
pub struct PaysAgain {
    problems: Vec<Problem>,
    token: String,
}

impl PaysAgain {
    /// An error for each zone, placement or spawner concerned.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// What an operator gives to accept exactly these problems, and no others.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// `maps` are those of `outline`, with their keys.
    pub(super) fn of(
        findings: &[Finding<'_>],
        maps: &[MapEntry],
        outline: &Outline,
    ) -> Option<Self> {
        let token = token(findings)?;
        let advisor = Advisor::new(findings, maps, outline);
        let problems = findings.iter().map(|finding| {
            let Located { map, entry } = finding.new;
            let (cause, remedy) = advisor.explain(finding);
            let only_costs = entry.payout.as_ref().is_some_and(|it| it.only_costs);
            let verb = if only_costs { "charge" } else { "pay" };
            Problem {
                severity: Severity::Error,
                file: outline.files.get(&map.zone.id).cloned().unwrap_or_default(),
                position: None,
                id: Some(entry.id.clone()),
                message: format!(
                    "{} {:?} would {verb} again, because {cause}. To keep the records, {remedy}. \
                     To let it {verb} again, give --pay-again {token}",
                    noun(entry.kind),
                    entry.id,
                ),
            }
        });
        Some(Self { problems: problems.collect(), token })
    }
}

/// The first finding's name, how many more there are, and a digest of them all, in characters that
/// a shell leaves alone.
fn token(findings: &[Finding<'_>]) -> Option<String> {
    let Located { map, entry } = findings.first()?.new;
    let subject = match entry.kind {
        Kind::Zone => entry.id.to_string(),
        _ => format!("{}/{}", map.zone.id, entry.id),
    };
    let subject = subject.replace(|it: char| !(it.is_alphanumeric() || "/.-".contains(it)), "_");
    let more = if findings.len() > 1 { format!("+{}", findings.len() - 1) } else { String::new() };
    let sides = findings.iter().flat_map(|it| [it.old, it.new]);
    let fact = |it: Located<'_>| {
        format!("{:?} {} {:?} {}", it.address(), scope(it), it.map.zone.id, it.map.is_template)
    };
    let facts: Vec<_> = sides.map(fact).collect();
    Some(format!("{}{more}@{}", subject.trim_start_matches('-'), &digest(&facts.join("\n"))[..8]))
}
