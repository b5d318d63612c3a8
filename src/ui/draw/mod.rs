//! The parts that figures are made of. Nothing here knows the session.

pub mod chart;
pub mod formula;
pub mod numbers;
pub mod pictures;
pub mod plane;
pub mod theme;
pub mod widgets;
