//! The calls that change parties.

use std::sync::Arc;

use tonic::Status;
use zoned_ids::{Name, PartyChange};
use zoned_proto::v1::*;
use zoned_store::Store;
use zoned_store::parties::{self, PartyRefusal};

use super::status::{check, unavailable};

pub(super) struct Parties {
    store: Arc<Store>,
}

impl Parties {
    pub(super) fn new(store: Arc<Store>) -> Self {
        Self { store }
    }

    pub(super) async fn set_party(
        &self,
        SetPartyRequest { party, members }: SetPartyRequest,
    ) -> Result<SetPartyResponse, Status> {
        let members = self.change(&party, PartyChange::Set(names(members))).await?;
        Ok(SetPartyResponse { members })
    }

    pub(super) async fn add_to_party(
        &self,
        AddToPartyRequest { party, players }: AddToPartyRequest,
    ) -> Result<AddToPartyResponse, Status> {
        let members = self.change(&party, PartyChange::Add(names(players))).await?;
        Ok(AddToPartyResponse { members })
    }

    pub(super) async fn remove_from_party(
        &self,
        RemoveFromPartyRequest { party, players }: RemoveFromPartyRequest,
    ) -> Result<RemoveFromPartyResponse, Status> {
        let members = self.change(&party, PartyChange::Remove(names(players))).await?;
        Ok(RemoveFromPartyResponse { members })
    }

    pub(super) async fn invite_to_party(
        &self,
        InviteToPartyRequest { party, player }: InviteToPartyRequest,
    ) -> Result<InviteToPartyResponse, Status> {
        let members = self.change(&party, PartyChange::Invite(player.into())).await?;
        Ok(InviteToPartyResponse { members })
    }

    pub(super) async fn accept_invitation(
        &self,
        AcceptInvitationRequest { party, player }: AcceptInvitationRequest,
    ) -> Result<AcceptInvitationResponse, Status> {
        let members = self.change(&party, PartyChange::Accept(player.into())).await?;
        Ok(AcceptInvitationResponse { members })
    }

    /// Returns the party's members afterwards.
    async fn change(&self, party: &str, change: PartyChange) -> Result<Vec<String>, Status> {
        check("the party's name", party)?;
        change.players().iter().try_for_each(|it| check("a member's name", it))?;
        if change.players().len() > parties::MAX_MEMBERS {
            return Err(Status::invalid_argument(PartyRefusal::Full.to_string()));
        }
        match parties::change(&self.store, party, &change).await.map_err(unavailable)? {
            Ok(members) => Ok(members.into_iter().collect()),
            Err(it @ (PartyRefusal::Full | PartyRefusal::TooManyInvitations)) => {
                Err(Status::resource_exhausted(it.to_string()))
            }
            Err(it @ (PartyRefusal::Empty | PartyRefusal::NotInvited)) => {
                Err(Status::failed_precondition(it.to_string()))
            }
        }
    }
}

/// Each once.
fn names(mut players: Vec<String>) -> Vec<Name> {
    players.sort();
    players.dedup();
    players.into_iter().map(Name::from).collect()
}
