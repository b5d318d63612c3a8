//! The lab as its hosts use it: commands and events, the loop that serves them, runs, and the checks of a device.

pub mod bench;
mod context;
pub mod device_check;
pub mod device_report;
mod device_selector;
mod gradient_sizes;
pub mod kernel_errors;
mod lab;
pub mod main_loop;
pub mod preview;
pub mod protocol;
mod run;

pub use device_selector::DeviceSelector;
