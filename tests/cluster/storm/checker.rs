//! Compares what clients were told with the store and the feed. It shares no code with zoned.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::looter::{Grant, Journal};

type Inventories = BTreeMap<String, BTreeMap<String, u64>>;

/// As the admin API gives it.
#[derive(Clone, Debug, Default)]
pub(super) struct Stored {
    pub(super) feed: Vec<Value>,
    pub(super) inventories: Inventories,
}

#[derive(Clone, Debug)]
pub(super) struct Evidence {
    pub(super) told: Journal,
    pub(super) stored: Stored,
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
}

impl Evidence {
    pub(super) fn violations(&self) -> Vec<Violation> {
        [self.counts(), self.doubles(), self.writers(), self.inventories()]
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
             {} feed entries from {} zones under {} claims; {incidents:?}",
            grants.len(),
            doubts.len(),
            self.stored.feed.len(),
            zones.len(),
            claims.len(),
        )
    }

    fn counts(&self) -> Vec<Violation> {
        let mut counts = BTreeMap::<_, [u64; 3]>::new();
        let told = self.told.grants.iter().map(|it| ((&*it.player, &*it.placement), 0));
        let doubts =
            self.told.doubts.iter().map(|(player, placement)| ((&**player, &**placement), 1));
        let fed = self.grants_in_feed().map(|it| ((text(it, "player"), text(it, "placement")), 2));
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

    fn writers(&self) -> Vec<Violation> {
        let mut epochs = BTreeMap::new();
        let late = self.stored.feed.iter().filter(|entry| {
            let (epoch, latest) =
                (entry["epoch"].as_u64().unwrap(), epochs.entry(text(entry, "zone")).or_insert(0));
            *latest = epoch.max(*latest);
            epoch < *latest
        });
        late.map(|it| Violation::TwoWriters {
            zone: text(it, "zone").into(),
            entry: it["id"].as_u64().unwrap(),
        })
        .collect()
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
            json!(sums) != json!(stored) || self.told.inventories.get(*player) != Some(stored)
        };
        self.stored
            .inventories
            .iter()
            .filter(is_wrong)
            .map(|(it, _)| Violation::Inventory { player: it.clone() })
            .collect()
    }

    fn grants_in_feed(&self) -> impl Iterator<Item = &Value> {
        self.stored.feed.iter().filter(|it| it["player"].is_string())
    }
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
    let sound = Evidence {
        told: Journal {
            grants: vec![grant.clone()],
            inventories: inventories.clone(),
            ..Journal::default()
        },
        stored: Stored { feed: vec![entry], inventories },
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
    let late = json!({"id": 2, "zone": "town", "epoch": 1});
    assert!(matches!(
        after(&|it| it.stored.feed.push(late.clone()))[..],
        [Violation::TwoWriters { entry: 2, .. }]
    ));
}
