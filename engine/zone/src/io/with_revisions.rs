//! The store keeps a record's revision beside it. A recording has to keep the two together.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use zoned_ids::Revision;
use zoned_objects::Record;

use super::RecordKey;

fn joined(revision: Revision, mut record: Record) -> Record {
    record.revision = revision;
    record
}

pub(crate) mod one {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(record: &Record, to: S) -> Result<S::Ok, S::Error> {
        (record.revision, record).serialize(to)
    }

    pub(crate) fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Record, D::Error> {
        Deserialize::deserialize(from).map(|(revision, record)| joined(revision, record))
    }
}

pub(crate) mod many {
    use super::*;

    type Records = Vec<(RecordKey, Record)>;

    pub(crate) fn serialize<S: Serializer>(records: &Records, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(records.iter().map(|(key, record)| (key, record.revision, record)))
    }

    pub(crate) fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Records, D::Error> {
        let records = Vec::<(RecordKey, Revision, Record)>::deserialize(from)?.into_iter();
        Ok(records.map(|(key, revision, record)| (key, joined(revision, record))).collect())
    }
}
