//! The assets that a game's state depends on: colliders' meshes, height maps and animated meshes. A tick cannot go on
//! without them, so they are fetched before all others.

use lindwurm_base::{Name, native};
use lindwurm_program::{Program, Template};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::slot::{Key, Kind};
use crate::{Assets, Needs};

/// What an object says, together with its components.
#[derive(Clone, Default)]
struct Usage {
    is_entity: bool,
    simulates_meshes: bool,
    meshes: Vec<Name>,
}

struct Search<'a> {
    program: &'a Program,
    classes: FxHashMap<Name, Usage>,
    /// Mesh and Texture objects.
    found: FxHashSet<(Name, Kind)>,
}

impl Search<'_> {
    fn class(&mut self, key: Name) -> Usage {
        if let Some(known) = self.classes.get(&key) {
            return known.clone();
        }
        let Some(class) = self.program.class(key) else { return Usage::default() };
        let mut usage = class.base.map(|base| self.class(base)).unwrap_or_default();
        usage.is_entity |= key == native!("Entity");
        usage.simulates_meshes |= key == native!("Animator");
        let usage = self.layer(usage, &class.template);
        self.classes.insert(key, usage.clone());
        usage
    }

    fn layer(&mut self, mut usage: Usage, template: &Template) -> Usage {
        for setting in &template.settings {
            if setting.field == native!("mesh") || setting.field == native!("rig") {
                usage.meshes.extend(setting.value.as_global());
            } else if setting.field == native!("clip_files") {
                usage.meshes.extend(setting.value.items().iter().filter_map(lindwurm_program::Value::as_global));
            } else if setting.field == native!("shape") {
                usage.simulates_meshes |= matches!(setting.value.as_str(), Some("mesh" | "convex"));
            } else if setting.field == native!("height_map") {
                self.found.extend(setting.value.as_global().map(|texture| (texture, Kind::Bitmap)));
            }
        }
        for part in &template.parts {
            let inherited = self.class(part.class);
            let inner = self.layer(inherited, &part.template);
            if !inner.is_entity {
                usage.simulates_meshes |= inner.simulates_meshes;
                usage.meshes.extend(inner.meshes);
            }
        }
        if usage.simulates_meshes {
            self.found.extend(usage.meshes.iter().map(|&mesh| (mesh, Kind::Mesh)));
        }
        usage
    }
}

impl Assets {
    /// Those among `needs`, as far as markup tells. One that only code gives to a collider is missed, and waited for.
    pub fn simulated(&self, program: &Program, needs: &Needs) -> Needs {
        let mut search = Search { program, classes: FxHashMap::default(), found: FxHashSet::default() };
        let may_be =
            |key: &Key| matches!(key, Key::Generated(_) | Key::File(_, Kind::Mesh | Kind::Pieces | Kind::Bitmap));
        if needs.keys.iter().any(may_be) {
            for &name in &needs.items {
                let object = program.item(name).and_then(|item| item.object());
                let inherited = search.class(object.map_or(name, |object| object.class));
                if let Some(object) = object {
                    search.layer(inherited, &object.template);
                }
            }
        }
        let key = |(name, kind): (Name, Kind)| {
            let object = program.object(name)?;
            if program.is_a(object.class.key, native!("GltfMesh")) {
                return Some(Key::File(Name::new(object.value(native!("source")).as_str()?), Kind::Pieces));
            }
            let file = object.value(native!("file"));
            Some(file.as_str().map_or(Key::Generated(name), |file| Key::File(Name::new(file), kind)))
        };
        let mut simulated = Needs::default();
        simulated.keys.extend(search.found.into_iter().filter_map(key));
        simulated
    }
}
