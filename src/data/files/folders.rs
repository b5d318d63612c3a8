//! The classes that files have by their folders.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::File;
use super::names::{is_piece_word, stem, tokens};
use super::splits::SplitLevel;

/// The class of each file that has one, by the file's name. Empty if there are no classes.
pub type FileClasses = HashMap<String, String>;

/// Numbered folders are shards only with this many digits.
const SHARD_DIGITS: usize = 5;

fn shared_length(a: &[&str], b: &[&str]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// Each path's last name if that tells it from the others. Otherwise as much of its beginning as does.
fn names(paths: &[&[&str]]) -> Vec<String> {
    let last: BTreeSet<_> = paths.iter().map(|path| path.last()).collect();
    let by_last = last.len() == paths.len() && paths.iter().all(|path| path.len() == paths[0].len());
    let name = |(place, path): (usize, &&[&str])| {
        let neighbours = [place.checked_sub(1), Some(place + 1)].into_iter().filter_map(|place| paths.get(place?));
        let shared = neighbours.map(|other| shared_length(path, other)).max().unwrap_or(0);
        if by_last { path[path.len() - 1].to_owned() } else { path[..=shared].join("/") }
    };
    paths.iter().enumerate().map(name).collect()
}

/// As `shard_03` is.
fn is_piece(folder: &str) -> bool {
    matches!(&tokens(folder)[..], [word, number] if is_piece_word(word) && number.starts_with(char::is_numeric))
}

/// Whether the folders have long numbers for names, and the files' names run on from one to the next, as FFHQ's do.
fn are_shards(files: &[&File]) -> bool {
    let is_numbered = |file: &&File| {
        let folder = file.folder().rsplit('/').next().unwrap_or("");
        folder.len() >= SHARD_DIGITS && folder.chars().all(|c| c.is_ascii_digit())
    };
    files.iter().all(is_numbered) && files.is_sorted_by(|a, b| stem(&a.name) < stem(&b.name))
}

/// A class is a folder that holds files, with any folders inside it. There are none unless there are two or more.
pub fn classes<'a>(files: &[&'a File], split: Option<SplitLevel>) -> FileClasses {
    let class_path = |folder: &'a str| {
        let parts = folder.split('/').enumerate().filter(|(_, part)| !part.is_empty() && !is_piece(part));
        // An archive often repeats the split's name inside it.
        let split_name = split.and_then(|split| folder.split('/').nth(split.0));
        let depth = folder.split('/').count();
        let is_split = |&(level, part): &(usize, &str)| {
            split.is_some_and(|split| {
                level == split.0 || (level == split.0 + 1 && level + 1 < depth && Some(part) == split_name)
            })
        };
        parts.filter(|part| !is_split(part)).map(|(_, part)| part).collect::<Vec<_>>()
    };
    let folders: BTreeSet<&str> = files.iter().map(|file| file.folder()).collect();
    let mut paths: Vec<(Vec<&str>, &str)> = folders.into_iter().map(|folder| (class_path(folder), folder)).collect();
    paths.sort();
    let top = paths.first().zip(paths.last()).map_or(0, |(first, last)| shared_length(&first.0, &last.0));
    let mut classes: Vec<&[&str]> = Vec::new();
    let mut members = BTreeMap::new();
    for (path, folder) in paths.iter().filter(|(path, _)| path.len() > top) {
        if !classes.last().is_some_and(|class| path[top..].starts_with(class)) {
            classes.push(&path[top..]);
        }
        members.insert(*folder, classes.len() - 1);
    }
    if classes.len() < 2 || are_shards(files) {
        return FileClasses::new();
    }
    let names = names(&classes);
    files.iter().filter_map(|file| Some((file.name.clone(), names[*members.get(file.folder())?].clone()))).collect()
}
