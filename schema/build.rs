//! Lists the schema's files, so that a new one is embedded without being named anywhere.

use std::fmt::Write;
use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = vec!["pipeline.kdl".to_owned()];
    for folder in ["classes", "library", "shaders"] {
        println!("cargo::rerun-if-changed={folder}");
        for entry in std::fs::read_dir(folder)? {
            paths.push(format!("{folder}/{}", entry?.file_name().to_string_lossy()));
        }
    }
    paths.retain(|path| [".kdl", ".wurm", ".wgsl"].iter().any(|extension| path.ends_with(extension)));
    paths.sort();
    let (mut list, mut all) = (String::new(), String::new());
    for path in paths {
        all.extend(std::fs::read_to_string(&path)?.lines());
        writeln!(list, "({path:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/{path}\"))),")?;
    }
    println!("cargo::rerun-if-changed=pipeline.kdl");
    println!("cargo::rustc-env=SCHEMA_HASH={:016x}", xxhash_rust::xxh3::xxh3_64(all.as_bytes()));
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("files.rs"), format!("&[{list}]"))?)
}
