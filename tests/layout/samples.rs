//! The rules on small crates.

use std::fs;

use crate::modules::Crate;
use crate::rules::{circles, order};

/// Two folders, of which `a` uses `b`.
const ONE_WAY: [(&str, &str); 5] = [
    ("lib.rs", "mod a; mod b;"),
    ("a/mod.rs", "mod x; pub use x::X;"),
    ("a/x.rs", "use crate::b::y::Y;\npub struct X;"),
    ("b.rs", "pub mod y;"),
    ("b/y.rs", "pub struct Y;"),
];

/// What a rule says of [`ONE_WAY`] with more lines at the ends of its files, or with more files.
fn check(rule: impl Fn(&Crate) -> Vec<String>, additions: &[(&str, &str)]) -> String {
    let folder = tempfile::tempdir().unwrap();
    for (file, text) in ONE_WAY.iter().chain(additions) {
        let file = folder.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, fs::read_to_string(&file).unwrap_or_default() + text + "\n").unwrap();
    }
    let messages = rule(&Crate::read(&folder.path().join("lib.rs"))).join("\n");
    messages.replace(&format!("{}/", folder.path().display()), "")
}

fn first_line(messages: &str) -> &str {
    messages.lines().next().unwrap_or_default()
}

#[test]
fn a_circle_is_named_with_a_file_and_line_for_each_edge() {
    assert_eq!(check(circles, &[]), "");
    assert_eq!(
        check(circles, &[("b/y.rs", "use crate::a::{\nX};")]),
        "circle: a -> b -> a\n    a/x.rs:1: crate::b::y::Y\n    b/y.rs:3: crate::a::X"
    );
}

#[test]
fn a_circle_is_found_however_its_path_is_written() {
    for (root, code) in [
        ("", "fn f() { super::super::a::X; }"),
        ("", "fn f() { use crate::a::{self as other}; }"),
        ("", "fn f() { println!(\"{:?}\", [crate::a::X]); }"),
        ("", "mod inner { type T = Vec<crate::a::X>; }"),
        ("pub use a::X;", "use crate::X;"),
        ("use self::a::X as Z;", "impl crate::Z {}"),
        ("pub use a::*; pub use b::*;", "use crate::X;"),
        ("pub use a::X;", "use crate::*; fn f(_: X) {}"),
        ("pub use a::X as b;", "fn f() { crate::b; }"),
    ] {
        let found = check(circles, &[("lib.rs", root), ("b/y.rs", code)]);
        assert_eq!(first_line(&found), "circle: a -> b -> a", "{root} {code}");
    }
}

#[test]
fn a_circle_is_found_through_a_sibling_file() {
    let additions = [
        ("lib.rs", "mod c;"),
        ("c.rs", "pub struct C(crate::a::X);"),
        ("b.rs", "use crate::c::C;"),
    ];
    assert_eq!(first_line(&check(circles, &additions)), "circle: a -> b -> c -> a");
}

#[test]
fn a_circle_is_found_inside_a_folder_through_its_re_exports() {
    let additions = [
        ("b.rs", "mod p; mod q; use p::one::P; use q::two::Q;"),
        ("b/p.rs", "pub mod one;"),
        ("b/p/one.rs", "pub struct P(super::super::Q);"),
        ("b/q.rs", "pub mod two;"),
        ("b/q/two.rs", "pub struct Q(Box<crate::b::P>);"),
    ];
    assert_eq!(first_line(&check(circles, &additions)), "circle: b::p -> b::q -> b::p");
}

#[test]
fn tests_comments_and_variables_are_not_imports() {
    for code in [
        "#[cfg(test)] use crate::a::X;",
        "#[cfg(test)] mod tests { use crate::a::X; }",
        "impl Y { #[cfg(test)] fn f(_: crate::a::X) {} }",
        "struct Z { #[cfg(test)] x: crate::a::X }",
        "fn f() { #[cfg(test)] let x = crate::a::X; }",
        "/// See [`crate::a::X`].\nstruct Z;",
        "use crate::*; fn f(a: u8) -> u8 { a }",
    ] {
        assert_eq!(check(circles, &[("b/y.rs", code)]), "", "{code}");
    }
}

#[test]
fn a_part_may_use_only_those_before_it() {
    assert_eq!(check(|it| order(it, &["b", "a"]), &[]), "");
    assert_eq!(
        check(|it| order(it, &["a", "b"]), &[]),
        "a uses b, which comes after it\n    a/x.rs:1: crate::b::y::Y"
    );
    assert_eq!(check(|it| order(it, &["a"]), &[]), "b is not one of the parts");
}
