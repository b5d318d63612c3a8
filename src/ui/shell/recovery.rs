//! Starting the lab, and starting it again when it is lost.

use std::time::Duration;

use web_time::Instant;

use crate::lab::service::protocol::{Command, NO_PROGRESS};
use crate::lab::{Backend, BackendSettings};
use crate::ui::session::client::Client;
use crate::ui::session::{DeviceStatus, ModelSlot};

const LOSSES_BEFORE_CPU: u32 = 2;
const LOSSES_BEFORE_GIVING_UP: u32 = 4;
/// Each spell of this length without a loss takes one off the count. A laptop may lose its device whenever it sleeps.
const HEALTHY_SPELL: Duration = Duration::from_secs(300);

pub struct Recovery {
    backend: BackendSettings,
    losses: u32,
    last_loss: Instant,
}

impl Recovery {
    pub fn start_lab(client: &Client, backend: BackendSettings) -> Self {
        client.link.send(Command::Start(backend));
        Self { backend, losses: 0, last_loss: Instant::now() }
    }

    /// Returns the notice for a restart, or the error if the lab has been lost too often for another.
    pub fn record_loss(&mut self, cause: &str, main: &ModelSlot, device: &DeviceStatus) -> Result<String, String> {
        let step = main.session().and_then(|session| session.training.snapshot_step).unwrap_or(0);
        self.record_loss_at(Instant::now(), cause, step, device.backend.as_deref() == Some("cpu"))
    }

    fn record_loss_at(&mut self, now: Instant, cause: &str, step: u32, on_cpu: bool) -> Result<String, String> {
        // A browser's own words may end in a full stop.
        let cause = cause.trim_end_matches('.');
        let spells = (now - self.last_loss).div_duration_f64(HEALTHY_SPELL) as u32;
        self.losses = self.losses.saturating_sub(spells) + 1;
        self.last_loss = now;
        if self.losses >= LOSSES_BEFORE_GIVING_UP {
            return Err(format!("{cause}, and starting again has not helped. Reload the page to try once more"));
        }
        let mut notice =
            format!("{cause}. It was started again, and your run goes on from its snapshot of step {step}");
        if cause.starts_with(NO_PROGRESS) {
            self.backend.backend = Backend::Cpu;
            notice += ". To avoid another wait, the CPU has taken over";
        } else if self.losses >= LOSSES_BEFORE_CPU && !on_cpu {
            self.backend.backend = Backend::Cpu;
            notice += ". After two such faults, the CPU has taken over";
        }
        Ok(notice)
    }

    /// Starts a new lab, and the user's run in it from its last snapshot.
    pub fn restart_lab(&self, client: &Client, main: &mut ModelSlot) {
        client.link.restart();
        client.link.send(Command::Start(self.backend));
        main.reopen();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The backend after losses at these minutes, or `None` if it has given up.
    fn backend_after(cause: &str, minutes: &[u64]) -> Option<Backend> {
        let start = Instant::now();
        let mut recovery = Recovery { backend: BackendSettings::default(), losses: 0, last_loss: start };
        for &minute in minutes {
            recovery.record_loss_at(start + Duration::from_secs(60 * minute), cause, 0, false).ok()?;
        }
        Some(recovery.backend.backend)
    }

    #[test]
    fn the_count_of_losses_falls_after_a_healthy_spell() {
        assert_eq!(backend_after("lost", &[0, 6, 12, 600, 1200, 1206]), Some(Backend::Auto));
        assert_eq!(backend_after("lost", &[600, 604]), Some(Backend::Cpu));
        assert_eq!(backend_after("lost", &[0, 1, 2, 3]), None);
        assert_eq!(backend_after("lost", &[0, 1, 2, 8]), Some(Backend::Cpu));
        assert_eq!(backend_after("lost", &[0, 1, 2, 8, 9]), None);
    }

    #[test]
    fn a_stalled_gpu_gives_way_to_the_cpu_at_once() {
        assert_eq!(backend_after("lost", &[0]), Some(Backend::Auto));
        assert_eq!(backend_after(&format!("{NO_PROGRESS} for 30 s"), &[0]), Some(Backend::Cpu));
    }
}
