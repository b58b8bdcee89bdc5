//! The mounts of a [`MemoryGame`](crate::MemoryGame), and how its files' paths map to the game's.

use std::collections::BTreeSet;

use super::{Mount, Mounts};
use crate::libraries::folder_of;
use crate::memory_game::MODS;
use crate::{Memory, Vfs, path};

impl Mount {
    fn folder_in_memory(&self) -> &str {
        self.memory.as_ref().map_or("", Memory::folder)
    }
}

impl Mounts {
    pub(crate) fn of_memory(files: Memory) -> Self {
        let listed = files.list(MODS);
        let in_a_folder = listed.iter().filter_map(|file| file.split_once('/')?.1.split_once('/'));
        let names: BTreeSet<_> = in_a_folder.map(|(name, _)| name).collect();
        let excluded = names.iter().map(|name| path::join(MODS, name)).collect();
        let game = Mount { is_shipped: true, excluded, ..Mount::of_memory(files.clone(), String::new()) };
        let mods = names.iter().map(|&name| Mount::of_memory(files.within(&path::join(MODS, name)), name.to_owned()));
        let mut mounts = Self { layers: [game].into_iter().chain(mods).collect(), ..Self::default() };
        mounts.settle();
        mounts
    }

    pub(crate) fn seen_from_memory(&self, file: &str) -> Option<String> {
        let (libraries, within) = (self.libraries(), |mount: &Mount| file.strip_prefix(mount.folder_in_memory()));
        let in_libraries = libraries.all.iter().filter_map(|it| Some((within(&it.mount)?, folder_of(&it.mount.name))));
        if let Some((own, folder)) = in_libraries.min_by_key(|(own, _)| own.len()) {
            return Some(path::join(&folder, own));
        }
        let (layer, own) = self.layers.iter().enumerate().rev().find_map(|(at, mount)| Some((at, within(mount)?)))?;
        self.seen_as(layer, own)
    }

    pub(crate) fn kept_in_memory(&self, file: &str) -> String {
        if let Some((library, own)) = self.libraries().locate(file) {
            return format!("{}{own}", library.mount.folder_in_memory());
        }
        let (layer, own) = self.locate(file);
        format!("{}{own}", self.layers[layer].folder_in_memory())
    }
}
