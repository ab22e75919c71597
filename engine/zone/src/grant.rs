use zoned_objects::{Effects, Name, Stack, check_name};

/// Items and flags for a character, with the rule that keeps them from being paid twice.
///
/// A crash can rewind a game's state by a checkpoint, so a boss may die twice. The rule is stored
/// in the same commit as the loot, and the second payment is refused as `already_claimed`.
///
/// ```
/// # use zoned_zone::*;
/// # fn reward(scene: &mut Scene, hero: PlayerId) {
/// scene.grant(hero, Grant::once("dragon").item("gold", 500).flag("dragon_slayer"));
/// scene.grant(hero, Grant::repeatable("shop").cost("gold", 20).item("potion", 1));
/// # }
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Grant {
    pub(crate) label: Name,
    pub(crate) guard: Guard,
    pub(crate) effects: Effects,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Guard {
    None,
    /// The character must not have the flag that the label names.
    Flag,
    /// The zone must have paid this round of the label, or a later one, to nobody.
    Round {
        round: u64,
        berth: Option<usize>,
        share: u32,
    },
}

impl Grant {
    /// Pays once in this zone or instance, whoever gets it. A reset does not change that.
    pub fn once(key: &str) -> Self {
        Self::round(key, 0)
    }

    /// Pays if `round` is higher than any that `key` has paid in this zone, as for waves or days.
    pub fn round(key: &str, round: u64) -> Self {
        Self::new(key, Guard::Round { round, berth: None, share: 0 })
    }

    /// Pays a character once, in whichever zone, and gives it `flag` to remember that by.
    pub fn once_per_player(flag: &str) -> Self {
        Self::new(flag, Guard::Flag).flag(flag)
    }

    /// Pays each time. It suits a trade, which its cost justifies. The feed calls it `label`.
    pub fn repeatable(label: &str) -> Self {
        Self::new(label, Guard::None)
    }

    /// One of several payments under the same key or bounty, such as one for each member of a
    /// party. Each number pays once, and the default is 0. Other grants have no shares.
    pub fn share(mut self, number: u32) -> Self {
        if let Guard::Round { share, .. } = &mut self.guard {
            *share = number;
        }
        self
    }

    /// Gives `quantity` of an item too.
    pub fn item(mut self, item_id: &str, quantity: u32) -> Self {
        self.effects.grants.extend((quantity > 0).then(|| Stack::new(item_id, quantity)));
        self
    }

    /// Takes `quantity` of an item. A player who is short is refused as `condition_failed`.
    pub fn cost(mut self, item_id: &str, quantity: u32) -> Self {
        self.effects.costs.extend((quantity > 0).then(|| Stack::new(item_id, quantity)));
        self
    }

    /// Gives the character a flag too.
    pub fn flag(mut self, flag: &str) -> Self {
        self.effects.set_flags.push(flag.into());
        self
    }

    /// Takes a flag from the character too.
    pub fn clear_flag(mut self, flag: &str) -> Self {
        self.effects.clear_flags.push(flag.into());
        self
    }

    pub(crate) fn bounty(spawner: &str, berth: usize, round: u64) -> Self {
        Self::new(spawner, Guard::Round { round, berth: Some(berth), share: 0 })
    }

    /// The name under which its last round is stored, and its own round. No two labels, berths or
    /// shares have the same name.
    pub(crate) fn stored_round(&self) -> Option<(Name, u64)> {
        let Guard::Round { round, berth, share } = self.guard else { return None };
        let berth = berth.map(|it| it.to_string()).unwrap_or_default();
        Some((format!("{berth}/{share}/{}", self.label).into(), round))
    }

    pub(crate) fn has_fit_names(&self) -> bool {
        let Effects { grants, costs, set_flags, clear_flags, .. } = &self.effects;
        let items = grants.iter().chain(costs).map(|it| &it.item_id);
        let mut names = items.chain(set_flags).chain(clear_flags).chain([&self.label]);
        names.all(|it| check_name(it).is_ok())
    }

    fn new(label: &str, guard: Guard) -> Self {
        Self { label: label.into(), guard, effects: Effects::default() }
    }
}
