mod command;
mod look;
mod walk;

use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::task::unconstrained;
use tokio::time::timeout;
use zoned_client::{Client, Credential, Error, Replica};

use self::command::Command;
use self::look::{look, point};
use super::{PLAY_SCHEMES, check_url};
use crate::failure::{Failure, print};
use crate::tls::Trust;
use crate::variables::is_from_variable;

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
            Ok(Some(command)) => execute(&client, command).await,
            Err(error) => {
                Ok(json!({"ok": false, "reason": "bad_command", "message": error.to_string()}))
            }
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

async fn execute(client: &Client, command: Command) -> Result<Value, Error> {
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
            client.wait_until(Replica::has_all_items).await?;
            look(client)
        }
        Command::Reset => json!({"ok": true, "reset": client.reset().await?}),
        Command::ResetZone(zone) => json!({"ok": true, "reset": client.reset_zone(&zone).await?}),
        Command::Wait(duration) => {
            tokio::time::sleep(duration).await;
            json!({"ok": true})
        }
        Command::Send { kind, text } => {
            client.send_message(&kind, text.as_bytes()).await?;
            json!({"ok": true})
        }
        Command::Messages => json!({"ok": true, "messages": messages(client).await?}),
    })
}

/// Those that have come since the last call.
async fn messages(client: &Client) -> Result<Vec<Value>, Error> {
    let mut messages = Vec::new();
    // Without `unconstrained`, tokio would make the call yield at times although more are waiting.
    while let Ok(message) = timeout(Duration::ZERO, unconstrained(client.next_message())).await {
        match message {
            Ok(it) => {
                messages
                    .push(json!({"kind": it.kind, "text": String::from_utf8_lossy(&it.payload)}));
            }
            Err(error) if messages.is_empty() => return Err(error),
            Err(_) => break,
        }
    }
    Ok(messages)
}
