#![deny(unsafe_code)]

#[allow(unsafe_code, reason = "an allocator cannot be written without it")]
#[path = "cli/allocator.rs"]
mod allocator;

fn main() -> std::process::ExitCode {
    rung::internal::command(&std::env::args_os().collect::<Vec<_>>())
}
