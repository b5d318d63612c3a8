//! The screen in a native window, with the lab on a thread.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::file_host::NativeFileHost;
use super::host::BlobStore;
use super::lab_thread::{LabThread, Wake};
use crate::error::{Error, Result};
use crate::ui::{App, Startup, Workspace};

pub fn open_window() -> Result<()> {
    let options = eframe::NativeOptions {
        viewport: egui::ViewportBuilder::default().with_inner_size([1360.0, 820.0]),
        ..Default::default()
    };
    let create = |creation: &eframe::CreationContext| {
        let context = creation.egui_ctx.clone();
        let blobs = BlobStore::default();
        let wake: Wake = Arc::new(move || context.request_repaint());
        let file_host = Rc::new(NativeFileHost::new(blobs.clone(), wake.clone()));
        let workspace =
            Workspace::new(Rc::new(LabThread::new(blobs, wake)), file_host.clone(), Startup::default(), Vec::new());
        let take_drops = move |context: &egui::Context, _: &mut Workspace| {
            let dropped = context.input_mut(|input| std::mem::take(&mut input.raw.dropped_files));
            if !dropped.is_empty() {
                file_host.take_dropped(dropped.iter().map(|file| file.path().to_owned()).collect());
            }
        };
        Ok(Box::new(App::new(&creation.egui_ctx, Rc::new(RefCell::new(workspace)), Box::new(take_drops))) as _)
    };
    eframe::run_native("Backstep", options, Box::new(create)).map_err(|error| {
        Error::Device(format!("cannot open a window ({error}); `backstep --help` lists the commands that need none"))
    })
}
