use std::sync::Arc;

use lindwurm_base::Name;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::{Class, Field, Part, Program, Setting, Template, Value};

/// All that is authored about one object: its class, and the layers that name it, innermost first.
/// Templates are never flattened; this is a view that is worked out when it is needed.
#[derive(Clone)]
pub struct Blueprint<'p> {
    pub program: &'p Program,
    pub class: &'p Arc<Class>,
    pub sites: SmallVec<[&'p Part; 2]>,
}

/// A place for a part. Its number is the same in every subclass, so a removed part leaves its slot empty.
#[derive(Clone)]
pub struct PartSlot<'p> {
    pub name: Option<Name>,
    pub blueprint: Option<Blueprint<'p>>,
}

impl<'p> Blueprint<'p> {
    pub fn of_class(program: &'p Program, class: Name) -> Option<Self> {
        Some(Self { program, class: program.class(class)?, sites: SmallVec::new() })
    }

    pub fn of_part(program: &'p Program, part: &'p Part) -> Option<Self> {
        Some(Self { program, class: program.class(part.class)?, sites: smallvec![part] })
    }

    /// The class's templates and then the object's own; a later one wins.
    pub fn layers(&self) -> impl Iterator<Item = &'p Template> {
        let of_classes = self.program.lineage(self.class.key).into_iter().map(|class| &class.template);
        of_classes.chain(self.sites.iter().map(|site| &site.template))
    }

    /// What is set on the object itself and not by its class.
    pub fn own_settings(&self) -> impl Iterator<Item = &'p Setting> {
        self.sites.iter().flat_map(|site| &site.template.settings)
    }

    pub fn value_of(&self, field: &Field) -> Value {
        let mut value = field.default.clone();
        value.apply(self.layers().flat_map(|layer| &layer.settings).filter(|setting| setting.field == field.key));
        value
    }

    pub fn value(&self, field: Name) -> Value {
        let field = self.program.fields(self.class.key).find(|candidate| candidate.key == field);
        field.map_or(Value::None, |field| self.value_of(field))
    }

    pub fn parts(&self) -> Vec<PartSlot<'p>> {
        let mut slots: Vec<PartSlot<'p>> = Vec::new();
        // Most objects never reach into an inherited part, so the index is made on demand.
        let (mut by_name, mut indexed) = (FxHashMap::default(), 0);
        for layer in self.layers() {
            let inherited = slots.len();
            if !layer.removed.is_empty() || layer.parts.iter().any(|part| part.refines) {
                by_name.extend((indexed..inherited).filter_map(|index| Some((slots[index].name?, index))));
                indexed = inherited;
            }
            for index in layer.removed.iter().filter_map(|name| by_name.get(name)) {
                slots[*index] = PartSlot { name: None, blueprint: None };
            }
            for part in &layer.parts {
                if !part.refines {
                    slots.push(PartSlot { name: part.name, blueprint: Self::of_part(self.program, part) });
                } else if let Some(&index) = part.name.and_then(|name| by_name.get(&name))
                    && let Some((blueprint, class)) =
                        slots[index].blueprint.as_mut().zip(self.program.class(part.class))
                {
                    blueprint.class = class;
                    blueprint.sites.push(part);
                }
            }
        }
        slots
    }
}
