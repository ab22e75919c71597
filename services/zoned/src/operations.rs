//! What a server offers to whoever watches it: telemetry, and a port for probes and metrics.

use clap::builder::BoolishValueParser;
use tokio::sync::watch;
use zoned_credentials::Identity;
use zoned_ports::{Health, Rules};
use zoned_store::RedisStatus;
use zoned_telemetry::{Telemetry, metrics};

use crate::failure::Failure;
use crate::listen;

#[derive(clap::Args)]
#[group(id = "operations")]
#[command(next_help_heading = "Monitoring")]
pub(crate) struct Args {
    /// Where /metrics, /livez and /readyz are served, without a credential [default: nowhere]
    #[arg(long, env = "ZONED_OPS_LISTEN", value_name = "ADDRESS", value_parser = listen::address)]
    ops_listen: Option<String>,

    /// Whether that port speaks TLS when the others do
    #[arg(long, env = "ZONED_OPS_TLS", default_value_t = true, value_name = "BOOL", action = clap::ArgAction::Set)]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    ops_tls: bool,
}

impl Args {
    /// Answers probes from now on, so a process that is waiting for Redis is seen to be alive.
    pub(crate) async fn serve(
        &self,
        health: &Health,
        identity: Option<&Identity>,
    ) -> Result<(), Failure> {
        if let Some(address) = &self.ops_listen {
            let port =
                listen::bind(address, "--ops-listen", identity.filter(|_| self.ops_tls)).await?;
            tokio::spawn(
                port.serve(
                    health.grpc().into_axum_router().merge(health.pages()),
                    Rules::default(),
                ),
            );
        }
        Ok(())
    }
}

/// Shows how safe the store is in the metrics. While the world is lost, the process is not ready.
pub(crate) async fn follow_redis(mut status: watch::Receiver<RedisStatus>, health: Health) {
    let (metrics, mut was_lost) = (metrics::get(), false);
    while status.changed().await.is_ok() {
        let now = *status.borrow_and_update();
        metrics.store_unsafe.record(now.is_unsafe.into(), &[]);
        metrics.store_replicas.record(now.replicas as u64, &[]);
        metrics.store_waiting.record(now.is_short_of_replicas.into(), &[]);
        metrics.store_memory.record(now.memory_percent.into(), &[]);
        metrics.store_partitions_away.record(now.partitions_away as u64, &[]);
        metrics.world_lost.record(now.is_world_lost.into(), &[]);
        if std::mem::replace(&mut was_lost, now.is_world_lost) != now.is_world_lost {
            health.set_world_lost(now.is_world_lost).await;
        }
    }
}

/// A process without a name goes by its host's, which in Kubernetes is the pod's.
pub(crate) fn start_telemetry(
    role: &'static str,
    name: Option<&str>,
) -> Result<Telemetry, Failure> {
    let unnamed = || {
        std::env::var("HOSTNAME").map_or_else(
            |_| format!("{:016x}", zoned_store::random_id()),
            |host| format!("{host}:{}", std::process::id()),
        )
    };
    Telemetry::start(role, &name.map_or_else(unnamed, str::to_owned))
        .map_err(|error| Failure::Misuse(error.to_string()))
}
