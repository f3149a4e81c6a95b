//! Derives that record what rust-hdl's own do not pass on: a type's name, its doc comments and its parts' roles.
//!
//! They leave kernels alone. The code that they write needs `bbcredit_hdl::prelude::*`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Data, DeriveInput, Field, GenericArgument, PathArguments, Type, parse_macro_input};

/// As rust-hdl's derive of this name, and the block also tells the exporter its description.
///
/// `#[role(Variant)]` gives the struct or a field a `Role`. `#[template]` marks a memory, which has a method of that name.
#[proc_macro_derive(LogicBlock, attributes(role, template))]
pub fn logic_block(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let (name, description) = (&input.ident, description(&input));
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    let parts: Vec<_> = fields(&input).map(|field| &field.ident).collect();
    let template = named(&input.attrs, "template").next().map_or(quote!(None), |_| quote!(Some(self.template())));
    quote! {
        impl #generics Block for #name #arguments #bounds {
            fn connect_all(&mut self) {
                self.connect();
                #(self.#parts.connect_all();)*
            }

            fn update_all(&mut self) {
                self.update();
                #(self.#parts.update_all();)*
            }

            fn has_changed(&self) -> bool {
                false #(|| self.#parts.has_changed())*
            }

            fn accept(&self, name: &str, probe: &mut dyn Probe) {
                description::announce(const { #description }, #template);
                probe.visit_start_scope(name, self);
                #(self.#parts.accept(stringify!(#parts), probe);)*
                probe.visit_end_scope(name, self);
            }
        }
    }
    .into()
}

/// Goes beside `LogicInterface`, so that the comments of a bundle's pins reach the Verilog.
#[proc_macro_derive(Described)]
pub fn described(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let (name, description) = (&input.ident, description(&input));
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    quote! {
        impl #generics #name #arguments #bounds {
            #[doc(hidden)]
            pub fn bundle() -> Option<&'static description::Description> {
                Some(const { #description })
            }
        }
    }
    .into()
}

/// As in rust-hdl, a field whose name starts with `_` is no part of the hardware.
fn fields(input: &DeriveInput) -> impl Iterator<Item = &Field> {
    let all = if let Data::Struct(data) = &input.data { Some(&data.fields) } else { None };
    all.into_iter().flatten().filter(|field| field.ident.as_ref().is_some_and(|it| !it.to_string().starts_with('_')))
}

fn named<'a>(attributes: &'a [Attribute], name: &'a str) -> impl Iterator<Item = &'a Attribute> {
    attributes.iter().filter(move |it| it.path().is_ident(name))
}

fn values(attributes: &[Attribute], name: &str) -> Vec<TokenStream> {
    let values = named(attributes, name).filter_map(|it| it.meta.require_name_value().ok()).map(|it| &it.value);
    values.map(|value| quote!(#value)).collect()
}

/// What is said of a struct or a field.
fn said(name: TokenStream, attributes: &[Attribute]) -> TokenStream {
    let doc = values(attributes, "doc");
    let role = named(attributes, "role").find_map(|it| it.meta.require_list().ok()).map(|it| &it.tokens);
    let role = role.map_or(quote!(None), |role| quote!(Some(Role::#role)));
    quote!(description::Said { name: stringify!(#name), doc: concat!(#(#doc, "\n"),*), role: #role })
}

fn description(input: &DeriveInput) -> TokenStream {
    let field = |field: &Field| {
        let (name, kind) = (&field.ident, element(&field.ty));
        let said = said(quote!(#name), &field.attrs);
        quote!((#said, <#kind>::bundle))
    };
    let (name, fields) = (&input.ident, fields(input).map(field));
    let said = said(quote!(#name), &input.attrs);
    quote!(&description::Description { said: #said, module: module_path!(), fields: &[#(#fields),*] })
}

/// The type of which an array or a `Vec` has several.
fn element(kind: &Type) -> &Type {
    let last = if let Type::Path(path) = kind { path.path.segments.last() } else { None };
    match (kind, last.filter(|it| it.ident == "Vec").map(|it| &it.arguments)) {
        (Type::Array(array), _) => &array.elem,
        (_, Some(PathArguments::AngleBracketed(inner))) => {
            if let Some(GenericArgument::Type(element)) = inner.args.first() { element } else { kind }
        }
        _ => kind,
    }
}
