//! Notes what is written to, made, moved and removed, so that nothing has to be looked at in every tick.

use std::collections::BTreeSet;

use lindwurm_base::{Name, native};
use lindwurm_vm::ObjectId;
use serde::{Deserialize, Serialize};

use crate::World;
use crate::layout::{Layout, Role};

/// Who must hear of a change to a column, or of an object's coming and going.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Concern {
    None,
    Pose,
    Pause,
    Motion,
    /// Of a component that its entity's body is made from.
    Makeup,
    Mesh,
    Terrain,
    Joint,
    Layer,
    Level,
    Chunk,
}

impl Concern {
    /// `class` is the one that declares the field.
    pub fn of_column(class: Name, field: Name) -> Self {
        match (class.as_str().strip_prefix("builtin.").unwrap_or(""), field.bare()) {
            ("Entity", "position" | "rotation" | "scale") => Self::Pose,
            ("Entity" | "Scene", "paused" | "runs_paused") => Self::Pause,
            ("Body", "velocity" | "spin") => Self::Motion,
            ("Body" | "Collider", _) => Self::Makeup,
            ("Model", "mesh") => Self::Mesh,
            ("Terrain", _) => Self::Terrain,
            ("Joint" | "AxisJoint" | "RopeJoint" | "SpringJoint", _) => Self::Joint,
            ("CollisionLayer", _) => Self::Layer,
            ("TileMap", "rows" | "legend" | "plane" | "origin" | "cell_size") => Self::Level,
            ("Chunk", "streaming" | "load_distance") => Self::Chunk,
            _ => Self::None,
        }
    }

    pub fn of_class(layout: &Layout) -> Self {
        let classes = [
            (native!("Collider"), Self::Makeup),
            (native!("Body"), Self::Makeup),
            (native!("Character"), Self::Makeup),
            (native!("Terrain"), Self::Terrain),
            (native!("Joint"), Self::Joint),
            (native!("CollisionLayer"), Self::Layer),
            (native!("TileMap"), Self::Level),
            (native!("Chunk"), Self::Chunk),
        ];
        classes.into_iter().find(|&(class, _)| layout.is_a(class)).map_or(Self::None, |(_, concern)| concern)
    }
}

/// How much of what physics knows about an entity may be out of date. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Stir {
    #[default]
    Still,
    Pushed,
    Paused,
    Moved,
    Remade,
}

/// What an object has to do with physics and chunks. Only `stir` and `unseen` are ever taken back.
#[derive(Clone, Copy, Default)]
pub(crate) struct Marks {
    pub stir: Stir,
    pub unseen: bool,
    pub is_body: bool,
    pub holds_bodies: bool,
    /// It is a chunk, or has one below it.
    pub holds_chunks: bool,
}

impl Marks {
    #[inline]
    pub fn minds_moving(self) -> bool {
        self.is_body | self.holds_bodies | self.holds_chunks
    }
}

#[derive(Clone, Default)]
pub(crate) struct Watch {
    /// Since the last step of physics.
    pub stirred: Vec<ObjectId>,
    /// Moved or remade since the last query.
    pub unseen: Vec<ObjectId>,
    pub joints: bool,
    pub levels: BTreeSet<ObjectId>,
    pub chunks: Vec<ObjectId>,
    /// Any chunk may be anywhere.
    pub all_chunks: bool,
    /// Some entity's own `paused` has been set. Until then, only the scene's counts.
    pub pauses_entities: bool,
    /// Changes whenever anything may have been paused or let go on.
    pub pause_writes: u32,
}

impl World {
    #[inline]
    pub(crate) fn note(&mut self, id: ObjectId, concern: Concern) {
        match concern {
            Concern::None => {}
            Concern::Pose => {
                self.stir(id, Stir::Moved);
                self.note_moved_chunks(id);
            }
            Concern::Pause => {
                self.watch.pause_writes = self.watch.pause_writes.wrapping_add(1);
                self.watch.pauses_entities |= self.layout(id).role == Role::Entity;
                self.stir(id, Stir::Paused);
            }
            Concern::Motion => self.stir(self.parent(id), Stir::Pushed),
            Concern::Makeup | Concern::Mesh => self.stir(self.parent(id), Stir::Remade),
            Concern::Terrain => self.stir(id, Stir::Remade),
            Concern::Joint => self.watch.joints = true,
            Concern::Layer => self.stir(self.scene, Stir::Remade),
            Concern::Level => _ = self.watch.levels.insert(id),
            Concern::Chunk => self.watch.chunks.push(id),
        }
    }

    #[inline]
    pub(crate) fn note_moved_chunks(&mut self, id: ObjectId) {
        if self.object(id).marks.holds_chunks {
            let holds_others = self.raw_children(id).any(|child| self.object(child).marks.holds_chunks);
            self.watch.all_chunks |= holds_others;
            self.watch.chunks.extend((self.layout(id).concern == Concern::Chunk).then_some(id));
        }
    }

    #[inline]
    pub(crate) fn stir(&mut self, id: ObjectId, stir: Stir) {
        if !self.find(id).is_some_and(|object| object.marks.is_body || object.marks.holds_bodies) {
            return;
        }
        let marks = &mut self.objects[crate::world::slot(id)].marks;
        if marks.stir == Stir::Still {
            self.watch.stirred.push(id);
        }
        marks.stir = marks.stir.max(stir);
        if stir >= Stir::Moved && !std::mem::replace(&mut marks.unseen, true) {
            self.watch.unseen.push(id);
        }
    }

    /// An object has got a parent, its first or another.
    pub(crate) fn note_arrival(&mut self, id: ObjectId) {
        let (parent, concern) = (self.parent(id), self.layout(id).concern);
        let body = match concern {
            Concern::Makeup if parent != ObjectId::NONE => parent,
            _ => id,
        };
        self.object_mut(body).marks.is_body |= matches!(concern, Concern::Makeup | Concern::Terrain);
        let marks = self.object(body).marks;
        if marks.is_body || marks.holds_bodies {
            self.mark_above(body, |marks| &mut marks.holds_bodies);
        }
        self.object_mut(id).marks.holds_chunks |= concern == Concern::Chunk;
        if self.object(id).marks.holds_chunks {
            self.mark_above(id, |marks| &mut marks.holds_chunks);
        }
        if self.is_live(id) {
            self.note(id, concern);
            self.note(id, Concern::Pose);
        }
    }

    /// Puts back what a save says was stirred, in place of all that building its world has.
    pub(crate) fn resume_watch(&mut self, stirred: impl Iterator<Item = (ObjectId, Stir)>, joints: bool) {
        for id in std::mem::take(&mut self.watch.stirred) {
            let marks = &mut self.object_mut(id).marks;
            (marks.stir, marks.unseen) = (Stir::Still, false);
        }
        (self.watch.unseen, self.watch.joints) = (Vec::new(), joints);
        for (id, stir) in stirred {
            if self.find(id).is_some() { self.stir(id, stir) } else { self.watch.stirred.push(id) }
        }
    }

    /// Starts physics and chunks afresh for a new scene.
    pub(crate) fn forget_scene(&mut self) {
        (self.physics, self.streaming, self.watch.all_chunks) = (None, Default::default(), true);
        let exists = |id: &ObjectId| self.objects[crate::world::slot(*id)].id == *id;
        self.watch.stirred.retain(exists);
        self.watch.unseen.retain(exists);
    }

    fn mark_above(&mut self, mut id: ObjectId, mark: fn(&mut Marks) -> &mut bool) {
        while let Some(parent) = self.find(self.parent(id)).map(|parent| parent.id)
            && !std::mem::replace(mark(&mut self.object_mut(parent).marks), true)
        {
            id = parent;
        }
    }

    /// Adds an entity and those below it that have a part in physics.
    pub(crate) fn gather_bodies(&self, id: ObjectId, stir: Stir, bodies: &mut Vec<(ObjectId, Stir)>) {
        let marks = self.find(id).map(|object| object.marks);
        if marks.is_none_or(|marks| marks.is_body) {
            bodies.push((id, stir));
        }
        if stir > Stir::Pushed && marks.is_some_and(|marks| marks.holds_bodies) {
            self.raw_children(id).for_each(|child| self.gather_bodies(child, stir, bodies));
        }
    }
}
