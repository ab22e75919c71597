//! `#[field(…)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, LitStr, Member, Meta, Result};

use crate::set_once;

const ENCODINGS: &str = "of `codec`, `fraction` and `heading`";

/// The keys that stand for a method of `Field` without arguments.
const SWITCHES: [&str; 3] = ["on_enter", "owner_only", "saturate"];

enum Encoding {
    Codec(Expr),
    Fraction { of: Expr, bits: Expr },
    Heading { bits: Expr, dead_band: Expr },
}

/// The `Field` that `attribute` makes of the struct's `member`.
pub(crate) fn expand(attribute: &Attribute, member: &Member) -> Result<TokenStream> {
    let (mut name, mut group, mut encoding) = (None, None, None);
    let mut switches = Vec::new();
    if !matches!(attribute.meta, Meta::Path(_)) {
        attribute.parse_nested_meta(|key| {
            if key.path.is_ident("name") {
                set_once(&mut name, key.value()?.parse::<LitStr>()?.value(), &key, "`name`")
            } else if key.path.is_ident("group") {
                set_once(&mut group, key.value()?.parse::<LitStr>()?, &key, "`group`")
            } else if key.path.is_ident("codec") {
                set_once(&mut encoding, Encoding::Codec(key.value()?.parse()?), &key, ENCODINGS)
            } else if key.path.is_ident("fraction") {
                let [of, bits] = arguments(&key, ["of", "bits"])?;
                set_once(&mut encoding, Encoding::Fraction { of, bits }, &key, ENCODINGS)
            } else if key.path.is_ident("heading") {
                let [bits, dead_band] = arguments(&key, ["bits", "dead_band"])?;
                set_once(&mut encoding, Encoding::Heading { bits, dead_band }, &key, ENCODINGS)
            } else if SWITCHES.iter().any(|it| key.path.is_ident(it)) {
                switches.push(key.path);
                Ok(())
            } else {
                Err(key.error(
                    "expected `name`, `codec`, `fraction`, `heading`, `group`, `on_enter`, \
                     `owner_only` or `saturate`",
                ))
            }
        })?;
    }
    let name = match (name, member) {
        (Some(name), _) => name,
        (None, Member::Named(ident)) => ident.unraw().to_string(),
        (None, Member::Unnamed(_)) => {
            return Err(Error::new_spanned(attribute, "a field of a tuple needs a `name`"));
        }
    };

    // With the attribute's span, the compiler blames it for a type that cannot be sent.
    let span = attribute.span();
    let field = match encoding {
        None => quote_spanned!(span=> ::zoned::Field::exact(#name, |it: &Self| it.#member)),
        Some(Encoding::Codec(codec)) => {
            quote_spanned!(span=> ::zoned::Field::borrowed(#name, #codec, |it: &Self| &it.#member))
        }
        Some(Encoding::Fraction { of, bits }) => quote_spanned!(span=>
            ::zoned::Field::fraction(#name, #bits, |it: &Self| (it.#member, it.#of))
        ),
        Some(Encoding::Heading { bits, dead_band }) => quote_spanned!(span=>
            ::zoned::Field::heading(#name, #bits, #dead_band, |it: &Self| it.#member)
        ),
    };
    let group = group.map(|it| quote!(.group(#it)));
    Ok(quote!(#field #group #(.#switches())*))
}

/// The values of the two keys in the brackets after `key`.
fn arguments(key: &ParseNestedMeta<'_>, [first, second]: [&str; 2]) -> Result<[Expr; 2]> {
    let mut values = [None, None];
    key.parse_nested_meta(|inner| {
        let index = [first, second].iter().position(|it| inner.path.is_ident(it));
        let index =
            index.ok_or_else(|| inner.error(format!("expected `{first}` or `{second}`")))?;
        set_once(&mut values[index], inner.value()?.parse()?, &inner, "of each")
    })?;
    match values {
        [Some(a), Some(b)] => Ok([a, b]),
        _ => Err(key.error(format!("this needs `{first}` and `{second}`"))),
    }
}
