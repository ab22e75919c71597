use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::patiently;

/// Only a commit holds one of these: in the reply that the store remembers, or in its feed entry.
const COMMIT_MARKS: [&[u8]; 2] = [b"\"done\":", b"\"grants\":"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    None,
    /// Every connection is closed.
    Cut,
    /// Connections stay open, and nothing gets through until it ends.
    Stall,
    /// The next commit does not arrive, and the line is cut.
    LoseCommit,
    /// The next commit arrives, and the line is cut before its answer.
    LoseAnswer,
    /// No commit arrives: each closes its connection. All else gets through.
    LoseEveryCommit,
}

/// A line to a server that a test can break.
pub(crate) struct Proxy {
    pub(crate) address: String,
    fault: Arc<watch::Sender<Fault>>,
    target: watch::Sender<String>,
    _accepting: JoinSet<()>,
}

impl Proxy {
    pub(crate) async fn to(target: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let fault = Arc::new(watch::Sender::new(Fault::None));
        let ((target, current), shared) = (watch::channel(target.to_owned()), fault.clone());
        let mut accepting = JoinSet::new();
        accepting.spawn(async move {
            let mut lines = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                lines.spawn(carry(client, current.borrow().clone(), shared.clone()));
            }
        });
        Self { address, fault, target, _accepting: accepting }
    }

    pub(crate) fn set(&self, fault: Fault) {
        self.fault.send_replace(fault);
    }

    /// New connections go to `target`.
    pub(crate) fn redirect(&self, target: &str) {
        self.target.send_replace(target.to_owned());
    }

    /// Waits until the line is cut and every connection on it is closed.
    pub(crate) async fn until_cut(&self) {
        patiently("the line to be cut", self.fault.subscribe().wait_for(|it| *it == Fault::Cut))
            .await
            .unwrap();
        self.fault.closed().await;
    }
}

async fn carry(
    mut client: TcpStream,
    target: String,
    fault: Arc<watch::Sender<Fault>>,
) -> std::io::Result<()> {
    let mut watched = fault.subscribe();
    let mut server = TcpStream::connect(target).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let (mut up, mut down) = (vec![0; 65_536], vec![0; 65_536]);
    loop {
        let is_open = match *watched.borrow_and_update() {
            Fault::Cut => return Ok(()),
            fault => fault != Fault::Stall,
        };
        tokio::select! {
            biased;
            _ = watched.changed() => {}
            read = client.read(&mut up), if is_open => {
                let sent = &up[..read?];
                let is_commit = COMMIT_MARKS.iter().any(|mark| sent.windows(mark.len()).any(|it| it == *mark));
                let now = if is_commit { *fault.borrow() } else { Fault::None };
                match now {
                    _ if sent.is_empty() => return Ok(()),
                    Fault::None | Fault::Stall => server.write_all(sent).await?,
                    Fault::LoseCommit | Fault::Cut => break,
                    Fault::LoseEveryCommit => return Ok(()),
                    Fault::LoseAnswer => {
                        server.write_all(sent).await?;
                        server.shutdown().await?;
                        server.read_to_end(&mut down).await?;
                        break;
                    }
                }
            }
            read = server.read(&mut down), if is_open => match read? {
                0 => return Ok(()),
                length => client.write_all(&down[..length]).await?,
            },
        }
    }
    fault.send_replace(Fault::Cut);
    Ok(())
}
