//! The screen in a native window, with the lab on a thread.

use std::sync::mpsc::{Receiver, channel};

use futures::channel::mpsc::{UnboundedSender, unbounded};

use super::NativeHost;
use crate::error::{Error, Result};
use crate::lab::protocol::{Command, Event};
use crate::lab::{BackendSettings, serve};
use crate::ui::{App, LabLink, Session};

pub struct LabThread {
    commands: UnboundedSender<Command>,
    events: Receiver<Event>,
}

impl LabThread {
    /// `wake` is called after each event. The thread ends when this is dropped.
    pub fn spawn(wake: impl Fn() + Send + 'static) -> Self {
        let ((commands, inbox), (outbox, events)) = (unbounded(), channel());
        std::thread::spawn(move || {
            let emit = std::rc::Rc::new(move |event| {
                // The window may have closed.
                let _ = outbox.send(event);
                wake();
            });
            let lab = serve(NativeHost::shared(), inbox, {
                let emit = emit.clone();
                move |event| emit(event)
            });
            if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| futures::executor::block_on(lab))).is_err() {
                emit(Event::Failed("the lab has crashed; the terminal has the details".into()));
            }
        });
        Self { commands, events }
    }
}

impl LabLink for LabThread {
    fn send(&self, command: Command) {
        // If the lab has stopped, it has already said why.
        let _ = self.commands.unbounded_send(command);
    }

    fn receive(&self) -> Option<Event> {
        self.events.try_recv().ok()
    }
}

pub fn open_window() -> Result<()> {
    let options = eframe::NativeOptions {
        viewport: egui::ViewportBuilder::default().with_inner_size([1360.0, 820.0]),
        ..Default::default()
    };
    let create = |creation: &eframe::CreationContext| {
        let context = creation.egui_ctx.clone();
        let lab = LabThread::spawn(move || context.request_repaint());
        let session = Session::new(Box::new(lab), BackendSettings::default(), Session::first_experiment("spiral"));
        Ok(Box::new(App::new(&creation.egui_ctx, session, Box::new(|_, _| ()))) as _)
    };
    eframe::run_native("Backstep", options, Box::new(create)).map_err(|error| {
        Error::Device(format!("cannot open a window ({error}); `backstep --help` lists the commands that need none"))
    })
}
