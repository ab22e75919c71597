use zoned::{Change, Refusal, RuleCall};

/// Takes a pelt, and pays more for it than for the one before.
pub(crate) fn offer(call: &RuleCall<'_>) -> Result<Change, Refusal> {
    if call.item_count("pelt") == 0 {
        return Err(Refusal::Custom("bring_a_pelt".into()));
    }
    let offerings = call.record.value.min(99) + 1;
    Ok(Change::new().cost("pelt", 1).grant("gold", 5 * offerings.unsigned_abs()).value(offerings))
}
