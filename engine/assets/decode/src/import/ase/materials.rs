//! An ASE file's `*MATERIAL_LIST`.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use lindwurm_base::math;

use super::statements::Statements;
use crate::Result;
use crate::import::draft::Draft;
use crate::import::linked::Linked;
use lindwurm_assets::{Mesh, MeshMaterial, Response};

#[derive(Default)]
struct MapSource {
    file: String,
    offset: Vec2,
    tiling: Vec2,
    angle: f32,
}

#[derive(Default)]
pub(super) struct Material {
    pub name: String,
    diffuse: Option<Vec3>,
    specular: Vec3,
    shine: f32,
    shine_strength: f32,
    transparency: f32,
    self_illumination: f32,
    two_sided: bool,
    /// By keyword.
    maps: HashMap<String, MapSource>,
    submaterials: Vec<Material>,
}

pub(super) fn list(statements: &mut Statements) -> Result<Vec<Material>> {
    let mut materials = Vec::new();
    statements.each(&mut |statements, statement| {
        if statement.keyword == "MATERIAL" && statement.opens {
            materials.push(Material::read(statements, true)?);
        }
        Ok(())
    })?;
    Ok(materials)
}

pub(in crate::import) fn dress(draft: Draft, linked: &mut Linked) -> Result<Mesh> {
    let materials = if draft.library.is_empty() { Vec::new() } else { list(&mut Statements::inside(&draft.library))? };
    draft.dress(|key| {
        let (main, sub) = key.split_once(' ')?;
        let (_, material) = materials.get(main.parse::<usize>().ok()?)?.choose(0, sub.parse().ok()?);
        Some(Arc::new(material.finish(linked)))
    })
}

impl MapSource {
    fn read(statements: &mut Statements) -> Result<Self> {
        let mut map = Self { tiling: Vec2::ONE, ..Self::default() };
        statements.each(&mut |_, statement| {
            match statement.keyword {
                "BITMAP" if map.file.is_empty() => map.file = statement.text().to_owned(),
                "UVW_U_OFFSET" => map.offset.x = statement.number(0)?,
                "UVW_V_OFFSET" => map.offset.y = statement.number(0)?,
                "UVW_U_TILING" => map.tiling.x = statement.number(0)?,
                "UVW_V_TILING" => map.tiling.y = statement.number(0)?,
                "UVW_ANGLE" => map.angle = statement.number(0)?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(map)
    }
}

impl Material {
    fn read(statements: &mut Statements, is_main: bool) -> Result<Self> {
        let mut material = Self::default();
        statements.each(&mut |statements, statement| {
            let share = || statement.number(0).map(|share| if share > 0.0 { share.min(1.0) } else { 0.0 });
            let color =
                || statement.vector(0).map(|color| if color.is_finite() { color.saturate() } else { Vec3::ONE });
            match statement.keyword {
                "MATERIAL_NAME" => material.name = statement.text().to_owned(),
                "MATERIAL_DIFFUSE" => material.diffuse = Some(color()?),
                "MATERIAL_SPECULAR" => material.specular = color()?,
                "MATERIAL_SHINE" => material.shine = share()?,
                "MATERIAL_SHINESTRENGTH" => material.shine_strength = share()?,
                "MATERIAL_TRANSPARENCY" => material.transparency = share()?,
                "MATERIAL_SELFILLUM" => material.self_illumination = share()?,
                "MATERIAL_TWOSIDED" => material.two_sided = true,
                "SUBMATERIAL" if statement.opens && is_main => {
                    material.submaterials.push(Self::read(statements, false)?);
                }
                keyword if statement.opens && keyword.starts_with("MAP_") => {
                    material.maps.insert(keyword.to_owned(), MapSource::read(statements)?);
                }
                _ => statements.skip(statement)?,
            }
            Ok(())
        })?;
        Ok(material)
    }

    /// What a face with this material id gets, and the numbers by which to find that again.
    pub fn choose(&self, own_index: usize, id: usize) -> ((usize, usize), &Self) {
        match id.checked_rem(self.submaterials.len()) {
            Some(sub) => ((own_index, sub), &self.submaterials[sub]),
            None => ((own_index, 0), self),
        }
    }

    /// Max tiles and turns a map about its middle.
    pub fn tiled(&self, uv: Vec2) -> Vec2 {
        let Some(map) = self.maps.get("MAP_DIFFUSE") else { return uv };
        Vec2::from_angle(map.angle).rotate(uv - map.offset - 0.5) * map.tiling + 0.5
    }

    fn finish(&self, linked: &mut Linked) -> MeshMaterial {
        let mut map = |keyword: &str| linked.map(&self.maps.get(keyword).filter(|map| !map.file.is_empty())?.file);
        let (diffuse_map, glow_map) = (map("MAP_DIFFUSE"), map("MAP_SELFILLUM"));
        // In Max a map takes the colour's place.
        let diffuse = self.diffuse.filter(|_| diffuse_map.is_none()).unwrap_or(Vec3::ONE);
        MeshMaterial {
            name: self.name.clone(),
            response: Response::Phong {
                specular_color: self.specular * self.shine_strength,
                shine: math::exp2(10.0 * self.shine),
            },
            diffuse_color: diffuse.extend(1.0 - self.transparency),
            emissive_color: if glow_map.is_some() { Vec3::ONE } else { diffuse * self.self_illumination },
            two_sided: self.two_sided,
            emissive_map: glow_map.or(diffuse_map.clone().filter(|_| self.self_illumination > 0.0)),
            specular_map: map("MAP_SPECULAR"),
            bump_map: map("MAP_BUMP"),
            diffuse_map,
            ..MeshMaterial::default()
        }
    }
}
