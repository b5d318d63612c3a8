//! A session's model, samples and chain as files for the user.

use super::FileHost;
use crate::lab::model::export::{Format, Samples};
use crate::lab::model::import::FileContents;
use crate::lab::service::protocol::{SAVED_KEY, Saving};
use crate::ui::session::{ChainFrames, ModelSlot, Session};

pub struct ExportedFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// Hands the user the file that the lab has put in the blob store, of this model.
pub fn save_model_file(host: &dyn FileHost, model: &ModelSlot, saving: Saving, step: u32) {
    let ending = match saving {
        Saving::Checkpoint => ".safetensors",
        Saving::ForPytorch if model.settings().is_some_and(|settings| settings.unet2d.is_some()) => "-diffusers.zip",
        Saving::ForPytorch => "-pytorch.zip",
    };
    host.save(&format!("{}-{step}{ending}", file_stem(&model.origin().data)), FileContents::Stored(SAVED_KEY.into()));
}

fn file_stem(data: &str) -> String {
    let name = data.rsplit(['/', '\\']).next().unwrap_or("");
    let stem: String =
        name.chars().take_while(|&c| c != '.').filter(|&c| c.is_alphanumeric() || "-_".contains(c)).take(40).collect();
    if stem.is_empty() { "backstep".into() } else { stem }
}

/// The reverse chain on the stage, once it has reached the data.
pub fn finished_chain(session: &Session) -> Option<&ChainFrames> {
    session
        .stage()
        .chain()
        .filter(|chain| chain.is_complete() && chain.frames.last().is_some_and(|last| last.level.is_data()))
}

/// The finished chain as a file.
pub fn chain_file(session: &Session, format: Format) -> Option<ExportedFile> {
    let chain = finished_chain(session)?;
    let data = &session.data.info;
    let states: Vec<_> = chain.states().collect();
    let frames = if format.shows_chain() { &states[..] } else { &states[states.len() - 1..] };
    // An animation shows no more steps than this, and a long chain of f64 would be large.
    let chosen = crate::diffusion::strided_times(frames.len() - 1, (frames.len() - 1).clamp(1, 100));
    let mut samples = Samples::blank(data, chosen.len(), chain.count()).ok()?;
    for (place, frame) in chosen.iter().rev().map(|&index| frames[index]).enumerate() {
        let values = frame.exact.as_ref().map_or_else(|| frame.x.items(0..chain.count()), |exact| exact.x.clone());
        samples.fill(data, place, 0, frame.level, &values);
    }
    let name = format!(
        "{}-{}.{}",
        file_stem(&session.training.origin.data),
        if format.shows_chain() { "chain" } else { "samples" },
        <&str>::from(format)
    );
    let mut bytes = Vec::new();
    format.write(&samples, data, &chain.request.labels, &mut bytes).expect("memory takes any write");
    Some(ExportedFile { name, bytes })
}
