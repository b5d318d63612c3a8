//! Work as plain data ([`Program`]), and the two executors that run it.

pub mod cpu;
mod fusion;
pub mod gpu;
mod kernel;
mod knobs;
mod machine;
mod program;
pub mod random;

pub use kernel::{ConvShape, Kernel, MatMul, Shape, constants};
pub use knobs::{Knobs, Term, TimeRow, Verdict};
pub use machine::{Executor, Machine, Pending};
pub use program::{ALIGNMENT, Contents, MAX_BUFFER_WORDS, Op, Program, View};

/// The most classes that a data set or a network may have.
pub const MAX_CLASSES: usize = 256;

#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
