//! Every integration test, in one binary so that the library is linked once.

mod board;
mod common;
mod competitions;
#[cfg(feature = "llvm")]
mod compiled;
mod dmd;
mod examples;
mod generator;
mod interpreter;
mod loops;
mod mnist;
mod properties;
mod run;
mod stdlib;
mod tasks;
