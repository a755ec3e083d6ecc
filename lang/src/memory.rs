//! Memory that its user can do without.
//!
//! The command's allocator ends the process with an error when the system refuses memory, since Rust would abort it.
//! This tells that allocator when to hand the refusal back instead.

use std::cell::Cell;

thread_local! {
    static IS_OPTIONAL: Cell<bool> = const { Cell::new(false) };
}

/// Runs an allocation that deals with its own failure.
pub fn optional<R>(allocate: impl FnOnce() -> R) -> R {
    let outer = IS_OPTIONAL.replace(true);
    let result = allocate();
    IS_OPTIONAL.set(outer);
    result
}

/// Whether this thread is inside [`optional`]. It allocates nothing.
pub fn is_optional() -> bool {
    IS_OPTIONAL.get()
}
