/// 64 bits that nobody else will draw, for tokens, incarnations and logins.
///
/// # Panics
/// If the operating system has no source of randomness.
pub fn random_id() -> u64 {
    getrandom::u64().expect("the operating system provides randomness")
}
