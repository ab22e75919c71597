use zoned_credentials::{Claims, TokenError, Verified, Verifier};
use zoned_ids::{NameError, check_name};
use zoned_proto::v1::hello::Credential;

use crate::invisible;

/// Which credentials a gateway accepts from players.
pub struct Admission {
    /// Checks tokens. Without it, none is accepted.
    pub verifier: Option<Verifier>,
    /// Whether a player may simply say who they are.
    pub trusts_names: bool,
    /// The claim with the name that other players are shown.
    pub display_name_claim: String,
}

/// Why a credential stands for no player.
#[derive(Debug, thiserror::Error)]
pub(crate) enum AdmissionError {
    #[error(transparent)]
    Token(#[from] TokenError),
    #[error("this gateway has no secret or key to check tokens with; give a name")]
    NameNeeded,
    #[error("this gateway needs a token, not a name")]
    TokenNeeded,
    #[error("the hello has neither a token nor a name")]
    NoCredential,
    #[error("the player's name {0}")]
    InvalidName(NameError),
}

impl Admission {
    /// The player whom `credential` stands for. A bare name has no claims.
    pub(crate) async fn identify(
        &self,
        credential: Option<Credential>,
    ) -> Result<Verified, AdmissionError> {
        let verified = match (credential, &self.verifier) {
            (Some(Credential::Token(token)), Some(verifier)) => verifier.verify(&token).await?,
            (Some(Credential::Token(_)), None) => return Err(AdmissionError::NameNeeded),
            (Some(Credential::Name(name)), _) if self.trusts_names => {
                Verified { player: name, claims: Claims::new() }
            }
            (Some(Credential::Name(_)), _) => return Err(AdmissionError::TokenNeeded),
            (None, _) => return Err(AdmissionError::NoCredential),
        };
        check_name(&verified.player).map_err(AdmissionError::InvalidName)?;
        Ok(verified)
    }

    /// The display name in `claims`. One that is unfit to show is no reason to keep a player out.
    pub(crate) fn display_name<'a>(&self, claims: &'a Claims) -> Option<&'a str> {
        let name = claims.get(&self.display_name_claim)?.as_str()?.trim();
        if let Some(character) = invisible::first(name) {
            tracing::debug!("a display name has the invisible character {character:?}");
            return None;
        }
        let fits = check_name(name).inspect_err(|fault| tracing::debug!("a display name {fault}"));
        fits.ok().map(|()| name)
    }
}

impl AdmissionError {
    /// The reason that the session closes with. Clients try again after `unavailable`.
    pub(crate) fn reason(&self) -> &'static str {
        match self {
            Self::Token(TokenError::KeysUnavailable) => "unavailable",
            _ => "unauthenticated",
        }
    }
}
