//! Reads the fields of generated meshes, and makes those whose fields have changed.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec2, Vec4, Vec4Swizzles};
use lindwurm_assets::Mesh;
use lindwurm_assets::generate::{Extrusion, Flaw, Lathe, Piece, RoundedBox, union};
use lindwurm_base::{Name, native};
use lindwurm_program::{Blueprint, Program, Value};

use crate::Assets;
use crate::slot::{Asset, Key, Slot, Source};

const DEEPEST_UNION: usize = 32;
/// Of all generated meshes together: a few lines of unions could otherwise ask for any amount.
const MOST_BYTES: usize = 1 << 30;

/// Equal only to itself: a mesh that changes gets a new slot.
pub(crate) struct Ingredient(Arc<Slot>);

impl PartialEq for Ingredient {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(PartialEq)]
pub(crate) enum Recipe {
    Box(RoundedBox),
    Lathe(Lathe),
    Extrusion(Extrusion),
    Union(Vec<(Ingredient, Piece)>),
}

impl Recipe {
    pub fn mesh(&self) -> Result<Mesh, Flaw> {
        match self {
            Self::Box(rounded) => rounded.mesh(),
            Self::Lathe(lathe) => lathe.mesh(),
            Self::Extrusion(extrusion) => extrusion.mesh(),
            Self::Union(pieces) => union(
                &pieces
                    .iter()
                    .filter_map(|(mesh, piece)| Some((mesh.0.get()?.into_mesh()?, piece)))
                    .collect::<Vec<_>>(),
            ),
        }
    }
}

/// The generated meshes and their flaws alone. `assets` has the files' meshes. What is as it was `before` is not made again.
pub(crate) fn make(program: &Program, names: &BTreeSet<Name>, before: &Assets, mut assets: Assets) -> Assets {
    let mut maker =
        Maker { program, before, assets: &mut assets, names, tried: BTreeSet::new(), open: Vec::new(), bytes: 0 };
    for &name in names {
        maker.slot(name);
    }
    assets.slots.retain(|key, _| matches!(key, Key::Generated(_)));
    Assets { shaders: Default::default(), ..assets }
}

struct Maker<'a> {
    program: &'a Program,
    before: &'a Assets,
    assets: &'a mut Assets,
    names: &'a BTreeSet<Name>,
    tried: BTreeSet<Name>,
    /// The unions that are being made, the outermost first.
    open: Vec<Name>,
    bytes: usize,
}

fn vector(value: &Value) -> Vec4 {
    if let Value::Vector(lanes) = value { Vec4::from(*lanes) } else { Vec4::ZERO }
}

fn number(value: &Value) -> f32 {
    value.as_float().unwrap_or(0.0) as f32
}

fn points(value: &Value) -> Vec<Vec2> {
    value.items().iter().map(|point| vector(point).xy()).collect()
}

impl Maker<'_> {
    fn slot(&mut self, name: Name) -> Option<Arc<Slot>> {
        if !self.names.contains(&name) {
            return self.assets.plain_mesh(self.program, name).cloned();
        }
        let key = Key::Generated(name);
        if self.tried.insert(name) {
            self.open.push(name);
            let made = self.program.object(name).map(|object| self.recipe(&object));
            self.open.pop();
            let slot = made?.transpose()?.and_then(|recipe| match self.before.slots.get(&key) {
                Some(slot) if matches!(&slot.source, Source::Recipe(known) if *known == recipe) => Ok(slot.clone()),
                _ if self.bytes > MOST_BYTES => Err(Flaw::new("pieces", None, "generated meshes may take 1 GB in all")),
                _ => recipe.mesh().map(|mesh| Slot::new(Source::Recipe(recipe), Asset::Mesh(mesh.into()))),
            });
            self.bytes += slot.as_ref().map_or(0, |slot| slot.bytes);
            match slot {
                Ok(slot) => _ = self.assets.slots.insert(key, slot),
                Err(flaw) => _ = self.assets.flaws.insert(name, flaw),
            }
        }
        self.assets.slots.get(&key).cloned()
    }

    /// There is none if a piece has an error of its own.
    fn recipe(&mut self, object: &Blueprint) -> Result<Option<Recipe>, Flaw> {
        let is_a = |class| self.program.is_a(object.class.key, class);
        let (outline, rounding) =
            (points(&object.value(native!("outline"))), number(&object.value(native!("rounding"))) as u32);
        let smooth_angle = number(&object.value(native!("smooth_angle")));
        Ok(Some(if is_a(native!("BoxMesh")) {
            let (size, radius) =
                (vector(&object.value(native!("size"))).xyz(), number(&object.value(native!("radius"))));
            Recipe::Box(RoundedBox { size, radius })
        } else if is_a(native!("LatheMesh")) {
            let segments = number(&object.value(native!("segments"))) as u32;
            Recipe::Lathe(Lathe { outline, segments, rounding, smooth_angle })
        } else if is_a(native!("ExtrusionMesh")) {
            Recipe::Extrusion(Extrusion {
                outline,
                holes: object.value(native!("holes")).items().iter().map(points).collect(),
                depth: number(&object.value(native!("depth"))),
                bevel: number(&object.value(native!("bevel"))),
                taper: number(&object.value(native!("taper"))),
                rounding,
                smooth_angle,
            })
        } else {
            return self.pieces(object.value(native!("pieces")).items()).map(|pieces| pieces.map(Recipe::Union));
        }))
    }

    fn pieces(&mut self, values: &[Value]) -> Result<Option<Vec<(Ingredient, Piece)>>, Flaw> {
        if values.is_empty() {
            return Err(Flaw::new("pieces", None, "a union needs at least one piece"));
        }
        let mut pieces = Vec::new();
        for (index, value) in values.iter().enumerate() {
            let flaw = |message: String| Err(Flaw::new("pieces", Some(index), message));
            let Value::Struct(members) = value else { return Ok(None) };
            let member =
                |name: &str| members.iter().find(|(key, _)| key.bare() == name).map_or(&Value::None, |found| &found.1);
            let Some(mesh) = member("mesh").as_global() else { return flaw("this piece has no `mesh`".to_owned()) };
            let ring = number(member("ring"));
            if self.open.contains(&mesh) {
                return flaw(format!("`{mesh}` would be a piece of itself"));
            } else if self.open.len() > DEEPEST_UNION {
                return flaw(format!("unions may be nested {DEEPEST_UNION} deep"));
            } else if !(1.0..=1000.0).contains(&ring) {
                return flaw("a piece's `ring` must be from 1 to 1000".to_owned());
            }
            let Some(slot) = self.slot(mesh) else { return Ok(None) };
            let piece = Piece {
                transform: Affine3A::from_scale_rotation_translation(
                    vector(member("scale")).xyz(),
                    Quat::from_vec4(vector(member("rotation")).normalize_or(Vec4::W)),
                    vector(member("position")).xyz(),
                ),
                color: vector(member("color")),
                mirror: *member("mirror") == Value::Bool(true),
                ring: ring as u32,
                part: member("part").as_str().unwrap_or_default().to_owned(),
            };
            pieces.push((Ingredient(slot), piece));
        }
        Ok(Some(pieces))
    }
}
