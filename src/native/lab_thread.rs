use std::cell::RefCell;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use futures::channel::mpsc::{UnboundedSender, unbounded};

use super::NativeHost;
use super::host::BlobStore;
use crate::lab::serve;
use crate::lab::service::protocol::{Command, Event};
use crate::ui::LabLink;

/// Tells the window that there is something to take in.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// The lab on a thread, which ends when this is dropped.
pub struct LabThread {
    line: RefCell<(UnboundedSender<Command>, Receiver<Event>)>,
    blobs: BlobStore,
    wake: Wake,
}

fn spawn(blobs: BlobStore, wake: Wake) -> (UnboundedSender<Command>, Receiver<Event>) {
    let (commands, inbox) = unbounded();
    let (outbox, events) = channel();
    std::thread::spawn(move || {
        let emit = move |event| {
            // The window may have closed.
            let _ = outbox.send(event);
            wake();
        };
        let lab = serve(NativeHost::with_blobs(blobs), inbox, emit.clone());
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| futures::executor::block_on(lab))).is_err() {
            emit(Event::Lost("the lab has crashed; the terminal has the details".into()));
        }
    });
    (commands, events)
}

impl LabThread {
    pub fn new(blobs: BlobStore, wake: Wake) -> Self {
        Self { line: spawn(blobs.clone(), wake.clone()).into(), blobs, wake }
    }
}

impl LabLink for LabThread {
    fn send(&self, command: Command) {
        // If the lab has stopped, it has already said why.
        let _ = self.line.borrow().0.unbounded_send(command);
    }

    fn receive(&self) -> Option<Event> {
        self.line.borrow().1.try_recv().ok()
    }

    fn restart(&self) {
        self.line.replace(spawn(self.blobs.clone(), self.wake.clone()));
    }
}
