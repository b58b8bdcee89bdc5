//! What fills a scene beyond its own markup: levels from text, spawners, chunks, and scenes that are built in stages.

mod chunks;
mod laying;
mod paths;
mod spawner;
mod staging;
mod templates;
mod tile_map;

use lindwurm_base::native;
use lindwurm_program::{Blueprint, Program};
use lindwurm_vm::ObjectId;

pub(crate) use self::chunks::Streaming;
use crate::World;
use crate::layout::Role;
use crate::world::Life;

pub(crate) const NATIVES: [crate::natives::Table; 6] =
    [chunks::NATIVES, tile_map::NATIVES, templates::NATIVES, paths::NATIVES, spawner::NATIVES, staging::NATIVES];

#[derive(Clone, Copy)]
pub(crate) struct PlaceColumns {
    tile_map: tile_map::TileMapColumns,
    entry: tile_map::LegendEntryColumns,
    holder: templates::HolderColumns,
    spawner: spawner::SpawnerColumns,
    chunk: chunks::ChunkColumns,
    loader: chunks::LoaderColumns,
}

impl PlaceColumns {
    pub fn bind(program: &Program) -> Self {
        Self {
            tile_map: tile_map::TileMapColumns::bind(program),
            entry: tile_map::LegendEntryColumns::bind(program),
            holder: templates::HolderColumns::bind(program),
            spawner: spawner::SpawnerColumns::bind(program),
            chunk: chunks::ChunkColumns::bind(program),
            loader: chunks::LoaderColumns::bind(program),
        }
    }
}

/// The part in one of a blueprint's slots. A scene may have very many, which are then not all looked at.
fn part_of<'p>(holder: &Blueprint<'p>, slot: usize) -> Option<Blueprint<'p>> {
    let mut layers = holder.layers().filter(|layer| !(layer.parts.is_empty() && layer.removed.is_empty()));
    match (layers.next()?, layers.next()) {
        (only, None) => Blueprint::of_part(holder.program, only.parts.get(slot)?),
        _ => holder.parts().into_iter().nth(slot)?.blueprint,
    }
}

impl World {
    /// Whether a part is not made along with its holder. Its slot is then empty until it is.
    pub(crate) fn is_deferred(&self, holder: ObjectId, part: &Blueprint) -> bool {
        let layout = self.layout(holder);
        match layout.role {
            Role::Scene => self.object(holder).life == Life::Dormant,
            _ if !layout.defers => false,
            _ => part.program.is_a(part.class.key, native!("Entity")),
        }
    }

    /// All that is authored about an object, if it stands in some markup; else its class's.
    pub(crate) fn blueprint_of<'p>(&self, program: &'p Program, id: ObjectId) -> Option<Blueprint<'p>> {
        let object = self.ties(id);
        if self.parent(id) == ObjectId::NONE {
            return program.object(object.name?);
        }
        let as_part = self.find_ties(object.encloser).and_then(|holder| {
            let in_order = holder.parts.binary_search(&id).ok();
            let slot = in_order.or_else(|| holder.parts.iter().position(|&part| part == id));
            let outer = self.blueprint_of(program, object.encloser)?;
            match slot.or_else(|| self.template_of(object.encloser, id)) {
                Some(slot) => part_of(&outer, slot),
                None => crate::views::pattern_of(&outer),
            }
        });
        as_part.or_else(|| Blueprint::of_class(program, self.layout(id).class.key))
    }
}
