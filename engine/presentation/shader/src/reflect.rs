//! Gives a program's variables their bindings, and finds out what it asks for.
//!
//! Group 0 is the view, with the shadow map and the sky. Group 1 is the material at binding 0, and then whatever the
//! program declares.

use lindwurm_base::Name;
use naga::valid::ModuleInfo;
use naga::{AddressSpace, GlobalVariable, ImageClass, ImageDimension, Module, ResourceBinding, ScalarKind, TypeInner};

use crate::Flaw;

/// The size of `View` in `view.wgsl`.
pub const VIEW_BYTES: u32 = 12_800;
/// The size of `Material` in `vertex.wgsl`.
pub const MATERIAL_BYTES: u32 = 352;
pub const MAX_PARAMETER_BYTES: u32 = 4096;
/// Every device can bind 16 textures and 16 samplers, and the view has two of each.
pub const MAX_TEXTURES: usize = 14;
/// The renderer gives these itself. A program reads them only where they are there.
const ENGINE_TEXTURES: [&str; 5] =
    ["engine_data", "engine_mesh", "engine_reflections", "engine_screen", "flat_shadows"];

/// What a program asks for. Only what its stages use is listed.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub parameters: Vec<Parameter>,
    /// The binding and the size of the uniform buffer that holds the parameters.
    pub block: Option<(u32, u32)>,
    pub constants: Vec<Constant>,
    pub textures: Vec<TextureSlot>,
    pub samplers: Vec<SamplerSlot>,
    pub storage: Vec<StorageSlot>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameter {
    pub name: Name,
    pub offset: u32,
    /// How many numbers of four bytes it has.
    pub count: u32,
    pub is_integer: bool,
    /// If it may go without a value: the offset of a float that says whether it has one.
    pub given_at: Option<u32>,
}

/// A WGSL `override`.
#[derive(Clone, Debug)]
pub struct Constant {
    pub name: Name,
    /// What the device knows it by.
    pub key: String,
    pub has_default: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    Flat,
    Cube,
    Volume,
}

#[derive(Clone, Copy, Debug)]
pub struct TextureSlot {
    pub name: Name,
    pub binding: u32,
    pub dimension: Dimension,
    /// The binding of the program's own sampler that reads it.
    pub sampler: Option<u32>,
    pub is_sampled: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct SamplerSlot {
    pub binding: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct StorageSlot {
    pub name: Name,
    pub binding: u32,
    pub kind: Storage,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    /// It has at least so many bytes.
    Buffer { is_written: bool, bytes: u32 },
    /// Of 16-bit floats, which is only written.
    Image,
}

impl TextureSlot {
    pub fn is_the_engines(&self) -> bool {
        ENGINE_TEXTURES.contains(&self.name.as_str())
    }
}

fn storage(module: &Module, global: &GlobalVariable) -> Option<Storage> {
    let class = ImageClass::Storage { format: naga::StorageFormat::Rgba16Float, access: naga::StorageAccess::STORE };
    match (global.space, &module.types[global.ty].inner) {
        (AddressSpace::Storage { access }, ty) => Some(Storage::Buffer {
            is_written: access.contains(naga::StorageAccess::STORE),
            bytes: ty.size(module.to_ctx()),
        }),
        (_, ty) => {
            (*ty == TypeInner::Image { dim: ImageDimension::D2, arrayed: false, class }).then_some(Storage::Image)
        }
    }
}

const ENGINE_BINDINGS: [(&str, u32, u32); 6] = [
    ("view", 0, 0),
    ("shadow_map", 0, 1),
    ("shadow_sampler", 0, 2),
    ("sky_map", 0, 3),
    ("sky_sampler", 0, 4),
    ("material", 1, 0),
];

pub(crate) fn assign_bindings(module: &mut Module) {
    let is_resource = |global: &&mut GlobalVariable| {
        matches!(global.space, AddressSpace::Uniform | AddressSpace::Handle | AddressSpace::Storage { .. })
    };
    for (next, global) in (1..).zip(module.global_variables.iter_mut().map(|(_, global)| global).filter(is_resource)) {
        let known = ENGINE_BINDINGS.iter().find(|(name, ..)| global.name.as_deref() == Some(name));
        let (group, binding) = known.map_or((1, next), |&(_, group, binding)| (group, binding));
        global.binding = Some(ResourceBinding { group, binding });
    }
    // A browser is given WGSL in which names may have changed, so constants go by numbers.
    for (number, (_, constant)) in (0..).zip(module.overrides.iter_mut()) {
        constant.id = Some(number);
    }
}

fn sampled_dimension(ty: &TypeInner) -> Option<Dimension> {
    let class = ImageClass::Sampled { kind: ScalarKind::Float, multi: false };
    let dimensions = [
        (ImageDimension::D2, Dimension::Flat),
        (ImageDimension::Cube, Dimension::Cube),
        (ImageDimension::D3, Dimension::Volume),
    ];
    dimensions.into_iter().find(|&(dim, _)| *ty == TypeInner::Image { dim, arrayed: false, class }).map(|pair| pair.1)
}

impl Interface {
    /// Adds what a validated module uses.
    pub(crate) fn reflect(&mut self, module: &Module, info: &ModuleInfo) -> Result<(), Flaw> {
        let entries = || (0..module.entry_points.len()).map(|entry| info.get_entry_point(entry));
        for (handle, global) in module.global_variables.iter() {
            let Some(at) = global.binding.filter(|_| entries().any(|entry| !entry[handle].is_empty())) else {
                continue;
            };
            let (name, ty) = (global.name.as_deref().unwrap_or("this"), &module.types[global.ty].inner);
            let flaw = |message| Flaw { at: module.global_variables.get_span(handle).to_range(), message };
            let pairs = entries().flat_map(|entry| &entry.sampling_set).filter(|pair| pair.image == handle);
            let mut samplers: Vec<_> = pairs.filter_map(|pair| module.global_variables[pair.sampler].binding).collect();
            samplers.dedup();
            if samplers.len() > 1 {
                return Err(flaw(format!("`{name}` is read with two samplers, which OpenGL cannot do")));
            }
            let is_uniform = |bytes| global.space == AddressSpace::Uniform && ty.size(module.to_ctx()) <= bytes;
            let class = ImageClass::Depth { multi: false };
            let is_plain_sampler = *ty == TypeInner::Sampler { comparison: false };
            let fits = match (at.group, at.binding) {
                (0, 0) => is_uniform(VIEW_BYTES),
                (0, 1) => *ty == TypeInner::Image { dim: ImageDimension::D2, arrayed: false, class },
                (0, 2) => *ty == TypeInner::Sampler { comparison: true },
                (0, 3) => sampled_dimension(ty) == Some(Dimension::Cube),
                (0, _) => is_plain_sampler,
                (_, 0) => is_uniform(MATERIAL_BYTES),
                (_, binding) if global.space == AddressSpace::Uniform => {
                    self.add_block(module, global, binding).map_err(flaw)?;
                    continue;
                }
                (_, binding) if let Some(kind) = storage(module, global) => {
                    self.storage.push(StorageSlot { name: Name::new(name), binding, kind });
                    continue;
                }
                (_, binding) if is_plain_sampler => {
                    self.samplers.retain(|known| known.binding != binding);
                    self.samplers.push(SamplerSlot { binding });
                    continue;
                }
                (_, binding) => {
                    let dimension = sampled_dimension(ty).ok_or_else(|| {
                        flaw(format!(
                            "nothing can be given to `{name}`: a program may have one `var<uniform>`, samplers, and \
                             textures that are `texture_2d<f32>`, `texture_cube<f32>` or `texture_3d<f32>`; that of a pass also `var<storage>` and \
                             `texture_storage_2d<rgba16float, write>`"
                        ))
                    })?;
                    let sampler = samplers.first().filter(|at| at.group == 1).map(|at| at.binding);
                    let name = Name::new(name.strip_prefix("lw_").unwrap_or(name));
                    self.add_texture(TextureSlot {
                        name,
                        binding,
                        dimension,
                        sampler,
                        is_sampled: !samplers.is_empty(),
                    })
                    .map_err(flaw)?;
                    continue;
                }
            };
            if !fits {
                return Err(flaw(format!("the engine gives `{name}` with another type; rename this, or include it")));
            }
        }
        if self.samplers.len() > MAX_TEXTURES {
            return Err(Flaw::nowhere(format!("a program may use {MAX_TEXTURES} samplers at most")));
        }
        self.constants.extend(module.overrides.iter().filter_map(|(_, constant)| {
            let name = constant.name.as_deref()?;
            let key = constant.id.map_or(name.to_owned(), |id| id.to_string());
            Some(Constant { name: Name::new(name), key, has_default: constant.init.is_some() })
        }));
        Ok(())
    }

    fn add_texture(&mut self, slot: TextureSlot) -> Result<(), String> {
        match self.textures.iter_mut().find(|known| known.binding == slot.binding) {
            Some(known) if known.dimension != slot.dimension => {
                return Err(format!("the two stages give `{}` different types", slot.name));
            }
            Some(known) if slot.is_sampled => *known = slot,
            Some(_) => {}
            None => self.textures.push(slot),
        }
        if self.textures.iter().filter(|slot| !slot.is_the_engines()).count() > MAX_TEXTURES {
            return Err(format!("a program may use {MAX_TEXTURES} textures at most, and `shade` takes 8 of them"));
        }
        Ok(())
    }

    fn add_block(&mut self, module: &Module, global: &GlobalVariable, binding: u32) -> Result<(), String> {
        let ty = &module.types[global.ty].inner;
        let bytes = ty.size(module.to_ctx());
        match self.block.replace((binding, bytes.next_multiple_of(16))) {
            Some((known, _)) if known == binding => return Ok(()),
            Some(_) => return Err("a program has one `var<uniform>`; gather its parameters in a struct".to_owned()),
            None if bytes > MAX_PARAMETER_BYTES => {
                return Err(format!("parameters may take {MAX_PARAMETER_BYTES} bytes, and these take {bytes}"));
            }
            None => {}
        }
        let members = match ty {
            TypeInner::Struct { members, .. } => members.iter().map(|it| (&it.name, it.ty, it.offset)).collect(),
            _ => vec![(&global.name, global.ty, 0)],
        };
        for (name, ty, offset) in members {
            let name = name.as_deref().unwrap_or("");
            if name.starts_with(crate::legacy::GIVEN) {
                if let Some(parameter) = self.parameters.last_mut() {
                    parameter.given_at = Some(offset);
                }
                continue;
            }
            let size = module.types[ty].inner.size(module.to_ctx());
            let (count, kind) = numbers(module, ty).filter(|(count, _)| count * 4 == size).ok_or_else(|| {
                format!("the parameter `{name}` must be a number, a vector, a `mat4x4f` or an array of `vec4f`")
            })?;
            let name = Name::new(name.strip_prefix(crate::legacy::OWN).unwrap_or(name));
            self.parameters.push(Parameter {
                name,
                offset,
                count,
                is_integer: kind != ScalarKind::Float,
                given_at: None,
            });
        }
        Ok(())
    }
}

fn numbers(module: &Module, ty: naga::Handle<naga::Type>) -> Option<(u32, ScalarKind)> {
    match module.types[ty].inner {
        TypeInner::Scalar(scalar) => Some((1, scalar.kind)),
        TypeInner::Vector { size, scalar } => Some((size as u32, scalar.kind)),
        TypeInner::Matrix { columns, rows, scalar } => Some((columns as u32 * rows as u32, scalar.kind)),
        TypeInner::Array { base, size: naga::ArraySize::Constant(length), .. } => {
            numbers(module, base).map(|(count, kind)| (count * length.get(), kind))
        }
        _ => None,
    }
}

impl Parameter {
    /// Such a value is written in sRGB, and arrives as linear light.
    pub fn is_color(&self) -> bool {
        matches!(self.count, 3 | 4) && self.name.as_str().ends_with("color")
    }

    /// Whether so many numbers are a value for it. One fills them all, and a colour may leave out its alpha.
    pub fn takes(&self, count: usize) -> bool {
        count == self.count as usize || count == 1 && self.count <= 4 || self.is_color() && matches!(count, 3 | 4)
    }
}

impl Constant {
    /// The renderer sets those whose names have no small letters.
    pub fn is_parameter(&self) -> bool {
        self.name.as_str().contains(char::is_lowercase) || !self.has_default
    }
}
