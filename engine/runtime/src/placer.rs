//! The matrices of very many components, made on any thread.

use glam::{Affine3A, Quat, Vec3};
use lindwurm_vm::ObjectId;

use crate::World;
use crate::layout::Role;
use crate::rows::{Rows, Values};
use crate::world::{Life, Object, slot};

struct Poses<'a> {
    position: Values<'a, Vec3>,
    rotation: Values<'a, Quat>,
    scale: Values<'a, Vec3>,
    visible: Values<'a, bool>,
}

#[derive(Default)]
pub struct Placer<'a> {
    objects: &'a [Object],
    /// By table; none for what is no entity.
    poses: Vec<Option<Poses<'a>>>,
}

/// What was above the last entity that was placed. Siblings mostly follow each other, and so work that out once.
#[derive(Clone, Copy, Default)]
pub struct Above {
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

impl<'a> Placer<'a> {
    /// Takes over the memory of one that is done with.
    pub fn new(world: &'a World, spent: Placer<'static>) -> Self {
        let (mut poses, columns) = (spent.poses, world.columns.entity);
        poses.extend(world.tables.iter().map(|table| {
            (table.layout.role == Role::Entity).then(|| Poses {
                position: Rows(table).values(columns.position),
                rotation: Rows(table).values(columns.rotation),
                scale: Rows(table).values(columns.scale),
                visible: Rows(table).values(columns.visible),
            })
        }));
        Self { objects: &world.objects, poses }
    }

    pub fn spent(mut self) -> Placer<'static> {
        self.poses.clear();
        // Collecting into a type of the same size keeps the memory.
        Placer { objects: &[], poses: self.poses.into_iter().map(|_| None).collect() }
    }

    /// A component's entity with its matrix, if the component is live and no entity at or above it is hidden.
    #[inline(always)]
    pub fn place(&self, component: ObjectId, above: &mut Above) -> Option<(ObjectId, Affine3A)> {
        let component = self.find(component).filter(|component| component.life == Life::Alive)?;
        let entity = &self.objects[slot(component.parent)];
        if entity.parent != above.holder {
            *above = Above { holder: entity.parent, outer: self.outer(entity.parent) };
        }
        let inner = matrix(self.poses[entity.table as usize].as_ref()?, entity)?;
        match &above.outer {
            Outer::Scene => Some((entity.id, inner)),
            Outer::Hidden => None,
            Outer::Shown(outer) => Some((entity.id, *outer * inner)),
        }
    }

    #[inline(always)]
    fn find(&self, id: ObjectId) -> Option<&'a Object> {
        self.objects.get(slot(id)).filter(|object| object.id == id)
    }

    #[inline(never)]
    fn outer(&self, mut holder: ObjectId) -> Outer {
        let mut outer = Outer::Scene;
        while let Some(entity) = self.find(holder)
            && let Some(poses) = &self.poses[entity.table as usize]
        {
            let Some(own) = matrix(poses, entity) else { return Outer::Hidden };
            outer = Outer::Shown(if let Outer::Shown(inner) = outer { own * inner } else { own });
            holder = entity.parent;
        }
        outer
    }
}

/// An entity's matrix within its parent, unless it is hidden.
#[inline(always)]
fn matrix(poses: &Poses, entity: &Object) -> Option<Affine3A> {
    let row = entity.row as usize;
    let (position, rotation, scale) = (poses.position.at(row), poses.rotation.at(row), poses.scale.at(row));
    poses.visible.at(row).then(|| crate::space::matrix_of(position, rotation, scale))
}
