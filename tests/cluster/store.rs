use zoned_store::{RedisOptions, RedisStore, conformance};

use crate::harness::Redis;

#[tokio::test]
async fn redis_conforms() {
    let redis = Redis::start().await;
    let open =
        async |options| RedisStore::open(&RedisOptions::new(redis.url()), options).await.unwrap();
    conformance::run(open).await;
    conformance::prefixes_keep_worlds_apart(open).await;
}
