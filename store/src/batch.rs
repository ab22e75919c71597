//! Several commits in one step.

use std::collections::HashMap;

use crate::commit::REMEMBERED_REPLIES;
use crate::{Commit, Committed, Request, Result};

/// The most commits that run in one batch.
pub const MAX_BATCH: usize = 256;

/// How far a batch got. Every commit before `index` is stored, and none after it was tried.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BatchEnd {
    /// The first commit that is not stored, or the last if all are.
    pub index: usize,
    /// The answer to that commit. It is [`Committed::Applied`] only if all are stored.
    pub answer: Committed,
}

/// Gives `back_end` as many of `commits` as fit in one step. It answers for the last one that it
/// came to as it would for a single commit, so a repeat is `Repeated` even if it counts as stored.
pub(crate) async fn run<'a, F: Future<Output = Result<BatchEnd>>>(
    commits: &'a [Commit],
    back_end: impl FnOnce(&'a [Commit]) -> F,
) -> Result<BatchEnd> {
    let length = fitting(commits);
    if length > 0 {
        let end = back_end(&commits[..length]).await?;
        if !commits[end.index].is_stored_by(&end.answer) {
            return Ok(end);
        } else if length == commits.len() {
            return Ok(BatchEnd { answer: Committed::Applied, ..end });
        }
    }
    Ok(BatchEnd { index: length, answer: Committed::NotTried })
}

/// How many of `commits` fit in one step. A batch must not push its own replies out of a player's
/// list, or sending it again would find its first requests expired although they are stored.
fn fitting(commits: &[Commit]) -> usize {
    if commits.len() <= REMEMBERED_REPLIES {
        return commits.len();
    }
    let mut requests = HashMap::<&str, usize>::new();
    for (index, commit) in commits.iter().take(MAX_BATCH).enumerate() {
        if let (Request::Player { .. }, Some(character)) =
            (&commit.request, commit.characters.first())
        {
            let count = requests.entry(&character.player).or_default();
            *count += 1;
            if *count > REMEMBERED_REPLIES {
                return index;
            }
        }
    }
    commits.len().min(MAX_BATCH)
}
