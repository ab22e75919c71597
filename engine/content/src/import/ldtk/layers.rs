use std::collections::BTreeMap;
use std::rc::Rc;

use glam::{DVec2, dvec2};
use serde_json::Value as Json;

use super::Project;
use crate::import::editor_map::{Layer, Thing};
use crate::import::property::Property;
use crate::import::shape::{DrawnShape, Extent};
use crate::reader::Value;

/// A layer of one level. Lengths are in world units.
struct Sheet<'a> {
    project: &'a Project<'a>,
    instance: &'a Value<'a>,
    definition: Option<&'a Value<'a>>,
    layer: Rc<Layer>,
    origin: DVec2,
    cell_size: DVec2,
}

impl Project<'_> {
    pub(super) fn layer(&self, instance: &Value<'_>) -> Option<Vec<Thing>> {
        let (kind, definition) =
            (instance.label("__type"), self.definition(instance, "layerDefUid"));
        let parallax = definition.map(|it| it.pair(["parallaxFactorX", "parallaxFactorY"], 0.0));
        let layer = Layer {
            offset: instance.offset(),
            name: instance.label("__identifier").to_owned(),
            has_parallax: parallax.is_some_and(|it| it != DVec2::ZERO),
            is_int_grid: kind == "IntGrid",
            ..Layer::default()
        };
        let sheet = Sheet {
            project: self,
            instance,
            definition,
            layer: Rc::new(layer),
            origin: instance.coordinates(["__pxTotalOffsetX", "__pxTotalOffsetY"]) / self.tile_size,
            cell_size: instance.size(["__gridSize"; 2])? / self.tile_size,
        };
        match kind {
            "Entities" => Some(
                instance
                    .items("entityInstances")
                    .iter()
                    .filter_map(|it| sheet.entity(it))
                    .collect(),
            ),
            // The tiles that rules paint over an IntGrid only picture its values.
            "IntGrid" => sheet.values(),
            "Tiles" => sheet.tiles("gridTiles"),
            "AutoLayer" => sheet.tiles("autoLayerTiles"),
            _ => {
                instance
                    .warn(format!("layer {:?} is of the unknown type {kind:?}", sheet.layer.name));
                None
            }
        }
    }
}

impl Sheet<'_> {
    fn entity(&self, entity: &Value<'_>) -> Option<Thing> {
        let size = entity.coordinates(["width", "height"]) / self.project.tile_size;
        let pivot = self.origin + vector(&entity.need("px")?)? / self.project.tile_size;
        let extent = Extent::new(pivot - vector(&entity.need("__pivot")?)? * size, size);
        let definition = self.project.definition(entity, "defUid");
        let is_round = definition.is_some_and(|it| it.label("renderMode") == "Ellipse");
        let field = |field: &Value<'_>| {
            let value = field.get("__value").and_then(|it| self.field(&it));
            let value = value.map(|it| self.with_trail(field, it, extent.centre()));
            (field.label("__identifier").to_owned(), value.unwrap_or(Property::UNSET))
        };
        Some(Thing {
            offset: entity.offset(),
            layer: self.layer.clone(),
            id: entity.need("iid")?.text()?.trim().to_owned(),
            class: entity.label("__identifier").to_owned(),
            tags: entity.items("__tags").iter().filter_map(Value::text).map(Into::into).collect(),
            properties: entity.items("fieldInstances").iter().map(field).collect(),
            shapes: vec![if is_round { DrawnShape::Ellipse } else { DrawnShape::Box }(
                extent.frame(),
            )],
            ..Thing::default()
        })
    }

    fn field(&self, value: &Value<'_>) -> Option<Property> {
        Some(if value.is_list() {
            Property::List(value.list()?.iter().filter_map(|it| self.field(it)).collect())
        } else if value.get("entityIid").is_some() {
            let [id, level] = ["entityIid", "levelIid"].map(|key| value.label(key).to_owned());
            Property::Object { id, level: Some(level) }
        } else if value.get("cx").is_some() {
            Property::Point(self.origin + (value.pair(["cx", "cy"], 0.0) + 0.5) * self.cell_size)
        } else {
            value.json()?.into()
        })
    }

    /// `value`, with the path from `start` that the editor shows for `field`, if it shows one.
    fn with_trail(&self, field: &Value<'_>, value: Property, start: DVec2) -> Property {
        let mut points = vec![start];
        points.extend(value.items().iter().filter_map(|it| match it {
            Property::Point(point) => Some(*point),
            _ => None,
        }));
        let shape = match self
            .project
            .definition(field, "defUid")
            .map(|it| it.label("editorDisplayMode"))
        {
            _ if points.len() == 1 => return value,
            Some("PointPathLoop") => DrawnShape::Polygon(points),
            Some("PointPath") => DrawnShape::Line(points),
            Some("PointStar") if points.len() == 2 => DrawnShape::Line(points),
            _ => return value,
        };
        Property::Trail(Box::new(value), shape)
    }

    /// A value's name is its class, and its group's name its tag.
    fn values(&self) -> Option<Vec<Thing>> {
        let csv = self.instance.need("intGridCsv")?;
        let (numbers, size) = (csv.list()?, self.instance.size(["__cWid", "__cHei"])?);
        if numbers.len() as f64 != size.element_product() {
            let (name, found) = (&self.layer.name, numbers.len());
            let (width, height) = (size.x, size.y);
            csv.warn(format!(
                "layer {name:?} has {found} cells, not {width} by {height}; \
                 its rows are filled in order, as LDtk fills them"
            ));
        }
        let mut cells = BTreeMap::<_, Vec<_>>::new();
        for (index, number) in numbers.iter().enumerate().take(size.element_product() as usize) {
            let cell = dvec2(index as f64 % size.x, (index as f64 / size.x).floor());
            let value = if number.is_null() { 0 } else { number.natural()? };
            cells.entry(value).or_default().push(cell * self.cell_size);
        }
        cells.remove(&0);

        let by_number = |list, key| -> BTreeMap<_, _> {
            let items = self.definition.map(|it| it.items(list)).unwrap_or_default();
            items.into_iter().filter_map(|it| Some((it.get(key)?.natural()?, it))).collect()
        };
        let (values, groups) =
            (by_number("intGridValues", "value"), by_number("intGridValuesGroups", "uid"));
        let thing = |(number, cells)| {
            let value = values.get(&number);
            let group = value.and_then(|it| groups.get(&it.get("groupUid")?.natural()?));
            Thing {
                class: value.map_or("", |it| it.label("identifier")).to_owned(),
                tags: Vec::from_iter(group.map(|it| it.label("identifier").to_owned())),
                ..self.cells(number, Extent::new(self.origin, self.cell_size), cells)
            }
        };
        Some(cells.into_iter().map(thing).collect())
    }

    /// A tile's tags are the enum values that its tileset gives it.
    fn tiles(&self, key: &str) -> Option<Vec<Thing>> {
        let mut cells = BTreeMap::<_, Vec<_>>::new();
        for tile in self.instance.items(key) {
            // LDtk saves a rule's tile as null when it has none to draw.
            let Some(id) = tile.get("t") else { continue };
            let at = vector(&tile.need("px")?)? / self.project.tile_size;
            cells.entry(id.natural()?).or_default().push(at);
        }
        let tileset = self.project.definition(self.instance, "__tilesetDefUid");
        let mut tags = BTreeMap::<_, Vec<_>>::new();
        for tag in tileset.iter().flat_map(|it| it.items("enumTags")) {
            for id in tag.items("tileIds").iter().filter_map(Value::natural) {
                tags.entry(id).or_default().push(tag.label("enumValueId").to_owned());
            }
        }
        let size = tileset.and_then(|it| it.size(["tileGridSize"; 2]));
        let size = size.map_or(self.cell_size, |it| it / self.project.tile_size);
        let pivot =
            self.definition.map_or(DVec2::ZERO, |it| it.pair(["tilePivotX", "tilePivotY"], 0.0));
        let drawn = Extent::new(self.origin + pivot * (self.cell_size - size), size);
        let thing = |(id, cells)| Thing {
            tags: tags.remove(&id).unwrap_or_default(),
            ..self.cells(id, drawn, cells)
        };
        Some(cells.into_iter().map(thing).collect())
    }

    fn cells(&self, value: u32, drawn: Extent, cells: Vec<DVec2>) -> Thing {
        Thing {
            offset: self.layer.offset,
            layer: self.layer.clone(),
            id: value.to_string(),
            properties: [("value".to_owned(), Json::from(value).into())].into(),
            shapes: vec![DrawnShape::Box(drawn.frame())],
            cells,
            ..Thing::default()
        }
    }
}

fn vector(value: &Value<'_>) -> Option<DVec2> {
    match value.list()?.as_slice() {
        [x, y] => Some(dvec2(x.decimal()?, y.decimal()?)),
        _ => value.expected("[x, y]"),
    }
}
