//! A proxy that takes a commit's checks, the zone's fence among them, out of the store's script on
//! its way to Redis. zoned itself has no such switch.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

/// Where the script compares fields, and the same with an exception for commits. The fence alone
/// would not do, since a commit that fails any check goes on to read the fence.
const CHECK: &str = "if op == 'f' then";
const LAX_CHECK: &str =
    r#"if op == 'f' and not table.concat(ARGV):find('"grants":', 1, true) then"#;

/// Each script without its fence, by the hash that zoned knows it by.
type Scripts = Arc<Mutex<HashMap<Vec<u8>, String>>>;

/// Returns its address, and the task that serves it.
pub(super) async fn before(redis: String) -> (String, JoinSet<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (address, mut accepting) = (listener.local_addr().unwrap().to_string(), JoinSet::new());
    accepting.spawn(async move {
        let (scripts, mut lines) = (Scripts::default(), JoinSet::new());
        while let Ok((client, _)) = listener.accept().await {
            lines.spawn(carry(client, redis.clone(), scripts.clone()));
        }
    });
    (address, accepting)
}

async fn carry(mut client: TcpStream, redis: String, scripts: Scripts) -> io::Result<()> {
    let mut server = TcpStream::connect(redis).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let ((from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.split(), server.split());
    let commands = async {
        let mut from_client = BufReader::new(from_client);
        loop {
            let mut words = Vec::new();
            for _ in 0..length(&mut from_client).await? {
                let mut word = vec![0; length(&mut from_client).await? + 2];
                from_client.read_exact(&mut word).await?;
                word.truncate(word.len() - 2);
                words.push(word);
            }
            rewrite(&mut words, &scripts);
            to_server.write_all(&redis::Cmd::new().arg(words).get_packed_command()).await?;
        }
    };
    tokio::select! {
        ended = commands => ended,
        ended = tokio::io::copy(&mut from_server, &mut to_client) => ended.map(drop),
    }
}

fn rewrite(words: &mut [Vec<u8>], scripts: &Scripts) {
    let mut scripts = scripts.lock().unwrap();
    match words {
        [command, _, body] if command == b"SCRIPT" => {
            let body = str::from_utf8(body).unwrap();
            scripts
                .insert(redis::Script::new(body).get_hash().into(), body.replace(CHECK, LAX_CHECK));
        }
        [command, hash, ..] if command == b"EVALSHA" && scripts.contains_key(hash) => {
            (*command, *hash) = (b"EVAL".into(), scripts[hash].clone().into());
        }
        _ => {}
    }
}

/// Reads the line `*N` or `$N`.
async fn length(stream: &mut (impl AsyncBufRead + Unpin)) -> io::Result<usize> {
    let mut line = String::new();
    stream.read_line(&mut line).await?;
    line.get(1..).and_then(|it| it.trim().parse().ok()).ok_or(io::ErrorKind::UnexpectedEof.into())
}
