//! Publishing on a topic, and watching one.

use serde_json::json;
use zoned_proto::v1::{PublishRequest, TopicMessage, WatchTopicRequest};

use super::answer::Answer;
use super::caller::Caller;
use crate::failure::Failure;

#[derive(clap::Subcommand)]
pub(super) enum Call {
    /// Send a message to the zones that listen to a topic
    Publish {
        /// The topic
        topic: String,
        /// The message
        text: String,
    },
    /// Print each message on a topic, one a line, until stopped
    Watch {
        /// The topic
        topic: String,
    },
}

impl Call {
    pub(super) async fn make(self, caller: &Caller) -> Result<Answer, Failure> {
        match self {
            Self::Publish { topic, text } => {
                let request = PublishRequest { topic: topic.clone(), payload: text.into() };
                caller.call(async |it| it.publish(request).await).await?;
                Ok(Answer { text: format!("published on {topic}"), json: json!({"topic": topic}) })
            }
            Self::Watch { topic } => watch(caller, topic).await,
        }
    }
}

/// It only ever ends badly.
async fn watch(caller: &Caller, topic: String) -> Result<Answer, Failure> {
    let request = WatchTopicRequest { topic };
    let mut pages = caller.call(async |it| it.watch_topic(request).await).await?;
    while let Ok(Some(page)) = pages.message().await {
        for TopicMessage { zone, payload } in page.messages {
            let (zone, text) =
                ((!zone.is_empty()).then_some(zone), String::from_utf8_lossy(&payload));
            caller.show(&Answer {
                // Players may have written it, so it must not reach a terminal as it is.
                text: format!("{}: {text:?}", zone.as_deref().unwrap_or("the backend")),
                json: json!({"zone": zone, "text": text}),
            })?;
        }
    }
    Err(Failure::Failed("the gateway has gone".into()))
}
