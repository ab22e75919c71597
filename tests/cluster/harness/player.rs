use std::process::Stdio;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use super::{eventually, patiently};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Wire {
    Grpc,
    WebSocket,
}

impl Wire {
    pub(crate) fn url(self, address: &str) -> String {
        match self {
            Self::Grpc => format!("http://{address}"),
            Self::WebSocket => format!("ws://{address}"),
        }
    }
}

/// A `zoned play` that has joined.
pub(crate) struct Player {
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Player {
    pub(crate) async fn start(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut player = Self { child, answers };
        assert_eq!(player.ask("look").await["ok"], true);
        player
    }

    pub(crate) async fn tell(&mut self, line: &str) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).await.unwrap();
    }

    pub(crate) async fn answer(&mut self) -> Value {
        let line = patiently("a player's answer", self.answers.next_line()).await.unwrap();
        serde_json::from_str(&line.expect("the player has gone")).unwrap()
    }

    pub(crate) async fn ask(&mut self, line: &str) -> Value {
        self.tell(line).await;
        self.answer().await
    }

    /// Asks, and returns the new object state or the reason for the refusal.
    pub(crate) async fn use_(&mut self, placement: &str) -> String {
        let answer = self.ask(&format!("use {placement}")).await;
        answer[if answer["ok"] == true { "state" } else { "reason" }].as_str().unwrap().to_owned()
    }

    /// Walks, and returns where that ends, to the hundredth.
    pub(crate) async fn walk(&mut self, x: f64, z: f64) -> [f64; 2] {
        let answer = self.ask(&format!("walk {x} {z}")).await;
        [0, 2].map(|axis| (answer["at"][axis].as_f64().unwrap() * 100.0).round() / 100.0)
    }

    /// Walks to each point in turn, and must get there.
    pub(crate) async fn follow(&mut self, points: &[[f64; 2]]) {
        for &[x, z] in points {
            assert_eq!(self.walk(x, z).await, [x, z]);
        }
    }

    /// Walks onto a portal, and returns the zone that it leads to.
    pub(crate) async fn travel(&mut self, x: f64, z: f64) -> String {
        let from = self.ask("look").await["zone"].take();
        self.walk(x, z).await;
        self.look_until(|it| it["zone"] != from).await["zone"].as_str().unwrap().to_owned()
    }

    pub(crate) async fn inventory(&mut self) -> Value {
        self.ask("look").await["inventory"].take()
    }

    pub(crate) async fn look_until(&mut self, condition: impl Fn(&Value) -> bool) -> Value {
        eventually(async || self.ask("look").await, condition).await
    }

    /// Ends the input, and returns the exit status.
    pub(crate) async fn leave(mut self) -> Option<i32> {
        patiently("a player to leave", self.child.wait()).await.unwrap().code()
    }
}
