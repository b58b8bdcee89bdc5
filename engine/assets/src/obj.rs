//! Wavefront OBJ. Its objects are joined into one mesh, and its material library is not read.

use glam::{Vec2, Vec3};

use crate::{AssetError, Mesh, Vertex};

pub(crate) fn decode(bytes: &[u8]) -> Result<Mesh, AssetError> {
    // tobj wants UTF-8, and knows neither a BOM nor continued lines.
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}').replace("\\\r\n", " ").replace("\\\n", " ");
    let options = tobj::LoadOptions { triangulate: true, ignore_points: true, ignore_lines: true, single_index: true };
    let (models, _) = tobj::load_obj_buf(&mut text.as_bytes(), &options, |_| Ok(Default::default()))
        .map_err(|error| AssetError(format!("not a readable OBJ mesh: {error}")))?;

    let (mut vertices, mut triangles) = (Vec::new(), Vec::new());
    for tobj::Model { mesh, .. } in &models {
        let positions = mesh.positions.as_chunks::<3>().0;
        // Where only some faces have normals or texture coordinates, the arrays do not line up.
        let normals = Some(mesh.normals.as_chunks::<3>().0).filter(|normals| normals.len() == positions.len());
        let uvs = Some(mesh.texcoords.as_chunks::<2>().0).filter(|uvs| uvs.len() == positions.len());
        let vertex = |index: usize, normal: Vec3| {
            Vertex::new(
                positions[index].into(),
                normal,
                uvs.map_or(Vec2::ZERO, |uvs| Vec2::new(uvs[index][0], 1.0 - uvs[index][1])),
            )
        };
        let faces = mesh.indices.as_chunks::<3>().0;
        if let Some(normals) = normals {
            let first = vertices.len() as u32;
            vertices.extend(normals.iter().enumerate().map(|(i, &n)| vertex(i, Vec3::from(n).normalize_or(Vec3::Y))));
            triangles.extend(faces.iter().map(|face| face.map(|index| first + index)));
        } else {
            for face in faces {
                let [a, b, c] = face.map(|index| Vec3::from(positions[index as usize]));
                let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
                let first = vertices.len() as u32;
                vertices.extend(face.map(|index| vertex(index as usize, normal)));
                triangles.push([first, first + 1, first + 2]);
            }
        }
    }
    Mesh::new(vertices, triangles)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polygons_become_triangles_with_normals() {
        let mesh = Mesh::decode(b"v 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0\nf -4 -3 \\\n -2 -1\n").unwrap();
        assert_eq!(mesh.triangles().len(), 2);
        assert_eq!(mesh.bounds().size(), Vec3::new(2.0, 1.0, 0.0));
        assert!(mesh.vertices().iter().all(|vertex| vertex.normal == Vec3::Z));
    }

    #[test]
    fn damaged_files_are_refused() {
        for text in ["", "v 0 0 0\nf 1 2 9\n", "v nan 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "v 0 zero 0\n"] {
            assert!(Mesh::decode(text.as_bytes()).is_err(), "{text}");
        }
    }
}
