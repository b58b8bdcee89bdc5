//! Finding the game that a file belongs to.

use std::path::{Path, PathBuf};

use lindwurm_base::{Anchor, Name};
use lindwurm_syntax::{Language, Node};
use lindwurm_vfs::{Folder, MAX_TEXT_BYTES, Package, Role, path};

use crate::read_text;

/// Whether a file directly in the folder declares a Game. A library counts, as it is checked and tested by itself.
pub fn holds_a_game(folder: &Path) -> bool {
    if Folder::open(folder).is_ok_and(|files| Package::of(&files).role == Role::Library) {
        return true;
    }
    let declares_game = |file: PathBuf| {
        let name = file.file_name()?.to_string_lossy();
        let Language::Markup(dialect) = Language::of_extension(&path::extension(&name))? else { return None };
        file.metadata()
            .ok()
            .filter(|found| found.is_file() && found.len() <= MAX_TEXT_BYTES && !path::is_ignored(&name))?;
        if file.file_stem()?.eq_ignore_ascii_case("game") {
            return Some(true);
        }
        let text = read_text(Name::new(""), std::fs::read(&file)).0?.text;
        let is_game = |root: Node| root.is_object() && root.object_class().is_some_and(|class| class.text() == "Game");
        let items = || lindwurm_syntax::parse(dialect, &text, Anchor::Nowhere).items;
        Some(text.contains("Game") && items().iter().any(|item| is_game(item.tree.root())))
    };
    folder.read_dir().into_iter().flatten().flatten().any(|entry| declares_game(entry.path()) == Some(true))
}

/// The nearest folder at or above a path that holds a game.
pub fn enclosing_game(path: &Path) -> Option<PathBuf> {
    dunce::canonicalize(path).ok()?.ancestors().find(|folder| holds_a_game(folder)).map(Path::to_owned)
}
