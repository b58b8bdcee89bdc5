use std::sync::{Arc, Mutex, OnceLock};

use lindwurm_base::{ItemId, Name};

use crate::index::Index;
use crate::paths::PathTable;
use crate::reuse::Reuse;

#[salsa::db]
pub(crate) trait Db: salsa::Database {
    fn workspace(&self) -> Workspace;
    fn reuse(&self) -> &Reuse;
}

#[salsa::input]
pub(crate) struct File {
    #[returns(copy)]
    pub path: Name,
    pub text: Arc<str>,
    pub origin: Option<lindwurm_vfs::Origin>,
    /// Only a file of another program has any.
    pub requests: Vec<crate::imports::Request>,
}

/// What is known of the project as a whole. These are inputs, gathered outside salsa and set only when they change,
/// because a query that read every file would have to be revalidated against every file after each edit.
#[salsa::input]
pub(crate) struct Workspace {
    pub index: Arc<Index>,
    pub paths: Arc<PathTable>,
}

// Keys are never reclaimed: most queries are not asked again for many revisions, and would be invalidated for it.

#[salsa::interned(revisions = usize::MAX)]
pub(crate) struct NameKey<'db> {
    #[returns(copy)]
    pub name: Name,
}

#[salsa::interned(revisions = usize::MAX)]
pub(crate) struct PairKey<'db> {
    #[returns(copy)]
    pub first: Name,
    #[returns(copy)]
    pub second: Name,
}

#[salsa::interned(revisions = usize::MAX)]
pub(crate) struct ItemKey<'db> {
    #[returns(copy)]
    pub file: File,
    #[returns(copy)]
    pub id: ItemId,
}

pub(crate) type QueryLog = Arc<Mutex<Vec<salsa::DatabaseKeyIndex>>>;

#[salsa::db]
#[derive(Clone)]
pub(crate) struct Database {
    storage: salsa::Storage<Self>,
    workspace: Arc<OnceLock<Workspace>>,
    reuse: Arc<Reuse>,
}

impl Database {
    /// With a log, every query that runs is noted there.
    pub fn new(log: Option<QueryLog>) -> Self {
        let listener = log.map(|log| -> Box<dyn Fn(salsa::Event) + Send + Sync> {
            Box::new(move |event| {
                if let (salsa::EventKind::WillExecute { database_key }, Ok(mut log)) = (event.kind, log.lock()) {
                    log.push(database_key);
                }
            })
        });
        let database =
            Self { storage: salsa::Storage::new(listener), workspace: Arc::default(), reuse: Arc::default() };
        database.workspace();
        database
    }
}

impl Database {
    /// Frees the syntax trees and interfaces, which are most of a large project's memory. Salsa still knows what
    /// depends on what, and works out again the few that an edit needs. The trees of the `spared` files stay.
    pub fn forget_syntax(&mut self, spared: &[File]) {
        // What is kept is what was asked for last.
        for &file in spared {
            crate::files::parse(self, file);
        }
        // The second is as the queries are declared: so many that nothing is forgotten unasked.
        for capacity in [1, 16_777_216] {
            crate::files::keep_at_most(self, capacity.max(spared.len()), capacity);
            crate::outline::keep_at_most(self, capacity);
            crate::interface::keep_at_most(self, capacity);
            salsa::Database::trigger_lru_eviction(self);
        }
    }
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn reuse(&self) -> &Reuse {
        &self.reuse
    }

    fn workspace(&self) -> Workspace {
        *self.workspace.get_or_init(|| Workspace::new(self, Arc::default(), Arc::default()))
    }
}

/// Declares a salsa query over one [`Name`], and a function that asks it.
macro_rules! query {
    ($(#[$doc:meta])* $vis:vis fn $name:ident($db:ident, $key:ident) -> $result:ty $body:block) => {
        $(#[$doc])*
        $vis fn $name(db: &dyn $crate::db::Db, key: lindwurm_base::Name) -> &$result {
            #[salsa::tracked]
            fn $name<'db>($db: &'db dyn $crate::db::Db, key: $crate::db::NameKey<'db>) -> $result {
                answer($db, key.name($db))
            }
            fn answer($db: &dyn $crate::db::Db, $key: lindwurm_base::Name) -> $result $body
            $name(db, $crate::db::NameKey::new(db, key))
        }
    };
}
pub(crate) use query;
