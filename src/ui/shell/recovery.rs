//! Starting the lab, and starting it again when it is lost.

use crate::lab::runtime::protocol::Command;
use crate::lab::{Backend, BackendSettings};
use crate::ui::session::client::Client;
use crate::ui::session::{DeviceStatus, Session};

const LOSSES_BEFORE_CPU: u32 = 2;
const LOSSES_BEFORE_GIVING_UP: u32 = 4;

pub struct Recovery {
    backend: BackendSettings,
    losses: u32,
}

impl Recovery {
    pub fn start_lab(client: &Client, backend: BackendSettings) -> Self {
        client.link.send(Command::Start(backend));
        Self { backend, losses: 0 }
    }

    /// Returns the notice for a restart, or the error if the lab has been lost too often for another.
    pub fn record_loss(&mut self, cause: &str, main: &Session, device: &DeviceStatus) -> Result<String, String> {
        // A browser's own words may end in a full stop.
        let cause = cause.trim_end_matches('.');
        self.losses += 1;
        if self.losses >= LOSSES_BEFORE_GIVING_UP {
            return Err(format!("{cause}, and starting again has not helped. Reload the page to try once more"));
        }
        let step = main.training.snapshot_step.unwrap_or(0);
        let mut notice =
            format!("{cause}. It was started again, and your run goes on from its snapshot of step {step}");
        if self.losses >= LOSSES_BEFORE_CPU && device.backend.as_deref() != Some("cpu") {
            self.backend.backend = Backend::Cpu;
            notice += ". After two such faults, the CPU has taken over";
        }
        Ok(notice)
    }

    /// Starts a new lab, and the user's run in it from its last snapshot.
    pub fn restart_lab(&self, client: &Client, main: &mut Session) {
        client.link.restart();
        client.link.send(Command::Start(self.backend));
        main.reopen(main.training.origin.own_data.clone());
    }
}
