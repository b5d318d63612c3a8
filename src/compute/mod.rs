//! Work as plain data ([`Program`]), and the two executors that run it.

pub mod cpu;
mod executor;
mod fusion;
pub mod gpu;
mod kernel;
mod lifetimes;
mod operand;
mod program;
pub mod random;
mod uniforms;

pub use executor::{Executor, LoadedProgram, Pending};
pub use kernel::{ChannelRange, ConvShape, HeadShape, Kernel, MatMul, Matrices, NormShape, Shape, constants};
pub use operand::Operand;
pub use program::{ALIGNMENT, BufferContents, BufferView, MAX_BINDING_WORDS, MAX_BUFFER_WORDS, Op, Program};
pub use uniforms::{LevelUniforms, RandomUniforms, StepUniforms, Term, TimeRow, TrainingUniforms, Uniforms, Verdict};

/// The most classes that a data set or a network may have.
pub const MAX_CLASSES: usize = 256;

#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
