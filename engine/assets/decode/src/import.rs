//! Reads mesh files, together with the files that they name.

mod ase;
mod draft;
mod gltf;
mod linked;
mod md3;
mod mtl;
mod obj;
mod stl;
mod text;

use bytes::Bytes;
use glam::Vec3;

use self::draft::Draft;
pub use self::gltf::{Piece, Pieces};
use self::linked::Linked;
use crate::{Cache, Result, guarded};
use lindwurm_assets::{Mesh, refuse};

/// Finds a file by its path from the mesh file's folder: `None` if there is none, else its bytes or why not.
pub type Neighbours<'a> = &'a mut dyn FnMut(&str) -> Option<Result<Bytes, String>>;

#[derive(Debug)]
pub struct Imported {
    pub mesh: Mesh,
    /// What it had to do without.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MeshFormat {
    Gltf,
    Obj,
    Stl,
    Ase,
    Md3,
}

impl MeshFormat {
    pub fn of_content(bytes: &[u8]) -> Option<Self> {
        let start = text::decode(&bytes[..bytes.len().min(64 << 10)]);
        let start = start.trim_start();
        let begins = |word: &str| start.get(..word.len()).is_some_and(|found| found.eq_ignore_ascii_case(word));
        Some(match bytes.first_chunk() {
            Some(b"IDP3") => Self::Md3,
            Some(b"glTF") => Self::Gltf,
            _ if stl::is_exactly_binary(bytes) || begins("solid") => Self::Stl,
            _ if begins("*3DSMAX_ASCIIEXPORT") => Self::Ase,
            _ if start.contains('\0') => return None,
            _ if begins("{") => Self::Gltf,
            _ if text::lines(start).any(|(_, line)| line.starts_with("v ") || line.starts_with("v\t")) => Self::Obj,
            _ => return None,
        })
    }

    pub fn of_name(file_name: &str) -> Option<Self> {
        Some(match file_name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "gltf" | "glb" => Self::Gltf,
            "obj" => Self::Obj,
            "stl" => Self::Stl,
            "ase" => Self::Ase,
            "md3" => Self::Md3,
            _ => return None,
        })
    }
}

/// Reads glTF, GLB, OBJ, STL, ASE or MD3. The content counts for more than the name.
pub fn import_mesh(file_name: &str, bytes: &Bytes, neighbours: Neighbours, cache: &Cache) -> Result<Imported> {
    let Some(format) = MeshFormat::of_content(bytes).or(MeshFormat::of_name(file_name)) else {
        refuse!("it is not a glTF, OBJ, STL, ASE or MD3 mesh");
    };
    let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
    let mut linked = Linked::new(stem, neighbours);
    let read_of_line: Option<fn(&str) -> &str> = match format {
        MeshFormat::Obj => Some(text::before_comment),
        MeshFormat::Ase => Some(ase::read_of_line),
        MeshFormat::Stl => stl::is_text(bytes).then_some(|line| line),
        MeshFormat::Gltf | MeshFormat::Md3 => None,
    };
    if let Some(read) = read_of_line
        && let Some(warning) = text::check_encoding(bytes, read)?
    {
        linked.warn(warning);
    }
    let mesh = guarded(|| match format {
        MeshFormat::Gltf => gltf::read(bytes, &mut linked),
        MeshFormat::Md3 => md3::read(bytes, &mut linked),
        MeshFormat::Stl => cache.get("stl", bytes, || stl::read(bytes))?.dress(|_| None),
        MeshFormat::Obj => mtl::dress(cache.get("obj", bytes, || obj::read(bytes))?, &mut linked),
        MeshFormat::Ase => ase::dress(cache.get::<Draft>("ase", bytes, || ase::read(bytes))?, &mut linked),
    })?;
    Ok(Imported { mesh, warnings: linked.into_warnings() })
}

/// Reads a glTF file as the meshes of its nodes. Also gives what it had to do without.
pub fn import_pieces(bytes: &Bytes, neighbours: Neighbours) -> Result<(Pieces, Vec<String>)> {
    let mut linked = Linked::new("", neighbours);
    let pieces = guarded(|| gltf::read_pieces(bytes, &mut linked))?;
    Ok((pieces, linked.into_warnings()))
}

/// From a space in which Z is up.
fn upright(point: Vec3) -> Vec3 {
    Vec3::new(point.x, point.z, 0.0 - point.y)
}
