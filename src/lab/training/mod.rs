//! One training step is one program, recorded in four parts: the [`pairs`] of data and noise, the network's
//! [`target`], the [`loss`], and the optimiser's update, which is in `nn`. The [`trainer`] runs it step after step.
//!
//! The same loss without the update gives the [`scores`] at each t, which move a learned schedule.

pub mod coupled_pairs;
pub mod example;
pub mod loss;
pub mod pairs;
pub mod program;
pub mod reflow;
pub mod schedule_learning;
pub mod scorer;
pub mod scores;
pub mod shards;
pub mod target;
pub mod trainer;

pub use example::Example;
pub use trainer::Trainer;
