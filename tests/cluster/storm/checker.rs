//! Compares what clients were told with the store and the feed. It shares no code with zoned.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::SWEEPER;
use super::looter::{Grant, Journal};
use super::market::{self, Stock};

type Inventories = BTreeMap<String, BTreeMap<String, u64>>;

/// As the admin API gives it.
#[derive(Clone, Debug, Default)]
pub(super) struct Stored {
    pub(super) feed: Vec<Value>,
    pub(super) inventories: Inventories,
    /// The ids of each player's unique items, in order.
    pub(super) items: BTreeMap<String, Vec<String>>,
    /// The feed then keeps the order only of each player's entries, and of each zone's own.
    pub(super) is_partitioned: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Evidence {
    pub(super) told: Journal,
    pub(super) stored: Stored,
    pub(super) stock: Stock,
}

#[derive(Debug, PartialEq)]
pub(super) enum Violation {
    /// The feed has fewer grants than were acknowledged.
    Lost { player: String, placement: String },
    /// It has more than were acknowledged or left in doubt.
    Unasked { player: String, placement: String },
    /// One step of one record paid twice.
    Doubled { record: String, revision: u64 },
    /// An entry was written under an earlier claim than one before it.
    TwoWriters { zone: String, entry: u64 },
    /// The stored inventory is not the sum of the feed, or not what the client showed.
    Inventory { player: String },
    /// A unique item has no holder, or several.
    Holders { item: String, count: usize },
    /// The feed has two holders gain an item at the same revision.
    Forked { item: String, revision: u64 },
    /// The players have more or fewer crowns than they began with.
    Currency { total: u64 },
}

impl Stored {
    pub(super) fn second_writers(&self) -> Vec<Violation> {
        let mut epochs = BTreeMap::new();
        // The backend has no claim, and a drop's entry is in the partition of whoever dropped it.
        let is_in_order = |entry: &&Value| {
            entry["transition"] != "admin" && (entry["player"].is_string() || !is_of_market(entry))
        };
        let late = self.feed.iter().filter(is_in_order).filter(|entry| {
            let player = entry["player"].as_str().filter(|_| self.is_partitioned);
            let latest = epochs.entry((text(entry, "zone"), player)).or_insert(0);
            let epoch = entry["epoch"].as_u64().unwrap();
            *latest = epoch.max(*latest);
            epoch < *latest
        });
        late.map(|it| Violation::TwoWriters {
            zone: text(it, "zone").into(),
            entry: it["id"].as_u64().unwrap(),
        })
        .collect()
    }
}

impl Evidence {
    pub(super) fn violations(&self) -> Vec<Violation> {
        [
            self.counts(),
            self.doubles(),
            self.stored.second_writers(),
            self.inventories(),
            self.holders(),
            self.forks(),
            self.currency(),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    pub(super) fn summary(&self) -> String {
        let Journal { grants, doubts, incidents, .. } = &self.told;
        let claims = BTreeSet::from_iter(
            self.stored.feed.iter().map(|it| (text(it, "zone"), it["epoch"].as_u64())),
        );
        let zones = BTreeSet::from_iter(claims.iter().map(|(zone, _)| zone));
        format!(
            "{} grants acknowledged, {} in doubt; \
             {} feed entries from {} zones under {} claims; {:?}; {incidents:?}",
            grants.len(),
            doubts.len(),
            self.stored.feed.len(),
            zones.len(),
            claims.len(),
            market::tally(&self.stored.feed),
        )
    }

    fn counts(&self) -> Vec<Violation> {
        let mut counts = BTreeMap::<_, [u64; 3]>::new();
        let told = self.told.grants.iter().map(|it| ((&*it.player, &*it.placement), 0));
        let doubts =
            self.told.doubts.iter().map(|(player, placement)| ((&**player, &**placement), 1));
        let loot = self.grants_in_feed().filter(|it| !is_of_market(it));
        let fed = loot.map(|it| ((text(it, "player"), text(it, "placement")), 2));
        told.chain(doubts)
            .chain(fed)
            .for_each(|(key, column)| counts.entry(key).or_default()[column] += 1);
        let judge = |((player, placement), [told, doubts, fed]): ((&str, &str), [u64; 3])| {
            let (player, placement) = (player.into(), placement.into());
            match fed {
                _ if fed < told => Some(Violation::Lost { player, placement }),
                _ => (fed > told + doubts).then_some(Violation::Unasked { player, placement }),
            }
        };
        counts.into_iter().filter_map(judge).collect()
    }

    fn doubles(&self) -> Vec<Violation> {
        let mut paid = BTreeSet::new();
        let steps = self.told.grants.iter().map(|it| (record_of(it), it.revision));
        let coins = self.grants_in_feed().filter(|it| it["placement"] == "coin");
        let steps =
            steps.chain(coins.map(|it| (format!("the feed's coin in {}", text(it, "zone")), 1)));
        let doubled = steps.filter(|step| !paid.insert(step.clone()));
        doubled.map(|(record, revision)| Violation::Doubled { record, revision }).collect()
    }

    fn inventories(&self) -> Vec<Violation> {
        let is_wrong = |(player, stored): &(&String, &BTreeMap<String, u64>)| {
            let mut sums = BTreeMap::<_, i64>::new();
            for entry in self.grants_in_feed().filter(|it| it["player"] == **player) {
                for (key, sign) in [("grants", 1), ("costs", -1)] {
                    for (item, quantity) in entry[key].as_object().unwrap() {
                        *sums.entry(item).or_default() += sign * quantity.as_i64().unwrap();
                    }
                }
            }
            sums.retain(|_, sum| *sum != 0);
            let was_shown = self.told.inventories.get(*player) == Some(stored)
                && self.told.items.get(*player) == self.stored.items.get(*player);
            json!(sums) != json!(stored) || !was_shown && *player != SWEEPER
        };
        self.stored
            .inventories
            .iter()
            .filter(is_wrong)
            .map(|(it, _)| Violation::Inventory { player: it.clone() })
            .collect()
    }

    fn holders(&self) -> Vec<Violation> {
        let mut counts = BTreeMap::from_iter(self.stock.items.iter().map(|it| (it, 0)));
        self.stored.items.values().flatten().for_each(|it| *counts.entry(it).or_insert(1) += 1);
        let wrong = counts.into_iter().filter(|(_, count)| *count != 1);
        wrong.map(|(item, count)| Violation::Holders { item: item.clone(), count }).collect()
    }

    fn forks(&self) -> Vec<Violation> {
        let mut seen = BTreeSet::new();
        let gains =
            self.stored.feed.iter().filter_map(|it| it["items_gained"].as_array()).flatten();
        let gains = gains.map(|it| (text(it, "id"), it["revision"].as_u64().unwrap()));
        let forks = gains.filter(|it| !seen.insert(*it));
        forks.map(|(item, revision)| Violation::Forked { item: item.into(), revision }).collect()
    }

    fn currency(&self) -> Vec<Violation> {
        let total = self.stored.inventories.values().filter_map(|it| it.get("crown")).sum();
        Vec::from_iter((total != self.stock.crowns).then_some(Violation::Currency { total }))
    }

    fn grants_in_feed(&self) -> impl Iterator<Item = &Value> {
        self.stored.feed.iter().filter(|it| it["player"].is_string())
    }
}

fn is_of_market(entry: &Value) -> bool {
    ["admin", "trade", "drop", "picked_up"].iter().any(|it| entry["transition"] == *it)
}

fn text<'a>(entry: &'a Value, key: &str) -> &'a str {
    entry[key].as_str().unwrap()
}

/// Looters 0 to 2 are a party, and so are 3 to 5.
fn record_of(Grant { player, zone, placement, .. }: &Grant) -> String {
    let (map, number) =
        (zone.split(':').next().unwrap(), player["looter ".len()..].parse::<u32>().unwrap());
    match &**placement {
        "well" | "coin" => format!("{placement} in {zone}"),
        "shrine" => format!("{placement} in any {map}"),
        "hoard" if number < 6 => format!("{placement} in any {map} for party {}", number / 3),
        _ => format!("{placement} in any {map} for {player}"),
    }
}

#[test]
fn each_kind_of_violation_is_found() {
    let (player, placement) = (String::from("looter 0"), String::from("mine"));
    let grant = Grant {
        player: player.clone(),
        zone: "town".into(),
        placement: placement.clone(),
        revision: 1,
    };
    let entry = json!({
        "id": 1, "zone": "town", "epoch": 2, "player": player, "placement": placement,
        "grants": {"ore": 1}, "costs": {},
    });
    let inventories = Inventories::from([(player.clone(), [("ore".into(), 1)].into())]);
    let items = BTreeMap::from([(player.clone(), vec![String::from("relic")])]);
    let sound = Evidence {
        stock: Stock { items: vec!["relic".into()], crowns: 0 },
        told: Journal {
            grants: vec![grant.clone()],
            inventories: inventories.clone(),
            items: items.clone(),
            ..Journal::default()
        },
        stored: Stored { feed: vec![entry], inventories, items, is_partitioned: false },
    };
    let after = |change: &dyn Fn(&mut Evidence)| {
        let mut evidence = sound.clone();
        change(&mut evidence);
        evidence.violations()
    };
    assert_eq!(after(&|_| ()), []);
    assert!(matches!(
        after(&|it| it.told.grants.push(grant.clone()))[..],
        [Violation::Lost { .. }, Violation::Doubled { revision: 1, .. }]
    ));
    assert!(matches!(after(&|it| it.told.grants.clear())[..], [Violation::Unasked { .. }]));
    assert!(matches!(after(&|it| it.told.inventories.clear())[..], [Violation::Inventory { .. }]));
    let twice = after(&|it| drop(it.stored.items.insert(SWEEPER.into(), vec!["relic".into()])));
    assert!(matches!(twice[..], [Violation::Holders { count: 2, .. }]));
    assert!(matches!(
        after(&|it| it.stock.items.push("lost".into()))[..],
        [Violation::Holders { count: 0, .. }]
    ));
    assert_eq!(after(&|it| it.stock.crowns = 1), [Violation::Currency { total: 0 }]);
    let gain = json!({"transition": "drop", "items_gained": [{"id": "relic", "revision": 2}]});
    let forked = after(&|it| it.stored.feed.extend([gain.clone(), gain.clone()]));
    assert!(matches!(forked[..], [Violation::Forked { revision: 2, .. }]));
    let late = json!({"id": 2, "zone": "town", "epoch": 1});
    assert!(matches!(
        after(&|it| it.stored.feed.push(late.clone()))[..],
        [Violation::TwoWriters { entry: 2, .. }]
    ));
}
