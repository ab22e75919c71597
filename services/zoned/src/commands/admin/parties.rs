//! Changes to parties.

use serde_json::json;
use zoned_proto::v1::*;

use super::answer::Answer;
use super::caller::Caller;
use crate::failure::Failure;

#[derive(clap::Subcommand)]
pub(super) enum Call {
    /// Make these players the whole party, taking them out of any other
    Set {
        /// The party's name
        party: String,
        /// Its members. With none, it is disbanded
        players: Vec<String>,
    },
    /// Add players to a party, taking them out of any other
    Add(Several),
    /// Take players out of a party, or withdraw their invitations
    Remove(Several),
    /// Let a player join a party within ten minutes
    Invite(One),
    /// Add a player to a party that has invited them
    Accept(One),
}

#[derive(clap::Args)]
pub(super) struct Several {
    /// The party's name
    party: String,
    /// The players
    #[arg(required = true)]
    players: Vec<String>,
}

#[derive(clap::Args)]
pub(super) struct One {
    /// The party's name
    party: String,
    /// The player
    player: String,
}

impl Call {
    pub(super) async fn make(self, caller: &Caller) -> Result<Answer, Failure> {
        let (party, members) = match self {
            Self::Set { party, players } => {
                let request = SetPartyRequest { party: party.clone(), members: players };
                (party, caller.call(async |it| it.set_party(request).await).await?.members)
            }
            Self::Add(Several { party, players }) => {
                let request = AddToPartyRequest { party: party.clone(), players };
                (party, caller.call(async |it| it.add_to_party(request).await).await?.members)
            }
            Self::Remove(Several { party, players }) => {
                let request = RemoveFromPartyRequest { party: party.clone(), players };
                (party, caller.call(async |it| it.remove_from_party(request).await).await?.members)
            }
            Self::Invite(One { party, player }) => {
                let request = InviteToPartyRequest { party: party.clone(), player };
                (party, caller.call(async |it| it.invite_to_party(request).await).await?.members)
            }
            Self::Accept(One { party, player }) => {
                let request = AcceptInvitationRequest { party: party.clone(), player };
                (party, caller.call(async |it| it.accept_invitation(request).await).await?.members)
            }
        };
        let list = if members.is_empty() { "nobody".to_owned() } else { members.join(", ") };
        Ok(Answer {
            text: format!("party {party}: {list}"),
            json: json!({"party": party, "members": members}),
        })
    }
}
