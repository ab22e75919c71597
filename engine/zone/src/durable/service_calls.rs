//! The game's calls to services, from the hook that makes one to the hook that hears its end.
//!
//! A call is stored in the journal before it is made, so a zone that restarts finds those that were
//! cut off. Its answer replaces that entry before the game hears it, so a hook that is repeated
//! after a crash gets the same answer.

use std::collections::BTreeMap;
use zoned_objects::{MAX_JSON_DEPTH, json_fits};

use crate::error::SceneError;
use crate::io::{
    Announcement, MAX_SERVICE_BYTES, ServiceAnswer, ServiceCall, ServiceCallId, ServiceEntry,
    ServiceError,
};

/// The most calls that one zone has open.
const MAX_OPEN: usize = 1024;

#[derive(Default)]
pub(crate) struct ServiceCalls {
    /// Each has the key that the journal knows it by, if a hook that may be repeated made it.
    open: BTreeMap<ServiceCallId, (ServiceCall, Option<u64>)>,
    /// Those that are stored, and have yet to be made.
    unsent: Vec<ServiceCall>,
}

impl ServiceCalls {
    pub(crate) fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// Returns the entry to store before the call is made.
    pub(super) fn open(
        &mut self,
        call: ServiceCall,
        key: Option<u64>,
    ) -> Result<Announcement, SceneError> {
        let bytes = call.request.to_string().len();
        if bytes > MAX_SERVICE_BYTES {
            let fault = format!("a request has at most {MAX_SERVICE_BYTES} bytes, not {bytes}");
            return Err(SceneError::Invalid(fault));
        } else if !json_fits(&call.request, MAX_SERVICE_BYTES) {
            let fault = format!("a request is at most {MAX_JSON_DEPTH} levels deep");
            return Err(SceneError::Invalid(fault));
        } else if self.open.len() >= MAX_OPEN {
            let fault = format!("a zone has at most {MAX_OPEN} calls of services open");
            return Err(SceneError::Invalid(fault));
        }
        self.open.insert(call.id, (call.clone(), key));
        Ok(announcement(call, key, None))
    }

    /// The call is in the journal, so it may be made.
    pub(crate) fn send(&mut self, call: ServiceCall) {
        self.unsent.push(call);
    }

    pub(crate) fn take_unsent(&mut self) -> impl Iterator<Item = ServiceCall> {
        self.unsent.drain(..)
    }

    /// Returns the entry to store before the game hears `answer`.
    pub(super) fn answer(&self, id: ServiceCallId, answer: ServiceAnswer) -> Option<Announcement> {
        let (call, key) = self.open.get(&id)?.clone();
        let answer = match answer {
            Ok(answer) if !json_fits(&answer, MAX_SERVICE_BYTES) => {
                Err(ServiceError::Failed(format!(
                    "an answer has at most {MAX_SERVICE_BYTES} bytes and {MAX_JSON_DEPTH} levels"
                )))
            }
            Err(ServiceError::Failed(mut message)) => {
                message.truncate(message.floor_char_boundary(MAX_SERVICE_BYTES));
                Err(ServiceError::Failed(message))
            }
            answer => answer,
        };
        Some(announcement(call, key, Some(answer)))
    }

    pub(crate) fn close(&mut self, id: ServiceCallId) {
        self.open.remove(&id);
    }
}

fn announcement(
    call: ServiceCall,
    call_key: Option<u64>,
    answer: Option<ServiceAnswer>,
) -> Announcement {
    Announcement {
        player: call.player.clone(),
        service: Some(Box::new(ServiceEntry { call, answer })),
        call_key,
        ..Announcement::default()
    }
}
