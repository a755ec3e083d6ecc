//! The language server of `rung lsp`. It knows no price, and takes those and its imports from a [`Toolchain`].
//!
//! One thread owns the open documents and writes every message, and never does work that may be long. Each edit starts
//! an analysis on another thread, which the next edit cancels. Each request is answered on a thread of its own, from
//! the documents as they were when it came.

#![forbid(unsafe_code)]

mod analysis;
mod completion;
mod cursor;
mod diagnostics;
mod edits;
mod hints;
mod hover;
mod names;
mod requests;
mod server;
mod text;
mod toolchain;
mod transport;
mod uri;
mod vocabulary;
mod workspace;

pub use server::serve;
pub use toolchain::{BufferFigures, Figures, Hint, Toolchain};
