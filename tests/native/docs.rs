//! The manual's links lead to what they name, and the program has the flags that it shows.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::folder::Folder;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const DEFINERS: [&str; 8] = ["const", "enum", "fn", "mod", "static", "struct", "trait", "type"];

/// Each link's text and target.
fn links(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.match_indices("](")
        .filter_map(|(at, _)| Some((page[..at].rsplit_once('[')?.1, page[at + 2..].split_once(')')?.0)))
}

fn words(line: &str) -> Vec<&str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect()
}

/// An item or a member must be defined there. A comment, an import or a call does not count.
fn defines(source: &str, path: &str) -> bool {
    let lines = || source.lines().map(|line| words(line.split("//").next().unwrap()));
    let is_item = |name| lines().any(|line| line.windows(2).any(|pair| DEFINERS.contains(&pair[0]) && pair[1] == name));
    let Some((owner, member)) = path.rsplit_once("::") else { return is_item(path) };
    let is_implemented = lines().any(|line| line.first() == Some(&"impl") && line.contains(&owner));
    let is_variant_or_field = lines().any(|line| line.starts_with(&[member]) || line.starts_with(&["pub", member]));
    (is_item(owner) || is_implemented) && is_item(member) || is_item(owner) && is_variant_or_field
}

/// Whether a heading has this anchor, as GitHub makes them.
fn has_heading(page: &str, anchor: &str) -> bool {
    let is_kept = |c: char| c.is_alphanumeric() || " -_".contains(c);
    let mut headings = page.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_matches(['#', ' ']));
    headings.any(|heading| heading.to_lowercase().replace(|c| !is_kept(c), "").replace(' ', "-") == anchor)
}

fn is_sound(page: &Path, text: &str, target: &str) -> bool {
    let (name, anchor) = target.split_once('#').map_or((target, None), |(name, anchor)| (name, Some(anchor)));
    let file = if name.is_empty() { page.to_owned() } else { page.parent().unwrap().join(name) };
    let contents = || std::fs::read_to_string(&file).unwrap();
    let code = text.strip_prefix('`').and_then(|text| text.strip_suffix('`'));
    let is_named = code.is_none_or(|code| match code.contains(['.', '/']) {
        true => anchor.is_some() || file.ends_with(code),
        false => !name.ends_with(".rs") || file.exists() && defines(&contents(), code),
    });
    file.exists() && is_named && anchor.is_none_or(|anchor| has_heading(&contents(), anchor))
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let entries = ["", "assets", "docs"].into_iter().flat_map(|name| Path::new(ROOT).join(name).read_dir().unwrap());
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|ending| ending == "md"))
}

#[test]
fn every_link_leads_to_the_file_heading_or_item_that_it_names() {
    let mut count = 0;
    let mut broken = Vec::new();
    for path in pages() {
        let page = std::fs::read_to_string(&path).unwrap();
        for (text, target) in links(&page).filter(|(_, target)| !target.contains("://")) {
            count += 1;
            if !is_sound(&path, text, target) {
                broken.push(format!("{}: [{text}]({target})", path.display()));
            }
        }
    }
    assert!(count > 100 && broken.is_empty(), "of {count} links, these are broken: {broken:#?}");
}

#[test]
fn each_kind_of_broken_link_is_found() {
    let is_sound = |text, target| is_sound(&Path::new(ROOT).join("docs/testing.md"), text, target);
    let here = "../tests/native/docs.rs";
    assert!(is_sound("`has_heading`", here) && is_sound("`docs.rs`", here) && is_sound("top", "#testing"));
    for (text, target) in [
        ("no file", "absent.md"),
        ("no heading", "#absent"),
        ("no heading there", "../README.md#testing"),
        ("`folder.rs`", here),
        ("`has_head`", here),
        ("`PathBuf`", here),
        ("`GitHub`", here),
        ("`Path::words`", here),
    ] {
        assert!(!is_sound(text, target), "{text}");
    }
}

#[test]
fn points_and_images_are_told_apart_once_in_each_place_that_the_manual_lists() {
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("Points and images")).unwrap();
    let table = section.split("\n\n").find(|block| block.starts_with("| Concern")).unwrap();
    let listed = BTreeMap::from_iter(links(table).map(|(_, target)| (Path::new(ROOT).join(&target[3..]), 1)));
    let mut asked = BTreeMap::new();
    for entry in walkdir::WalkDir::new(Path::new(ROOT).join("src")).into_iter().map(Result::unwrap) {
        let is_test = entry.path().strip_prefix(ROOT).unwrap().to_string_lossy().contains("tests");
        if entry.file_type().is_file() && !is_test {
            let source = std::fs::read_to_string(entry.path()).unwrap();
            let count: usize = [".is_image()", "== Shape::POINT"].iter().map(|ask| source.matches(ask).count()).sum();
            asked.extend((count > 0).then(|| (entry.into_path(), count)));
        }
    }
    assert_eq!(asked, listed);
}

/// A page's code: what stands between backticks, and indented lines.
fn code(page: &str) -> impl Iterator<Item = &str> {
    page.split('`').skip(1).step_by(2).chain(page.lines().filter_map(|line| line.strip_prefix("    ")))
}

/// Whether the help lists the flag, and also the word after it if that should be one of its choices.
fn has_flag(help: &str, flag: &str, next: Option<&str>) -> bool {
    let entries = help.split("\n      --").skip(1);
    entries.filter(|entry| entry.split_whitespace().next() == Some(flag)).any(|entry| {
        let choices = entry.split_once("[possible values: ").and_then(|(_, rest)| rest.split_once(']'));
        let chosen = next.filter(|word| word.starts_with(char::is_lowercase));
        choices.zip(chosen).is_none_or(|((choices, _), chosen)| choices.split(", ").any(|choice| choice == chosen))
    })
}

#[test]
fn every_flag_that_the_manual_shows_is_there() {
    let folder = Folder::new();
    let commands = ["schedule", "train", "sample", "eval", "check", "sweep", "inspect", "export", "bench"];
    let helps = BTreeMap::from(commands.map(|name| (name, folder.succeed(&format!("{name} --help")))));
    assert!(has_flag(&helps["sample"], "backend", Some("cpu")));
    assert!(!has_flag(&helps["sample"], "backend", Some("abacus")) && !has_flag(&helps["sample"], "back", None));

    let any_help = String::from_iter(helps.values().map(String::as_str));
    let mut count = 0;
    let mut absent = Vec::new();
    // These two also name flags that have gone, or that a reader might add.
    for path in pages().filter(|path| !path.ends_with("CHANGELOG.md") && !path.ends_with("extending.md")) {
        let page = std::fs::read_to_string(&path).unwrap();
        for line in code(&page).map(|line| line.trim_start_matches("backstep ")) {
            let words = Vec::from_iter(line.split_whitespace().map(|word| word.trim_matches(['[', ']'])));
            let own_help = words.first().and_then(|first| helps.get(first));
            let Some(help) = own_help.or(line.starts_with("--").then_some(&any_help)) else { continue };
            for (at, flag) in words.iter().enumerate().filter_map(|(at, word)| Some((at, word.strip_prefix("--")?))) {
                count += 1;
                if flag != "help" && !has_flag(help, flag, words.get(at + 1).copied()) {
                    absent.push(format!("{}: --{flag} in {line}", path.display()));
                }
            }
        }
    }
    assert!(count > 50 && absent.is_empty(), "of {count} flags, these are absent: {absent:#?}");
}
