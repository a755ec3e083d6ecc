//! Turns a checked [`Program`](rung_lang::Program) into parallel kernels, and with the feature
//! `llvm` compiles and runs them. `rfc/machines.md` says what a back end must give.
//!
//! Compiled code checks no bounds. It is safe because its loop nests come from a checked program:
//! they are private to this crate, and only [`Host`] and [`gpu::Device`] make them.
//!
//! ```
//! use rung_kernels::{Host, Thresholds};
//! use rung_lang::{NoImports, Schedule, Settings};
//!
//! let text = "word i32\nmem x[3]\ninput x\nx *= 2\noutput x";
//! let schedule = Schedule::parse("double.rung", text.to_owned(), &NoImports)?;
//! let program = rung_lang::compile(&schedule, &Settings::default())?;
//! let host = Host::plan(&program, Thresholds::default())?;
//! assert!(host.nests().contains("mul("));
//! #[cfg(feature = "llvm")]
//! assert_eq!(host.run(&[1, 2, 3], &Default::default())?, rung_kernels::Outcome::Finished(vec![2, 4, 6]));
//! # Ok::<(), rung_lang::Diagnostic>(())
//! ```

#![deny(unsafe_code)]
#![cfg_attr(not(feature = "llvm"), forbid(unsafe_code))]
#![cfg_attr(not(feature = "llvm"), allow(dead_code, reason = "only the emitter reads all of a plan"))]

mod analysis;
pub mod gpu;
mod host;
mod ir;
mod layout;
mod lower;
mod plan;
mod routine;
mod summary;
#[cfg(test)]
mod testing;
mod threads;
mod transform;

#[cfg(feature = "llvm")]
mod arena;
#[cfg(feature = "llvm")]
mod emit;
#[cfg(feature = "llvm")]
pub mod energy;
#[cfg(feature = "llvm")]
mod jit;
#[cfg(feature = "llvm")]
mod llvm;
#[cfg(feature = "llvm")]
mod run;

pub use host::{Host, Thresholds};
#[cfg(feature = "llvm")]
pub use run::Outcome;
