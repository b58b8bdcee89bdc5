//! Which layers have which files, as of one moment. Asking each of many mods about each file would take far longer.

use std::collections::HashMap;

use super::Mounts;

#[derive(Default)]
pub(super) struct Census {
    /// The layers that have a path, in order.
    pub holders: HashMap<String, Vec<usize>>,
    /// The layer and the path of each file that is seen under another name.
    pub renamed: HashMap<String, (usize, String)>,
}

impl Census {
    pub fn of(mounts: &Mounts) -> Self {
        let mut census = Self::default();
        for (layer, mount) in mounts.layers.iter().enumerate() {
            for file in mount.list("") {
                let holders = census.holders.entry(file.clone()).or_default();
                if let Some(seen) = super::tagged(&file, &mount.tag()).filter(|_| !holders.is_empty()) {
                    census.renamed.insert(seen, (layer, file));
                }
                holders.push(layer);
            }
        }
        census
    }
}
