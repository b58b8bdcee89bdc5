//! Finding the libraries that manifests `use`. A library's files are seen under `@NAME/`.

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use lindwurm_base::Diagnostic;

use crate::mounts::Mount;
use crate::package::{Need, in_file, problem};
use crate::{Pack, Package, Role, path};

const MOST_LIBRARIES: usize = 256;

#[derive(Clone)]
pub(crate) struct Library {
    pub mount: Mount,

    /// Where it lies on disk, if it is in no other pack.
    real: Option<PathBuf>,
}

#[derive(Clone, Default)]
pub(crate) struct Libraries {
    pub all: Vec<Library>,
    pub problems: Vec<Diagnostic>,
}

pub(crate) fn folder_of(name: &str) -> String {
    format!("@{name}")
}

/// Where a pack has the libraries that it was made with. The dot keeps them from being the game's.
pub(crate) fn folder_in_pack(name: &str) -> String {
    format!(".libraries/{name}")
}

impl Library {
    /// A folder in it that has a manifest of its own, such as a game that shows it off, is no part of it.
    pub fn new(mut mount: Mount) -> Self {
        let folder_of_manifest = |file: &String| {
            Some(file.rsplit_once('/').filter(|(_, name)| crate::MANIFESTS.contains(name))?.0.to_owned())
        };
        mount.excluded = mount.files.list("").iter().filter_map(folder_of_manifest).collect();
        Self { real: mount.on_disk("").or(mount.pack_file()), mount }
    }

    /// `root` is the pack that `user` came in.
    fn open(need: &Need, user: &Mount, root: Option<&Pack>) -> io::Result<Mount> {
        if let Some(folder) = user.on_disk("") {
            let real = dunce::canonicalize(folder.join(&need.path));
            if let Some(bounds) = &user.bounds
                && !real.as_ref().is_ok_and(|real| real.starts_with(bounds))
            {
                return Err(io::Error::other("a player's mod can use only libraries inside its own folder"));
            }
            let mut mount = Mount::open(&real?, need.name.clone(), |_| true)?;
            mount.bounds.clone_from(&user.bounds);
            return Ok(mount);
        }
        if let Some(files) = &user.memory {
            let folder = path::resolve("", &need.path).ok_or_else(|| io::Error::other("it is outside the project"))?;
            return Ok(Mount::of_memory(files.within(&folder), need.name.clone()));
        }
        let packed = root.map(|root| root.within(&folder_in_pack(&need.name)));
        let inner = || Some(user.as_pack()?.within(&path::resolve("", &need.path)?));
        let is_there = |pack: &Pack| Package::of(pack).role == Role::Library;
        let found = packed.filter(is_there).or_else(|| inner().filter(is_there));
        found
            .map(|pack| Mount::of_pack(pack, need.name.clone(), None))
            .ok_or_else(|| io::Error::other("it is not in this pack"))
    }
}

impl Libraries {
    /// `users` are the layers, each with its manifest and what that is called. `known` keep their mounts.
    pub fn find(users: Vec<(&Mount, Package, String)>, given: Option<Library>, known: &Self) -> Self {
        let mut found = Self::default();
        let user =
            |(mount, package, file): (&Mount, Package, String)| (mount.clone(), mount.shipped_in(), package, file);
        let mut waiting: VecDeque<_> = users.into_iter().map(user).collect();
        let take_in = |found: &mut Self, waiting: &mut VecDeque<_>, mut library: Library, root: Option<Arc<Pack>>| {
            let package = Package::of(&*library.mount.files);
            if let Some(same) = known
                .all
                .iter()
                .find(|it| it.real.is_some() && it.real == library.real && it.mount.name == library.mount.name)
            {
                library.mount = same.mount.clone();
            }
            let file = path::join(&folder_of(&library.mount.name), package.file);
            waiting.push_front((library.mount.clone(), library.mount.shipped_in().or(root), package, file));
            found.all.push(library);
        };
        if let Some(library) = given {
            take_in(&mut found, &mut waiting, library, None);
        }
        while let Some((user, root, package, file)) = waiting.pop_front() {
            let mut problems = package.problems;
            for need in &package.libraries {
                match found.resolve(need, &user, root.as_deref()) {
                    Ok(Some(mount)) => take_in(&mut found, &mut waiting, Library::new(mount), root.clone()),
                    Ok(None) => {}
                    Err(problem) => problems.push(*problem),
                }
            }
            found.problems.extend(problems.into_iter().map(|problem| in_file(problem, &file)));
        }
        found
    }

    /// `None` if a library of that name is there already. Then that one serves, if its version does.
    fn resolve(&self, need: &Need, user: &Mount, root: Option<&Pack>) -> Result<Option<Mount>, Box<Diagnostic>> {
        let refusal =
            |message: String, help: String| Box::new(Diagnostic { help: Some(help), ..problem(need.span, message) });
        let (name, written) = (&need.name, lindwurm_base::words::shortened(&need.path));
        if let Some(known) = self.all.iter().find(|known| known.mount.name == *name) {
            return need.refuses(&Package::of(&*known.mount.files)).map_or(Ok(None), |problem| Err(problem.into()));
        } else if self.all.len() == MOST_LIBRARIES {
            return Err(problem(need.span, format!("a game can use at most {MOST_LIBRARIES} libraries")).into());
        }
        let mount = Library::open(need, user, root).map_err(|why| {
            refusal(
                format!("the library `{written}` cannot be opened: {why}"),
                "give its folder or pack, from this file's folder".to_owned(),
            )
        })?;
        // Only what says that it is a library is read, so a manifest cannot reach into any other folder.
        match Package::of(&*mount.files) {
            found if found.role != Role::Library => Err(refusal(
                format!("`{written}` is no library"),
                format!("give it a `manifest.kdl` that says `library {name}`"),
            )),
            found if found.name != *name => Err(refusal(
                format!("`{written}` is the library `{}`, not `{name}`", found.name),
                format!("write `use {} …`", found.name),
            )),
            found => need.refuses(&found).map_or(Ok(Some(mount)), |problem| Err(problem.into())),
        }
    }

    /// The library that a path lies in, and the path there.
    pub fn locate<'p>(&self, file: &'p str) -> Option<(&Library, &'p str)> {
        let rest = file.strip_prefix('@')?;
        let (name, own) = rest.split_once('/').unwrap_or((rest, ""));
        Some((self.all.iter().find(|library| library.mount.name == name)?, own))
    }

    /// The paths in a mount at which libraries lie, which are no part of it.
    pub fn inside(&self, mount: &Mount) -> Vec<String> {
        let on_disk = self.all.iter().filter_map(|library| mount.path_of(library.real.as_ref()?));
        let packed = mount.package.libraries.iter().filter(|_| mount.as_pack().is_some() || mount.memory.is_some());
        on_disk
            .chain(packed.filter_map(|need| path::resolve("", &need.path)))
            .filter(|inner| !inner.is_empty())
            .collect()
    }
}
