//! How the lab runs: the devices that it picks from, its messages, and the loop that serves them.

pub mod devices;
pub mod host;
pub mod pacer;
pub mod protocol;
pub mod run;
pub mod service;
