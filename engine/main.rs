//! The `lindwurm` command.

use std::process::ExitCode;

use include_dir::{Dir, include_dir};

// Compiling is mostly small allocations on several threads, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static STARTER: Dir = include_dir!("$CARGO_MANIFEST_DIR/content/starter");

/// The compiler frees much just before a game starts, which would otherwise stay with the process for a second.
const MILLISECONDS_TO_KEEP_FREED_MEMORY: std::ffi::c_long = 10;

fn main() -> ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, MILLISECONDS_TO_KEEP_FREED_MEMORY);
    let starter: Vec<_> = STARTER.files().map(|file| (file.path(), file.contents())).collect();
    lindwurm_cli::main(&starter)
}
