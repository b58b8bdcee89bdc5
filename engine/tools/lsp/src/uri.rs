//! `file:` URIs. Clients differ in what they percent-encode, so URIs are compared only as paths.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) fn to_path(uri: &str) -> Option<PathBuf> {
    let rest = uri.get(5..).filter(|_| uri[..5].eq_ignore_ascii_case("file:"))?;
    let rest = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
    let path = percent_decode_str(rest).decode_utf8().ok()?;
    match path.strip_prefix('/') {
        Some(with_drive) if cfg!(windows) => Some(with_drive.into()),
        Some(_) => Some(path.into_owned().into()),
        None => cfg!(windows).then(|| format!("//{path}").into()),
    }
}

pub(crate) fn from_path(path: &Path) -> String {
    let path = path.to_string_lossy();
    let path =
        if cfg!(windows) { format!("/{}", path.trim_start_matches(r"\\?\").replace('\\', "/")) } else { path.into() };
    format!("file://{}", utf8_percent_encode(&path, ENCODED))
}

/// A path with the links among its folders resolved. The file, and its nearest folders, need not exist.
pub(crate) fn real(path: &Path) -> PathBuf {
    let resolved = |folder: &Path| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?));
    path.ancestors().skip(1).find_map(resolved).unwrap_or_else(|| path.to_owned())
}
