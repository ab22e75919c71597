//! `#[derive(Projected)]`, which writes a projection's builder calls from attributes.
//!
//! This crate is internal to zoned, and carries no promise of its own: depend on `zoned`.

mod archetype;
mod field;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result, parse_macro_input};

/// Implements `Projected` for a struct. Only the fields that have `#[field]` travel.
///
/// It writes the calls that you would make of `Projection` and `Field`, so the same limits are
/// checked as the zone starts.
///
/// | `#[projection(…)]` | Meaning |
/// |---|---|
/// | `name = "wolf"` | The archetype's name. By default it is the struct's |
/// | `motion = Motion::new(12.0)` | Its entities move. Otherwise they stay where they are put |
/// | `unchanging` | Its entities are sent once |
///
/// | `#[field(…)]` | Meaning |
/// |---|---|
/// | `name = "hp"` | What clients call it. By default it is the field's name |
/// | `codec = Codec::F16` | How it is packed. By default nothing is lost |
/// | `fraction(of = max_health, bits = 8)` | It is sent as a part of another field |
/// | `heading(bits = 8, dead_band = 0.05)` | It is an angle, sent once it has turned that far |
/// | `group = "vitals"`, `on_enter`, `owner_only`, `saturate` | As `Field`'s methods of those names |
#[proc_macro_derive(Projected, attributes(projection, field))]
pub fn derive_projected(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    expand(&input).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(&input.ident, "only a struct can be projected"));
    };
    if let Some(stray) = input.attrs.iter().find(|it| it.path().is_ident("field")) {
        return Err(Error::new_spanned(stray, "`#[field]` goes on a field"));
    }
    let archetype = archetype::expand(input)?;
    let mut fields = Vec::new();
    for (declared, member) in data.fields.iter().zip(data.fields.members()) {
        for attribute in &declared.attrs {
            if attribute.path().is_ident("field") {
                fields.push(field::expand(attribute, &member)?);
            } else if attribute.path().is_ident("projection") {
                return Err(Error::new_spanned(attribute, "`#[projection]` goes on the struct"));
            }
        }
    }

    let name = &input.ident;
    let (impl_generics, type_generics, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        impl #impl_generics ::zoned::Projected for #name #type_generics #bounds {
            fn fields() -> ::std::vec::Vec<::zoned::Field<Self>> {
                ::std::vec![#(#fields),*]
            }

            fn projection() -> ::zoned::Projection<Self> {
                let fields = <Self as ::zoned::Projected>::fields();
                fields.into_iter().fold(#archetype, ::zoned::Projection::with)
            }
        }
    })
}

/// Keeps the value of a key that may be given once. `rivals` names the keys that share `slot`.
fn set_once<T>(
    slot: &mut Option<T>,
    value: T,
    key: &syn::meta::ParseNestedMeta<'_>,
    rivals: &str,
) -> Result<()> {
    match slot.replace(value) {
        Some(_) => Err(key.error(format!("give only one {rivals}"))),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_faulty_attribute_is_refused_with_its_cause() {
        for (source, cause) in [
            ("enum A {}", "only a struct"),
            ("#[field] struct A;", "goes on a field"),
            ("struct A { #[projection(unchanging)] a: u8 }", "goes on the struct"),
            ("#[projection(moving)] struct A;", "expected `name`, `motion` or `unchanging`"),
            ("#[projection(motion = m, unchanging)] struct A;", "only one of `motion`"),
            ("struct A { #[field(owner)] a: u8 }", "expected `name`, `codec`"),
            (r#"struct A { #[field(name = "a", name = "b")] a: u8 }"#, "only one `name`"),
            ("struct A { #[field(fraction(bits = 8))] a: u8 }", "needs `of` and `bits`"),
            ("struct A { #[field(heading(of = b))] a: u8 }", "expected `bits` or `dead_band`"),
            ("struct A { #[field(codec = c, fraction(of = b, bits = 8))] a: u8 }", "only one of"),
            ("struct A(#[field] u8);", "needs a `name`"),
        ] {
            let error = super::expand(&syn::parse_str(source).unwrap()).unwrap_err().to_string();
            assert!(error.contains(cause), "{source}: {error}");
        }
    }
}
