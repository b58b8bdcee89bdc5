//! What the renderer gives to programs, and the checks that a program asks for nothing else.
//!
//! Group 0 is the view: its uniforms, the shadow map and a comparison sampler. Group 1 is the material or pass: its
//! uniforms, a sampler, and the textures from binding 2 on.

use naga::valid::ModuleInfo;
use naga::{AddressSpace, Binding, Handle, ImageClass, ImageDimension, Module, ScalarKind, Type, TypeInner};

use crate::{Flaw, Language, Program, Stage};

pub const MAX_TEXTURES: u32 = 8;
/// The size of `View` in `view.wgsl`.
pub const VIEW_BYTES: u32 = 10_528;
/// The most that the uniforms of a material or pass may take.
pub const PARAMETER_BYTES: u32 = 256;

/// What a program is asked to draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Model,
    Shadow,
    Screen,
    Interface,
}

impl Program {
    /// Says why the program cannot play this role, if so.
    pub fn fits(&self, role: Role) -> Result<(), String> {
        let path = self.path();
        let (inputs, what) = match role {
            Role::Model => (7, "a model"),
            Role::Shadow => (7, "a shadow"),
            Role::Screen => (0, "a whole screen"),
            Role::Interface => (3, "the interface"),
        };
        if self.language == Language::LegacyGlsl && role != Role::Model {
            return Err(format!("`{path}` is a GLSL program, which can draw a model but not {what}"));
        }
        let unknown = |&(location, ty): &(u32, &TypeInner)| location >= inputs || !is_float(ty);
        if let Some((location, _)) = self.vertex.inputs().into_iter().find(unknown) {
            return Err(format!("`{path}` has a vertex input at location {location} that {what} does not give"));
        }
        let has_color = self.fragment.as_ref().is_some_and(|stage| {
            let is_color = |ty: &TypeInner| is_float(ty) && ty.components() == Some(4);
            matches!(stage.outputs()[..], [(0, ty)] if is_color(ty))
        });
        if role != Role::Shadow && !has_color {
            return Err(format!("`{path}` needs a `@fragment` function that returns `@location(0) vec4f`"));
        }
        Ok(())
    }
}

fn is_float(ty: &TypeInner) -> bool {
    ty.scalar_kind() == Some(ScalarKind::Float)
}

impl Stage {
    fn functions(&self) -> impl Iterator<Item = &naga::Function> {
        self.module.entry_points.iter().filter(|entry| entry.name == self.entry_point).map(|entry| &entry.function)
    }

    fn inputs(&self) -> Vec<(u32, &TypeInner)> {
        let arguments = self.functions().flat_map(|function| &function.arguments);
        arguments.flat_map(|argument| self.locations(argument.ty, argument.binding.as_ref())).collect()
    }

    fn outputs(&self) -> Vec<(u32, &TypeInner)> {
        let results = self.functions().flat_map(|function| &function.result);
        results.flat_map(|result| self.locations(result.ty, result.binding.as_ref())).collect()
    }

    fn locations(&self, ty: Handle<Type>, binding: Option<&Binding>) -> Vec<(u32, &TypeInner)> {
        match (binding, &self.module.types[ty].inner) {
            (Some(Binding::Location { location, .. }), inner) => vec![(*location, inner)],
            (None, TypeInner::Struct { members, .. }) => {
                members.iter().flat_map(|member| self.locations(member.ty, member.binding.as_ref())).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether the program declares `override name`.
    pub fn has_override(&self, name: &str) -> bool {
        self.module.overrides.iter().any(|(_, constant)| constant.name.as_deref() == Some(name))
    }
}

pub(crate) fn check_link(vertex: &Stage, fragment: &Stage) -> Result<(), Flaw> {
    let outputs = vertex.outputs();
    match fragment.inputs().into_iter().find(|input| !outputs.contains(input)) {
        Some((location, _)) => Err(Flaw::nowhere(format!(
            "`{}` takes an input at location {location}, but `{}` returns nothing of that type there",
            fragment.entry_point, vertex.entry_point
        ))),
        None => Ok(()),
    }
}

/// Gives the texture units that the module's entry points use.
pub(crate) fn check_bindings(module: &Module, info: &ModuleInfo) -> Result<Vec<u32>, Flaw> {
    let mut textures = Vec::new();
    for (handle, global) in module.global_variables.iter() {
        let used = (0..module.entry_points.len()).any(|entry| !info.get_entry_point(entry)[handle].is_empty());
        let Some(binding) = global.binding.as_ref().filter(|_| used) else { continue };
        let ty = &module.types[global.ty].inner;
        let is_uniform = |bytes| global.space == AddressSpace::Uniform && ty.size(module.to_ctx()) <= bytes;
        let is_image = |class| *ty == TypeInner::Image { dim: ImageDimension::D2, arrayed: false, class };
        let (fits, given) = match (binding.group, binding.binding) {
            (0, 0) => (is_uniform(VIEW_BYTES), "the view's uniforms"),
            (0, 1) => (is_image(ImageClass::Depth { multi: false }), "a `texture_depth_2d`"),
            (0, 2) => (*ty == TypeInner::Sampler { comparison: true }, "a `sampler_comparison`"),
            (1, 0) => (is_uniform(PARAMETER_BYTES), "the uniforms of the material or pass"),
            (1, 1) => (*ty == TypeInner::Sampler { comparison: false }, "a `sampler`"),
            (1, slot) if slot - 2 < MAX_TEXTURES => {
                textures.push(slot - 2);
                (is_image(ImageClass::Sampled { kind: ScalarKind::Float, multi: false }), "a `texture_2d<f32>`")
            }
            _ => (false, "nothing"),
        };
        if !fits {
            let (name, group, slot) = (global.name.as_deref().unwrap_or("this"), binding.group, binding.binding);
            return Err(Flaw {
                at: module.global_variables.get_span(handle).to_range(),
                message: format!("`{name}` does not fit group {group}, binding {slot}, where the engine gives {given}"),
            });
        }
    }
    Ok(textures)
}
