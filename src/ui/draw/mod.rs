//! The parts that figures are made of. Nothing here knows the session.

mod axis;
pub mod chart;
mod chart_file;
pub mod formula;
pub mod layout;
pub mod numbers;
pub mod pictures;
pub mod plane;
pub mod theme;
pub mod widgets;
