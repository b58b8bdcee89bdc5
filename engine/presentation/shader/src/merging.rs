//! Fits a program into the textures that every device can bind, by letting those that it is not given share a place.

use std::sync::{Arc, Mutex, PoisonError};

use naga::{Expression, Module};

use crate::{Program, Stage, TextureSlot};

impl Program {
    /// The same program with fewer textures. `absent` has a bit for each of its textures that would be plain white.
    pub fn merging(&self, absent: u32) -> Arc<Self> {
        let mut merged = self.merged.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = merged.iter().find(|(known, _)| *known == absent) {
            return known.clone();
        }
        let (mut module, mut interface) = ((*self.vertex.module).clone(), self.interface.clone());
        let is_absent = |slot: &TextureSlot| {
            (0..).zip(&self.interface.textures).any(|(bit, own)| own.binding == slot.binding && absent >> bit & 1 == 1)
        };
        for slot in self.interface.textures.iter().filter(|slot| is_absent(slot)) {
            // OpenGL ties a texture to one sampler.
            let will_do = |other: &&TextureSlot| {
                other.binding != slot.binding
                    && other.dimension == slot.dimension
                    && (!slot.is_sampled || other.is_sampled && other.sampler == slot.sampler)
                    && (slot.is_the_engines() || is_absent(other) && !other.is_the_engines())
            };
            if let Some(other) = interface.textures.iter().find(will_do) {
                redirect(&mut module, slot.binding, other.binding);
                interface.textures.retain(|own| own.binding != slot.binding);
            }
        }
        let module = Arc::new(module);
        let moved = |stage: &Stage| Stage { module: module.clone(), entry_point: stage.entry_point.clone() };
        let program = Self {
            vertex: moved(&self.vertex),
            fragment: self.fragment.as_ref().map(moved),
            interface,
            source: self.source.clone(),
            variants: Mutex::default(),
            merged: Mutex::default(),
            ..*self
        };
        merged.push_mut((absent, Arc::new(program))).1.clone()
    }
}

fn redirect(module: &mut Module, from: u32, to: u32) {
    let at = |binding| {
        module
            .global_variables
            .iter()
            .find(|(_, global)| global.binding == Some(naga::ResourceBinding { group: 1, binding }))
    };
    let (Some((from, _)), Some((to, _))) = (at(from), at(to)) else { return };
    let functions = module
        .functions
        .iter_mut()
        .map(|(_, function)| function)
        .chain(module.entry_points.iter_mut().map(|entry| &mut entry.function));
    for (_, expression) in functions.flat_map(|function| function.expressions.iter_mut()) {
        if *expression == Expression::GlobalVariable(from) {
            *expression = Expression::GlobalVariable(to);
        }
    }
}
