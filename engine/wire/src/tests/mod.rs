mod codecs;
mod declarations;
mod frames;

use serde_json::Value as Json;

fn vectors(name: &str) -> Json {
    let path = format!("{}/../../vectors/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn each(list: &Json) -> impl Iterator<Item = &Json> {
    let items = list.as_array().unwrap();
    assert!(!items.is_empty());
    items.iter()
}

fn unhex(hex: &Json) -> Vec<u8> {
    let pairs = hex.as_str().unwrap().as_bytes().chunks(2);
    pairs.map(|pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap()).collect()
}

fn float(json: &Json) -> f64 {
    json.as_f64().unwrap_or_else(|| json.as_str().unwrap().parse().unwrap())
}

fn integer(json: &Json) -> i128 {
    json.as_i64().map_or_else(|| json.as_str().unwrap().parse().unwrap(), i128::from)
}

/// Whether a decoded value is exactly what a vector says.
fn is_same(value: &crate::Value, json: &Json) -> bool {
    use crate::Value::*;
    match value {
        Bool(it) => json == it,
        Integer(it) => *it == integer(json),
        Float(it) => *it == float(json) || (it.is_nan() && float(json).is_nan()),
        Entity(it) => it.map(|it| u64::from(it.0)) == json.as_u64(),
        Text(it) => json == it,
        Bytes(it) => *it == unhex(json),
        List(items) => {
            let expected = json.as_array().unwrap();
            items.len() == expected.len() && items.iter().zip(expected).all(|(a, b)| is_same(a, b))
        }
    }
}
