//! Which of a project's files go to players.

use lindwurm_base::Name;
use lindwurm_program::{ItemKind, TestAction};
use lindwurm_validators::extra_files;
use lindwurm_vfs::path;
use rustc_hash::FxHashSet;

use crate::Driver;
use crate::files::is_content;

/// The content, what it names, licence and credit files, and the Game's `extra_files`.
pub struct Shipment {
    named: FxHashSet<&'static str>,
    listed: Vec<String>,
}

impl Shipment {
    /// `file` is a path within the game or one of its mods.
    pub fn includes(&self, file: &str) -> bool {
        is_content(file)
            || self.named.contains(file)
            || is_legal(file)
            || self.listed.iter().any(|it| path::is_within(file, it))
    }
}

/// Whether it is a document with a word such as "licence" or "credits" in its name or its folder's.
fn is_legal(file: &str) -> bool {
    const WORDS: [&str; 16] = [
        "licence",
        "licences",
        "license",
        "licenses",
        "unlicense",
        "copying",
        "copyright",
        "notice",
        "notices",
        "ofl",
        "eula",
        "credits",
        "authors",
        "contributors",
        "attribution",
        "attributions",
    ];
    /// A `license_key.txt` is no licence.
    const PRIVATE: [&str; 8] = ["key", "secret", "token", "password", "passwd", "credential", "serial", "private"];
    const DOCUMENTS: [&str; 12] =
        ["", "txt", "md", "rst", "html", "htm", "rtf", "pdf", "lesser", "lib", "mit", "apache"];
    let file = file.to_lowercase();
    let words = |name: &str| name.split(|letter: char| !letter.is_alphabetic()).map(str::to_owned).collect::<Vec<_>>();
    let has = |name: &str, wanted: &[&str]| words(name).iter().any(|word| wanted.contains(&word.as_str()));
    let (name, folder, extension) =
        (path::file_name(&file), path::file_name(path::folder(&file)), path::extension(&file));
    // The last digits of `LICENSE-2.0` are no extension.
    let is_document = DOCUMENTS.contains(&extension.trim_start_matches(|letter: char| letter.is_ascii_digit()));
    let is_private =
        words(name).iter().any(|word| PRIVATE.contains(&word.trim_start_matches("api").trim_end_matches('s')));
    is_document && (has(name, &WORDS) || WORDS.contains(&folder)) && !is_private
}

impl Driver {
    pub fn shipment(&self) -> Shipment {
        let listed =
            extra_files(self.compiler().program()).into_iter().filter_map(|written| path::resolve("", &written));
        let named = self.asset_files().into_iter().chain(self.reference_pictures());
        Shipment { named: named.map(Name::as_str).collect(), listed: listed.collect() }
    }

    pub(crate) fn reference_pictures(&self) -> Vec<Name> {
        let mut pictures = Vec::new();
        for item in self.compiler().program().unordered_items() {
            let ItemKind::Test(test) = &item.kind else { continue };
            for step in test.all_steps() {
                if let TestAction::LooksLike(picture) = step.action {
                    pictures.push(picture);
                }
            }
        }
        pictures
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn licences_and_credits_are_known_by_their_names() {
        for file in
            ["LICENSE", "art/License.txt", "LICENSE-2.0", "COPYING.LESSER", "fonts/OFL.txt", "LICENSES/CC0-1.0.txt"]
        {
            assert!(is_legal(file), "{file}");
        }
        for file in
            ["deploy.env", "notes.txt", "license.key", "license_key.txt", "credit card.txt", "licenses/store.env"]
        {
            assert!(!is_legal(file), "{file}");
        }
    }
}
