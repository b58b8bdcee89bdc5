//! Gives a program the parameters and textures that it asks for.

use std::sync::Arc;

use glam::Vec4;
use lindwurm_base::Name;
use lindwurm_frame::{Inputs, Map, Material, MaterialMap};
use lindwurm_shader::{Language, MATERIAL_BYTES, Parameter, Program, TextureSlot};

use super::passes::Planner;
use super::{BindGroup, InputsSlot, Resource};
use crate::textures::{Decoding, Sampling};
use crate::uniforms::{linear, material_uniforms};

/// Where a program's values come from, in the order in which they count.
#[derive(Default)]
pub(super) struct Given<'a> {
    pub views: Vec<(Name, wgpu::TextureView, Sampling)>,
    pub material: Option<&'a Material>,
    pub inputs: &'a [&'a Inputs],
}

#[derive(Clone)]
pub(super) struct Bound {
    pub slot: InputsSlot,
    pub constants: Vec<(usize, u32)>,
}

impl From<&Map> for Sampling {
    fn from(map: &Map) -> Self {
        Self { crisp: map.crisp, repeats: map.repeats }
    }
}

impl Given<'_> {
    fn map(&self, name: Name) -> Option<(&Map, bool)> {
        let of_material = |which: MaterialMap| Some((self.material?.map(which)?, which.is_data()));
        let own = MaterialMap::ALL.into_iter().filter(|which| which.slot() == name.as_str()).find_map(of_material);
        let named = || self.inputs.iter().find_map(|inputs| inputs.texture(name)).map(|it| (&it.map, it.is_data));
        own.or_else(named).or_else(|| of_material(MaterialMap::Diffuse).filter(|_| name.as_str() == "Texture0"))
    }

    fn write(&self, parameter: &Parameter, decodes: bool, block: &mut [u32]) {
        let name = parameter.name;
        let found = self.inputs.iter().find_map(|inputs| Some((inputs.numbers(name)?, inputs.colors.contains(&name))));
        let Some((numbers, is_color)) = found.filter(|(numbers, _)| !numbers.is_empty()) else { return };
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
        parameter.given_at.into_iter().for_each(|flag| block[flag as usize / 4] = 1_f32.to_bits());
    }
}

impl Planner<'_> {
    pub fn bind(&mut self, program: &Arc<Program>, given: &Given) -> Result<Bound, String> {
        let (layout, interface) = (self.store.pipelines.group_layout(self.gpu, program)?, &program.interface);
        let decodes = program.language == Language::Wgsl;
        let mut entries = vec![(0, Resource::Uniforms(MATERIAL_BYTES))];
        let material =
            given.material.map_or(0, |it| self.plan.push_uniforms(bytemuck::bytes_of(&material_uniforms(it))));
        let parameters = interface.block.map(|(binding, bytes)| {
            let mut block = vec![0; bytes as usize / 4];
            interface.parameters.iter().for_each(|parameter| given.write(parameter, decodes, &mut block));
            entries.push((binding, Resource::Uniforms(bytes)));
            self.plan.push_uniforms(bytemuck::cast_slice(&block))
        });
        let mut samplings = Vec::new();
        for slot in &interface.textures {
            let (view, sampling) = self.texture(slot, given, decodes);
            entries.push((slot.binding, Resource::Texture(view)));
            samplings.extend(slot.sampler.zip(sampling));
        }
        for slot in &interface.samplers {
            // A sampler reads as the first of its textures asks to be read.
            let first = samplings.iter().find(|(sampler, _)| *sampler == slot.binding);
            let sampling = first.map_or(Sampling { crisp: false, repeats: true }, |&(_, sampling)| sampling);
            entries.push((slot.binding, Resource::Sampler(self.store.textures.sampler(self.gpu, sampling))));
        }
        let constants = interface.constants.iter().enumerate().filter(|(_, constant)| constant.is_parameter());
        let constants = constants.filter_map(|(place, constant)| {
            let number = given.inputs.iter().find_map(|inputs| inputs.numbers(constant.name)?.first().copied());
            Some((place, number.filter(|it| it.is_finite()).or((!constant.has_default).then_some(0.0))?.to_bits()))
        });
        let group = self.plan.push_group(BindGroup { layout, entries });
        Ok(Bound { slot: InputsSlot { group, material, parameters }, constants: constants.collect() })
    }

    fn texture(&mut self, slot: &TextureSlot, given: &Given, decodes: bool) -> (wgpu::TextureView, Option<Sampling>) {
        if let Some((_, view, sampling)) = given.views.iter().find(|(name, ..)| *name == slot.name) {
            return (view.clone(), Some(*sampling));
        }
        let Some((map, is_data)) = given.map(slot.name) else {
            return (self.store.textures.white(slot.dimension), None);
        };
        let decoding = if decodes && !is_data { Decoding::Color } else { Decoding::AsStored };
        (self.store.textures.view(self.gpu, &map.bitmap, slot.dimension, decoding), Some(map.into()))
    }
}
