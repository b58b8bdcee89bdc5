//! A game's folder or pack with its mods.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lindwurm_base::Code;
use lindwurm_driver::Driver;
use lindwurm_vfs::{MountError, Mounts, Pack};

use crate::storage::{Folder, PlayerFiles};
use crate::terminal::{show, tally};
use crate::{Identity, Stop};

/// A game's folder or pack with its mods, not read yet.
pub struct Project {
    mounts: Arc<Mounts>,
    root: PathBuf,
    pub(crate) given_mods: Vec<PathBuf>,
    pub(crate) installed_mods: Vec<crate::mods::InstalledMod>,
}

impl Project {
    pub fn at(path: &Path) -> Result<Self, Stop> {
        Self::with_mods(path, &[])
    }

    pub fn with_mods(path: &Path, mods: &[PathBuf]) -> Result<Self, Stop> {
        Self::with_installed(path, mods, 0)
    }

    pub(crate) fn with_installed(path: &Path, mods: &[PathBuf], installed: usize) -> Result<Self, Stop> {
        let mounts = Mounts::with_installed(path, mods, installed).map_err(Self::unmountable)?.into();
        Ok(Self {
            mounts,
            root: dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned()),
            given_mods: mods.to_vec(),
            installed_mods: Vec::new(),
        })
    }

    /// A pack that is in memory.
    pub fn of_pack(pack: Pack, name: &str) -> Self {
        let mut mounts = Mounts::default();
        mounts.add_pack(pack, name.to_owned(), None);
        Self { mounts: mounts.into(), root: name.into(), given_mods: Vec::new(), installed_mods: Vec::new() }
    }

    pub fn unmountable(MountError { path, cause }: MountError) -> Stop {
        let message = format!("`{}` cannot be opened: {cause}", path.display());
        if cause.kind() == std::io::ErrorKind::InvalidData {
            Stop::Content(Some(message))
        } else {
            Stop::Machine(message)
        }
    }

    /// The game's folder, or its pack.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn mounts(&self) -> &Arc<Mounts> {
        &self.mounts
    }

    pub fn compile(&self) -> Driver {
        Driver::open(self.mounts.clone())
    }

    /// The relay that the game was shipped with, if mods are laid over it. They have no say in which server is contacted.
    pub fn shipped_relay(&self) -> Option<String> {
        Some(crate::online::relay_of(&lindwurm_driver::compile_content(Arc::new(self.mounts.without_added_mods()?))))
    }

    /// What the game was shipped as. A mod that is laid over it has no say in that, or it could reach other games' saves.
    pub fn identity(&self, driver: &Driver) -> Identity {
        match self.mounts.without_added_mods() {
            Some(shipped) => Identity::of(&lindwurm_driver::compile_content(Arc::new(shipped))),
            None => Identity::of(driver.compiler().program()),
        }
    }

    /// The player's saves and settings.
    pub fn player_files(&self, driver: &Driver) -> Box<dyn PlayerFiles> {
        Box::new(
            Folder::open(self.identity(driver))
                .with_mods(self.installed_mods.iter().map(|own| own.to_value()).collect()),
        )
    }

    /// Shows a driver's diagnostics, and stops if there are errors.
    pub fn require_no_errors(driver: &Driver) -> Result<(), Stop> {
        let reports = driver.reports();
        if let [only] = &reports[..]
            && only.code == Code::NoGame
        {
            return Err(Stop::Content(Some(only.message.clone())));
        }
        show(&reports);
        if driver.build().is_some() && !driver.has_errors() {
            Ok(())
        } else {
            Err(Stop::Content(Some(format!("the game has {}", tally(&reports)))))
        }
    }
}
