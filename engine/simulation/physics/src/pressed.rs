//! A kinematic body is infinitely strong, and the solver would let it press a dynamic one through the level.

use rapier3d::prelude::{Collider, QueryFilter, Ray};

use crate::description::{is_one_way, is_underside};
use crate::simulation::Simulation;

impl Simulation {
    /// `scratch.bodies` must have the bodies that are awake.
    pub fn note_pressed_bodies(&mut self) {
        let rapier = &self.rapier;
        let movers = self.scratch.bodies.iter().map(|&body| &rapier.bodies[body]).filter(|body| body.is_kinematic());
        let pairs =
            movers.flat_map(|body| body.colliders()).flat_map(|&own| rapier.narrow_phase.contact_pairs_with(own));
        let met = pairs.filter(|pair| pair.has_any_active_contact()).flat_map(|pair| [pair.collider1, pair.collider2]);
        let bodies = met.filter_map(|collider| rapier.colliders.get(collider)?.parent());
        let dynamic = bodies.filter(|&body| rapier.bodies[body].is_dynamic());
        self.scratch.pressed.extend(dynamic.map(|body| (body, rapier.bodies[body].center_of_mass())));
        self.scratch.pressed.sort_unstable_by_key(|(body, _)| body.into_raw_parts());
        self.scratch.pressed.dedup_by_key(|(body, _)| *body);
    }

    /// Takes back the step of each whose centre has gone into scenery.
    pub fn hold_pressed_bodies_back(&mut self) {
        for (handle, before) in self.scratch.pressed.drain(..) {
            let (rapier, body) = (&self.rapier, &self.rapier.bodies[handle]);
            let way = body.center_of_mass() - before;
            let solids = || body.colliders().iter().map(|&own| &rapier.colliders[own]).filter(|own| !own.is_sensor());
            let stops = |_, other: &Collider| {
                !is_one_way(other)
                    && !is_underside(other)
                    && solids().any(|own| own.collision_groups().test(other.collision_groups()))
            };
            let scenery =
                rapier.query_pipeline_with_filter(QueryFilter::only_fixed().exclude_sensors().predicate(&stops));
            let hit = scenery.cast_ray_and_get_normal(&Ray::new(before, way), 1.0, true);
            if let Some((_, hit)) = hit.filter(|(_, hit)| hit.time_of_impact > 0.0) {
                let (place, velocity) = (body.translation() - way, body.linvel().reject_from_normalized(hit.normal));
                self.rapier.bodies[handle].set_translation(place, true);
                self.rapier.bodies[handle].set_linvel(velocity, true);
            }
        }
    }
}
