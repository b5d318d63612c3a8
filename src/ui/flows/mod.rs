//! The Flows tab: the user's model as an SDE, an ODE and a flow. Each page has a file.

mod density;
mod inversion;
mod noise;
mod paths;
mod recipes;
mod schedule;
mod solvers;
mod straighten;
mod tab;
mod time_space;

pub use solvers::orders;
pub use straighten::before_and_after;
pub use tab::FlowsTab;
