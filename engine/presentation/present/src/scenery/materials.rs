//! Materials, and the passes of their Surfaces.

use lindwurm_assets::Finish;
use std::ops::Range;
use std::sync::Arc;

use glam::{Vec2, Vec4};
use lindwurm_assets::Alpha;
use lindwurm_base::words::same_word;
use lindwurm_base::{Name, native};
use lindwurm_frame::{
    Blend, BlendFactor, Comparison, Material, MaterialMap, PassState, Shading, Stencil, StencilAction, SurfacePass,
};
use lindwurm_program::{Program, Value};
use lindwurm_vm::{Enum, ObjectId, Text, schema_struct};
use lindwurm_world::columns;

use super::Canvas;
use super::inputs::entries;
use crate::fields::file_of;

schema_struct! {
    struct BlendFunc { source: Enum<BlendFactor>, destination: Enum<BlendFactor> }
    struct StencilSettings {
        test: Enum<Comparison>, value: i64, drawn: Enum<StencilAction>, failed: Enum<StencilAction>, hidden: Enum<StencilAction>,
    }
}

columns! {
    struct MaterialColumns for Material {
        shading: Enum<Shading>, diffuse_color: Vec4, specular_color: Vec4, ambient_color: Vec4, emissive_color: Vec4,
        shine: f32, shine_strength: f32, metallic: f32, roughness: f32, reflectivity: f32, use_ambient_only: bool,
        glass: f32,
        glass_thickness: f32,
        refractive_index: f32,
        clear_coat: f32,
        clear_coat_roughness: f32,
        diffuse_map: ObjectId, specular_map: ObjectId, ambient_map: ObjectId, emissive_map: ObjectId,
        roughness_map: ObjectId, normal_map: ObjectId, bump_map: ObjectId, reflection_map: ObjectId, bumpiness: f32,
        map_repeat: Vec2, transparency: f32, alpha_cutoff: f32, cast_shadow: bool, receive_shadow: bool,
        backface_culling: bool, wireframe: bool, billboard: bool, rendering_order: i64, surface: ObjectId,
        parameters: Value, textures: Value,
    }
    struct SurfaceColumns for Surface {
        program: Option<Text>, images: Value, defines: Value, uniforms: Value, blend_func: BlendFunc, depth_test: bool,
        depth_compare: Enum<Comparison>, depth_writes: bool, color_writes: bool, backfacing: bool, stencil: StencilSettings, margin: f32,
    }
    struct PassColumns for SurfacePass {
        program: Option<Text>, parameters: Value, textures: Value, blend_func: BlendFunc, depth_test: bool,
        depth_compare: Enum<Comparison>, depth_writes: bool, color_writes: bool, backface_culling: bool, backfacing: bool,
        stencil: StencilSettings, wireframe: bool, rendering_order: i64,
    }
}

#[derive(Clone, Copy)]
pub(super) struct Columns {
    material: MaterialColumns,
    surface: SurfaceColumns,
    /// Where a Surface has its first pass, and where a SurfacePass has its own.
    first_pass: PassColumns,
    further_pass: PassColumns,
}

impl Columns {
    pub fn bind(program: &Program) -> Self {
        let (material, surface) = (MaterialColumns::bind(program), SurfaceColumns::bind(program));
        let first_pass = PassColumns {
            program: surface.program,
            parameters: material.parameters,
            textures: material.textures,
            blend_func: surface.blend_func,
            depth_test: surface.depth_test,
            depth_compare: surface.depth_compare,
            depth_writes: surface.depth_writes,
            color_writes: surface.color_writes,
            backface_culling: material.backface_culling,
            backfacing: surface.backfacing,
            stencil: surface.stencil,
            wireframe: material.wireframe,
            rendering_order: material.rendering_order,
        };
        Self { material, surface, first_pass, further_pass: PassColumns::bind(program) }
    }
}

/// What programs call the textures of a `.sp` file's units.
const UNITS: [&str; 8] =
    ["Texture0", "Texture1", "Texture2", "Texture3", "Texture4", "Texture5", "Texture6", "Texture7"];

fn narrowed(order: i64) -> i32 {
    order.clamp(i32::MIN.into(), i32::MAX.into()) as i32
}

impl Canvas<'_> {
    /// The defaults, if there is no such object.
    pub(super) fn material(&mut self, id: ObjectId) -> Material {
        let (store, columns) = (self.store, self.scenery.material.material);
        if !store.is_live(id) {
            return Material { passes: self.plain_pass(PassState::default(), 0), ..Material::default() };
        }
        let surface = if store.is_a(id, native!("Surface")) { id } else { store.get(id, columns.surface) };
        let passes = self.passes(id, surface);
        let givers = [id, surface].into_iter().filter(|&giver| store.is_live(giver));
        let map = |which| {
            let column = match which {
                MaterialMap::Diffuse => columns.diffuse_map,
                MaterialMap::Specular => columns.specular_map,
                MaterialMap::Ambient => columns.ambient_map,
                MaterialMap::Emissive => columns.emissive_map,
                MaterialMap::Roughness => columns.roughness_map,
                MaterialMap::Normal => columns.normal_map,
                MaterialMap::Bump => columns.bump_map,
                MaterialMap::Reflection => columns.reflection_map,
                MaterialMap::Occlusion | MaterialMap::Finish | MaterialMap::CoatNormal => return None,
            };
            givers.clone().find_map(|giver| self.scenery.map(store, self.assets, store.get(giver, column)))
        };
        let (color, cutoff) = (store.get(id, columns.diffuse_color), store.get(id, columns.alpha_cutoff));
        Material {
            shading: store.word(id, columns.shading),
            diffuse_color: color.with_w(color.w * (1.0 - store.get(id, columns.transparency))),
            specular_color: store.get(id, columns.specular_color),
            ambient_color: store.get(id, columns.ambient_color),
            emissive_color: store.get(id, columns.emissive_color),
            shine: store.get(id, columns.shine),
            shine_strength: store.get(id, columns.shine_strength),
            metallic: store.get(id, columns.metallic),
            roughness: store.get(id, columns.roughness),
            reflectivity: store.get(id, columns.reflectivity),
            bumpiness: store.get(id, columns.bumpiness),
            use_ambient_only: store.get(id, columns.use_ambient_only),
            maps: MaterialMap::ALL.map(map),
            map_repeat: store.get(id, columns.map_repeat),
            alpha: if cutoff > 0.0 { Alpha::Cutoff(cutoff) } else { Alpha::Blended },
            cast_shadow: givers.clone().all(|giver| store.get(giver, columns.cast_shadow)),
            receive_shadow: givers.clone().all(|giver| store.get(giver, columns.receive_shadow)),
            billboard: givers.clone().any(|giver| store.get(giver, columns.billboard)),
            finish: Finish {
                glass: store.get(id, columns.glass),
                glass_thickness: store.get(id, columns.glass_thickness),
                refractive_index: store.get(id, columns.refractive_index),
                clear_coat: store.get(id, columns.clear_coat),
                clear_coat_roughness: store.get(id, columns.clear_coat_roughness),
                ..Finish::default()
            },
            margin: if store.is_live(surface) { store.get(surface, self.scenery.material.surface.margin) } else { 0.0 },
            passes,
            ..Material::default()
        }
    }

    pub(super) fn plain_pass(&mut self, state: PassState, order: i64) -> Range<usize> {
        self.frame.passes.push(SurfacePass { state, order: narrowed(order), ..SurfacePass::default() });
        self.frame.passes.len() - 1..self.frame.passes.len()
    }

    fn passes(&mut self, material: ObjectId, surface: ObjectId) -> Range<usize> {
        let (store, Columns { material: columns, first_pass, further_pass, .. }) = (self.store, self.scenery.material);
        let (order, wireframe) = (store.get(material, columns.rendering_order), store.get(material, columns.wireframe));
        if !store.is_live(surface) {
            let culls = store.get(material, columns.backface_culling);
            return self.plain_pass(PassState { culls, wireframe, ..PassState::default() }, order);
        }
        let (first, further) = (self.frame.passes.len(), store.parts(surface).map(|id| (id, further_pass)));
        for (id, own) in [(surface, first_pass)].into_iter().chain(further) {
            let (begun, mut order) = (self.frame.inputs.begin(), 0_i64);
            let layers = [
                (material != surface).then_some((material, first_pass, native!("Material"))),
                (id != surface).then_some((id, own, native!("SurfacePass"))),
                Some((surface, first_pass, native!("Surface"))),
            ];
            for (giver, columns, base) in layers.into_iter().flatten() {
                self.gather(giver, &[columns.parameters, columns.textures], base);
                order = order.saturating_add(store.get(giver, columns.rendering_order));
            }
            self.legacy_inputs(surface);
            let (program, mut state) = (self.program(id, own, surface), self.state(id, own));
            state.wireframe |= wireframe && material != surface;
            self.frame.passes.push(SurfacePass {
                program,
                inputs: self.frame.inputs.finish(begun),
                state,
                order: narrowed(order),
            });
        }
        first..self.frame.passes.len()
    }

    fn program(
        &mut self,
        pass: ObjectId,
        columns: PassColumns,
        surface: ObjectId,
    ) -> Option<Arc<lindwurm_shader::Program>> {
        let program = self.assets.shader(file_of(self.store, pass, columns.program)?)?;
        let defines = self.collection(surface, self.scenery.material.surface.defines);
        program.with_defines(defines.items().iter().filter(|_| pass == surface).filter_map(Value::as_str)).ok()
    }

    /// Textures by unit, and uniforms that follow the Game's fields.
    fn legacy_inputs(&mut self, surface: ObjectId) {
        let (store, columns) = (self.store, self.scenery.material.surface);
        for (unit, texture) in entries(&self.collection(surface, columns.images)) {
            let name = unit.as_float().and_then(|unit| Name::existing(UNITS.get(unit as usize)?));
            if let Some(name) = name {
                self.give(name, &lindwurm_program::Type::Float, texture);
            }
        }
        for name in
            self.collection(surface, columns.uniforms).items().iter().filter_map(|name| Name::existing(name.as_str()?))
        {
            let field = store.fields(store.game()).find(|(key, ..)| same_word(key.bare(), name.as_str()));
            if let Some((_, ty, value)) = field {
                self.give(name, ty, &value);
            }
        }
    }

    fn state(&self, id: ObjectId, columns: PassColumns) -> PassState {
        let store = self.store;
        let (blend, stencil) = (store.get(id, columns.blend_func), store.get(id, columns.stencil));
        let depth = store.word(id, columns.depth_compare);
        PassState {
            blend: Blend { source: blend.source.0, destination: blend.destination.0 },
            depth: if store.get(id, columns.depth_test) { depth } else { Comparison::Always },
            depth_writes: store.get(id, columns.depth_writes),
            color_writes: store.get(id, columns.color_writes),
            culls: store.get(id, columns.backface_culling),
            front_is_clockwise: !store.get(id, columns.backfacing),
            wireframe: store.get(id, columns.wireframe),
            stencil: Stencil {
                test: stencil.test.0,
                value: stencil.value.clamp(0, 255) as u8,
                drawn: stencil.drawn.0,
                failed: stencil.failed.0,
                hidden: stencil.hidden.0,
            },
        }
    }
}
