//! The mods that a player has put beside a game, and switches on in it.

use std::path::{Path, PathBuf};

use lindwurm_base::{name, native};
use lindwurm_driver::Report;
use lindwurm_program::Value;
use lindwurm_vfs::{Folder as ModFolder, Pack, Package, Role, Vfs};

use crate::project::Project;
use crate::storage::{Folder, PlayerFiles};
use crate::terminal::note;

const MOST_MODS: usize = 1000;

#[derive(Clone)]
pub(crate) struct InstalledMod {
    path: PathBuf,
    name: String,
    package: Package,
    is_loaded: bool,
    problem: String,
}

/// In a game's own folder the dot keeps the mods from being a part of the game.
fn mods_folder(game: &Path) -> Option<PathBuf> {
    if game.is_dir() {
        return Some(game.join(".mods"));
    }
    let bundle = game.ancestors().nth(3).filter(|_| game.ends_with("Contents/Resources/game.pack"));
    Some(bundle.unwrap_or(game).parent()?.join("mods"))
}

impl InstalledMod {
    fn at(path: PathBuf) -> Option<Self> {
        // Unpacking an archive often leaves a folder around its own.
        let inner: Vec<_> = path.read_dir().into_iter().flatten().flatten().take(2).map(|entry| entry.path()).collect();
        let path = match &inner[..] {
            [only] if !only.is_symlink() && lindwurm_vfs::MANIFESTS.iter().any(|file| only.join(file).is_file()) => {
                only.clone()
            }
            _ => path,
        };
        let stem = if path.is_dir() { path.file_name() } else { path.file_stem().filter(|_| Pack::is_at(&path)) }?;
        let stem = Some(stem.to_string_lossy().into_owned()).filter(|stem| !lindwurm_vfs::path::is_ignored(stem))?;
        let files = if path.is_dir() {
            ModFolder::open(&path).map(|folder| Box::new(folder) as Box<dyn Vfs>)
        } else {
            Pack::open(&path).map(|pack| Box::new(pack.unwrapped(|_| true)) as Box<dyn Vfs>)
        };
        let (package, problem) = match files {
            Ok(files) => (Package::of(&*files), String::new()),
            Err(why) => (Package::default(), format!("it cannot be opened: {why}")),
        };
        let name = if package.role == Role::Mod { package.name.clone() } else { stem };
        Some(Self { path, name, package, is_loaded: false, problem })
    }

    pub fn to_value(&self) -> Value {
        let text = |text: &str| Value::String(text.into());
        let members = [
            (name!("name"), text(&self.name)),
            (name!("title"), text(if self.package.title.is_empty() { &self.name } else { &self.package.title })),
            (name!("version"), text(&self.package.version.as_ref().map(ToString::to_string).unwrap_or_default())),
            (name!("about"), text(&self.package.doc)),
            (name!("is_loaded"), Value::Bool(self.is_loaded)),
            (name!("problem"), text(&self.problem)),
        ];
        Value::Struct(members.into())
    }
}

impl Project {
    /// The same with the mods that the player has switched on. One with an error is left out, so that the game still
    /// starts and can say so.
    pub fn with_players_mods(self) -> Self {
        let entries =
            mods_folder(self.root()).and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let mut installed: Vec<_> =
            entries.take(MOST_MODS).filter_map(|entry| InstalledMod::at(entry.path())).collect();
        if installed.is_empty() {
            return self;
        }
        installed.sort_by(|a, b| (&a.name, &a.path).cmp(&(&b.name, &b.path)));
        for at in 1..installed.len() {
            if installed[at].name == installed[at - 1].name {
                installed[at].problem = format!("there is another mod called `{}`", installed[at].name);
            }
        }
        let driver = self.compile();
        let Some(program) = driver.build().map(|build| &build.program) else { return self };
        let authored =
            program.game.and_then(|game| program.object(game)).map(|game| game.value(native!("enabled_mods")));
        let chosen = Folder::open(self.identity(&driver))
            .read_settings()
            .enabled_mods()
            .cloned()
            .or(authored)
            .unwrap_or(Value::None);
        let is_given = |name: &str| self.mounts().mods().any(|given| given == name);
        let find = |name: &Value| {
            installed.iter().position(|own| Some(own.name.as_str()) == name.as_str() && !is_given(&own.name))
        };
        let mut wanted: Vec<usize> = Vec::new();
        for at in chosen.items().iter().filter_map(find) {
            wanted.extend((!wanted.contains(&at)).then_some(at));
        }
        let mut project = self.with_as_many_as_work(&mut installed, wanted).unwrap_or(self);
        for own in &mut installed {
            own.is_loaded |= project.given_mods.iter().any(|given| same_file(given, &own.path));
        }
        project.installed_mods = installed;
        project
    }

    /// All at once, or else one more at a time for as long as that brings in another.
    fn with_as_many_as_work(&self, installed: &mut [InstalledMod], mut wanted: Vec<usize>) -> Option<Self> {
        let attempt = |installed: &[InstalledMod], chosen: &[usize]| {
            let paths: Vec<_> =
                chosen.iter().map(|&at| installed[at].path.clone()).chain(self.given_mods.iter().cloned()).collect();
            let project = Self::with_installed(self.root(), &paths, chosen.len())
                .map_err(|_| "it cannot be opened".to_owned())?;
            project
                .compile()
                .reports()
                .into_iter()
                .find(Report::is_error)
                .map_or(Ok(project), |error| Err(error.brief()))
        };
        if wanted.is_empty() {
            return None;
        } else if let Ok(project) = attempt(installed, &wanted) {
            return Some(project);
        }
        let (mut loaded, mut best) = (Vec::new(), None);
        while !wanted.is_empty() {
            let before = loaded.len();
            wanted.retain(|&at| {
                let outcome = attempt(installed, &[&loaded[..], &[at]].concat());
                installed[at].problem = outcome.as_ref().err().cloned().unwrap_or_default();
                outcome.map(|project| (best = Some(project), loaded.push(at))).is_err()
            });
            if loaded.len() == before {
                break;
            }
        }
        for own in wanted.into_iter().map(|at| &installed[at]) {
            note(&format!("warning: the mod `{}` is left out: {}", own.name, own.problem));
        }
        best
    }
}

fn same_file(a: &Path, b: &Path) -> bool {
    dunce::canonicalize(a).is_ok_and(|a| dunce::canonicalize(b).is_ok_and(|b| a == b))
}
