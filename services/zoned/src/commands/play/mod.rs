mod command;
mod walk;

use serde_json::{Map, Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use zoned_client::{Client, Credential, Error, Vec3};

use self::command::Command;
use super::{PLAY_SCHEMES, check_url, is_from_variable, rounded};
use crate::failure::{Failure, print};
use crate::tls::Trust;

#[derive(clap::Args)]
#[command(after_help = format!("Commands: {}", command::USAGE))]
pub(crate) struct Args {
    /// A gateway: http://ADDRESS for gRPC or ws://ADDRESS for WebSocket, with an s for TLS. Several, with commas between, are tried in turn
    #[arg(long, env = "ZONED_URL", default_value = "http://127.0.0.1:7700")]
    url: String,

    /// Who to play as, where names are trusted
    #[arg(long, env = "ZONED_NAME", required_unless_present = "token")]
    name: Option<String>,

    /// A player token
    #[arg(long, env = "ZONED_TOKEN", hide_env_values = true, value_name = "JWT")]
    token: Option<String>,

    #[command(flatten)]
    trust: Trust,
}

pub(crate) async fn run(Args { url, name, token, trust }: Args) -> Result<(), Failure> {
    url.split(',').try_for_each(|url| check_url(url, &PLAY_SCHEMES))?;
    let is_named_on_purpose = name.is_some() && !is_from_variable(name.as_deref(), "ZONED_NAME");
    let token = token
        .filter(|token| !(is_named_on_purpose && is_from_variable(Some(token), "ZONED_TOKEN")));
    let credential =
        token.map_or_else(|| Credential::Name(name.unwrap_or_default()), Credential::Token);
    let client = Client::connect_with(&url, credential, trust.for_players(&url)?).await?;

    let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
    while let Some(line) = lines.next_segment().await? {
        let answer = match Command::parse(&String::from_utf8_lossy(&line)) {
            Ok(None) => continue,
            Ok(Some(command)) => obey(&client, command).await,
            Err(message) => Ok(json!({"ok": false, "reason": "bad_command", "message": message})),
        };
        match answer {
            Ok(answer) => print(answer)?,
            Err(error) => {
                print(json!({"ok": false, "reason": error.reason()}))?;
                if let Some(ending) = client.ending() {
                    return Err(ending.into());
                }
            }
        }
    }
    client.leave().await;
    Ok(())
}

async fn obey(client: &Client, command: Command) -> Result<Value, Error> {
    Ok(match command {
        Command::Walk(target) => {
            let at = point(walk::walk(client, target).await?);
            json!({"ok": true, "zone": client.replica().zone().name, "at": at})
        }
        Command::Use { placement, verb, payload } => {
            let it = client.interact_with(&placement, verb.as_deref(), payload.as_bytes()).await?;
            json!({"ok": true, "state": it.state, "value": it.value, "revision": it.revision})
        }
        Command::Look => {
            client.wait_until(|_| true).await?;
            look(client)
        }
        Command::Reset => json!({"ok": true, "reset": client.reset().await?}),
        Command::Wait(duration) => {
            tokio::time::sleep(duration).await;
            json!({"ok": true})
        }
    })
}

fn look(client: &Client) -> Value {
    let replica = client.replica().clone();
    let objects = replica.objects().map(|object| {
        let state = &object.state;
        let mut seen = json!({"state": state.id, "value": state.value, "revision": state.revision});
        if object.path.is_some() {
            seen["at"] = point(object.position(client.now_ms()));
        }
        (object.placement.clone(), seen)
    });
    let mut players: Vec<_> = replica.others().map(|player| &player.name).collect();
    players.sort();
    let positions =
        players.iter().filter_map(|&name| Some((name.clone(), point(client.position_of(name)?))));
    json!({
        "ok": true,
        "zone": replica.zone().name,
        "at": point(client.position()),
        "inventory": replica.inventory(),
        "objects": objects.collect::<Map<_, _>>(),
        "players": players,
        "positions": positions.collect::<Map<_, _>>(),
    })
}

fn point(point: Vec3) -> Value {
    json!(point.to_array().map(rounded))
}
