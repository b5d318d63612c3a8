//! The WGSL executor: the only code that knows wgpu's compute API.

mod buffer;
mod command_queue;
mod convolutions;
mod device;
mod launch;
mod loaded_program;
mod lowering;
#[cfg(not(target_arch = "wasm32"))]
mod poller;
mod shaders;
mod tiles;

pub use device::Gpu;
#[cfg(test)]
pub use device::required_limits;
pub use loaded_program::GpuProgram;
#[cfg(test)]
pub use lowering::Lowered;
#[cfg(test)]
pub use shaders::variants;
pub use shaders::{Counts, wgsl};
pub use tiles::{Design, Tiles};
