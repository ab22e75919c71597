use glam::Vec3;
use zoned_contact::{Presence, Shape};
use zoned_ids::Name;
use zoned_objects::Condition;

use super::{Placements, Space, warn_if_outside};
use crate::catalog::condition;
use crate::reader::geometry::{footprint, point};
use crate::reader::{Ids, Value};

/// A way to another zone.
#[derive(Clone, Debug, PartialEq)]
pub struct Portal {
    /// Unique among the map's portals.
    pub id: Name,
    /// The ground that it covers.
    pub footprint: Shape,
    /// Its world states and heights. It is on no layer.
    pub presence: Presence,
    /// A zone's name, or the prefix of an instance's.
    pub to: Name,
    /// Where a player arrives, if not at the destination's spawn.
    pub arrive: Option<Vec3>,
    /// All must hold for a player to pass.
    pub conditions: Vec<Condition>,
}

/// What a portal says of another zone.
pub(crate) struct PortalReference<'a> {
    pub(crate) zone: Name,
    pub(crate) id: Name,
    pub(crate) to: Value<'a>,
    pub(crate) arrival: Option<(Value<'a>, Vec3)>,
    /// Where it arrives if the numbers of its arrival, which come from an editor, mean a tile.
    pub(crate) tile_centre: Option<Vec3>,
}

impl Portal {
    pub(super) fn read<'a>(
        value: &Value<'a>,
        zone: &Name,
        ids: &mut Ids,
        placements: &Placements<'_>,
        space: Space<'_>,
        references: &mut Vec<PortalReference<'a>>,
    ) -> Option<(Self, Value<'a>)> {
        let mut table = value.table()?;
        let id = table.identify("portal", ids);
        let to = table.require("to", |it| Some((it.clone(), it.name()?)));
        let arrival = table.read("arrive", |it| Some((it.clone(), point(it)?)));
        let tile_centre = table.read_imported("tile_centre", point);
        let footprint = footprint(&table);
        let (_, presence) = space.stand(&table, footprint.as_ref().map(|(at, _)| *at));
        let conditions = condition::read(&table);
        placements.check(&conditions, table.whole());
        if conditions.iter().flat_map(Condition::object_tests).any(|test| test.id.is_none()) {
            table.whole().error::<()>("a portal's \"object\" condition needs an \"id\"");
        }

        let (destination, to) = to?;
        let arrive = arrival.as_ref().map(|(_, at)| *at);
        references.push(PortalReference {
            zone: zone.clone(),
            id: id.clone().unwrap_or_default(),
            to: destination,
            arrival,
            tile_centre,
        });
        let (_, footprint) = footprint?;
        warn_if_outside(table.whole(), footprint.bounds(), space.bounds);
        Some((Self { id: id?, footprint, presence, to, arrive, conditions }, table.whole().clone()))
    }
}
