//! What a member of a Redis Cluster says of the cluster.
//!
//! The `redis` crate's cluster client cannot do this job. It sends a command again by itself when it
//! has lost the answer, and it hides which connection a write took, so `WAIT` could not follow it.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use redis::aio::MultiplexedConnection;
use redis::{RedisResult, Value, from_redis_value};

use super::dialer::address;
use super::layout::Slot;
use super::report::Online;
use super::sentinels::{Listed, View};

/// Which primary has which slots.
pub(super) struct SlotMap {
    pub(super) ranges: Vec<(RangeInclusive<Slot>, String)>,
    /// Replicas too.
    pub(super) members: Vec<String>,
}

impl SlotMap {
    /// Asks the member at `asked`. One that takes the cluster to be down may be cut off from the
    /// others, and gives no map.
    pub(super) async fn ask(
        redis: &mut MultiplexedConnection,
        asked: &str,
    ) -> RedisResult<Option<Self>> {
        let mut questions = redis::pipe();
        questions.cmd("CLUSTER").arg("INFO").cmd("CLUSTER").arg("SLOTS");
        let (info, ranges): (String, Vec<Vec<Value>>) = questions.query_async(redis).await?;
        if !info.contains("cluster_state:ok") {
            return Ok(None);
        }
        let mut map = Self { ranges: Vec::new(), members: Vec::new() };
        for range in ranges {
            let mut parts = range.into_iter();
            let mut slot = || from_redis_value::<Slot>(parts.next().unwrap_or_default());
            let slots = slot()?..=slot()?;
            for (index, member) in parts.enumerate() {
                let mut member = from_redis_value::<Vec<Value>>(member)?.into_iter();
                let host: Option<String> = from_redis_value(member.next().unwrap_or_default())?;
                let port: u16 = from_redis_value(member.next().unwrap_or_default())?;
                let member = endpoint(&host.unwrap_or_default(), &port.to_string(), asked);
                if index == 0 {
                    map.ranges.push((slots.clone(), member.clone()));
                }
                map.members.push(member);
            }
        }
        map.members.sort();
        map.members.dedup();
        Ok(Some(map))
    }
}

/// The address of a member, as the member at `asked` gives it. An empty host is that member's own.
pub(super) fn endpoint(host: &str, port: &str, asked: &str) -> String {
    match asked.rsplit_once(':') {
        Some((own_host, _)) if host.is_empty() => format!("{own_host}:{port}"),
        _ => address(host, port),
    }
}

/// The replicas of the primary whose answer to `CLUSTER NODES` this is.
///
/// A member has the flag `fail` only once a majority of the primaries has found it down. And a
/// primary learns that its replica has been promoted in the same step in which it is demoted. So its
/// own view is enough to leave a replica out.
pub(super) fn view_of(nodes: &str, online: &[Online]) -> View {
    let lines = nodes.lines().filter_map(|line| match Vec::from_iter(line.split(' '))[..] {
        [id, endpoints, flags, primary, ..] => {
            let (host, port) = endpoints.split('@').next()?.rsplit_once(':')?;
            Some((id, (address(host, port), Vec::from_iter(flags.split(',')), primary)))
        }
        _ => None,
    });
    let members = HashMap::<_, _>::from_iter(lines);
    let own_id = members.iter().find(|(_, it)| it.1.contains(&"myself")).map(|(id, _)| *id);
    let replicas = members.iter().filter(|(_, it)| Some(it.2) == own_id);
    let mut replicas = Vec::from_iter(replicas.map(|(id, (address, flags, _))| Listed {
        address: address.clone(),
        run_id: (*id).into(),
        is_down: flags.contains(&"fail"),
        is_never_promoted: flags.contains(&"nofailover"),
        ..Listed::default()
    }));
    replicas.sort_by(|a, b| a.run_id.cmp(&b.run_id));

    // Behind address translation, a replica follows from another address than the cluster lists.
    let mut strangers =
        online.iter().filter(|it| members.values().all(|member| member.0 != it.address));
    for replica in &mut replicas {
        if !replica.is_down
            && online.iter().all(|it| it.address != replica.address)
            && let Some(stranger) = strangers.next()
        {
            replica.address.clone_from(&stranger.address);
        }
    }
    View { is_settled: true, replicas, ..View::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NODES: &str = "\
        a 10.0.0.1:6379@16379 myself,master - 0 0 1 connected 0-16383\n\
        b 10.0.0.2:6379@16379,b.example slave,fail? a 0 0 1 connected\n\
        c 10.0.0.3:6379@16379 slave,fail a 0 0 1 disconnected\n\
        d 10.0.0.4:6379@16379 slave e 0 0 2 connected\n";

    fn replicas(online: &str) -> Vec<(String, bool)> {
        let view = view_of(NODES, &[Online { address: online.into(), offset: 0 }]);
        view.replicas.into_iter().map(|it| (it.address, it.is_down)).collect()
    }

    #[test]
    fn only_a_majority_takes_a_replica_to_be_down() {
        let listed = [("10.0.0.2:6379".into(), false), ("10.0.0.3:6379".into(), true)];
        assert_eq!(replicas("10.0.0.2:6379"), listed);
        assert_eq!(replicas("10.0.0.4:6379"), listed);
        assert_eq!(replicas("172.16.0.9:6379")[0], ("172.16.0.9:6379".into(), false));
    }
}
