//! Answers what the window asks about models on the Hub. In a page, `web/hub.js` does.

use std::ops::ControlFlow;

use super::files::read;
use super::hub::{HubSettings, Repository};
use crate::error::Result;
use crate::lab::model::diffusers::Listing;
use crate::lab::model::import::{FileContents, Input};
use crate::ui::{HubEvent, HubRequest};

/// It waits for the network. `watch` is told the bytes that have come so far, and may cancel.
pub fn answer(
    request: HubRequest,
    settings: HubSettings,
    watch: impl FnMut(u64) -> ControlFlow<()>,
) -> Option<HubEvent> {
    let event = match request {
        HubRequest::FindKept(name) => Ok(HubEvent::Kept(Repository::new(&name, settings).kept())),
        HubRequest::List(name) => Repository::new(&name, settings).list().map(HubEvent::Listed),
        HubRequest::Fetch { name, listing, whole } => {
            let repository = Repository::new(&name, settings);
            let inputs = fetch(&repository, &listing, watch);
            if whole && inputs.is_ok() {
                repository.keep(&listing.commit);
            }
            inputs.map(HubEvent::Fetched)
        }
        // The cache is also other programs', so the window removes nothing from it.
        HubRequest::RemoveKept | HubRequest::Stop => return None,
    };
    Some(event.unwrap_or_else(|error| HubEvent::Failed(error.to_string())))
}

fn fetch(
    repository: &Repository,
    listing: &Listing,
    mut watch: impl FnMut(u64) -> ControlFlow<()>,
) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    let mut before = 0;
    for file in &listing.files {
        let path = repository.fetch(&listing.commit, &file.path, &mut |received| watch(before + received))?;
        let contents = if file.path.ends_with(".json") {
            FileContents::Inline(read(&path)?)
        } else {
            FileContents::Stored(path.to_string_lossy().into())
        };
        inputs.push(Input { name: file.path.clone(), size: file.size, contents });
        before += file.size;
    }
    Ok(inputs)
}

#[cfg(test)]
mod tests {
    use futures::executor::block_on;

    use super::*;
    use crate::lab::Model;
    use crate::lab::model::diffusers::{self, HubName, Layout, Source};
    use crate::native::NativeHost;

    #[test]
    fn the_window_is_handed_a_model_from_the_cache() {
        let cache = tempfile::tempdir().unwrap();
        let settings = HubSettings { cache: cache.path().into(), is_offline: true, ..HubSettings::from_environment() };
        let ask = |request| answer(request, settings.clone(), |_| ControlFlow::Continue(())).unwrap();
        let name: HubName = format!("class/tiny@{:040}", 7).parse().unwrap();
        assert!(matches!(ask(HubRequest::FindKept(name.clone())), HubEvent::Kept(None)));
        assert!(
            matches!(ask(HubRequest::List(name.clone())), HubEvent::Failed(cause) if cause.contains("HF_HUB_OFFLINE"))
        );

        let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/unet2d/paper");
        let snapshot = cache.path().join(format!("models--class--tiny/snapshots/{:040}", 7));
        std::fs::create_dir_all(&snapshot).unwrap();
        for file in std::fs::read_dir(fixture).unwrap().map(Result::unwrap) {
            std::fs::copy(file.path(), snapshot.join(file.file_name())).unwrap();
        }
        let HubEvent::Kept(Some(listing)) = ask(HubRequest::FindKept(name.clone())) else { panic!("it was not found") };
        let listing = listing.only(&Layout::find(&listing.paths()).unwrap().names());
        let HubEvent::Fetched(inputs) = ask(HubRequest::Fetch { name, listing, whole: true }) else {
            panic!("it failed")
        };
        assert_eq!(inputs.iter().filter_map(Input::key).count(), 1);
        let host = NativeHost::shared();
        let files = Vec::from_iter(inputs.into_iter().map(|input| block_on(input.load(host.as_ref())).unwrap()));
        let model = diffusers::read(&files, Source { name: "paper".into(), revision: None }).unwrap();
        assert_eq!(model, Model::open(fixture).unwrap());
    }
}
