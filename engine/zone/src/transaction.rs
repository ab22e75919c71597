use zoned_objects::{Character, Decision, Name, Owner, Record, Refusal, Revision};

use crate::{Avatar, Done, Event, FeedEntry, Game, ObjectChange, RecordKey, Scene};

/// What a request will change once it is committed.
#[derive(Debug)]
pub(crate) struct Transaction {
    pub(crate) done: Done,
    pub(crate) reads: Vec<(RecordKey, Revision)>,
    pub(crate) writes: Vec<Write>,
    /// The actor's character, if it changes.
    pub(crate) character: Option<Character>,
    pub(crate) feed: Vec<FeedEntry>,
}

#[derive(Debug)]
pub(crate) struct Write {
    pub(crate) key: RecordKey,
    pub(crate) record: Record,
    event_ids: Vec<Name>,
}

impl Transaction {
    /// Applies `verb` to an object that `actor` has been cleared to use.
    pub(crate) fn interact(
        scene: &Scene,
        actor: &Avatar,
        object: usize,
        verb: Option<&str>,
    ) -> Result<Self, Refusal> {
        let slot = actor.viewpoint.slot(&scene.level, object);
        let (key, before) =
            (scene.records.key(&scene.level, slot), scene.records.get(&scene.level, slot));
        let definition = &scene.level.objects[object].definition;
        let Decision { transition, record, actor: character } = definition.decide(
            before,
            verb.unwrap_or(&definition.verb),
            &actor.character,
            scene.now_ms,
        )?;

        let transition = &definition.transitions[transition];
        let effects = &transition.effects;
        let is_news = !(effects.grants.is_empty()
            && effects.costs.is_empty()
            && effects.event_ids.is_empty());
        let entry = is_news.then(|| FeedEntry {
            at_ms: scene.now_ms,
            zone: scene.name.clone(),
            player: actor.name.clone(),
            placement: key.placement.clone(),
            transition: transition.id.clone(),
            grants: effects.grants.clone(),
            costs: effects.costs.clone(),
            event_ids: effects.event_ids.clone(),
        });
        Ok(Self {
            done: Done::Interacted {
                state: record.state.clone(),
                value: record.value,
                revision: record.revision,
            },
            reads: vec![(key.clone(), before.revision)],
            writes: vec![Write { key, record, event_ids: effects.event_ids.clone() }],
            character: Some(character).filter(|character| *character != actor.character),
            feed: entry.into_iter().collect(),
        })
    }

    /// Returns the zone's `per_instance` records to their initial state.
    pub(crate) fn reset(scene: &Scene) -> Self {
        let (level, records) = (&scene.level, &scene.records);
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for slot in records.slots_of(&Owner::Instance(scene.name.clone())) {
            let before = records.get(level, slot);
            if let Some(record) = level.objects[slot.object].definition.reset(before, scene.now_ms)
            {
                reads.push((records.key(level, slot), before.revision));
                writes.push(Write { key: records.key(level, slot), record, event_ids: Vec::new() });
            }
        }
        Self {
            done: Done::Reset(writes.len() as u32),
            reads,
            writes,
            character: None,
            feed: Vec::new(),
        }
    }

    /// Makes the stored records the zone's own, and tells clients and the game.
    pub(crate) fn apply_records(
        self,
        scene: &mut Scene,
        game: &mut dyn Game,
        player: Option<&Name>,
    ) {
        for Write { key, record, .. } in &self.writes {
            scene.records.learn(&scene.level, key, record.clone());
        }
        for Write { key, record, event_ids } in self.writes {
            let (placement, player) = (key.placement.clone(), player.cloned());
            if let Some(slot) = scene.records.find(&scene.level, &key) {
                scene.events.extend(event_ids.iter().map(|id| {
                    let placement = Some(placement.clone());
                    (Event { id: id.clone(), placement, player: player.clone() }, Some(slot))
                }));
            }
            game.object_changed(scene, &ObjectChange { placement, player, record, event_ids });
        }
    }
}
