//! A zone from above, as SVG. X runs to the right and Z down, as in the editors. A 3D level gets one
//! drawing for each floor, the lowest at the top of the page.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::{Presence, Rect, Shape};
use zoned_content::{Map, Portal, Routine};
use zoned_terrain::Waypoint;

use super::storeys::{Patch, Storeys};
use crate::commands::rounded;

/// The longer side of the picture, in pixels.
const SIZE: f32 = 1200.0;

/// Room for the title and the rulers, in pixels.
const MARGIN: f32 = 48.0;

/// About the room that a letter of a label takes, in pixels.
const LETTER: Vec2 = Vec2::new(7.0, 12.0);

/// Definitions take these in turn.
const COLOURS: [&str; 7] =
    ["#f2b34c", "#6cc4e8", "#f08fb0", "#a6cf5d", "#c9a27e", "#5fcfb8", "#e6dc5a"];

const STYLE: &str = "\
text { font: 11px sans-serif; text-anchor: middle; fill: #222 }
.title { font-size: 16px; text-anchor: start }
.floor { fill: #fbfaf5; stroke: #333; stroke-width: 2 }
.void { fill: #e9ebf0 } .below { fill: #d5d9e0; stroke: #d5d9e0 }
.reached-below { fill: #c3dcd8; stroke: #c3dcd8 } .cut-off { fill: #e8bfa3; stroke: #d9a988 }
.grid { stroke: #dcd9ce }
.wall { fill: #4b5160 } .filtered { fill: #9fa6b8 }
.object { fill-opacity: 0.6; stroke: #5c5340 }
.portal { fill: #9b6bdf; fill-opacity: 0.6; stroke: #6a2fc4; stroke-width: 3 }
.spawn { fill: #2e9e57; stroke: #fff; stroke-width: 2 }
.spawner { fill: #d9463e; fill-opacity: 0.25; stroke: #d9463e }
.link { fill: none; stroke: #1878d1; stroke-width: 1.5; stroke-dasharray: 5 3 }
.path { fill: none; stroke: #9a6200; stroke-dasharray: 2 3 }
.route { fill: none; stroke: #d9463e; stroke-width: 1.5; stroke-dasharray: 2 3 }
.halo { stroke: #fff; stroke-width: 3; stroke-linejoin: round }";

/// The whole page.
pub(super) struct Picture<'a> {
    pub(super) map: &'a Map,
    /// The floors of a 3D level.
    pub(super) storeys: Option<Storeys>,
}

/// A flat map, or one floor of a level.
struct Drawing<'a> {
    map: &'a Map,
    /// The floors, and the index of this one.
    storey: Option<(&'a Storeys, usize)>,
    /// The ground that is shown.
    frame: Rect,
    /// Pixels in a unit.
    scale: f32,
}

impl<'a> Drawing<'a> {
    fn of(map: &'a Map, storey: Option<(&'a Storeys, usize)>) -> Self {
        let frame = storey.map_or(map.bounds, |(it, _)| it.frame);
        Self { map, storey, frame, scale: SIZE / (frame.max - frame.min).max_element() }
    }

    /// Whether something that stands at the height `y` is on this floor.
    fn shows(&self, y: f32) -> bool {
        self.storey.is_none_or(|(storeys, index)| storeys.at_height(y) == index)
    }

    /// The floors below, faintly, and then this one. Higher ground is lighter.
    fn ground(&self, f: &mut Formatter<'_>, storeys: &Storeys, index: usize) -> fmt::Result {
        let path = |patches: &[Patch]| -> String {
            patches.iter().map(|it| self.through(it.corners.iter().copied()) + "Z").collect()
        };
        let frame = self.outline(&Shape::Box(self.frame));
        writeln!(f, r#"<clipPath id="frame{index}"><path d="{frame}"/></clipPath>"#)?;
        writeln!(
            f,
            r#"<g clip-path="url(#frame{index})" stroke-width="0.6"><path class="void" d="{frame}"/>"#
        )?;
        let below = storeys.storeys[..index].iter();
        for alike in below.flat_map(|it| it.patches.chunk_by(|a, b| a.is_reached == b.is_reached)) {
            let class = if alike[0].is_reached { "reached-below" } else { "below" };
            writeln!(f, r#"<path class="{class}" d="{}"/>"#, path(alike))?;
        }
        let storey = &storeys.storeys[index];
        let [low, high] = storey.heights();
        let shade = |it: &Patch| {
            it.is_reached.then(|| (40.0 + 28.0 * (it.centre.y - low) / (high - low).max(2.0)) as u8)
        };
        for alike in storey.patches.chunk_by(|a, b| shade(a) == shade(b)) {
            let paint = shade(&alike[0]).map_or(r#"class="cut-off""#.to_owned(), |it| {
                format!(
                    r#"class="walkable" fill="hsl(170,45%,{it}%)" stroke="hsl(170,45%,{}%)""#,
                    it - 8
                )
            });
            writeln!(f, r#"<path {paint} d="{}"/>"#, path(alike))?;
        }
        writeln!(f, "</g>")
    }

    fn title(&self) -> String {
        let id = escaped(&self.map.id);
        let Some((Storeys { storeys, .. }, index)) = self.storey else { return id };
        let ([low, high], number, count) = (storeys[index].heights(), index + 1, storeys.len());
        format!(
            "{id}, floor {number} of {count}: Y {low:.1} to {high:.1}. Green is reached on foot, orange is not"
        )
    }

    fn pixel(&self, point: Vec2) -> [f64; 2] {
        ((point - self.frame.min) * self.scale + MARGIN).to_array().map(rounded)
    }

    /// Path data through `points`.
    fn through(&self, points: impl IntoIterator<Item = Vec2>) -> String {
        let points = points.into_iter().map(|it| self.pixel(it)).map(|[x, y]| format!("{x} {y}"));
        format!("M{}", points.collect::<Vec<_>>().join(" "))
    }

    /// Path data that always winds the same way, so that one path can hold overlapping shapes.
    fn outline(&self, shape: &Shape) -> String {
        let corners = |it: Rect| [it.min, it.min.with_x(it.max.x), it.max, it.max.with_x(it.min.x)];
        match *shape {
            Shape::Box(rect) => self.through(corners(rect)) + "Z",
            Shape::RotatedBox { centre, half, axis } => {
                self.through(
                    corners(Rect::around(Vec2::ZERO, half)).map(|it| centre + axis.rotate(it)),
                ) + "Z"
            }
            Shape::Triangle(corners) => self.through(corners) + "Z",
            Shape::Circle { centre, radius } => {
                let (start, r) =
                    (self.through([centre - Vec2::X * radius]), rounded(radius * self.scale));
                format!("{start}a{r} {r} 0 0 1 {0} 0a{r} {r} 0 0 1 -{0} 0Z", 2.0 * r)
            }
        }
    }

    /// `shape`, or a dot if it is too small to see, with `hint` for the pointer.
    fn mark(&self, f: &mut Formatter<'_>, class: &str, shape: Shape, hint: &str) -> fmt::Result {
        let (Rect { min, max }, radius) = (shape.bounds(), 5.0 / self.scale);
        let dot = Shape::Circle { centre: min.midpoint(max), radius };
        let outline = self.outline(if min.distance(max) < radius { &dot } else { &shape });
        writeln!(
            f,
            r#"<path class="{class}" d="{outline}"><title>{}</title></path>"#,
            escaped(hint)
        )
    }

    fn line(&self, f: &mut Formatter<'_>, class: &str, points: &[Vec3]) -> fmt::Result {
        writeln!(
            f,
            r#"<path class="{class}" d="{}"/>"#,
            self.through(points.iter().map(|it| it.xz()))
        )
    }

    /// The halo is a copy underneath, since not every viewer knows `paint-order`.
    fn label(&self, f: &mut Formatter<'_>, at: Vec2, text: &str) -> fmt::Result {
        let ([x, y], text) = (self.pixel(at), escaped(text));
        let place = format!(r#"x="{x}" y="{y}" dy="4""#);
        writeln!(f, r#"<text class="halo" {place}>{text}</text><text {place}>{text}</text>"#)
    }

    /// Numbered lines a round number of units apart.
    fn grid(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Rect { min, max } = self.frame;
        let steps = (0..5).flat_map(|power| [1.0, 2.0, 5.0].map(|it| it * 10_f32.powi(power)));
        let step = steps.into_iter().find(|it| it * self.scale >= 36.0).unwrap_or(f32::MAX);
        for axis in [0, 1] {
            for index in (min[axis] / step).ceil() as i32..=(max[axis] / step).floor() as i32 {
                let (mut from, mut to) = (min, max);
                (from[axis], to[axis]) = (index as f32 * step, index as f32 * step);
                writeln!(f, r#"<path class="grid" d="{}"/>"#, self.through([from, to]))?;
                let outward = Vec2::AXES[1 - axis] * [10.0, 20.0][axis] / self.scale;
                self.label(f, from - outward, &from[axis].to_string())?;
            }
        }
        Ok(())
    }

    fn walls(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (class, stops_all) in [("filtered", false), ("wall", true)] {
            let walls = self
                .map
                .walls
                .iter()
                .filter(|it| (it.presence == Presence::default()) == stops_all);
            let outlines: String =
                walls.flat_map(|it| &it.shapes).map(|it| self.outline(it)).collect();
            writeln!(f, r#"<path class="{class}" d="{outlines}"/>"#)?;
        }
        Ok(())
    }

    fn marks(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Map { objects, portals, links, spawners, spawn, .. } = self.map;
        let mut colours = BTreeMap::new();
        for it in objects {
            let next = COLOURS[colours.len() % COLOURS.len()];
            let colour = *colours.entry(&it.definition).or_insert(next);
            if !self.shows(it.at.y) {
                continue;
            }
            write!(f, r#"<g fill="{colour}">"#)?;
            self.mark(f, "object", it.footprint, &format!("{} {}", it.definition, it.id))?;
            it.path.iter().try_for_each(|path| self.line(f, "path", &path.points))?;
            write!(f, "</g>")?;
        }
        for it in portals.iter().filter(|it| self.shows(it.presence.heights.bottom())) {
            self.mark(f, "portal", it.footprint, &format!("portal {} to {}", it.id, it.to))?;
        }
        for it in spawners.iter().filter(|it| self.shows(it.at.y)) {
            let area = Shape::Circle { centre: it.at.xz(), radius: it.radius };
            self.mark(f, "spawner", area, &format!("spawner {}", it.id))?;
            if let Routine::Patrol(route) = &it.routine {
                writeln!(
                    f,
                    r#"<path class="route" d="{}Z"/>"#,
                    self.through(route.iter().map(from_above))
                )?;
            }
        }
        let places: BTreeMap<_, _> = objects.iter().map(|it| (&it.id, it.at)).collect();
        for link in links {
            let at = |id| places.get(id).copied();
            if let Some(ends) = link.from.as_ref().and_then(at).zip(at(&link.target))
                && (self.shows(ends.0.y) || self.shows(ends.1.y))
            {
                self.line(f, "link", &<[_; 2]>::from(ends))?;
            }
        }
        if !self.shows(spawn.y) {
            return Ok(());
        }
        self.mark(
            f,
            "spawn",
            Shape::Circle { centre: spawn.xz(), radius: 7.0 / self.scale },
            "spawn",
        )
    }

    /// A label that would cover an earlier one is left out. Its mark still has a hint.
    fn labels(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (Map { objects, portals, spawners, .. }, bounds) = (self.map, self.frame);
        let below = |Rect { min, max }| min.midpoint(max).with_y(max.y + 10.0 / self.scale);
        // The portals along an edge share one label.
        let is_row = |a: &Portal, b: &Portal| {
            a.to == b.to && a.footprint.separation_of(&b.footprint).distance < 0.01
        };
        let portals = portals
            .chunk_by(is_row)
            .filter(|row| self.shows(row[0].presence.heights.bottom()))
            .map(|row| {
                let Rect { min, max } = row[row.len() / 2].footprint.bounds();
                (min.midpoint(max), format!("→ {}", row[0].to))
            });
        let spawners = spawners.iter().filter(|it| self.shows(it.at.y)).map(|it| {
            (below(Rect::around(it.at.xz(), Vec2::ZERO)), format!("{} × {}", it.count, it.kind))
        });
        let objects = objects
            .iter()
            .filter(|it| self.shows(it.at.y))
            .map(|it| (below(it.footprint.bounds()), it.definition.to_string()));

        let mut taken = BTreeSet::new();
        for (at, text) in portals.chain(spawners).chain(objects).filter(|(_, it)| !it.is_empty()) {
            let half = LETTER * Vec2::new(text.chars().count() as f32, 1.0) / 2.0 / self.scale;
            let at = at.max(bounds.min + half).min(bounds.max - half.with_y(-2.0 * half.y));
            let [min, max] = [at - half, at + half]
                .map(|it| (it * self.scale / 4.0).to_array().map(|it| it as i32));
            let cells = (min[0]..max[0]).flat_map(|x| (min[1]..max[1]).map(move |y| (x, y)));
            if cells.clone().all(|it| !taken.contains(&it)) {
                taken.extend(cells);
                self.label(f, at, &text)?;
            }
        }
        Ok(())
    }
}

impl Display for Picture<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let drawings = match &self.storeys {
            Some(all) => {
                (0..all.storeys.len()).map(|it| Drawing::of(self.map, Some((all, it)))).collect()
            }
            None => vec![Drawing::of(self.map, None)],
        };
        let corner = drawings[0].pixel(drawings[0].frame.max);
        let [width, each] = corner.map(|it| (it + f64::from(MARGIN)).ceil());
        let height = each * drawings.len() as f64;
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">"#
        )?;
        writeln!(f, "<style>\n{STYLE}\n</style>")?;
        writeln!(f, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        for (index, drawing) in drawings.iter().enumerate() {
            writeln!(f, r#"<g transform="translate(0 {})">{drawing}</g>"#, each * index as f64)?;
        }
        writeln!(f, "</svg>")
    }
}

impl Display for Drawing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, r#"<text class="title" x="{MARGIN}" y="20">{}</text>"#, self.title())?;
        writeln!(f, r#"<path class="floor" d="{}"/>"#, self.outline(&Shape::Box(self.frame)))?;
        if let Some((storeys, index)) = self.storey {
            self.ground(f, storeys, index)?;
        }
        self.grid(f)?;
        self.walls(f)?;
        self.marks(f)?;
        self.labels(f)
    }
}

pub(super) fn from_above(waypoint: &Waypoint) -> Vec2 {
    match *waypoint {
        Waypoint::Exact(at) => at.xz(),
        Waypoint::AnyFloor(at) => at,
    }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
