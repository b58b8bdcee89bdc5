//! Builds in the list of licences that `./x players` makes. Other builds have an empty one.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=LINDWURM_LICENCES");
    let list = env::var_os("LINDWURM_LICENCES").map(PathBuf::from);
    if let Some(list) = &list {
        println!("cargo::rerun-if-changed={}", list.display());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::write(out.join("licences.txt"), list.map_or(Ok(Vec::new()), fs::read)?)
}
