//! What may be reordered, and what it would gain. Both back ends rest on these answers.

pub mod dependence;
mod equation;
pub mod liveness;
pub mod owners;
pub mod product;
mod runs;
pub mod stack;
pub mod work;
