//! The parts that figures are made of: charts, planes, pictures and formulas. Nothing here knows a session.

mod axis;
pub mod canvas;
pub mod chart;
pub mod description;
pub mod export;
pub mod formula;
pub mod formula_field;
pub mod items;
pub mod mathml;
pub mod numbers;
pub mod panels;
pub mod pictures;
pub mod plane;
mod summary;
pub mod table;
