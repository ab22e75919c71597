//! The words in the names that studios give their layers, classes and properties.

/// The words of a name such as `isSolid`, `Collision-2` or `max_beings`, in lower case.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for letter in name.chars() {
        if !letter.is_alphabetic() || letter.is_uppercase() && follows_lower_case {
            spaced.push(' ');
        }
        if letter.is_alphabetic() {
            spaced.extend(letter.to_lowercase());
        }
        follows_lower_case = letter.is_lowercase();
    }
    spaced.split_whitespace().map(Into::into).collect()
}

/// Whether a word of `name` begins with one of `stems`.
pub(super) fn mentions(name: &str, stems: &[&str]) -> bool {
    words(name).iter().any(|word| stems.iter().any(|stem| word.starts_with(stem)))
}

/// Text as a string of TOML.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
