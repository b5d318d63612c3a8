//! The binary and the library from outside, as users and their programs meet them. One test crate links sooner than several.

mod command_line;
mod data_files;
mod defaults;
mod diffusers;
mod docs;
mod experiments;
mod flows;
mod folder;
mod formulas;
mod hub;
#[cfg(unix)]
mod interruptions;
mod last_update;
mod layers;
#[cfg(unix)]
mod outputs;
mod package;
#[cfg(target_os = "linux")]
mod process;
mod public_items;
mod released;
mod source_ties;
mod straightening;
