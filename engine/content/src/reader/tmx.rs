//! Tiled's XML, rearranged into the tree that its JSON has, so that one importer reads both.
//!
//! Attributes stay text, which the getters for other programs' files accept for numbers.

use std::borrow::Cow;

use roxmltree::{Document, Node as Element, ParsingOptions};

use super::syntax::{Data, Field, Node, SyntaxError};

const MAX_DEPTH: usize = 64;

/// The parser compares each of an element's attributes with all the others.
const MAX_ATTRIBUTES: usize = 256;

pub(super) fn parse(text: &str) -> Result<Node, SyntaxError> {
    if let Some(offset) = text.find("<!ENTITY") {
        let message = "XML entities are not read, since they can expand without limit".to_owned();
        return Err(SyntaxError { offset, message });
    }
    let values = |tag: &str| {
        tag.split('=').skip(1).filter(|it| it.trim_start().starts_with(['"', '\''])).count()
    };
    let mut offset = 0;
    for tag in text.split('<') {
        if tag.len() > MAX_ATTRIBUTES && values(tag) > MAX_ATTRIBUTES {
            let message = format!("an element has more than {MAX_ATTRIBUTES} attributes");
            return Err(SyntaxError { offset, message });
        }
        offset += tag.len() + 1;
    }
    // XML allows no space before its declaration, but a blank line there harms nothing. An unknown
    // instruction in its place keeps every offset as it is.
    let text = &*match text.find("<?xml ") {
        Some(1..) => Cow::Owned(text.replacen("<?xml ", "<?old ", 1)),
        _ => Cow::Borrowed(text),
    };
    // Early versions of Tiled wrote a DOCTYPE.
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(text, options).map_err(|error| {
        let roxmltree::TextPos { row, col } = error.pos();
        let line: usize = text.split_inclusive('\n').take(row as usize - 1).map(str::len).sum();
        let column: usize = text[line..].chars().take(col as usize - 1).map(char::len_utf8).sum();
        let cause = error.to_string().replace(&format!(" at {row}:{col}"), "");
        let is_placed = cause != error.to_string();
        let offset = if is_placed { line + column } else { text.len() };
        SyntaxError { offset, message: format!("invalid XML: {cause}") }
    })?;

    let is_too_deep = |it: &Element<'_, '_>| it.ancestors().nth(MAX_DEPTH + 1).is_some();
    if let Some(element) = document.descendants().find(is_too_deep) {
        let message = format!("elements nest more than {MAX_DEPTH} deep");
        return Err(SyntaxError { offset: element.range().start, message });
    }
    let root = document.root_element();
    Ok(table(root, Some(root.tag_name().name())))
}

/// An element's attributes and children, under the `type` that JSON gives its kind.
fn table(element: Element<'_, '_>, kind: Option<&str>) -> Node {
    let mut fields = Vec::from_iter(kind.map(|kind| field("type", text(element, kind))));
    fields.extend(attributes(element));
    let name = element.tag_name().name();
    for child in element.children().filter(Element::is_element) {
        let mut list = |key, kind| append(&mut fields, key, table(child, kind));
        match (name, child.tag_name().name()) {
            ("map" | "group", "layer") => list("layers", Some("tilelayer")),
            ("map" | "group", kind @ ("objectgroup" | "group")) => list("layers", Some(kind)),
            ("map", "tileset") => list("tilesets", None),
            ("tileset", "tile") => list("tiles", None),
            ("objectgroup", "object") => list("objects", None),
            ("data", "chunk") => list("chunks", None),
            ("data" | "chunk", "tile") => {
                append(&mut fields, "data", text(child, child.attribute("gid").unwrap_or("0")));
            }
            ("layer", "data") => {
                if let Data::Table(data) = table(child, None).data {
                    fields.extend(data);
                }
            }
            (_, "image") => {
                fields.extend(
                    attributes(child).map(|it| field(&format!("image{}", it.key), it.value)),
                );
            }
            (_, "properties") => fields.push(field("properties", properties(child))),
            (_, key @ ("polygon" | "polyline")) => fields.push(field(key, points(child))),
            (_, key @ ("ellipse" | "point" | "capsule")) => {
                fields.push(field(key, node(child, Data::Boolean(true))));
            }
            (_, key) => fields.push(field(key, table(child, None))),
        }
    }
    let content = content(element);
    if matches!(name, "data" | "chunk") && !content.trim().is_empty() {
        fields.push(field("data", text(element, &content)));
    }
    node(element, Data::Table(fields))
}

/// The `<property>` or `<item>` children of `element`.
fn properties(element: Element<'_, '_>) -> Node {
    let property = |element: Element<'_, '_>| {
        let value = match (element.attribute("type"), element.first_element_child()) {
            (Some("list"), _) => properties(element),
            (Some("class"), members) => properties(members.unwrap_or(element)),
            _ => text(element, &content(element)),
        };
        // A `value` attribute comes first, and so wins.
        node(element, Data::Table(attributes(element).chain([field("value", value)]).collect()))
    };
    node(
        element,
        Data::List(element.children().filter(Element::is_element).map(property).collect()),
    )
}

fn points(element: Element<'_, '_>) -> Node {
    let written = element.attribute("points").unwrap_or_default().replace(", ", ",");
    let point = |pair: &str| {
        let (x, y) = pair.split_once(',').unwrap_or((pair, ""));
        node(element, Data::Table(vec![field("x", text(element, x)), field("y", text(element, y))]))
    };
    node(element, Data::List(written.split_whitespace().map(point).collect()))
}

fn attributes(element: Element<'_, '_>) -> impl Iterator<Item = Field> {
    element.attributes().map(|it| {
        field(it.name(), Node { offset: it.range().start, data: Data::Text(it.value().to_owned()) })
    })
}

/// An element's text, which comments may have cut into pieces.
fn content(element: Element<'_, '_>) -> String {
    element.children().filter(Element::is_text).filter_map(|it| it.text()).collect()
}

fn append(fields: &mut Vec<Field>, key: &str, item: Node) {
    match fields.iter_mut().rfind(|it| it.key == key).map(|it| &mut it.value.data) {
        Some(Data::List(items)) => items.push(item),
        _ => fields.push(field(key, Node { offset: item.offset, data: Data::List(vec![item]) })),
    }
}

fn field(key: &str, value: Node) -> Field {
    Field { key: key.to_owned(), key_offset: value.offset, value }
}

fn text(element: Element<'_, '_>, text: &str) -> Node {
    node(element, Data::Text(text.to_owned()))
}

fn node(element: Element<'_, '_>, data: Data) -> Node {
    Node { offset: element.range().start, data }
}
