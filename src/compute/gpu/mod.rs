//! The WGSL executor: the only code that knows wgpu's compute API.

mod device;
mod launch;
mod machine;
mod shaders;
mod tiles;

pub use device::Gpu;
#[cfg(test)]
pub use launch::scratch_len;
pub use machine::GpuMachine;
pub use shaders::wgsl;
pub use tiles::Tiles;
