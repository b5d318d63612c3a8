//! Which of the user's files hold the items, and which may hold their labels.

use std::collections::HashMap;

use super::array::Array;
use super::folders::{self, FileClasses};
use super::label_files::{LabelFiles, is_named_labels};
use super::names::{INSIDE, stem, tokens};
use super::splits::{Split, SplitLevel};
use super::table_layout::is_table;
use super::{File, Kind, Outcome, Reading, file_lists, pickle};

const FORMATS: &str = "CSV or other delimited text, ARFF, NPY, NPZ, IDX, pickled arrays, PNG, JPEG, WebP, GIF and BMP, also in a zip, in a tar or gzipped";

pub struct Selection<'a> {
    pub kind: Kind,
    pub items: Vec<&'a File>,
    /// For files of one image each.
    pub classes: FileClasses,
    /// The files that gave those classes, or the splits.
    pub lists: Vec<&'a File>,
    split: Option<SplitLevel>,
    /// By the files' stems, where their paths show no split.
    listed_splits: HashMap<String, Split>,
    labels: LabelFiles<'a>,
}

fn has_ending(file: &File, endings: &[&str]) -> bool {
    file.name.rsplit_once('.').is_some_and(|(_, ending)| endings.contains(&ending.to_lowercase().as_str()))
}

fn is_prose(file: &File) -> bool {
    let name = stem(&file.name).to_lowercase();
    has_ending(file, &["md", "names", "html", "json", "py"])
        || ["readme", "license", "licence"].iter().any(|start| name.starts_with(start))
}

/// Keeps the files that pass a test, unless none does.
fn prefer(files: &mut Vec<&File>, test: impl Fn(&File) -> bool) {
    if files.len() > 1 {
        let passing: Vec<&File> = files.iter().copied().filter(|file| test(file)).collect();
        if !passing.is_empty() {
            *files = passing;
        }
    }
}

/// What a file is that cannot be read, where that is known.
pub fn unread_format(file: &File) -> Option<String> {
    let bytes = &file.bytes[..];
    Some(match bytes {
        _ if matches!(file.kind(), Kind::Zip | Kind::Tar | Kind::Gzip) => {
            "an archive inside another, which needs unpacking".into()
        }
        _ if pickle::is_pickle(bytes) => "a pickle that is damaged, or holds no plain NumPy array".into(),
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => "a HEIC or AVIF image, or a video".into(),
        _ if file.kind() == Kind::Other => format!("a {:?} image", image::guess_format(bytes).ok()?),
        _ => return None,
    })
}

/// Whether the user means this file, or this array of a file, by `wanted`. It stands for those of other splits too.
fn is_called(file: &File, wanted: &str) -> bool {
    let title = |name| Vec::from_iter(tokens(stem(name)).into_iter().filter(|word| Split::named_in(word).is_none()));
    title(&file.name) == title(wanted) || file.name.starts_with(&format!("{wanted}{INSIDE}"))
}

impl<'a> Selection<'a> {
    pub fn of(files: &'a [File], reading: &Reading) -> Outcome<Self> {
        let wanted = reading.label_file.as_deref().and_then(|path| path.rsplit(['/', '\\']).next());
        let chosen = files.iter().rfind(|file| files.len() > 1 && wanted == Some(&file.name));
        // The file of labels may also lie in the folder that was opened.
        let rest = || files.iter().filter(|file| chosen.is_none_or(|chosen| chosen.bytes != file.bytes));
        let of = |kind| rest().filter(|file| file.kind() == kind).collect::<Vec<_>>();
        let pictures = of(Kind::Picture);
        let is_labels = |file: &&File| Array::claimed(&file.bytes).is_ok_and(|array| array.label_count().is_some());
        let (label_arrays, arrays): (Vec<_>, Vec<_>) = of(Kind::Array).into_iter().partition(is_labels);
        let mut tables = of(Kind::Text);
        let (kind, items) = if pictures.len() > arrays.len() {
            (Kind::Picture, pictures)
        } else if !arrays.is_empty() {
            (Kind::Array, arrays)
        } else if !label_arrays.is_empty() && !tables.iter().any(|file| !is_prose(file) && is_table(&file.bytes)) {
            (Kind::Array, label_arrays.clone())
        } else if let Some(other) =
            rest().find(|file| file.kind() != Kind::Text).filter(|_| tables.iter().all(|file| is_prose(file)))
        {
            let what = unread_format(other).unwrap_or_else(|| "binary, in another format".into());
            return Err(format!("{} is {what}. Backstep reads {FORMATS}", other.name));
        } else {
            prefer(&mut tables, |file| !is_prose(file));
            prefer(&mut tables, |file| is_table(&file.bytes));
            prefer(&mut tables, |file| !is_named_labels(file));
            prefer(&mut tables, |file| has_ending(file, &["csv", "tsv", "arff"]));
            (Kind::Text, tables)
        };
        if items.is_empty() {
            return Err(
                if files.is_empty() { "there are no files in it" } else { "it is its own file of labels" }.into()
            );
        }
        let is_items = |file: &File| kind != Kind::Picture && items.iter().any(|other| std::ptr::eq(*other, file));
        let mut others: Vec<&File> = label_arrays.into_iter().chain(of(Kind::Text)).collect();
        others.retain(|file| !is_prose(file) && !is_items(file));
        others.sort_by_key(|file| (file.kind() != Kind::Array, !is_named_labels(file)));
        let split = SplitLevel::of(&items);
        let may_be_listed = split.is_none() && kind != Kind::Text && items.len() > 1;
        let list =
            others.iter().filter(|_| may_be_listed).find_map(|&list| Some((list, file_lists::splits(list, &items)?)));
        let (list, listed_splits) = list.unzip();
        let (mut lists, manifests): (Vec<&File>, Vec<FileClasses>) =
            files.iter().filter_map(|file| Some((file, file_lists::manifest_classes(file)?))).unzip();
        let classes =
            if lists.is_empty() { folders::classes(&items, split) } else { manifests.into_iter().flatten().collect() };
        lists.extend(list);
        let labels = match (chosen, wanted) {
            _ if reading.unlabelled => LabelFiles::default(),
            (Some(file), _) => LabelFiles { files: vec![file], chosen: true },
            (None, Some(wanted)) => {
                others.retain(|file| is_called(file, wanted));
                if others.is_empty() {
                    return Err(format!("there is no file of labels called {wanted}"));
                }
                LabelFiles { files: others, chosen: true }
            }
            (None, None) => LabelFiles { files: others, chosen: false },
        };
        Ok(Self { kind, items, classes, lists, split, listed_splits: listed_splits.unwrap_or_default(), labels })
    }

    /// Without splits, all files are for training.
    pub fn items_of(&self, split: Split) -> Vec<&'a File> {
        let listed = |file: &File| self.listed_splits.get(stem(&file.name)).copied().unwrap_or(Split::Training);
        let own = |file: &File| self.split.map_or_else(|| Some(listed(file)), |level| level.split_of(file));
        self.items.iter().copied().filter(|file| own(file) == Some(split)).collect()
    }

    /// The files of labels, but for those of another split.
    pub fn labels_of(&self, split: Split) -> LabelFiles<'a> {
        let own = |file: &File| {
            let level = self.split?;
            level.split_of(file).or_else(|| Split::named_in(stem(&file.name)))
        };
        let is_chosen_for_training = self.labels.chosen && self.labels.files.len() == 1 && split == Split::Training;
        let files =
            self.labels.files.iter().filter(|file| is_chosen_for_training || own(file).is_none_or(|own| own == split));
        let files: Vec<&File> = files.copied().collect();
        LabelFiles { chosen: self.labels.chosen && !files.is_empty(), files }
    }
}
