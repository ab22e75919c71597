//! Servers that do nothing but send each connection a frame in every tick, and drop what it sends.

use std::process::ExitCode;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at};
use tokio_stream::wrappers::IntervalStream;
use tonic::{Request, Response, Status, Streaming};
use zoned_proto::v1::play_service_server::{PlayService, PlayServiceServer};
use zoned_proto::v1::{PlayRequest, PlayResponse, play_response};

use super::{Result, TICK};

pub const TCP: &str = "bare TCP";
pub const TONIC: &str = "bare tonic";

pub static FRAME: [u8; 150] = [1; 150];

/// All connections tick together, as those of one zone do.
#[derive(Clone, Copy)]
struct Metronome(Instant);

/// Serves on the address in the first argument, if `role` is one of these servers.
pub fn serve_as(role: &str) -> Option<ExitCode> {
    let address = std::env::args().nth(1).filter(|_| [TCP, TONIC].contains(&role))?;
    let serving = async {
        let metronome = Metronome(Instant::now());
        if role == TCP { tcp(&address, metronome).await } else { tonic(&address, metronome).await }
    };
    let served =
        tokio::runtime::Runtime::new().map_err(Into::into).and_then(|it| it.block_on(serving));
    Some(
        served
            .inspect_err(|error| eprintln!("{role}: {error}"))
            .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS),
    )
}

async fn tcp(address: &str, metronome: Metronome) -> Result<()> {
    let listener = TcpListener::bind(address).await?;
    loop {
        tokio::spawn(feed(listener.accept().await?.0, metronome.ticks()));
    }
}

async fn feed(mut stream: TcpStream, mut ticks: Interval) -> std::io::Result<()> {
    stream.set_nodelay(true)?;
    let mut input = [0; 256];
    loop {
        tokio::select! {
            _ = ticks.tick() => stream.write_all(&FRAME).await?,
            read = stream.read(&mut input) => if read? == 0 { return Ok(()) },
        }
    }
}

async fn tonic(address: &str, metronome: Metronome) -> Result<()> {
    let mut server = tonic::transport::Server::builder();
    Ok(server.add_service(PlayServiceServer::new(metronome)).serve(address.parse()?).await?)
}

impl Metronome {
    fn ticks(self) -> Interval {
        let mut ticks = interval_at(self.0, TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
        ticks
    }
}

#[tonic::async_trait]
impl PlayService for Metronome {
    type PlayStream = BoxStream<'static, std::result::Result<PlayResponse, Status>>;

    async fn play(
        &self,
        request: Request<Streaming<PlayRequest>>,
    ) -> std::result::Result<Response<Self::PlayStream>, Status> {
        let mut requests = request.into_inner();
        tokio::spawn(async move { while let Ok(Some(_)) = requests.message().await {} });
        let frame = || Some(play_response::Message::Frame(Bytes::from_static(&FRAME)));
        let frames =
            IntervalStream::new(self.ticks()).map(move |_| Ok(PlayResponse { message: frame() }));
        Ok(Response::new(frames.boxed()))
    }
}
