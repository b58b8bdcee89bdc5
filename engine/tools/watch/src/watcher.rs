mod patrol;

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Mutex, PoisonError};

use lindwurm_vfs::MANIFESTS;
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

/// Tells of changes in all of a project's folders until it is dropped.
pub struct Watchers {
    _shared: Arc<Shared>,
}

struct Shared {
    mounts: Arc<Mounts>,
    tell: Tell,
    running: Mutex<Vec<(Arc<Folder>, Watcher)>>,
}

impl Watchers {
    /// `tell` is called on other threads.
    pub fn of_mounts(mounts: &Arc<Mounts>, tell: impl Fn(Notice) + Send + Sync + 'static) -> Result<Self, String> {
        let shared = Arc::new(Shared { mounts: mounts.clone(), tell: Arc::new(tell), running: Mutex::default() });
        shared.watch_new_folders().map(|()| Self { _shared: shared })
    }
}

impl Shared {
    fn watch_new_folders(self: &Arc<Self>) -> Result<(), String> {
        let (folders, mut running) =
            (self.mounts.mounted_folders(), self.running.lock().unwrap_or_else(PoisonError::into_inner));
        running.retain(|(own, _)| folders.iter().any(|(_, folder)| Arc::ptr_eq(own, folder)));
        for (seen_under, folder) in folders {
            if running.iter().all(|(own, _)| !Arc::ptr_eq(own, &folder)) {
                let shared = Arc::downgrade(self);
                let tell =
                    move |notice| shared.upgrade().into_iter().for_each(|shared| shared.pass_on(&seen_under, &notice));
                running.push((folder.clone(), Watcher::start(folder, tell)?));
            }
        }
        Ok(())
    }

    fn pass_on(self: &Arc<Self>, seen_under: &str, notice: &Notice) {
        let (Notice::Writing(own) | Notice::Changed(own)) = notice;
        let alike = if matches!(notice, Notice::Writing(_)) { Notice::Writing } else { Notice::Changed };
        if matches!(notice, Notice::Changed(_)) && (own.is_empty() || MANIFESTS.contains(&own.as_str())) {
            let folders = self.mounts.follow_manifests();
            // A folder that cannot be watched is still read.
            let _ = self.watch_new_folders();
            for folder in folders {
                (self.tell)(Notice::Changed(folder));
            }
        }
        let file = if own.is_empty() { seen_under.to_owned() } else { path::join(seen_under, own) };
        for file in self.mounts.aliases(&file).chain([file.clone()]) {
            (self.tell)(alike(file));
        }
    }
}

/// Tells of changes in one folder until it is dropped.
struct Watcher {
    patrol: Sender<Order>,
}

impl Watcher {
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
