use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::mpsc::{self, error::TryRecvError};
use zoned_wire::{Change, Replica};

use crate::{Event, GameMessage};

/// Notices that may wait for one reader. One more ends its [`Notices`].
const MAX_UNREAD: usize = 16_384;

/// Something that a game may want to show.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    /// The view changed: an entity entered, or a level object was bound, changed or unbound.
    Change(Change),
    /// Something happened. A pickup's event comes before the pickup is unbound.
    Event(Event),
    /// The game's server code sent a message.
    Message(GameMessage),
    /// No more follow: the session is over, or 16,384 were waiting. In the second case, drop what
    /// you built from them and ask for [`Client::notices`](crate::Client::notices) again.
    Ended,
}

/// All that a player learns, in order. It starts with the view as it stands.
pub struct Notices {
    view: VecDeque<Change>,
    news: mpsc::Receiver<Notice>,
}

/// The readers of one client's notices.
#[derive(Clone, Default)]
pub(crate) struct Readers(Arc<Mutex<Vec<mpsc::Sender<Notice>>>>);

impl Notices {
    /// Waits for the next notice.
    pub async fn next(&mut self) -> Notice {
        match self.view.pop_front() {
            Some(change) => Notice::Change(change),
            None => self.news.recv().await.unwrap_or(Notice::Ended),
        }
    }

    /// The next notice if there is one, for a game loop that cannot wait.
    pub fn try_next(&mut self) -> Option<Notice> {
        self.view.pop_front().map(Notice::Change).or_else(|| match self.news.try_recv() {
            Err(TryRecvError::Empty) => None,
            news => Some(news.unwrap_or(Notice::Ended)),
        })
    }
}

impl Readers {
    /// The replica must stay locked meanwhile, so that no change is missed or told twice.
    pub(crate) fn add(&self, replica: &Replica, is_over: bool) -> Notices {
        let (sender, news) = mpsc::channel(MAX_UNREAD);
        if !is_over {
            self.0.lock().push(sender);
        }
        let entered = replica.entities().map(|(entity, _)| Change::Entered(entity));
        let bound = replica.objects().map(|object| Change::Bound(Box::new(object.clone())));
        Notices { view: entered.chain(bound).collect(), news }
    }

    pub(crate) fn tell(&self, notice: impl Fn() -> Notice) {
        self.0.lock().retain(|reader| reader.try_send(notice()).is_ok());
    }

    pub(crate) fn tell_changes(&self, replica: &Replica) {
        replica.changes().iter().for_each(|change| self.tell(|| Notice::Change(change.clone())));
    }

    pub(crate) fn end(&self) {
        self.0.lock().clear();
    }
}
