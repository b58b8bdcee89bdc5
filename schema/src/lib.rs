//! The native classes, the script library and the default pipeline, written in the content language. They are the one
//! source for checking, for the reference manual and for the runtime's field access.
//!
//! This crate's Rust API is internal to Lindwurm.

/// Every file, as its path and its text.
pub const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// A player that has these bytes in its file understands the same content as this build does.
pub const STAMP: &str = concat!("lindwurm ", env!("CARGO_PKG_VERSION"), " schema ", env!("SCHEMA_HASH"));

#[cfg(test)]
mod tests {
    use super::FILES;

    #[test]
    fn every_shader_that_the_pipeline_names_is_there() {
        let text = |path: &str| FILES.iter().find(|(file, _)| *file == path).map(|(_, text)| *text);
        let named: Vec<_> = text("pipeline.kdl").unwrap().split('"').filter(|part| part.ends_with(".wgsl")).collect();
        assert!(!named.is_empty() && named.iter().all(|path| text(&path["builtin/".len()..]).is_some()), "{named:?}");
    }
}
