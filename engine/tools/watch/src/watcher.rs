mod patrol;

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use lindwurm_vfs::{Folder, Mounts, path};
use notify::event::{AccessKind, AccessMode, CreateKind, ModifyKind};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use self::patrol::{Order, Patrol};

/// Something happened at a path, which may be a file's or a folder's. The root's path is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// A program is writing the file and has not closed it, so it may be half there.
    Writing(String),
    Changed(String),
}

type Tell = Arc<dyn Fn(Notice) + Send + Sync>;

/// Tells of changes in a folder until it is dropped.
pub struct Watcher {
    patrol: Sender<Order>,
}

impl Watcher {
    /// One for each mounted folder. `tell` is called on other threads.
    pub fn of_mounts(
        mounts: &Arc<Mounts>,
        tell: impl Fn(Notice) + Clone + Send + Sync + 'static,
    ) -> Result<Vec<Self>, String> {
        let shared = mounts.clone();
        let tell = move |notice: Notice| {
            let (Notice::Writing(file) | Notice::Changed(file)) = &notice;
            let alike = if matches!(notice, Notice::Writing(_)) { Notice::Writing } else { Notice::Changed };
            for alias in shared.aliases(file) {
                tell(alike(alias));
            }
            tell(notice);
        };
        mounts.mounted_folders().map(|folder| Self::start(folder.clone(), tell.clone())).collect()
    }

    fn start(folder: Arc<Folder>, tell: impl Fn(Notice) + Send + Sync + 'static) -> Result<Self, String> {
        let (sender, orders) = channel();
        let surveys = sender.clone();
        let tell = move |notice: Notice| {
            let (Notice::Writing(path) | Notice::Changed(path)) = notice.clone();
            tell(notice);
            let _ = surveys.send(Order::Survey(path));
        };
        let patrol = Patrol::start(folder, Arc::new(tell))?;
        let thread = std::thread::Builder::new().name("patrol".to_owned());
        thread.spawn(move || patrol.run(&orders)).map_err(|error| error.to_string())?;
        Ok(Self { patrol: sender })
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.patrol.send(Order::Stop);
    }
}

fn watch(root: Arc<Path>, tell: Tell) -> Result<RecommendedWatcher, String> {
    let watched = root.clone();
    let handler = move |event: notify::Result<Event>| match event {
        Ok(event) if !event.need_rescan() => notices(&root, &event).for_each(&*tell),
        _ => tell(Notice::Changed(String::new())),
    };
    let config = Config::default()
        .with_follow_symlinks(false)
        .with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
    let mut watcher = RecommendedWatcher::new(handler, config).map_err(|error| error.to_string())?;
    watcher.watch(&watched, RecursiveMode::Recursive).map_err(|error| error.to_string())?;
    Ok(watcher)
}

fn notices(root: &Path, event: &Event) -> impl Iterator<Item = Notice> {
    // Only inotify tells when a writer is done.
    let tells_of_closing = cfg!(target_os = "linux");
    let notice: Option<fn(String) -> Notice> = match event.kind {
        EventKind::Access(AccessKind::Close(AccessMode::Write)) => Some(Notice::Changed),
        EventKind::Access(_) => None,
        // It has told of both ends of a renaming already.
        EventKind::Modify(ModifyKind::Name(notify::event::RenameMode::Both)) if tells_of_closing => None,
        EventKind::Create(CreateKind::File) | EventKind::Modify(ModifyKind::Data(_)) if tells_of_closing => {
            Some(Notice::Writing)
        }
        _ => Some(Notice::Changed),
    };
    event.paths.iter().filter_map(move |changed| {
        let names: Vec<_> = changed.strip_prefix(root).ok()?.iter().map(|name| name.to_string_lossy()).collect();
        let changed = names.join("/");
        notice.filter(|_| !path::is_ignored(&changed)).map(|notice| notice(changed))
    })
}
