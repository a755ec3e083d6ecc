//! Every integration test, in one binary so that the library is linked once.

mod board;
mod commands;
mod common;
mod competitions;
#[cfg(feature = "llvm")]
mod compiled;
mod dmd;
mod editors;
mod entries;
mod examples;
mod floors;
mod formulas;
mod generator;
mod help;
mod hostile;
mod interpreter;
mod library;
mod links;
mod loops;
mod mnist;
mod modes;
mod pricing;
mod properties;
mod robustness;
mod run;
mod saved;
mod scripting;
mod search;
mod shipped;
mod stdlib;
mod suite;
mod tasks;
mod terminal;
mod traces;
mod tutorial;
mod workloads;
