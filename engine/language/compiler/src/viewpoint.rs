//! Which top-level names can be seen from where.

use lindwurm_base::{Anchor, Name, Span};
use lindwurm_program::keys;
use lindwurm_vfs::Origin;

use crate::db::{Db, query};
use crate::files::is_native_file;
use crate::index::{Definition, definition};

/// Whose file something is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Viewpoint {
    /// It sees only itself.
    Schema,
    /// Or a mod that has no manifest.
    Game,
    /// It sees its own names, and not the game's.
    Library(Name),
    /// It sees its own names before the game's.
    Mod(Name),
}

query! {
    fn of_path(db, file) -> Viewpoint {
        db.workspace().index(db).viewpoints.get(&file).copied().unwrap_or(Viewpoint::Game)
    }
}

impl Viewpoint {
    pub fn of_origin(file: Name, origin: Option<&Origin>) -> Self {
        match origin.filter(|origin| origin.has_namespace) {
            _ if is_native_file(file) => Self::Schema,
            Some(origin) if origin.is_a_mod() => Self::Mod(Name::new(&origin.mod_name)),
            Some(origin) => Self::Library(Name::new(&origin.mod_name)),
            None => Self::Game,
        }
    }

    pub fn of_file(db: &dyn Db, file: Option<Name>) -> Self {
        match file {
            Some(file) if is_native_file(file) => Self::Schema,
            Some(file) => *of_path(db, file),
            None => Self::Game,
        }
    }

    /// In a patched item, that of the patch which a span lies in.
    pub fn at(db: &dyn Db, anchor: Anchor, span: Span) -> Self {
        let Anchor::Item(id) = anchor else { return Self::of_file(db, anchor.file()) };
        let layers = crate::patch::patched_item(db, id).map_or(&[][..], |patched| &patched.layers);
        Self::of_file(db, crate::Layer::settle(layers, anchor.at(span)).anchor.file())
    }

    pub fn namespace(self) -> Option<Name> {
        match self {
            Self::Library(name) | Self::Mod(name) => Some(name),
            Self::Schema | Self::Game => None,
        }
    }

    /// The names in content that a written one may stand for, the nearest first.
    pub fn meanings(self, written: Name) -> impl Iterator<Item = Name> {
        let is_qualified = || written.as_str().contains("::") || written.is_native();
        let own =
            self.namespace().filter(|_| !is_qualified()).map(|namespace| keys::qualified(namespace, written.as_str()));
        let sees_all = match self {
            Self::Schema => false,
            Self::Library(_) => is_qualified(),
            Self::Game | Self::Mod(_) => true,
        };
        own.into_iter().chain(sees_all.then_some(written))
    }

    /// What a name means, unless that is the engine's.
    pub fn find_own(self, db: &dyn Db, written: Name) -> Option<Definition> {
        self.meanings(written).find_map(|name| definition(db, name))
    }

    pub fn find(self, db: &dyn Db, written: Name) -> Option<Definition> {
        self.find_own(db, written).or_else(|| definition(db, Name::native(written.as_str())))
    }

    /// How a name is written from here. `None` if it cannot be seen.
    pub fn spelling(self, name: Name) -> Option<&'static str> {
        match name.bare().split_once("::") {
            Some((namespace, own)) if self.namespace().is_some_and(|it| it.as_str() == namespace) => Some(own),
            None if matches!(self, Self::Library(_)) && !name.is_native() => None,
            _ => Some(name.bare()),
        }
    }
}
