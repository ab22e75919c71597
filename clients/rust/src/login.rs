use std::collections::BTreeMap;

use tokio::sync::oneshot;
use zoned_proto::v1::{Request, reply};

const OUTCOME_UNKNOWN: &str = "outcome_unknown";

/// As many as a gateway accepts. Further calls wait their turn.
const MAX_UNANSWERED: usize = 16;

pub(crate) type Answer = oneshot::Sender<reply::Outcome>;

/// What outlives a connection.
#[derive(Default)]
pub(crate) struct Login {
    pub(crate) id: String,
    last_request: u32,
    unanswered: BTreeMap<u32, (Request, Answer)>,
    /// The latest request, if it was answered with `outcome_unknown`.
    in_doubt: Option<Request>,
}

impl Login {
    pub(crate) fn has_room(&self) -> bool {
        self.unanswered.len() < MAX_UNANSWERED
    }

    pub(crate) fn unanswered(&self) -> impl Iterator<Item = &Request> {
        self.unanswered.values().map(|(request, _)| request)
    }

    /// Nobody will say what became of the unanswered requests.
    pub(crate) fn give_up(&mut self) {
        for (_, answer) in std::mem::take(&mut self.unanswered).into_values() {
            drop(answer.send(reply::Outcome::Refused(OUTCOME_UNKNOWN.into())));
        }
    }

    /// A repeat of the request in doubt keeps its number, and so settles it.
    pub(crate) fn number(&mut self, mut request: Request, answer: Answer) -> Request {
        let repeated = self
            .in_doubt
            .take()
            .filter(|it| (&it.action, &it.zone) == (&request.action, &request.zone));
        self.last_request += u32::from(repeated.is_none());
        request.number = self.last_request;
        self.unanswered.insert(request.number, (request.clone(), answer));
        request
    }

    pub(crate) fn answer(&mut self, number: u32, outcome: reply::Outcome) {
        let Some((request, answer)) = self.unanswered.remove(&number) else { return };
        if number == self.last_request
            && matches!(&outcome, reply::Outcome::Refused(it) if it == OUTCOME_UNKNOWN)
        {
            self.in_doubt = Some(request);
        }
        drop(answer.send(outcome));
    }
}
