//! What drops leave in the store.

use serde_json::Value;

use crate::harness::{Adventurer, Fleet, Redis, dungeons, eventually};

#[tokio::test]
async fn ten_thousand_drops_leave_nothing_behind_although_their_zone_empties() {
    let world = dungeons("zones.unload_after_ms = 300", &Value::Null);
    let mut fleet = Fleet::new(world, Redis::start().await);
    fleet.set("ZONED_TEST_GAME", "trader").set("ZONED_FEED_CAPACITY", 100).launch("a", 1).await;
    // How many keys there are, and how many fields all the hashes have.
    let size = async || {
        let script = "local keys, fields = redis.call('KEYS', '*'), 0
            for _, key in ipairs(keys) do
              if redis.call('TYPE', key).ok == 'hash' then fields = fields + redis.call('HLEN', key) end
            end
            return {#keys, fields}";
        fleet.redis.query::<[u64; 2]>(&["EVAL", script, "0"]).await.unwrap()
    };
    let litter = async |mut left: i32| {
        let ann = fleet.connect("ann", 0).await;
        // On a slow machine, some expire before they are placed.
        while left > 0 {
            ann.say("litter", "").await;
            left -= ann.read("littered").await.parse::<i32>().unwrap();
        }
        let traces = async || {
            ann.say("litter", "").await;
            ann.read("littered").await;
            fleet.traces_of("drop:").await
        };
        eventually(traces, |it| !it.is_empty()).await;
        ann.leave().await;
        fleet.until_gone("town").await;
    };
    litter(500).await;
    let before = size().await;
    litter(10_000).await;
    eventually(size, |[keys, fields]| *keys <= before[0] && *fields <= before[1]).await;
}
