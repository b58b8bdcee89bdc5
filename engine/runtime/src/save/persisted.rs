//! What is the player's and not a save's.

use std::collections::BTreeMap;

use lindwurm_base::{Name, native};
use lindwurm_program::{Reference, Value};
use lindwurm_vm::{ObjectId, values};
use serde::{Deserialize, Serialize};

use super::{SaveError, seal, unseal};
use crate::World;
use crate::reload::fit;

const KIND: &str = "settings";
const VERSION: u32 = 1;

/// The Game's `persist` fields, by name, and the keys and volumes that the player has chosen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Persisted {
    fields: BTreeMap<Name, Value>,
    #[serde(default)]
    controls: Vec<crate::controls::Rebound>,
    /// The `player_volume` of each bus where that is not as authored.
    #[serde(default)]
    volumes: BTreeMap<Name, Value>,
    /// A recording begins with these. The settings file never has them: the folder tells.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    slots: Vec<String>,
}

impl Persisted {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SaveError> {
        unseal(KIND, VERSION, bytes)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        seal(KIND, VERSION, self)
    }

    pub fn with_slots(self, slots: Vec<String>) -> Self {
        Self { slots, ..self }
    }

    /// Takes in newer values, and says whether any differed. Those of fields that the game lacks now are kept.
    pub fn update(&mut self, newer: Self) -> bool {
        let is_rebound = std::mem::replace(&mut self.controls, newer.controls) != self.controls;
        let is_turned = std::mem::replace(&mut self.volumes, newer.volumes) != self.volumes;
        newer.fields.into_iter().fold(is_rebound || is_turned, |changed, (name, value)| {
            (self.fields.insert(name, value.clone()) != Some(value)) | changed
        })
    }
}

impl World {
    /// Each bus with its name, the column of its `player_volume`, and what its markup gives that.
    fn buses(&self) -> Vec<(ObjectId, Name, usize, Value)> {
        let describe = |id| {
            let (name, column) = (self.name(id)?, self.layout(id).column(native!("player_volume"))?);
            let authored = crate::lifecycle::authored(&self.program.object(name)?, self.layout(id), column);
            (!self.is_bound(id, column)).then_some((id, name, column, authored))
        };
        self.each(native!("Bus")).filter_map(describe).collect()
    }
    pub fn persisted(&self) -> Persisted {
        let by_name = &mut |reference: &Reference| {
            self.name(values::live(reference)).map_or(Value::None, |name| Value::Object(Reference::Global(name)))
        };
        let columns = self.layout(self.game).columns.iter().enumerate().filter(|(_, column)| column.field.persist);
        let chosen =
            |(id, name, column, authored)| Some((name, Some(self.read(id, column)).filter(|now| *now != authored)?));
        Persisted {
            controls: self.rebound(),
            volumes: self.buses().into_iter().filter_map(chosen).collect(),
            slots: self.slots(),
            fields: columns
                .map(|(number, column)| (column.field.key, self.read(self.game, number).map_objects(by_name)))
                .collect(),
        }
    }

    pub(crate) fn take_persisted(&mut self, persisted: &Persisted) {
        self.take_rebound(&persisted.controls);
        self.set_slots(&persisted.slots);
        for (id, name, column, authored) in self.buses() {
            let chosen = persisted.volumes.get(&name).filter(|volume| matches!(volume, Value::Float(0.0..)));
            self.object_mut(id).changed |= chosen.is_some();
            self.write(id, column, chosen.cloned().unwrap_or(authored), &mut Default::default());
        }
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
