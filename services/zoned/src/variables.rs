/// Whether a flag's `value` came from `variable`, and so gives way to what was chosen on purpose.
pub(crate) fn is_from_variable(value: Option<&str>, variable: &str) -> bool {
    value.is_some_and(|value| std::env::var(variable).is_ok_and(|set| set == value))
}
