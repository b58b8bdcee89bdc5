//! Checks a program's stages against each other, and against the vertices that the renderer gives.

use crate::{Storage, StorageSlot};
use naga::{Binding, Handle, ScalarKind, Type, TypeInner};

use crate::{Flaw, Language, Program, Stage};

/// The most values that every device can pass from one stage to the next.
const MAX_VARYINGS: u32 = 15;

/// What a program is asked to draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Model,
    Shadow,
    Screen,
    /// Particles or lines.
    Effect,
    Interface,
    Compute,
}

impl Program {
    /// Says why the program cannot play this role, if so.
    pub fn fits(&self, role: Role) -> Result<(), String> {
        let path = self.path();
        let (inputs, what) = match role {
            Role::Model => (11, "a model"),
            Role::Shadow => (11, "a shadow"),
            Role::Effect => (3, "a particle or a line"),
            Role::Screen => (0, "a whole screen"),
            Role::Interface => (6, "the interface"),
            Role::Compute if self.workgroup.is_some() => return Ok(()),
            Role::Compute => return Err(format!("`{path}` needs a `@compute` function, and no `@vertex` function")),
        };
        if self.workgroup.is_some() {
            return Err(format!("`{path}` is a compute program, which cannot draw {what}"));
        }
        let is_read = |slot: &&StorageSlot| {
            role == Role::Screen && matches!(slot.kind, Storage::Buffer { is_written: false, .. })
        };
        if let Some(slot) = self.interface.storage.iter().find(|slot| !is_read(slot)) {
            return Err(format!(
                "`{path}` cannot have `{}`: only a ComputePass writes storage, and only that or a ScreenPass reads it",
                slot.name
            ));
        }
        if self.language == Language::LegacyGlsl && !matches!(role, Role::Model | Role::Shadow) {
            return Err(format!("`{path}` is a GLSL program, which can draw a model but not {what}"));
        }
        let unknown = |&(location, ty): &(u32, &TypeInner)| location >= inputs || !is_float(ty);
        if let Some((location, _)) = self.vertex.inputs().into_iter().find(unknown) {
            return Err(format!("`{path}` has a vertex input at location {location} that {what} does not give"));
        }
        if role == Role::Model && self.vertex.inputs().is_empty() {
            return Err(format!("`{path}` takes no vertices; one for models includes `builtin/shaders/model.wgsl`"));
        }
        if role != Role::Shadow && self.output_count() == 0 {
            return Err(format!("`{path}` needs a `@fragment` function that returns `@location(0) vec4f`"));
        }
        Ok(())
    }

    /// How many colours its fragment function returns, at the locations from 0 on. Zero if it returns anything else.
    pub fn output_count(&self) -> usize {
        let outputs = self.fragment.as_ref().map(Stage::outputs).unwrap_or_default();
        let is_color = |&(location, ty): &(u32, &TypeInner)| {
            (location as usize) < outputs.len() && is_float(ty) && ty.components() == Some(4)
        };
        if outputs.iter().all(is_color) { outputs.len() } else { 0 }
    }
}

/// Against what every device that computes can do.
pub(crate) fn check_workgroup(module: &naga::Module) -> Result<(), Flaw> {
    let is_too_large = |[x, y, z]: [u32; 3]| z > 64 || x.saturating_mul(y).saturating_mul(z) > 256;
    if module
        .entry_points
        .iter()
        .any(|entry| is_too_large(entry.workgroup_size) || entry.workgroup_size_overrides.is_some())
    {
        return Err(Flaw::nowhere(
            "`@workgroup_size` takes plain numbers whose product is 256 at most, and 64 at most for the third",
        ));
    }
    Ok(())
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
}

pub(crate) fn check_link(vertex: &Stage, fragment: &Stage) -> Result<(), Flaw> {
    let outputs = vertex.outputs();
    if let Some((location, _)) = outputs.iter().find(|(location, _)| *location >= MAX_VARYINGS) {
        return Err(Flaw::nowhere(format!(
            "the stages may share {MAX_VARYINGS} locations, and {location} is past them"
        )));
    }
    match fragment.inputs().into_iter().find(|input| !outputs.contains(input)) {
        Some((location, _)) => Err(Flaw::nowhere(format!(
            "`{}` takes an input at location {location}, but `{}` returns nothing of that type there",
            fragment.entry_point, vertex.entry_point
        ))),
        None => Ok(()),
    }
}
