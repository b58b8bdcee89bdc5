//! The Game's `extra_files` must be there to be shipped.

use lindwurm_base::{Code, Diagnostic, native};
use lindwurm_program::Program;
use lindwurm_vfs::path;

use crate::Content;

/// As they are written.
pub fn extra_files(program: &Program) -> Vec<String> {
    let listed = program.game.and_then(|game| program.object(game)).map(|game| game.value(native!("extra_files")));
    listed.iter().flat_map(|list| list.items()).filter_map(|entry| Some(entry.as_str()?.to_owned())).collect()
}

/// `exists` says whether there is a file at or below a path.
pub fn missing_extra_files(content: Content, exists: impl Fn(&str) -> bool) -> Vec<Diagnostic> {
    let program = content.program;
    let Some((item, object)) = program.game.and_then(|game| Some((program.item(game)?, program.item(game)?.object()?)))
    else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for (at, written) in extra_files(program).into_iter().enumerate() {
        let (code, message) = match path::resolve("", &written) {
            Some(listed) if exists(&listed) => continue,
            Some(_) => (Code::MissingFile, format!("there is no file or folder `{written}` to ship")),
            None => (Code::OutsideProject, format!("`{written}` is outside the project")),
        };
        let place = (content.place_within)(item.anchor.at(object.span), &["extra_files", &at.to_string()]);
        found
            .push_mut(Diagnostic::new(code, place, message))
            .help("give its path from the game's root; hidden files are never shipped");
    }
    found
}
