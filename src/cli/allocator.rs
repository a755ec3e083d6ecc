//! The command's memory. Where the system refuses more, the command ends with an error, as at any other limit.
//!
//! A library must not choose its caller's allocator, so the binary and the Python package each include this file.

use mimalloc::MiMalloc;
use rung::internal::WANTS_JSON;
use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;

/// Elaboration and scoring are dominated by small allocations, at which mimalloc is fast.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: every call goes to mimalloc unchanged, and a failure ends the process without unwinding.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { MiMalloc.realloc(memory, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(memory, layout) }
    }
}

/// Under `ulimit -v`, what is merely reserved counts too: a gigabyte at a time by mimalloc, and 64 MiB for each thread
/// by the C library.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
extern "C" fn reserve_little_if_capped() {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the first call writes only `limit`, and the others set options before any second thread exists.
    unsafe {
        libc::getrlimit(libc::RLIMIT_AS, &raw mut limit);
        if limit.rlim_cur != libc::RLIM_INFINITY {
            libc::mallopt(libc::M_ARENA_MAX, 1);
            mimalloc::sys::mi_option_set(mimalloc::sys::mi_option_arena_reserve, 128 << 10);
        }
    }
}

// SAFETY: the function needs nothing of Rust's runtime. That allocates before `main`, which would be too late.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = reserve_little_if_capped;

#[inline]
fn granted(memory: *mut u8) -> *mut u8 {
    if memory.is_null() && !rung::internal::lang::memory::is_optional() { out_of_memory() } else { memory }
}

/// It formats into the streams directly, since nothing more can be allocated.
#[cold]
fn out_of_memory() -> ! {
    const MESSAGE: &str = "this needs more memory than the system grants";
    // Any other thread that runs out waits here for the end.
    let mut errors = std::io::stderr().lock();
    let _ = writeln!(errors, "error: {MESSAGE}");
    if WANTS_JSON.swap(false, Relaxed) {
        let schema = rung::report::SCHEMA;
        let rest = r#""at":null,"calls":[],"values":{},"hint":null"#;
        let _ = writeln!(
            std::io::stdout(),
            r#"{{"schema":{schema},"error":{{"cause":"limit","message":"{MESSAGE}",{rest}}}}}"#
        );
    }
    std::process::exit(1)
}
