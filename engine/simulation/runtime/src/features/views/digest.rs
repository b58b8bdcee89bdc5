//! Tells cheaply whether views can look otherwise than before.

use std::hash::{Hash, Hasher};

use lindwurm_base::native;
use lindwurm_program::Type;
use lindwurm_vm::{ObjectId, Word};

use super::ViewTree;

impl ViewTree<'_> {
    /// Hashes the engine's fields of every view and Theme, and what views depend on in entities. Allocates nothing.
    pub fn digest(&self, hasher: &mut impl Hasher) {
        let columns = self.columns;
        (self.store.get(self.store.game(), columns.game.theme).0, self.store.scene().0, self.text_scale().to_bits())
            .hash(hasher);
        for id in self.store.each(native!("View")).chain(self.store.each(native!("Theme"))) {
            (id.0, self.store.parent(id).0).hash(hasher);
            self.digest_entity(self.store.parent(id), hasher);
            let all = &self.store.layout(id).columns;
            let engines = &all[..all.partition_point(|column| column.field.key.is_native())];
            for (number, column) in engines.iter().enumerate() {
                let cell = self.store.cell(id, number).first(column.size);
                for &word in cell.words {
                    hasher.write_u64(word);
                }
                match (&column.field.ty, cell.refs) {
                    (Type::String, [text]) => text.text().hash(hasher),
                    (Type::List(item), [list]) if column.field.key == native!("coords") => {
                        for word in list.items(item.size()) {
                            word.refs[0].text().hash(hasher);
                        }
                    }
                    (Type::List(_), [list]) => list.list_len().hash(hasher),
                    _ if column.holds_objects && cell.words.len() == 1 => {
                        self.digest_entity(ObjectId::read(cell), hasher);
                    }
                    _ => {}
                }
            }
        }
    }

    fn digest_entity(&self, id: ObjectId, hasher: &mut impl Hasher) {
        for entity in self.store.entity_chain(id) {
            (self.store.is_live(entity), self.store.get(entity, self.store.entity_columns().visible)).hash(hasher);
        }
    }
}
