//! A backend's transactions, and its reads of a game's own records.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use tonic::Status;
use zoned_objects::Owner;
use zoned_proto::v1::*;
use zoned_store::value::decode_or_default;
use zoned_store::{Store, economy};

use super::nodes::{ANSWER_TIMEOUT, Nodes, retry_while_unavailable};
use super::status::{check, check_words, unavailable};

pub(super) struct Transactions {
    nodes: Nodes,
    store: Arc<Store>,
}

#[derive(Default, Deserialize)]
struct StoredRecord {
    value: Value,
}

impl Transactions {
    pub(super) fn new(nodes: Nodes, store: Arc<Store>) -> Self {
        Self { nodes, store }
    }

    /// Any node will do, and its request id makes it safe to ask another.
    pub(super) async fn transact(
        &self,
        request: TransactRequest,
    ) -> Result<TransactResponse, Status> {
        check("the request id", &request.request_id)?;
        check_words("the reason", &request.reason)?;
        let request = &NodeServiceTransactRequest { request: Some(request) };
        let first = usize::from(zoned_store::random_id() as u16);
        let answer = retry_while_unavailable(|failed_attempts| async move {
            let (_, nodes) = self.nodes.owner_of("").await?;
            let index = (first + failed_attempts).checked_rem(nodes.len());
            let node = &nodes[index.ok_or_else(|| Status::unavailable("no node is running"))?];
            self.nodes
                .call_node(node, ANSWER_TIMEOUT, |mut node| async move {
                    node.transact(request.clone()).await
                })
                .await
        });
        let NodeServiceTransactResponse { response, code, message } = answer.await?;
        response.ok_or_else(|| Status::new(code.into(), message))
    }

    pub(super) async fn get_game_record(
        &self,
        GetGameRecordRequest { key }: GetGameRecordRequest,
    ) -> Result<GetGameRecordResponse, Status> {
        let GameRecordKey { scope, owner, name } = key.unwrap_or_default();
        let owner =
            Owner::named(&scope, &owner).map_err(|it| Status::invalid_argument(it.to_string()))?;
        check("the record's name", &name)?;
        let key = economy::game_record(owner.stored_as(), &name);
        let stored = self.store.read(&[key]).await.map_err(unavailable)?.pop().unwrap_or_default();
        let StoredRecord { value } = decode_or_default(&stored)
            .map_err(|fault| Status::data_loss(format!("the stored record {fault}")))?;
        Ok(GetGameRecordResponse { revision: stored.revision, value: value.to_string() })
    }
}
