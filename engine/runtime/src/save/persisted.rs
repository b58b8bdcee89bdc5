use std::collections::BTreeMap;

use lindwurm_base::Name;
use lindwurm_program::{Reference, Value};
use lindwurm_vm::values;
use serde::{Deserialize, Serialize};

use super::{SaveError, seal, unseal};
use crate::World;
use crate::reload::fit;

const KIND: &str = "settings";
const VERSION: u32 = 1;

/// The Game's `persist` fields, by name, and the keys that the player has chosen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Persisted {
    fields: BTreeMap<Name, Value>,
    #[serde(default)]
    controls: Vec<crate::controls::Rebound>,
}

impl Persisted {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SaveError> {
        unseal(KIND, VERSION, bytes)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        seal(KIND, VERSION, self)
    }

    /// Takes in newer values, and says whether any differed. Those of fields that the game lacks now are kept.
    pub fn update(&mut self, newer: Self) -> bool {
        let is_rebound = std::mem::replace(&mut self.controls, newer.controls) != self.controls;
        newer.fields.into_iter().fold(is_rebound, |changed, (name, value)| {
            (self.fields.insert(name, value.clone()) != Some(value)) | changed
        })
    }
}

impl World {
    pub fn persisted(&self) -> Persisted {
        let by_name = &mut |reference: &Reference| {
            self.name(values::live(reference)).map_or(Value::None, |name| Value::Object(Reference::Global(name)))
        };
        let columns = self.layout(self.game).columns.iter().enumerate().filter(|(_, column)| column.field.persist);
        Persisted {
            controls: self.rebound(),
            fields: columns
                .map(|(number, column)| (column.field.key, self.read(self.game, number).map_objects(by_name)))
                .collect(),
        }
    }

    pub(crate) fn take_persisted(&mut self, persisted: &Persisted) {
        self.take_rebound(&persisted.controls);
        let layout = self.layout(self.game).clone();
        for (number, field) in
            layout.columns.iter().map(|column| &column.field).enumerate().filter(|(_, field)| field.persist)
        {
            let stored = persisted.fields.get(&field.key).or_else(|| persisted.fields.get(&field.was?));
            if let Some(value) = stored.and_then(|value| fit(self, value, &field.ty)) {
                self.write(self.game, number, value, &mut Default::default());
            }
        }
    }
}
