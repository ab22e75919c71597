//! `#[projection(…)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{DeriveInput, Expr, LitStr, Result};

use crate::set_once;

const KINDS: &str = "of `motion` and `unchanging`";

enum Kind {
    Moving(Box<Expr>),
    Unchanging,
}

/// The call that starts the struct's projection.
pub(crate) fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let (mut name, mut kind) = (None, None);
    for attribute in input.attrs.iter().filter(|it| it.path().is_ident("projection")) {
        attribute.parse_nested_meta(|key| {
            if key.path.is_ident("name") {
                set_once(&mut name, key.value()?.parse::<LitStr>()?.value(), &key, "`name`")
            } else if key.path.is_ident("motion") {
                set_once(&mut kind, Kind::Moving(key.value()?.parse()?), &key, KINDS)
            } else if key.path.is_ident("unchanging") {
                set_once(&mut kind, Kind::Unchanging, &key, KINDS)
            } else {
                Err(key.error("expected `name`, `motion` or `unchanging`"))
            }
        })?;
    }
    let name = name.unwrap_or_else(|| input.ident.unraw().to_string());
    Ok(match kind {
        Some(Kind::Moving(motion)) => quote!(::zoned::Projection::moving(#name, #motion)),
        Some(Kind::Unchanging) => quote!(::zoned::Projection::unchanging(#name)),
        None => quote!(::zoned::Projection::fixed(#name)),
    })
}
