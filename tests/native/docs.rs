//! The manual's links lead somewhere.

use std::path::Path;

/// Each link's text and target.
fn links(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.match_indices("](")
        .filter_map(|(at, _)| Some((page[..at].rsplit_once('[')?.1, page[at + 2..].split_once(')')?.0)))
}

#[test]
fn every_linked_file_exists_and_holds_the_item_that_its_link_names() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut items = 0;
    for path in manual.chain([root.join("README.md")]).filter(|path| path.extension().is_some_and(|end| end == "md")) {
        let page = std::fs::read_to_string(&path).unwrap();
        for (text, target) in links(&page).filter(|(_, target)| !target.contains("://") && !target.starts_with('#')) {
            let file = path.with_file_name(target.split('#').next().unwrap());
            assert!(file.exists(), "{} links to {target}", path.display());
            let item =
                text.strip_prefix('`').and_then(|text| text.strip_suffix('`')).filter(|text| !text.contains('.'));
            if let Some(item) = item.filter(|_| target.ends_with(".rs")) {
                let name = item.rsplit("::").next().unwrap();
                assert!(std::fs::read_to_string(file).unwrap().contains(name), "{target} has no {name}");
                items += 1;
            }
        }
    }
    assert!(items > 40, "only {items} links name an item");
}
