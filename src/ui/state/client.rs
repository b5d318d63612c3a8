use crate::lab::protocol::{Command, Event};

/// The host's way of reaching the lab.
pub trait LabLink {
    fn send(&self, command: Command);
    fn receive(&self) -> Option<Event>;
}

/// A link, and the numbers for its runs and jobs.
pub struct Client {
    pub link: Box<dyn LabLink>,
    pub last_id: u32,
}

impl Client {
    pub fn new(link: Box<dyn LabLink>) -> Self {
        Self { link, last_id: 0 }
    }

    pub fn fresh_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }
}
