//! The physics that the first release saved. Its bodies are made anew from the fields, so only what touches is read.

use std::collections::BTreeSet;

use glam::Vec3;
use lindwurm_world::{Pose, Serial};
use rapier3d::prelude::{ColliderHandle, GenericJoint, ImpulseJointHandle, PhysicsWorld, RigidBodyHandle};
use serde::Deserialize;

use crate::contacts::{Meeting, Pair};

pub(super) const LAYOUT: &str = "rapier3d 0.36, links 3";

// Postcard writes a struct as it does the tuple of its fields.
type Body = Option<RigidBodyHandle>;
type Collider = (Shape, Vec3, [bool; 2], [u32; 2]);
type Description = (u32, Vec3, Vec<Collider>, [f32; 5], [bool; 7]);
type Character = (bool, Option<(ColliderHandle, rapier3d::prelude::Pose)>, Vec<(Serial, Meeting)>);
type Link = (Serial, [Body; 2], Vec<ColliderHandle>, Description, Pose, [Vec3; 2], bool, Character);
type Joint = (Serial, ImpulseJointHandle, GenericJoint, Serial, (Body, RigidBodyHandle), Body);
type Simulation = (PhysicsWorld, Vec<Link>, Vec<Joint>, BTreeSet<Pair>);

#[derive(Deserialize)]
#[expect(dead_code, reason = "it is read only to be passed over")]
enum Shape {
    Box(Vec3),
    Sphere(f32),
    Capsule([f32; 2]),
    Cylinder([f32; 2]),
    Mesh(Option<String>, u64, Vec3, bool),
    Terrain(u64),
}

pub(super) fn touching(bytes: &[u8]) -> Option<BTreeSet<Pair>> {
    postcard::from_bytes::<Option<Simulation>>(bytes).ok()?.map(|(.., touching)| touching)
}
