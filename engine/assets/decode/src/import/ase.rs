//! 3ds Max's ASCII export. Its vertices are in the scene's space, with Z up.

mod materials;
mod statements;

use glam::{Mat3, Vec2, Vec3};

use self::materials::Material;
pub(super) use self::materials::dress;
use self::statements::{Statement, Statements};
use super::draft::Draft;
use super::text::{self, color_bytes};
use super::upright;
use crate::Result;
use lindwurm_assets::refuse;
use lindwurm_assets::soup::{Corner, Smoothing, Soup};

#[derive(Default)]
struct Face {
    points: [usize; 3],
    smoothing: u32,
    submaterial: usize,
    uvs: Option<[usize; 3]>,
    colors: Option<[usize; 3]>,
    normals: Vec<(usize, Vec3)>,
}

#[derive(Default)]
struct Object {
    name: String,
    axes: [Vec3; 3],
    points: Vec<Vec3>,
    uvs: Vec<Vec3>,
    colors: Vec<Vec3>,
    faces: Vec<Face>,
    promised_faces: usize,
    /// The face that vertex normals are being listed for.
    current: usize,
    material: Option<usize>,
}

pub(super) fn read(bytes: &[u8]) -> Result<Draft> {
    let text = text::decode(bytes);
    let (mut statements, mut soup) = (Statements::new(&text), Soup::default());
    let (mut library, mut materials) = ("", Vec::new());
    statements.each(&mut |statements, statement| match statement.keyword {
        "MATERIAL_LIST" if statement.opens => {
            let start = statements.rest();
            materials = materials::list(statements)?;
            library = &start[..start.len() - statements.rest().len()];
            Ok(())
        }
        "GEOMOBJECT" if statement.opens => {
            let mut object = Object::default();
            statements.each(&mut |statements, statement| object.take(statements, statement))?;
            let place = format!("object {}", text::quoted(&object.name));
            object.add_to(&mut soup, &materials).map_err(|why| why.within(place))?;
            Ok(())
        }
        _ => Ok(()),
    })?;
    Ok(Draft { welded: soup.weld()?, library: library.to_owned() })
}

fn item<T: Copy>(list: &[T], index: usize, what: &str) -> Result<T> {
    let Some(&item) = list.get(index) else { refuse!("a face names {what} {index}, and there are {}", list.len()) };
    Ok(item)
}

impl Object {
    fn take(&mut self, statements: &mut Statements, statement: Statement) -> Result<()> {
        let indices = || Ok::<_, crate::AssetError>([statement.index(1)?, statement.index(2)?, statement.index(3)?]);
        match statement.keyword {
            // Further meshes, and further sets of texture coordinates.
            "MESH_ANIMATION" | "MESH_MAPPINGCHANNEL" | "TM_ANIMATION" => return statements.skip(statement),
            "NODE_NAME" if self.name.is_empty() => self.name = statement.text().to_owned(),
            "TM_ROW0" => self.axes[0] = statement.vector(0)?,
            "TM_ROW1" => self.axes[1] = statement.vector(0)?,
            "TM_ROW2" => self.axes[2] = statement.vector(0)?,
            "MATERIAL_REF" => self.material = statement.index(0).ok(),
            "MESH_NUMFACES" => self.promised_faces = statement.index(0)?,
            "MESH_VERTEX" => self.points.push(statement.vector(1)?),
            "MESH_TVERT" => self.uvs.push(Vec3::new(statement.number(1)?, statement.number(2)?, 0.0)),
            "MESH_VERTCOL" => self.colors.push(statement.vector(1)?),
            "MESH_FACE" => self.faces.push(Face { points: indices()?, ..Face::default() }),
            "MESH_SMOOTHING" if let Some(face) = self.faces.last_mut() => {
                let groups = statement.words().filter_map(|word| word.parse::<u32>().ok()).filter(|&group| group > 0);
                face.smoothing = groups.fold(0, |mask, group| mask | 1 << (group % 32));
            }
            "MESH_MTLID" if let Some(face) = self.faces.last_mut() => {
                face.submaterial = statement.index(0).unwrap_or(0);
            }
            "MESH_TFACE" if let Some(face) = self.faces.get_mut(statement.index(0)?) => face.uvs = Some(indices()?),
            "MESH_CFACE" if let Some(face) = self.faces.get_mut(statement.index(0)?) => face.colors = Some(indices()?),
            "MESH_FACENORMAL" => self.current = statement.index(0)?,
            "MESH_VERTEXNORMAL" if let Some(face) = self.faces.get_mut(self.current) => {
                face.normals.push((statement.index(0)?, statement.vector(1).unwrap_or_default()));
            }
            _ => {}
        }
        Ok(())
    }

    /// Max writes normals in the object's own space, and other exporters in the scene's. The faces tell which.
    fn normal_transform(&self) -> Mat3 {
        let own = Mat3::from_cols(self.axes[0], self.axes[1], self.axes[2]).inverse().transpose();
        let agreement = |transform: Mat3| -> f32 {
            let of_face = |face: &Face| {
                let [a, b, c] = face.points.map(|point| self.points.get(point).copied().unwrap_or_default());
                let flat = (b - a).cross(c - a).normalize_or_zero();
                face.normals.iter().map(|&(_, normal)| (transform * normal).normalize_or_zero().dot(flat)).sum::<f32>()
            };
            self.faces.iter().map(of_face).sum()
        };
        if agreement(own) > agreement(Mat3::IDENTITY) { own } else { Mat3::IDENTITY }
    }

    fn add_to(self, soup: &mut Soup, materials: &[Material]) -> Result<()> {
        if self.faces.len() < self.promised_faces {
            refuse!("it promises {} faces and has {}", self.promised_faces, self.faces.len());
        }
        let (first, normal_transform) = (soup.points.len(), self.normal_transform());
        soup.points.extend(self.points.iter().copied().map(upright));
        let main = self.material.and_then(|index| Some((index, materials.get(index)?)));
        let mut begun = None;
        for face in &self.faces {
            let chosen = main.map(|(index, main)| main.choose(index, face.submaterial));
            if begun.replace(face.submaterial) != Some(face.submaterial) {
                match &chosen {
                    Some((key, material)) => soup.begin(&material.name, &format!("{} {}", key.0, key.1)),
                    None => soup.begin(&self.name, ""),
                }
            }
            let corner = |slot: usize| -> Result<Corner> {
                item(&self.points, face.points[slot], "vertex")?;
                let mut corner = Corner::at((first + face.points[slot]) as u32);
                if let Some(uvs) = face.uvs.filter(|_| !self.uvs.is_empty()) {
                    let uv = item(&self.uvs, uvs[slot], "texture vertex")?.truncate();
                    let uv = chosen.as_ref().map_or(uv, |(_, material)| material.tiled(uv));
                    corner.uv = if uv.is_finite() { Vec2::new(uv.x, 1.0 - uv.y) } else { Vec2::ZERO };
                }
                if let Some(colors) = face.colors.filter(|_| !self.colors.is_empty()) {
                    corner.color = color_bytes(item(&self.colors, colors[slot], "colour")?);
                }
                if let Some(&(_, normal)) = face.normals.iter().find(|(point, _)| *point == face.points[slot]) {
                    corner.normal = upright(normal_transform * normal).normalize_or_zero();
                }
                Ok(corner)
            };
            soup.triangle([corner(0)?, corner(1)?, corner(2)?], Smoothing::groups(face.smoothing))?;
        }
        Ok(())
    }
}

/// The exporter writes its date and the scene's path in the author's language, and nothing reads those.
pub(super) fn read_of_line(line: &str) -> &str {
    if ["*NODE_NAME", "*MATERIAL_NAME", "*BITMAP"].iter().any(|keyword| line.contains(keyword)) { line } else { "" }
}
