//! The player, which `lindwurm export` puts a game into.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    std::hint::black_box(lindwurm_schema::STAMP);
    match lindwurm_desktop::own_game() {
        Some(game) => lindwurm_desktop::play_export(&game),
        None => lindwurm_desktop::main(|| {
            Err(lindwurm_player::Stop::Machine(
                "this player has no game in it; `lindwurm export` puts one in".to_owned(),
            ))
        }),
    }
}
