//! The `lindwurm` command.

use std::process::ExitCode;

use include_dir::{Dir, include_dir};

// Compiling is mostly small allocations on several threads, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static STARTER: Dir = include_dir!("$CARGO_MANIFEST_DIR/content/starter");

fn main() -> ExitCode {
    let starter: Vec<_> = STARTER.files().map(|file| (file.path(), file.contents())).collect();
    lindwurm_cli::main(&starter)
}
