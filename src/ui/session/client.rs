use std::cell::Cell;
use std::rc::Rc;

use crate::compute::gpu::Tiles;
use crate::lab::service::protocol::{Command, Event};

/// The host's way of reaching the lab.
pub trait LabLink {
    fn send(&self, command: Command);
    fn receive(&self) -> Option<Event>;
    /// Puts a new lab in the old one's place. Nothing more is heard from the old one.
    fn restart(&self);
}

/// Where the lab computes, as far as it has said.
#[derive(Clone, Default)]
pub struct DeviceStatus {
    pub tiles: Option<Tiles>,
    pub backend: Option<String>,
    pub description: String,
    pub lacks_webgpu: bool,
    pub notices: Vec<String>,
    /// The lab has stopped for good.
    pub failed: bool,
}

/// A link, and the numbers for its runs and jobs. Every clone shares them.
#[derive(Clone)]
pub struct Client {
    pub link: Rc<dyn LabLink>,
    /// Whether the lab computes on a GPU that is not software.
    pub has_hardware_gpu: Rc<Cell<bool>>,
    last_id: Rc<Cell<u32>>,
}

impl Client {
    pub fn new(link: Rc<dyn LabLink>) -> Self {
        Self { link, has_hardware_gpu: Rc::default(), last_id: Rc::default() }
    }

    pub fn last_id(&self) -> u32 {
        self.last_id.get()
    }

    pub fn fresh_id(&self) -> u32 {
        self.last_id.update(|id| id + 1);
        self.last_id()
    }
}
