//! Every integration test, in one binary so that the library is linked once.

mod common;
#[cfg(feature = "llvm")]
mod compiled;
mod examples;
mod generator;
mod interpreter;
mod loops;
mod properties;
mod stdlib;
