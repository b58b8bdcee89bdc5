//! The `lindwurm` command.

use std::process::ExitCode;

use include_dir::{Dir, include_dir};
use lindwurm_cli::Template;

// Compiling is mostly small allocations on several threads, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static STARTER: Dir = include_dir!("$CARGO_MANIFEST_DIR/content/starter");

static TEMPLATES: [Dir; 3] = [
    include_dir!("$CARGO_MANIFEST_DIR/content/templates/2d"),
    include_dir!("$CARGO_MANIFEST_DIR/content/templates/cards"),
    include_dir!("$CARGO_MANIFEST_DIR/content/templates/online"),
];

fn main() -> ExitCode {
    lindwurm_cli::main(|template| {
        let folder = match template {
            Template::ThreeD => &STARTER,
            Template::TwoD => &TEMPLATES[0],
            Template::Cards => &TEMPLATES[1],
            Template::Online => &TEMPLATES[2],
        };
        folder.files().map(|file| (file.path(), file.contents())).collect()
    })
}
