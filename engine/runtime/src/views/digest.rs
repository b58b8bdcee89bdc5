//! Tells cheaply whether views can look otherwise than before.

use std::hash::{Hash, Hasher};

use lindwurm_base::native;
use lindwurm_program::Type;
use lindwurm_vm::{ObjectId, Word};

use crate::World;

impl World {
    /// Hashes the engine's fields of every view and Theme, and what views depend on in entities. Allocates nothing.
    pub fn digest_views(&self, hasher: &mut impl Hasher) {
        let columns = &self.columns.views;
        (self.get(self.game, columns.game.theme).0, self.scene.0).hash(hasher);
        for id in self.each(native!("View")).chain(self.each(native!("Theme"))) {
            (id.0, self.parent(id).0).hash(hasher);
            self.digest_entity(self.parent(id), hasher);
            let all = &self.layout(id).columns;
            let engines = &all[..all.partition_point(|column| column.field.key.is_native())];
            for (number, column) in engines.iter().enumerate() {
                let cell = self.cell(id, number).first(column.size);
                cell.words.iter().for_each(|&word| hasher.write_u64(word));
                match (&column.field.ty, cell.refs) {
                    (Type::String, [text]) => text.text().hash(hasher),
                    (Type::List(item), [list]) if column.field.key == native!("coords") => {
                        list.items(item.size()).for_each(|word| word.refs[0].text().hash(hasher));
                    }
                    (Type::List(_), [list]) => list.list_len().hash(hasher),
                    _ if column.holds_objects && cell.words.len() == 1 => {
                        self.digest_entity(ObjectId::read(cell), hasher)
                    }
                    _ => {}
                }
            }
        }
    }

    fn digest_entity(&self, id: ObjectId, hasher: &mut impl Hasher) {
        for entity in self.entity_chain(id) {
            (self.is_live(entity), self.get(entity, self.columns.views.entity.visible)).hash(hasher);
        }
    }
}
