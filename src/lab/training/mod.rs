//! One training step as a program, and the trainer that runs it.

pub mod program;
pub mod trainer;
