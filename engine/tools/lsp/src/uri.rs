//! `file:` URIs. Clients differ in what they percent-encode, so URIs are compared only as paths.

use std::path::{Path, PathBuf};

#[cfg(not(target_arch = "wasm32"))]
use url::Url;

/// A web page has no files.
#[cfg(target_arch = "wasm32")]
pub(crate) fn to_path(_: &str) -> Option<PathBuf> {
    None
}

#[cfg(target_arch = "wasm32")]
pub(crate) fn from_path(_: &Path) -> String {
    String::new()
}

#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn to_path(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

/// `path` must be absolute.
#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn from_path(path: &Path) -> String {
    Url::from_file_path(path).map(String::from).unwrap_or_default()
}

/// A path with the links among its folders resolved. The file, and its nearest folders, need not exist.
pub(crate) fn real(path: &Path) -> PathBuf {
    let resolved = |folder: &Path| Some(dunce::canonicalize(folder).ok()?.join(path.strip_prefix(folder).ok()?));
    path.ancestors().skip(1).find_map(resolved).unwrap_or_else(|| path.to_owned())
}
