//! The parts of a file's name.

/// Between the name of a file that holds several arrays, such as an npz, and the name of one of them.
pub const INSIDE: &str = "::";
/// Words that name a piece of a set, and not a class.
const PIECES: [&str; 6] = ["part", "batch", "shard", "chunk", "data", "images"];

/// A path's last name. NumPy's `arr_0` says nothing, so that array goes by the name of its file.
pub fn own_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.rsplit_once(INSIDE).map_or(name, |(outer, inner)| if inner.starts_with("arr_0") { outer } else { inner })
}

/// A path's own name, without its ending.
pub fn stem(path: &str) -> &str {
    let name = own_name(path).trim_end_matches(".gz");
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The stem of the file that holds this array.
pub fn outer_stem(path: &str) -> &str {
    stem(path.split(INSIDE).next().unwrap_or(path))
}

/// The words and numbers of a name, in lower case. A sign, or a capital after a small letter, ends one.
pub fn tokens(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    // MNIST and CIFAR-10 have their own words for a split.
    for c in name.replace("t10k", "test").replace("data_batch", "train_batch").chars() {
        if (c.is_uppercase() && previous.is_lowercase()) || c.is_numeric() != previous.is_numeric() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    spaced.split_whitespace().map(Into::into).collect()
}

pub fn words(name: &str) -> Vec<String> {
    tokens(name).into_iter().filter(|token| !token.starts_with(char::is_numeric)).collect()
}

pub fn is_piece_word(word: &str) -> bool {
    PIECES.contains(&word)
}
