use std::rc::Rc;

use glam::{DAffine2, DVec2, dvec2};

use super::object::Object;
use super::tileset::Tilesets;
use super::{Importer, cells};
use crate::import::editor_map::{Layer, Thing};
use crate::import::grid::{Grid, Orientation};
use crate::import::property::{overlay, weight};
use crate::import::shape::{DrawnShape, Extent};
use crate::reader::Value;

const MAX_GROUP_DEPTH: usize = 32;

/// Collects what a map's layers show. Hidden layers count, since collision is usually on one.
pub(super) struct Canvas<'a> {
    pub(super) importer: &'a Importer<'a>,
    pub(super) grid: Grid,
    pub(super) tilesets: Tilesets,
    pub(super) things: Vec<Thing>,
}

impl Canvas<'_> {
    /// The layers of a map, or of a `group` that lies at `offset` on the screen.
    pub(super) fn draw_layers(
        &mut self,
        parent: &Value<'_>,
        group: Option<&Rc<Layer>>,
        offset: DVec2,
    ) -> Option<()> {
        if group.is_some_and(|it| it.outward().count() > MAX_GROUP_DEPTH) {
            return parent.error(format!("groups nest more than {MAX_GROUP_DEPTH} deep"));
        }
        for value in parent.items("layers") {
            let class = value.label("class");
            let layer = Rc::new(Layer {
                offset: value.offset(),
                name: value.label("name").to_owned(),
                class: class.to_owned(),
                properties: overlay(
                    self.importer.defaults_of(class),
                    self.importer.properties(&value),
                ),
                has_parallax: value.pair(["parallaxx", "parallaxy"], 1.0) != DVec2::ONE,
                is_int_grid: false,
                group: group.cloned(),
            });
            self.importer.spend(weight(&layer.properties), &value)?;
            let offset = offset + value.coordinates(["offsetx", "offsety"]);
            let to_world = self.grid.to_world(offset);
            match value.label("type") {
                "group" => self.draw_layers(&value, Some(&layer), offset)?,
                "objectgroup" => self.draw_objects(&value, &layer, to_world)?,
                "tilelayer" => self.draw_tiles(&value, &layer, to_world)?,
                "imagelayer" => {}
                other => {
                    value.warn(format!("layer {:?} is of the unknown type {other:?}", layer.name))
                }
            }
        }
        Some(())
    }

    fn draw_objects(
        &mut self,
        value: &Value<'_>,
        layer: &Rc<Layer>,
        to_world: DAffine2,
    ) -> Option<()> {
        for value in value.items("objects") {
            if let Some(object) = Object::read(self.importer, &value, &self.tilesets) {
                let thing = object.draw(self.importer, &value, self.grid)?;
                self.things.push(Thing { layer: layer.clone(), ..thing.transformed(to_world) });
            }
        }
        Some(())
    }

    fn draw_tiles(
        &mut self,
        value: &Value<'_>,
        layer: &Rc<Layer>,
        to_world: DAffine2,
    ) -> Option<()> {
        for (gid, cells) in cells::read(self.importer, value).unwrap_or_default() {
            let Some(stamp) = self.tilesets.stamp(gid, value) else { continue };
            // A tile that is larger than its cell grows up and to the right.
            let size =
                if stamp.tileset.fits_grid { self.grid.tile_size } else { stamp.tile().size };
            let target = Extent::new(self.grid.foot() - dvec2(0.0, size.y), size);
            let mut thing = stamp.thing(target, self.grid);
            if let Orientation::Staggered(stagger) = self.grid.orientation {
                thing.shapes = vec![DrawnShape::Polygon(stagger.outline())];
            }
            let thing = thing.transformed(to_world);
            let cells = cells.into_iter().map(|it| self.grid.place_of(it)).collect();
            let properties = overlay(self.importer.defaults_of(&thing.class), thing.properties);
            let thing =
                Thing { offset: layer.offset, layer: layer.clone(), properties, cells, ..thing };
            self.importer.spend(thing.weight(), value)?;
            self.things.push(thing);
        }
        Some(())
    }
}
