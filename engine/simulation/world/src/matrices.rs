//! The matrices of very many components, made on any thread.

use glam::{Affine3A, Quat, Vec3};
use lindwurm_vm::ObjectId;
use smallvec::SmallVec;

use crate::pose_matrix::matrix_of;
use crate::store::Object;
use crate::{Life, Motion, Pose, Role, Store, Values, slot_of};

struct Poses<'a> {
    position: Values<'a, Vec3>,
    rotation: Values<'a, Quat>,
    scale: Values<'a, Vec3>,
    visible: Values<'a, bool>,
}

pub struct MatrixReader<'a> {
    objects: &'a [Object],
    motion: &'a Motion,
    /// By table; none for what is no entity.
    poses: SmallVec<[Option<Poses<'a>>; 128]>,
}

/// What was above the last entity that was placed. Siblings mostly follow each other, and so work that out once.
#[derive(Clone, Copy, Default)]
pub struct ParentCache {
    holder: ObjectId,
    outer: Outer,
}

#[derive(Clone, Copy, Default)]
enum Outer {
    #[default]
    Scene,
    Hidden,
    Shown(Affine3A),
}

impl<'a> MatrixReader<'a> {
    pub fn new(store: &'a Store, motion: &'a Motion) -> Self {
        let poses = store.tables.iter().map(|table| {
            (table.layout.role == Role::Entity).then(|| Poses {
                position: table.values(store.entity.position),
                rotation: table.values(store.entity.rotation),
                scale: table.values(store.entity.scale),
                visible: table.values(store.entity.visible),
            })
        });
        Self { objects: &store.objects, motion, poses: poses.collect() }
    }

    /// A component's entity with its matrix, if the component is live and no entity at or above it is hidden.
    #[inline(always)]
    pub fn entity_of(&self, component: ObjectId, above: &mut ParentCache) -> Option<(ObjectId, Affine3A)> {
        let component = self.find(component).filter(|component| component.life == Life::Alive)?;
        let entity = &self.objects[slot_of(component.parent)];
        if entity.parent != above.holder {
            *above = ParentCache { holder: entity.parent, outer: self.outer(entity.parent) };
        }
        let inner = matrix(self.poses[entity.table.index()].as_ref()?, entity, self.motion)?;
        match &above.outer {
            Outer::Scene => Some((entity.id, inner)),
            Outer::Hidden => None,
            Outer::Shown(outer) => Some((entity.id, *outer * inner)),
        }
    }

    #[inline(always)]
    fn find(&self, id: ObjectId) -> Option<&'a Object> {
        self.objects.get(slot_of(id)).filter(|object| object.id == id)
    }

    #[inline(never)]
    fn outer(&self, mut holder: ObjectId) -> Outer {
        let mut outer = Outer::Scene;
        while let Some(entity) = self.find(holder)
            && let Some(poses) = &self.poses[entity.table.index()]
        {
            let Some(own) = matrix(poses, entity, self.motion) else { return Outer::Hidden };
            outer = Outer::Shown(if let Outer::Shown(inner) = outer { own * inner } else { own });
            holder = entity.parent;
        }
        outer
    }
}

/// An entity's matrix within its parent, unless it is hidden.
#[inline(always)]
fn matrix(poses: &Poses, entity: &Object, motion: &Motion) -> Option<Affine3A> {
    let row = entity.row as usize;
    let (position, rotation, scale) = (poses.position.at(row), poses.rotation.at(row), poses.scale.at(row));
    if !poses.visible.at(row) {
        return None;
    } else if motion.lag > 0.0 {
        let shown = motion.shown(entity, Pose { position, rotation, scale });
        return Some(matrix_of(shown.position, shown.rotation, shown.scale));
    }
    Some(matrix_of(position, rotation, scale))
}
