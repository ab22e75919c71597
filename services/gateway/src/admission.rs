use zoned_credentials::Verifier;
use zoned_objects::check_name;
use zoned_proto::v1::hello::Credential;

/// Which credentials a gateway accepts from players.
pub struct Admission {
    /// Checks tokens. Without it, none is accepted.
    pub verifier: Option<Verifier>,
    /// Whether a player may simply say who they are.
    pub trusts_names: bool,
}

impl Admission {
    /// The player whom `credential` stands for, or a message that says why nobody.
    pub(crate) fn identify(&self, credential: Option<Credential>) -> Result<String, String> {
        let player = match (credential, &self.verifier) {
            (Some(Credential::Token(token)), Some(verifier)) => {
                verifier.verify(&token).map_err(|it| it.to_string())?
            }
            (Some(Credential::Token(_)), None) => {
                return Err(
                    "this gateway has no secret or key to check tokens with; give a name".into()
                );
            }
            (Some(Credential::Name(name)), _) if self.trusts_names => name,
            (Some(Credential::Name(_)), _) => {
                return Err("this gateway needs a token, not a name".into());
            }
            (None, _) => return Err("the hello has neither a token nor a name".into()),
        };
        check_name(&player).map_err(|fault| format!("the player's name {fault}"))?;
        Ok(player)
    }
}
