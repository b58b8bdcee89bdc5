//! The version of the content that a shared game runs, and the host's edits that lead to the next.

use std::sync::Arc;

use lindwurm_driver::{Build, Driver};

use super::content::{Content, FORMAT, MOST_FILE_BYTES, unseal};
use super::snapshot::{AssetBytes, Changes, Snapshot};

#[derive(Clone)]
struct Version {
    files: Snapshot,
    build: Build,
    content: Content,
}

impl Version {
    fn new(mut files: Snapshot, build: Build, driver: &Driver) -> Self {
        let assets = driver.asset_files();
        files.read_assets(&assets);
        Self { content: Content::of(&files, &build, &assets), files, build }
    }

    /// Or else the first error that it would have.
    fn with(&self, changes: &Changes) -> Result<Self, String> {
        let files = self.files.with(changes);
        let driver = Driver::open(Arc::new(files.clone()));
        let build = driver.build().cloned().ok_or_else(|| driver.first_error().unwrap_or_default())?;
        Ok(Self::new(files, build, &driver))
    }
}

/// An edit of this machine's.
#[derive(Clone)]
pub(crate) struct Proposal {
    /// The changes, as they are sent.
    pub message: Vec<u8>,
    changes: Changes,
    result: Version,
}

impl Proposal {
    pub fn content_hash(&self) -> u64 {
        self.result.content.hash
    }
}

#[derive(Clone)]
pub(crate) struct Edition {
    version: Version,
    /// Since this machine went online.
    edited: Changes,
    pub takes_edits: bool,
    /// Sent and not confirmed, oldest first. Any of them may be lost on its way.
    pub proposals: Vec<Proposal>,
}

impl Edition {
    /// `build` is the driver's last good one.
    pub fn of(driver: &Driver, build: Build, asset_bytes: AssetBytes) -> Self {
        let mut version = Version::new(Snapshot::of(driver, asset_bytes), build, driver);
        // The driver's build reads an asset that it has freed from the project again.
        if asset_bytes == AssetBytes::Copied
            && let Ok(of_copies) = version.with(&Changes::new())
        {
            version = of_copies;
        }
        Self { version, edited: Changes::new(), takes_edits: false, proposals: Vec::new() }
    }

    pub fn build(&self) -> &Build {
        &self.version.build
    }

    pub fn content_hash(&self) -> u64 {
        self.version.content.hash
    }

    pub fn list(&self) -> Vec<u8> {
        self.version.content.list(&self.edited)
    }

    /// What leads to the driver's last good build, whichever of the proposals are taken in first. `None` if nothing is needed.
    pub fn changes_to(&self, driver: &Driver, build: &Build) -> Option<Changes> {
        let saved = Version::new(Snapshot::of(driver, self.version.files.asset_bytes()), build.clone(), driver);
        if self.proposals.is_empty() && saved.content.hash == self.content_hash() {
            return None;
        }
        let proposed = self.proposals.iter().flat_map(|proposal| proposal.changes.keys());
        let changes = saved.files.as_changes(self.version.files.paths_changed_in(&saved.files).chain(proposed));
        Some(changes).filter(|changes| !changes.is_empty())
    }

    /// Builds the edit as the others will, so that none is sent that would end their game.
    pub fn propose(&self, changes: Changes) -> Result<Proposal, String> {
        let message = FORMAT.seal(&changes).map_err(|why| why.to_string())?;
        super::content::check_size(&message, MOST_FILE_BYTES)?;
        Ok(Proposal { message, result: self.version.with(&changes)?, changes })
    }

    /// Takes in an edit that the room has confirmed.
    pub fn take(&mut self, message: &[u8]) -> Result<(), String> {
        let own = self.proposals.iter().position(|proposal| proposal.message == message);
        match own.and_then(|own| self.proposals.drain(..=own).next_back()) {
            Some(mut proposal) => {
                self.edited.append(&mut proposal.changes);
                self.version = proposal.result;
                Ok(())
            }
            None if self.takes_edits => self.change(unseal(message, MOST_FILE_BYTES).map_err(refused)?),
            // The room's record of who has agreed comes from the host, and so proves nothing.
            None => Err("the host has edited the game, and this machine was not started with `--accept-edits`".into()),
        }
    }

    /// Takes in the edits that this machine has missed, or else says how the host's list differs.
    pub fn catch_up(&mut self, list: &[u8]) -> Result<(), String> {
        let mut missed = Content::edits_in(list).unwrap_or_default();
        missed.retain(|path, bytes| self.edited.get(path) != Some(bytes));
        // A host may drop out between sending an edit and hearing it confirmed.
        let is_own = |(path, bytes)| self.proposals.iter().any(|proposal| proposal.changes.get(path) == Some(bytes));
        if missed.is_empty() || !self.takes_edits && !missed.iter().all(is_own) {
            return Err(self.version.content.difference(list));
        }
        self.change(missed)
    }

    fn change(&mut self, mut changes: Changes) -> Result<(), String> {
        self.version = self.version.with(&changes).map_err(refused)?;
        self.edited.append(&mut changes);
        // They were built on another version.
        self.proposals.clear();
        Ok(())
    }
}

fn refused(why: String) -> String {
    format!("the host's edit cannot be taken in: {why}")
}

#[cfg(test)]
mod tests {
    use lindwurm_vfs::MemoryGame;

    use super::*;

    const GAME: &str = "Game { start s; online_players 2 }\nScene s { field n int; on tick \"n += bonus()\" }";

    struct Machine {
        files: MemoryGame,
        driver: Driver,
        edition: Edition,
    }

    impl Machine {
        fn new(takes_edits: bool) -> Self {
            Self::with(takes_edits, &[])
        }

        fn with(takes_edits: bool, more: &[(&str, &str)]) -> Self {
            let files = MemoryGame::default();
            for (path, text) in
                [("game.kdl", GAME), ("a.wurm", "fn bonus() -> int { 1 }"), ("b.kdl", "Action b")].iter().chain(more)
            {
                files.put(path, Some(text.as_bytes().into()));
            }
            let driver = Driver::open(Arc::new(files.clone()));
            let build = driver.build().unwrap_or_else(|| panic!("{:?}", driver.first_error())).clone();
            Self { edition: Edition { takes_edits, ..Edition::of(&driver, build, AssetBytes::Copied) }, files, driver }
        }

        /// An empty text deletes its file. Gives the message and the hash that are sent, if any.
        fn save(&mut self, texts: &[(&str, &str)]) -> Option<(Vec<u8>, u64)> {
            let put = |&(path, text): &(&str, &str)| self.files.put(path, (!text.is_empty()).then(|| text.into()));
            self.driver.refresh(&texts.iter().flat_map(put).collect::<Vec<_>>());
            let build = self.driver.build().filter(|_| !self.driver.has_errors())?;
            let proposal = self.edition.propose(self.edition.changes_to(&self.driver, build)?).unwrap();
            self.edition.proposals.push(proposal.clone());
            Some((proposal.message.clone(), proposal.content_hash()))
        }
    }

    const FIRST: &[(&str, &str)] = &[("a.wurm", "fn bonus() -> int { 2 }")];
    const NEXT: [&[(&str, &str)]; 6] = [
        &[("b.kdl", "Action c")],
        &[("b.kdl", "Action {")],
        &[("b.kdl", "")],
        &[("a.wurm", ""), ("moved.wurm", "fn bonus() -> int { 3 }")],
        &[("a.wurm", "fn bonus() -> int { 1 }")],
        &[("new.kdl", "Action b")],
    ];

    #[test]
    fn what_is_saved_while_an_edit_is_on_its_way_changes_nothing_about_it() {
        for next in NEXT {
            let [mut host, mut guest, mut late] = [false, true, true].map(Machine::new);
            let sent = [host.save(FIRST), host.save(next)];
            // Two copies on one machine share a folder.
            for (path, _) in next {
                guest.files.put(path, Some("Broken {".into()));
            }
            for (message, hash) in sent.into_iter().flatten() {
                for machine in [&mut host, &mut guest] {
                    machine.edition.take(&message).unwrap();
                    assert_eq!(machine.edition.content_hash(), hash, "{next:?}");
                }
            }
            let saved = Edition::of(&host.driver, host.driver.build().unwrap().clone(), AssetBytes::Copied);
            assert_eq!(host.edition.content_hash(), saved.content_hash(), "{next:?}");
            late.edition.catch_up(&host.edition.list()).unwrap();
            assert_eq!(late.edition.content_hash(), saved.content_hash(), "{next:?}");
        }
    }

    #[test]
    fn an_edit_holds_the_earlier_ones_that_may_be_lost() {
        for next in NEXT {
            let [mut host, mut guest] = [false, true].map(Machine::new);
            let (message, hash) = [host.save(FIRST), host.save(next)].into_iter().flatten().next_back().unwrap();
            guest.edition.take(&message).unwrap();
            assert_eq!(guest.edition.content_hash(), hash, "{next:?}");
        }
    }

    #[test]
    fn a_host_who_dropped_out_takes_its_own_edit_back_and_no_other() {
        let [mut host, mut guest, mut other] = [false, true, false].map(Machine::new);
        let (message, hash) = host.save(FIRST).unwrap();
        guest.edition.take(&message).unwrap();
        host.edition.catch_up(&guest.edition.list()).unwrap();
        assert_eq!(host.edition.content_hash(), hash);
        assert!(other.edition.catch_up(&guest.edition.list()).unwrap_err().contains("it differs in `a.wurm`"));
        assert!(other.edition.take(&message).unwrap_err().contains("--accept-edits"));
    }

    const MESH: &[(&str, &str)] = &[
        ("b.kdl", r#"class Slab extends=Entity { Model { mesh "slab.obj" } }"#),
        ("slab.obj", "mtllib slab.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3"),
        ("slab.mtl", "newmtl m\nKd 1 0 0"),
    ];

    #[test]
    fn an_edit_of_any_kind_of_file_gives_all_the_same_game() {
        let in_a_mod: &[_] =
            &[("mods/m/manifest.kdl", r#"mod m { version "1.0.0" }"#), ("mods/m/one.kdl", "Action one")];
        let shipping = GAME.replace("start s", r#"start s; extra_files "read me.txt""#);
        for (before, edit) in [
            (MESH, &[("slab.mtl", "newmtl m\nKd 0 1 0")][..]),
            (&[], MESH),
            (in_a_mod, &[("mods/m/two.kdl", "Action b")]),
            (&[], &[("game.kdl", &shipping), ("read me.txt", "Hello")]),
            (&[("in/slab.obj", "junk")], &[("in/slab.obj", ""), ("in/c.kdl", MESH[0].1), MESH[1], MESH[2]]),
        ] {
            let [mut host, mut guest] = [false, true].map(|takes_edits| Machine::with(takes_edits, before));
            let (message, hash) =
                host.save(edit).unwrap_or_else(|| panic!("{edit:?}: {:?}", host.driver.first_error()));
            guest.edition.take(&message).unwrap();
            let afresh = Edition::of(&host.driver, host.driver.build().unwrap().clone(), AssetBytes::InProject);
            assert_eq!([guest.edition.content_hash(), afresh.content_hash()], [hash; 2], "{edit:?}");
        }
    }

    #[test]
    fn one_who_goes_online_with_an_error_has_the_last_good_content() {
        let mut host = Machine::with(false, MESH);
        assert!(host.save(&[("b.kdl", r#"class Slab extends=Entity { Model { mesh "slap.obj" } }"#)]).is_none());
        let edition = Edition::of(&host.driver, host.driver.build().unwrap().clone(), AssetBytes::Copied);
        assert_eq!(edition.content_hash(), Machine::with(false, MESH).edition.content_hash());
    }

    #[test]
    fn a_comment_is_no_edit() {
        assert!(Machine::new(false).save(&[("b.kdl", "Action b // Jumps.")]).is_none());
    }
}
