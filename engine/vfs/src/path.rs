//! Paths inside a project: relative to its root, with `/`.

/// Hidden files and folders, and what editors and archivers leave behind.
pub fn is_ignored(path: &str) -> bool {
    path.split('/').any(|name| {
        name.starts_with('.')
            || name.starts_with("~$")
            || name.ends_with('~')
            || name.starts_with('#') && name.ends_with('#')
            || name == "__MACOSX"
    })
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// In lower case, without its dot.
pub fn extension(path: &str) -> String {
    file_name(path).rsplit_once('.').map_or(String::new(), |(_, extension)| extension.to_ascii_lowercase())
}

/// macOS stores a letter and its accent as two characters, and keyboards type them as one. Both become the second.
pub fn composed(path: &str) -> std::borrow::Cow<'_, str> {
    use unicode_normalization::UnicodeNormalization;
    if path.is_ascii() { path.into() } else { path.nfc().collect() }
}

pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Where `written` leads from `folder`; `None` if that is outside the project.
pub fn resolve(folder: &str, written: &str) -> Option<String> {
    let has_drive = written.as_bytes().get(1) == Some(&b':');
    if written.starts_with(['/', '\\']) || has_drive {
        return None;
    }
    let mut names = Vec::new();
    for name in folder.split('/').chain(written.split(['/', '\\'])) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()?),
            name => names.push(name),
        }
    }
    Some(names.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_inside() {
        assert_eq!(resolve("levels", "..\\art/./a.png").as_deref(), Some("art/a.png"));
        for outside in ["../../a.png", "/etc/passwd", "C:\\a.png", "a/../../../b"] {
            assert_eq!(resolve("levels", outside), None);
        }
    }
}
