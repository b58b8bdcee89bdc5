//! Gives a program the parameters and textures that it asks for.

use lindwurm_shader::MAX_TEXTURES;
use std::sync::Arc;

use glam::Vec4;
use lindwurm_assets::Alpha;
use lindwurm_base::{Name, name};
use lindwurm_frame::{AntiAliasing, InputTable, Inputs, Map, Material, MaterialMap, Numbers};
use lindwurm_shader::{
    Language, MATERIAL_BYTES, MAX_PARAMETER_BYTES, NEAREST_BINDING, Parameter, Program, TextureSlot,
};

use smallvec::{SmallVec, smallvec};

use super::passes::Planner;
use super::{BindGroup, InputsSlot, Resource};
use crate::textures::{Decoding, Sampling};
use crate::uniforms::{linear, material_uniforms};

/// Where a program's values come from, in the order in which they count.
#[derive(Default)]
pub(super) struct Given<'a> {
    pub views: SmallVec<[(Name, wgpu::TextureView, Sampling); 4]>,
    /// Buffers and storage images, by their targets.
    pub storage: SmallVec<[(Name, Resource); 2]>,
    pub material: Option<&'a Material>,
    pub inputs: &'a [Inputs],
}

#[derive(Clone)]
pub(super) struct Bound {
    /// It may have been fitted to what it is given.
    pub program: Arc<Program>,
    pub slot: InputsSlot,
    pub constants: crate::pipelines::Constants,
}

impl From<&Map> for Sampling {
    fn from(map: &Map) -> Self {
        Self { crisp: map.crisp, repeats: map.repeats }
    }
}

impl<'a> Given<'a> {
    fn map(&self, table: &'a InputTable, name: Name) -> Option<(&'a Map, bool)> {
        let of_material = |which: MaterialMap| Some((self.material?.map(which)?, which.is_data()));
        let own = MaterialMap::ALL.into_iter().filter(|which| which.slot() == name.as_str()).find_map(of_material);
        let named = || table.texture(self.inputs, name).map(|it| (&it.map, it.is_data));
        own.or_else(named).or_else(|| of_material(MaterialMap::Diffuse).filter(|_| name.as_str() == "Texture0"))
    }

    fn write(&self, table: &InputTable, parameter: &Parameter, decodes: bool, block: &mut [u32]) {
        let found = table.numbers(self.inputs, parameter.name).filter(|it| !it.values.is_empty());
        let Some(Numbers { values: numbers, is_color }) = found else { return };
        let is_color = is_color || parameter.is_color();
        let lane = |lane: usize| match numbers {
            _ if is_color && lane == 3 => numbers.get(3).copied().unwrap_or(1.0),
            [only] => *only,
            _ => numbers.get(lane).copied().unwrap_or(0.0),
        };
        for (at, word) in block[parameter.offset as usize / 4..][..parameter.count as usize].iter_mut().enumerate() {
            let number = if decodes && is_color && at < 3 { linear(Vec4::splat(lane(at))).x } else { lane(at) };
            *word = if parameter.is_integer { number as i32 as u32 } else { number.to_bits() };
        }
        if let Some(flag) = parameter.given_at {
            block[flag as usize / 4] = 1_f32.to_bits();
        }
    }
}

impl Planner<'_> {
    pub fn bind(&mut self, program: &Arc<Program>, given: &Given) -> Result<Bound, String> {
        let decodes = program.language == Language::Wgsl;
        let textures: SmallVec<[_; 20]> =
            program.interface.textures.iter().map(|slot| (slot.binding, self.texture(slot, given, decodes))).collect();
        let absent =
            || (0..).zip(&textures).filter(|(_, (_, texture))| texture.is_none()).map(|(bit, _)| 1 << bit).sum();
        let program = if textures.len() > MAX_TEXTURES { program.merging(absent()) } else { program.clone() };
        let (layout, interface) = (self.store.pipelines.group_layout(self.gpu, &program)?, &program.interface);
        let mut entries: SmallVec<_> = smallvec![(0, Resource::Uniforms(MATERIAL_BYTES))];
        let material =
            given.material.map_or(0, |it| self.plan.push_uniforms(bytemuck::bytes_of(&material_uniforms(it))));
        let parameters = interface.block.map(|(binding, bytes)| {
            let block = &mut [0; MAX_PARAMETER_BYTES as usize / 4][..bytes as usize / 4];
            for parameter in &interface.parameters {
                given.write(&self.frame.inputs, parameter, decodes, block);
            }
            entries.push((binding, Resource::Uniforms(bytes)));
            self.plan.push_uniforms(bytemuck::cast_slice(block))
        });
        let mut samplings = SmallVec::<[_; 16]>::new();
        for slot in &interface.textures {
            let found =
                textures.iter().find(|(binding, _)| *binding == slot.binding).and_then(|(_, texture)| texture.clone());
            let (resource, sampling) =
                found.unwrap_or_else(|| (Resource::Texture(self.store.textures.white(slot.dimension)), None));
            entries.push((slot.binding, resource));
            samplings.extend(slot.sampler.zip(sampling));
        }
        for slot in &interface.storage {
            entries.extend(
                given
                    .storage
                    .iter()
                    .find(|(name, _)| name.bare() == slot.name.as_str())
                    .map(|(_, it)| (slot.binding, it.clone())),
            );
        }
        for slot in &interface.samplers {
            // A sampler reads as the first of its textures asks to be read.
            let first = samplings.iter().find(|(sampler, _)| *sampler == slot.binding);
            let sampling = first.map_or(Sampling { crisp: false, repeats: true }, |&(_, sampling)| sampling);
            entries.push((slot.binding, Resource::Sampler(self.store.textures.sampler(self.gpu, sampling))));
        }
        if interface.loaded_textures().next().is_some() {
            let nearest = self.store.textures.sampler(self.gpu, Sampling { crisp: true, repeats: false });
            entries.push((NEAREST_BINDING, Resource::Sampler(nearest)));
        }
        let constants = interface.constants.iter().enumerate().filter(|(_, constant)| constant.is_parameter());
        let constants = constants.filter_map(|(place, constant)| {
            let number = match (constant.name.as_str(), self.frame.fidelity.anti_aliasing) {
                ("smooth_edges", AntiAliasing::Off) => Some(0.0),
                ("smooth_edges", AntiAliasing::Fast | AntiAliasing::Best) => Some(1.0),
                _ => self.frame.inputs.numbers(given.inputs, constant.name).and_then(|it| it.values.first().copied()),
            };
            Some((place, number.filter(|it| it.is_finite()).or((!constant.has_default).then_some(0.0))?.to_bits()))
        });
        let (constants, group) = (constants.collect(), self.plan.push_group(BindGroup { layout, entries }));
        Ok(Bound { program, slot: InputsSlot { group, material, parameters }, constants })
    }

    fn texture(&mut self, slot: &TextureSlot, given: &Given, decodes: bool) -> Option<(Resource, Option<Sampling>)> {
        if let Some((_, view, sampling)) = given.views.iter().find(|(name, ..)| *name == slot.name) {
            return Some((Resource::Texture(view.clone()), Some(*sampling)));
        }
        if slot.name == name!("engine_data") {
            return (self.plan.data.used() > 0).then_some((Resource::Data, None));
        }
        if let Some(rows) = self.frame.flat_shadows.as_ref().filter(|_| slot.name == name!("flat_shadows")) {
            return Some((Resource::Texture(self.store.textures.atlas(self.gpu, rows)), None));
        }
        let (map, is_data) = given.map(&self.frame.inputs, slot.name)?;
        let is_blended =
            slot.name == name!("diffuse_map") && given.material.is_some_and(|it| it.alpha != Alpha::Ignored);
        let decoding = match () {
            () if !decodes || is_data => Decoding::AsStored,
            () if is_blended => Decoding::Blended,
            () => Decoding::Color,
        };
        Some((
            Resource::Texture(self.store.textures.view(self.gpu, &map.bitmap, slot.dimension, decoding)),
            Some(map.into()),
        ))
    }
}
