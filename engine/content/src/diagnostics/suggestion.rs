use std::cell::Cell;

/// With no near name, a list of choices up to this long is given instead.
const MAX_LISTED: usize = 16;

/// Among more names than this, looking for the nearest would make a broken file slow to refuse.
const MAX_SEARCHED: usize = 4096;

/// How many unknown names of one kind get a hint.
const MAX_HINTS: usize = 32;

/// Each hint compares a name with all that are known, so a hint for each of a large world's
/// mistakes would take quadratic time.
#[derive(Default)]
pub(crate) struct HintBudget(Cell<usize>);

impl HintBudget {
    /// The names to pick a hint from, which are none once the budget is spent.
    pub(crate) fn spend<I: Iterator>(&self, known: I) -> std::iter::Take<I> {
        self.0.update(|it| it + 1);
        known.take(if self.0.get() <= MAX_HINTS { usize::MAX } else { 0 })
    }
}

/// Says that `name` is not a known `kind`, with the nearest of `known` or else the choices.
pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    format!("unknown {kind} {name:?}{}", hint(name, known))
}

/// The end of such a message, which may be empty.
pub(crate) fn hint<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().take(MAX_SEARCHED + 1).collect();
    let searched = if known.len() > MAX_SEARCHED { &[] } else { &known[..] };
    match nearest(name, searched) {
        Some(nearest) => format!("; did you mean {nearest:?}?"),
        None if (1..=MAX_LISTED).contains(&known.len()) => {
            format!("; expected one of: {}", known.join(", "))
        }
        None => String::new(),
    }
}

/// The candidate that `name` is most likely a slip for: at most a third of its letters away, or
/// failing that the start of it.
pub(crate) fn nearest<'a>(name: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let name = name.to_lowercase();
    let allowed = name.chars().count().div_ceil(3);
    let distances = candidates
        .iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= 4 * allowed)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), *candidate));
    let close = distances.filter(|(distance, _)| *distance <= allowed).min();
    let extends = |candidate: &&str| name.len() > 2 && candidate.starts_with(&name);
    close.map(|(_, candidate)| candidate).or_else(|| candidates.iter().copied().find(extends))
}
