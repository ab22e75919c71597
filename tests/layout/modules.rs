//! Reads a crate's modules, and works out which modules each one uses.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree};

/// A module's path from the crate root, which is empty.
pub(crate) type ModulePath = Vec<String>;

/// A crate without its `#[cfg(test)]` code.
#[derive(Default)]
pub(crate) struct Crate {
    modules: BTreeMap<ModulePath, Module>,
}

/// One module's use of something in another.
pub(crate) struct Import {
    pub(crate) from: ModulePath,
    pub(crate) to: ModulePath,
    /// The file and line, and the path as it is written there.
    pub(crate) source: String,
}

#[derive(Default)]
struct Module {
    file: PathBuf,
    /// The names of its own types, functions and constants.
    items: BTreeSet<String>,
    /// The path behind each name that a `use` item brings in.
    aliases: BTreeMap<String, Vec<String>>,
    /// The paths of its `use path::*` items.
    globs: Vec<Vec<String>>,
    /// Every path in its code.
    paths: Vec<Vec<Ident>>,
}

impl Crate {
    pub(crate) fn read(root: &Path) -> Self {
        let mut krate = Self::default();
        krate.add_file(Vec::new(), root, root.parent().unwrap());
        krate
    }

    pub(crate) fn modules(&self) -> impl Iterator<Item = &ModulePath> {
        self.modules.keys()
    }

    /// Whether a module has children in files of their own.
    pub(crate) fn is_folder(&self, module: &[String]) -> bool {
        let file = &self.modules[module].file;
        self.modules.iter().any(|(path, it)| path.starts_with(module) && it.file != *file)
    }

    /// A path uses the module that defines its item, and each module that re-exports it on the way.
    pub(crate) fn imports(&self) -> Vec<Import> {
        let mut imports = Vec::new();
        for (from, module) in &self.modules {
            for path in &module.paths {
                let segments = Vec::from_iter(path.iter().map(Ident::to_string));
                let mut resolver = Resolver { krate: self, open: Vec::new(), used: Vec::new() };
                // A lone name that matches a module is a variable.
                let found = resolver.resolve(from, &segments, false);
                if segments.len() == 1 && matches!(found, Some(Found::Module(_))) {
                    continue;
                }
                let line = path[path.len() - 1].span().start().line;
                let source = format!("{}:{line}: {}", module.file.display(), segments.join("::"));
                for to in resolver.used {
                    imports.push(Import { from: from.clone(), to, source: source.clone() });
                }
            }
        }
        imports
    }

    fn add_file(&mut self, path: ModulePath, file: &Path, folder: &Path) {
        let syntax = syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap();
        self.add_module(path, file, folder, &syntax.items);
    }

    /// `folder` is where the files of the module's children are.
    fn add_module(&mut self, path: ModulePath, file: &Path, folder: &Path, items: &[Item]) {
        let mut module = Module { file: file.into(), ..Module::default() };
        for item in items.iter().filter(|item| !is_test(item)) {
            let Item::Mod(child) = item else {
                module.items.extend(name_of(item).map(Ident::to_string));
                module.visit_item(item);
                continue;
            };
            let name = child.ident.to_string();
            let folder = folder.join(&name);
            let path = [&path[..], &[name]].concat();
            match &child.content {
                Some((_, items)) => self.add_module(path, file, &folder, items),
                None if folder.join("mod.rs").exists() => {
                    self.add_file(path, &folder.join("mod.rs"), &folder);
                }
                None => self.add_file(path, &folder.with_extension("rs"), &folder),
            }
        }
        self.modules.insert(path, module);
    }
}

impl Module {
    fn add_use(&mut self, mut path: Vec<Ident>, tree: &UseTree) {
        let (name, alias) = match tree {
            UseTree::Path(it) => {
                path.push(it.ident.clone());
                return self.add_use(path, &it.tree);
            }
            UseTree::Group(it) => {
                return it.items.iter().for_each(|tree| self.add_use(path.clone(), tree));
            }
            UseTree::Glob(_) => {
                self.globs.push(path.iter().map(Ident::to_string).collect());
                return self.paths.push(path);
            }
            UseTree::Name(it) => (&it.ident, None),
            UseTree::Rename(it) => (&it.ident, Some(&it.rename)),
        };
        if name != "self" {
            path.push(name.clone());
        }
        let alias = alias.or(path.last()).unwrap().to_string();
        self.aliases.insert(alias, path.iter().map(Ident::to_string).collect());
        self.paths.push(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        match item {
            _ if is_test(item) => {}
            Item::Use(it) => self.add_use(Vec::new(), &it.tree),
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_impl_item(&mut self, item: &syn::ImplItem) {
        if !is_test(item) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_field(&mut self, field: &syn::Field) {
        if !is_test(field) {
            visit::visit_field(self, field);
        }
    }

    fn visit_stmt(&mut self, statement: &syn::Stmt) {
        if !is_test(statement) {
            visit::visit_stmt(self, statement);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|it| it.ident.clone()).collect());
        visit::visit_path(self, path);
    }

    /// The arguments of macros and attributes are not parsed, so paths are picked from their
    /// tokens.
    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        let mut colons = 0;
        let mut paths: Vec<Vec<Ident>> = Vec::new();
        for token in tokens.clone() {
            match (&token, paths.last_mut()) {
                (TokenTree::Ident(it), Some(path)) if colons == 2 => path.push(it.clone()),
                (TokenTree::Ident(it), _) => paths.push(vec![it.clone()]),
                (TokenTree::Group(it), _) => self.visit_token_stream(&it.stream()),
                _ => {}
            }
            let is_colon = matches!(token, TokenTree::Punct(it) if it.as_char() == ':');
            colons = if is_colon { colons + 1 } else { 0 };
        }
        self.paths.extend(paths.into_iter().filter(|path| path.len() > 1));
    }
}

/// Whether a piece of syntax has `#[cfg(test)]` among the attributes that it starts with.
fn is_test(syntax: &impl quote::ToTokens) -> bool {
    let leading_attributes = |input: syn::parse::ParseStream| {
        let attributes = Attribute::parse_outer(input)?;
        input.parse::<TokenStream>()?;
        Ok(attributes)
    };
    let attributes = syn::parse::Parser::parse2(leading_attributes, syntax.to_token_stream());
    attributes.unwrap().iter().any(|it| {
        it.path().is_ident("cfg") && it.parse_args::<Ident>().is_ok_and(|name| name == "test")
    })
}

fn name_of(item: &Item) -> Option<&Ident> {
    match item {
        Item::Const(it) => Some(&it.ident),
        Item::Enum(it) => Some(&it.ident),
        Item::Fn(it) => Some(&it.sig.ident),
        Item::Static(it) => Some(&it.ident),
        Item::Struct(it) => Some(&it.ident),
        Item::Trait(it) => Some(&it.ident),
        Item::Type(it) => Some(&it.ident),
        _ => None,
    }
}

enum Found {
    Module(ModulePath),
    /// Anything else, which may be of another crate.
    Item,
}

/// Follows one path to its definition.
struct Resolver<'a> {
    krate: &'a Crate,
    /// The look-ups under way, so that modules which glob each other do not loop.
    open: Vec<ModulePath>,
    /// The modules that the path has led through.
    used: Vec<ModulePath>,
}

impl Resolver<'_> {
    /// A module and a function may share a name, so `wants_module` says which the path ends in.
    fn resolve(&mut self, from: &[String], path: &[String], wants_module: bool) -> Option<Found> {
        let mut module = from.to_vec();
        for (index, name) in path.iter().enumerate() {
            match name.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ => match self.look_up(&module, name, wants_module || index + 1 < path.len())? {
                    Found::Module(next) => module = next,
                    Found::Item => return Some(Found::Item),
                },
            }
            self.used.push(module.clone());
        }
        Some(Found::Module(module))
    }

    fn look_up(&mut self, path: &[String], name: &str, wants_module: bool) -> Option<Found> {
        let module = &self.krate.modules[path];
        let child = [path, &[name.into()]].concat();
        let is_item = module.items.contains(name) || module.aliases.contains_key(name);
        if self.krate.modules.contains_key(&child) && (wants_module || !is_item) {
            return Some(Found::Module(child));
        } else if self.open.contains(&child) {
            return None;
        }
        self.open.push(child);
        let found = if let Some(target) = module.aliases.get(name) {
            self.resolve(path, target, wants_module).or(Some(Found::Item))
        } else if is_item {
            Some(Found::Item)
        } else {
            let mut globs = module.globs.iter().filter(|glob| glob[0] != name);
            globs.find_map(|glob| {
                let before = self.used.len();
                let found = self.resolve(path, &[&glob[..], &[name.into()]].concat(), wants_module);
                if found.is_none() {
                    self.used.truncate(before);
                }
                found
            })
        };
        self.open.pop();
        found
    }
}
