//! Rewrites a module so that WebGL, which is stricter than other backends, draws it as they do.

use naga::{
    AddressSpace, Block, Expression, GlobalVariable, Handle, Module, ResourceBinding, SampleLevel, Scalar, Span,
    Statement, StructMember, Type, TypeInner, VectorSize,
};

use crate::{Dimension, Interface, TextureSlot};

/// Where the renderer binds a sampler that does not filter, if [`Interface::loaded_textures`] has any.
pub const NEAREST_BINDING: u32 = 255;

impl Interface {
    /// Those that are read with no sampler, as a depth target must be.
    pub fn loaded_textures(&self) -> impl Iterator<Item = &TextureSlot> {
        self.textures.iter().filter(|slot| !slot.is_sampled && slot.dimension == Dimension::Flat)
    }
}

pub fn adapt_to_webgl(module: &mut Module, interface: &Interface) {
    pad_uniforms(module);
    give_samplers(module, &interface.loaded_textures().map(|slot| slot.binding).collect::<Vec<_>>());
}

fn add_global(
    module: &mut Module,
    space: AddressSpace,
    binding: Option<ResourceBinding>,
    inner: TypeInner,
) -> Handle<GlobalVariable> {
    let ty = module.types.insert(Type { name: None, inner }, Span::UNDEFINED);
    let global = GlobalVariable { name: None, space, binding, ty, init: None, memory_decorations: Default::default() };
    module.global_variables.append(global, Span::UNDEFINED)
}

/// With no sampler a depth texture counts as filtered, and then reads as zero. One idle sample ties a sampler to it.
fn give_samplers(module: &mut Module, bindings: &[u32]) {
    let is_given = |at: &ResourceBinding| at.group == 1 && bindings.contains(&at.binding);
    let globals = module.global_variables.iter().filter(|(_, global)| global.binding.as_ref().is_some_and(is_given));
    let textures: Vec<_> = globals.map(|(handle, _)| handle).collect();
    if textures.is_empty() {
        return;
    }
    let (at, vector) = (ResourceBinding { group: 1, binding: NEAREST_BINDING }, |size| TypeInner::Vector {
        size,
        scalar: Scalar::F32,
    });
    let sampler = add_global(module, AddressSpace::Handle, Some(at), TypeInner::Sampler { comparison: false });
    let sink = add_global(module, AddressSpace::Private, None, vector(VectorSize::Quad));
    let place = module.types.insert(Type { name: None, inner: vector(VectorSize::Bi) }, Span::UNDEFINED);
    for entry in &mut module.entry_points {
        for &texture in &textures {
            let expressions = &mut entry.function.expressions;
            let [image, sampler, pointer] =
                [texture, sampler, sink].map(|it| expressions.append(Expression::GlobalVariable(it), Span::UNDEFINED));
            let coordinate = expressions.append(Expression::ZeroValue(place), Span::UNDEFINED);
            let first = expressions.len();
            let sample = Expression::ImageSample {
                image,
                sampler,
                gather: None,
                coordinate,
                array_index: None,
                offset: None,
                level: SampleLevel::Zero,
                depth_ref: None,
                clamp_to_edge: false,
            };
            let value = expressions.append(sample, Span::UNDEFINED);
            let idle = vec![Statement::Emit(expressions.range_from(first)), Statement::Store { pointer, value }];
            entry.function.body.splice(..0, Block::from_vec(idle));
        }
    }
}

/// A block's size must be a multiple of 16 bytes. The renderer's buffers are, so only the declarations grow.
fn pad_uniforms(module: &mut Module) {
    let uniforms = module.global_variables.iter().filter(|(_, global)| global.space == AddressSpace::Uniform);
    for (global, ty) in uniforms.map(|(handle, global)| (handle, global.ty)).collect::<Vec<_>>() {
        let mut padded = module.types[ty].clone();
        let bytes = padded.inner.size(module.to_ctx());
        if bytes.is_multiple_of(16) {
            continue;
        }
        if let TypeInner::Struct { span, .. } = &mut padded.inner {
            *span = bytes.next_multiple_of(16);
            // No two types may be equal.
            padded.name = Some(format!("Padded{}", ty.index()));
            module.types.replace(ty, padded);
        } else {
            wrap(module, global, bytes.next_multiple_of(16));
        }
    }
}

/// Makes a lone number or vector a private variable, which each entry point first fills from a struct.
fn wrap(module: &mut Module, lone: Handle<GlobalVariable>, span: u32) {
    let global = &mut module.global_variables[lone];
    let (binding, ty) = (global.binding.take(), global.ty);
    global.space = AddressSpace::Private;
    let members = vec![StructMember { name: Some("value".to_owned()), ty, binding: None, offset: 0 }];
    let block = add_global(module, AddressSpace::Uniform, binding, TypeInner::Struct { members, span });
    for entry in &mut module.entry_points {
        let expressions = &mut entry.function.expressions;
        let [base, pointer] =
            [block, lone].map(|it| expressions.append(Expression::GlobalVariable(it), Span::UNDEFINED));
        let first = expressions.len();
        let member = expressions.append(Expression::AccessIndex { base, index: 0 }, Span::UNDEFINED);
        let value = expressions.append(Expression::Load { pointer: member }, Span::UNDEFINED);
        let copy = vec![Statement::Emit(expressions.range_from(first)), Statement::Store { pointer, value }];
        entry.function.body.splice(..0, Block::from_vec(copy));
    }
}

#[cfg(test)]
mod tests {
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;

    #[test]
    fn structs_and_lone_values_grow_and_stay_valid() {
        let source = "struct Few { a: f32, b: f32, c: f32 }
            @group(0) @binding(0) var<uniform> few: Few;
            @group(0) @binding(1) var<uniform> lone: vec2f;
            fn half() -> f32 { return lone.y / 2.0; }
            @fragment fn paint() -> @location(0) vec4f { return vec4f(few.c, lone, half()); }";
        let mut module = naga::front::wgsl::parse_str(source).unwrap();
        pad_uniforms(&mut module);
        Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module).unwrap();
        let bound = module.global_variables.iter().filter(|(_, global)| global.binding.is_some());
        let sizes: Vec<_> = bound.map(|(_, global)| module.types[global.ty].inner.size(module.to_ctx())).collect();
        assert_eq!(sizes, [16, 16]);
    }

    #[test]
    fn a_texture_that_is_only_loaded_gets_a_sampler() {
        let source = "@group(1) @binding(3) var depth: texture_2d<f32>;
            @fragment fn paint() -> @location(0) vec4f { return textureLoad(depth, vec2i(0), 0); }";
        let mut module = naga::front::wgsl::parse_str(source).unwrap();
        give_samplers(&mut module, &[3]);
        let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module).unwrap();
        assert_eq!(info.get_entry_point(0).sampling_set.len(), 1);
    }
}
