//! Reads which of a crate's modules names which. Comments and ordinary strings do not count.

use std::collections::BTreeMap;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A module or an item, by its path from the crate's root.
pub type Place = Vec<String>;

/// A path that a module's code holds, in a `use` or inline.
pub struct Tie {
    /// The module of the file that holds it.
    pub from: Place,
    pub to: Place,
    /// The name that a `use` gives it.
    name: Option<String>,
    pub is_re_export: bool,
}

pub struct Source {
    files: BTreeMap<Place, String>,
    pub ties: Vec<Tie>,
}

fn place(path: &str) -> Place {
    path.split("::").filter(|part| !part.is_empty()).map(Into::into).collect()
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

/// The words of the path that `tokens` start with, and the tokens after it.
fn split_path(mut tokens: &[TokenTree]) -> (Place, &[TokenTree]) {
    let mut path = Vec::new();
    while let [TokenTree::Ident(word), rest @ ..] = tokens {
        path.push(word.to_string());
        match rest {
            [first, second, rest @ ..] if is_mark(first, ':') && is_mark(second, ':') => tokens = rest,
            _ => return (path, rest),
        }
    }
    (path, tokens)
}

/// Each path of a `use`, with the name that it gets.
fn use_tree(prefix: &[String], tokens: &[TokenTree]) -> Vec<(Place, Option<String>)> {
    let (own, rest) = split_path(tokens);
    let path = [prefix, &own].concat();
    match rest {
        [TokenTree::Group(group)] => {
            let tokens = Vec::from_iter(group.stream());
            let branches = tokens.split(|token| is_mark(token, ',')).filter(|branch| !branch.is_empty());
            branches.flat_map(|branch| use_tree(&path, branch)).collect()
        }
        [word, name] if is_word(word, "as") => vec![(path, Some(name.to_string()))],
        [] => vec![(path.clone(), path.last().cloned())],
        _ => vec![(path, None)],
    }
}

impl Source {
    /// Every file under `folder`, but for the modules named `tests`, which may use anything.
    pub fn in_folder(folder: &Path) -> Self {
        let entries = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
        let files = entries.filter(|path| path.extension().is_some_and(|ending| ending == "rs")).map(|path| {
            let stem = path.strip_prefix(folder).unwrap().with_extension("");
            let parts = stem.iter().map(|part| part.to_str().unwrap().to_owned());
            let module = Vec::from_iter(parts.filter(|part| !["mod", "lib", "main"].contains(&part.as_str())));
            (module, std::fs::read_to_string(path).unwrap())
        });
        Self::new(files.filter(|(module, _)| !module.is_empty() && !module.contains(&"tests".into())).collect())
    }

    /// Each module's path, such as `lab::model`, and its code.
    pub fn of(files: &[(&str, &str)]) -> Self {
        Self::new(files.iter().map(|&(module, code)| (place(module), code.into())).collect())
    }

    fn new(files: BTreeMap<Place, String>) -> Self {
        let mut source = Self { files: files.clone(), ties: Vec::new() };
        for (file, code) in &files {
            source.read(file, file, code.parse().unwrap());
        }
        source
    }

    pub fn modules(&self) -> impl Iterator<Item = &Place> {
        self.files.keys()
    }

    /// `module` is the file's own, or one that is written inside it.
    fn read(&mut self, file: &Place, module: &Place, code: TokenStream) {
        let all = Vec::from_iter(code);
        let mut tokens = &all[..];
        let mut is_public = false;
        while let [first, rest @ ..] = tokens {
            tokens = match (first, rest) {
                (_, [TokenTree::Ident(name), TokenTree::Group(body), rest @ ..]) if is_word(first, "mod") => {
                    self.read(file, &[&module[..], &[name.to_string()]].concat(), body.stream());
                    rest
                }
                (_, [next, ..]) if is_word(first, "use") && !is_mark(next, '<') => {
                    let end = rest.iter().position(|token| is_mark(token, ';')).unwrap();
                    for (path, name) in use_tree(&[], &rest[..end]) {
                        self.add(file, module, &path, name, is_public);
                    }
                    &rest[end..]
                }
                (TokenTree::Ident(_), _) => {
                    let (path, rest) = split_path(tokens);
                    if path.len() > 1 {
                        self.add(file, module, &path, None, false);
                    }
                    rest
                }
                (TokenTree::Group(group), _) => {
                    self.read(file, module, group.stream());
                    rest
                }
                // As in `#[serde(with = "crate::a::b")]`.
                (_, [TokenTree::Literal(text), rest @ ..])
                    if is_mark(first, '=') && text.to_string().contains("::") =>
                {
                    self.add(file, module, &place(text.to_string().trim_matches('"')), None, false);
                    rest
                }
                _ => rest,
            };
            let is_scope = matches!(first, TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis);
            is_public = is_word(first, "pub") || (is_public && is_scope);
        }
    }

    /// A path that starts with another crate's name or an imported one is no new tie.
    fn add(&mut self, file: &Place, module: &Place, path: &[String], name: Option<String>, is_re_export: bool) {
        // That of `use ::other_crate` is empty.
        let Some(first) = path.first() else { return };
        let is_child = self.files.contains_key(&[&module[..], &path[..1]].concat());
        if !is_child && !["crate", "super", "self"].contains(&first.as_str()) {
            return;
        }
        let mut to = module.clone();
        for part in path {
            match part.as_str() {
                "crate" => to.clear(),
                "super" => drop(to.pop()),
                "self" => {}
                _ => to.push(part.clone()),
            }
        }
        self.ties.push(Tie { from: file.clone(), to, name, is_re_export });
    }

    /// The innermost file that a path goes through.
    pub fn file_named<'a>(&self, path: &'a [String]) -> &'a [String] {
        (1..=path.len()).rev().map(|len| &path[..len]).find(|file| self.files.contains_key(*file)).unwrap_or_default()
    }

    /// The file that defines an item, behind any re-exports.
    pub fn file_defining<'a>(&'a self, path: &'a [String]) -> &'a [String] {
        let file = self.file_named(path);
        let name = path.get(file.len());
        let passes_on = |tie: &&Tie| tie.from == file && name.is_some() && tie.name.as_ref() == name && tie.to != path;
        self.ties.iter().find(passes_on).map_or(file, |tie| self.file_defining(&tie.to))
    }
}
