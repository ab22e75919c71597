//! Walking to a point. Progress is measured in the zone's ticks, so that neither a slow server nor
//! a failover looks like being stuck.

use std::time::Duration;

use glam::Vec3Swizzles;
use zoned_client::{Client, Error, Intent, Replica, Vec2, Vec3};

/// How near is there, in world units.
const ARRIVED: f32 = 0.005;

const STUCK_MS: u64 = 1000;

/// Less than this share of a second's walk is no progress.
const PROGRESS_SHARE: f32 = 0.02;

/// A portal within the zone looks like a failover's rewind, but would set a walk back for ever.
const MAX_SETBACKS: u32 = 3;

/// A stuck player gets no frames, so the steer is repeated this often to hear from the zone.
const PROBE: Duration = Duration::from_millis(100);

/// The player as of one frame.
struct Sighting {
    zone: String,
    resets: u64,
    elapsed_ms: u64,
    at: Vec3,
    is_at_rest: bool,
}

/// Walks until the player has arrived, is stuck or has changed zone, and returns where that is.
pub(super) async fn walk(client: &Client, target: Vec2) -> Result<Vec3, Error> {
    // Far beyond any zone, and near enough for a step to show in the distance.
    let target = target.as_dvec2().clamp_length_max(1e9);
    let distance = |it: &Sighting| it.at.xz().as_dvec2().distance(target);
    let progress = f64::from(client.replica().own().speed * PROGRESS_SHARE);
    let zone = client.replica().zone().name.clone();

    let mut best = steer(client, Intent::Target(target.as_vec2())).await?;
    let mut setbacks = 0;
    while best.zone == zone
        && setbacks < MAX_SETBACKS
        && !(best.is_at_rest && distance(&best) <= ARRIVED.into())
    {
        tokio::time::sleep(PROBE).await;
        let now = steer(client, Intent::Target(target.as_vec2())).await?;
        setbacks += u32::from(now.resets != best.resets && distance(&now) > distance(&best));
        if now.resets != best.resets
            || distance(&now) < distance(&best) - progress
            || distance(&now) <= ARRIVED.into() && now.is_at_rest
        {
            best = now;
        } else if now.elapsed_ms - best.elapsed_ms >= STUCK_MS {
            break;
        }
    }
    Ok(steer(client, Intent::Stop).await?.at)
}

/// Steers, and looks at the first frame after the zone has applied it.
async fn steer(client: &Client, intent: Intent) -> Result<Sighting, Error> {
    let number = client.steer(intent);
    let mut sighting = None;
    client
        .wait_until(|replica| {
            sighting = Sighting::of(replica).filter(|_| replica.steered() == number);
            sighting.is_some()
        })
        .await?;
    Ok(sighting.expect("the condition held"))
}

impl Sighting {
    fn of(replica: &Replica) -> Option<Self> {
        let avatar = replica.avatar()?;
        Some(Self {
            zone: replica.zone().name.clone(),
            resets: replica.resets(),
            elapsed_ms: replica.tick() * u64::from(replica.zone().space.tick_ms),
            at: replica.position(avatar, replica.tick() as f64),
            is_at_rest: avatar.segment.is_at_rest(),
        })
    }
}
