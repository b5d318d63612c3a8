//! How the lab runs: the devices that it picks from, its messages, and the loop that serves them.

pub mod context;
pub mod device;
pub mod device_check;
pub mod device_selector;
mod gradient_sizes;
pub mod host;
mod lab;
pub mod pacer;
pub mod preview;
pub mod protocol;
pub mod raw_floats;
mod run;
pub mod service;
pub mod timer;
