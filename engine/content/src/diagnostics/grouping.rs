//! Reports many problems of one kind as one.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::{Problem, Severity};

/// This many problems about the same names are reported as one.
const MANY_WITH_ONE_CAUSE: usize = 6;

/// This many problems of one kind are reported as one, whatever they name.
const MANY_OF_ONE_KIND: usize = 12;

/// How many further places a group's message lists.
const MAX_PLACES: usize = 3;

/// The start of a message that says what it is about, such as `object "7": `.
static SUBJECT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(\w+ "(\\.|[^"\\])*"(, |: ))+"#));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(\\.|[^"\\])*""#));

/// One problem, or many of one kind.
#[derive(Clone, Debug)]
pub struct ProblemGroup {
    /// The first of them. If there are others, its message ends with the count and a few places.
    pub summary: Problem,
    /// The rest.
    pub others: Vec<Problem>,
}

impl From<Problem> for ProblemGroup {
    fn from(summary: Problem) -> Self {
        Self { summary, others: Vec::new() }
    }
}

/// `problems` in their order, with many of one kind in the place of the first of them.
pub fn grouped(problems: &[Problem]) -> Vec<ProblemGroup> {
    let mut kinds = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for (index, problem) in problems.iter().enumerate() {
        let statement = SUBJECT.replace(&problem.message, "");
        let kind = (problem.severity == Severity::Error, wording(&statement));
        kinds.entry(kind).or_default().entry(cause(&statement)).or_default().push(index);
    }
    let mut groups: Vec<_> = kinds.into_values().flat_map(|it| split(it.into_values())).collect();
    groups.sort_unstable();
    groups.iter().map(|indices| summarise(problems, indices)).collect()
}

/// The groups that one kind makes, given the indices of its problems for each cause.
fn split(causes: impl Iterator<Item = Vec<usize>>) -> Vec<Vec<usize>> {
    let (mut groups, rare): (Vec<_>, Vec<_>) =
        causes.partition(|it| it.len() >= MANY_WITH_ONE_CAUSE);
    let mut rest = rare.concat();
    if groups.len() >= MANY_OF_ONE_KIND {
        rest.extend(groups.drain(..).flatten());
    }
    rest.sort_unstable();
    if rest.len() >= MANY_OF_ONE_KIND {
        groups.push(rest);
    } else {
        groups.extend(rest.into_iter().map(|index| vec![index]));
    }
    groups
}

/// The words of a statement's first clause, without names and numbers.
fn wording(statement: &str) -> String {
    let nameless = QUOTED.replace_all(statement, "");
    let clause = nameless.split([':', ';']).next().unwrap_or_default();
    clause.chars().filter(|it| it.is_alphabetic()).collect()
}

/// The names in a statement, apart from the ids that editors give out.
fn cause(statement: &str) -> String {
    let is_id = |name: &str| name.chars().all(|it| it.is_ascii_digit() || it == '"');
    QUOTED.find_iter(statement).map(|it| it.as_str()).filter(|it| !is_id(it)).collect()
}

fn summarise(problems: &[Problem], indices: &[usize]) -> ProblemGroup {
    let mut summary = problems[indices[0]].clone();
    let others: Vec<_> = indices[1..].iter().map(|index| problems[*index].clone()).collect();
    if !others.is_empty() {
        let places: Vec<_> = others.iter().take(MAX_PLACES).map(Problem::place).collect();
        summary.message +=
            &format!(" ({} of this kind; the next are at {})", indices.len(), places.join(", "));
    }
    ProblemGroup { summary, others }
}

/// A regular expression that is written in the source.
pub(crate) fn pattern(regex: &str) -> Regex {
    Regex::new(regex).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summaries(messages: impl Iterator<Item = String>) -> Vec<String> {
        let problem =
            |(index, message)| Problem::with_file(Severity::Error, &format!("{index}"), message);
        let problems: Vec<_> = messages.enumerate().map(problem).collect();
        let groups = grouped(&problems);
        assert_eq!(groups.iter().map(|it| 1 + it.others.len()).sum::<usize>(), problems.len());
        groups.iter().map(|it| it.summary.to_string()).collect()
    }

    #[test]
    fn many_with_one_cause_are_one_and_do_not_hide_another_cause() {
        let zone = |it| if it == 50 { "cave" } else { "town" };
        let messages = (0..100).map(|it| format!("portal \"p{it}\": unknown zone {:?}", zone(it)));
        assert_eq!(
            summaries(messages),
            [
                r#"0: error: portal "p0": unknown zone "town" (99 of this kind; the next are at 1, 2, 3)"#,
                r#"50: error: portal "p50": unknown zone "cave""#
            ]
        );
    }

    #[test]
    fn a_few_of_one_kind_are_listed_and_many_are_not() {
        let faults = |count| (0..count).map(|it| format!("unknown zone \"z{it}\"; near {it}"));
        assert_eq!([11, 12, 4000].map(|it| summaries(faults(it)).len()), [11, 1, 1]);
    }
}
