use std::path::Path;

use notify::event::{AccessKind, AccessMode, CreateKind, ModifyKind};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::{Folder, path};

/// Something happened at a path, which may be a file's or a folder's. The root's path is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// A program is writing the file and has not closed it, so it may be half there.
    Writing(String),
    Changed(String),
}

/// Tells of changes in a folder until it is dropped.
pub struct Watcher {
    _watcher: RecommendedWatcher,
}

impl Watcher {
    /// `tell` is called on another thread.
    pub fn start(folder: &Folder, tell: impl Fn(Notice) + Send + 'static) -> Result<Self, String> {
        let root = folder.root().to_owned();
        let handler = move |event: notify::Result<Event>| match event {
            Ok(event) if !event.need_rescan() => notices(&root, &event).for_each(&tell),
            _ => tell(Notice::Changed(String::new())),
        };
        let config = Config::default()
            .with_follow_symlinks(false)
            .with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let mut watcher = RecommendedWatcher::new(handler, config).map_err(|error| error.to_string())?;
        watcher.watch(folder.root(), RecursiveMode::Recursive).map_err(|error| error.to_string())?;
        Ok(Self { _watcher: watcher })
    }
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
