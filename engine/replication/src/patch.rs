//! Patches: the changes of fields since the last tick, for a client that should not wait for the
//! next.
//!
//! Writing one changes nothing here. The tick's frame has the same records again, or later values,
//! so it cannot take a patch back.

use zoned_wire::{EntityRef, frame};

use crate::Entities;
use crate::proxy::Viewpoint;
use crate::view::View;

/// Something has happened that only a tick's frame can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NeedsFrame;

/// Gives no bytes if nothing has changed for the view.
pub(crate) fn write(
    view: &View,
    viewpoint: Viewpoint,
    entities: &Entities,
    holds: impl Fn(EntityRef) -> bool,
) -> Result<Vec<u8>, NeedsFrame> {
    let is_current = view.lag.is_current() && !view.has_new_audiences && view.disowned.is_empty();
    let told_tick = view.told_tick.filter(|_| is_current).ok_or(NeedsFrame)?;
    let mut out = Vec::new();
    frame::begin(&mut out, entities.tick - told_tick);
    let header_end = out.len();

    for change in &entities.changes.list[1..] {
        let entity = change.entity;
        let layout = &entities.rules_of(entity).layout;
        let variant = entities.variant(entity, &view.audiences);
        let is_varied = variant.is_some_and(|it| it.changed_tick == entities.tick);
        let public = if is_varied { layout.public_groups() } else { change.parts.groups };
        let mut owner = if is_varied { layout.owner_groups() } else { change.owner_groups };
        if !view.owns(entity) {
            owner = 0;
        }
        if public == 0 && owner == 0 && !change.is_withdrawn {
            continue;
        }

        let proxy = &entities.proxies[entity as usize];
        if !holds(EntityRef(entity)) {
            let is_hidden = variant.map_or(proxy.is_hidden, |it| it.is_hidden);
            if viewpoint.reaches(proxy) && !is_hidden {
                return Err(NeedsFrame);
            }
            continue;
        } else if change.is_withdrawn {
            return Err(NeedsFrame);
        }
        let body = variant.map_or(&entities.bodies[entity as usize], |it| &it.body).bytes();
        if public != 0 {
            frame::change(&mut out, entity, layout, public, body);
        }
        if owner != 0 {
            frame::owner(&mut out, entity, layout, owner, body);
        }
    }
    if out.len() == header_end {
        out.clear();
    }
    Ok(out)
}
