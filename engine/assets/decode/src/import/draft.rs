//! A mesh as far as its own file determines it, which is what the cooked cache keeps.

use std::sync::Arc;

use crate::Result;
use crate::cooked::{Arrays, Cooked};
use lindwurm_assets::soup::{Run, Welded};
use lindwurm_assets::{Mesh, MeshMaterial, Submesh};

pub(super) struct Draft {
    pub welded: Welded,
    /// The part of the file that describes its materials, or says where they are.
    pub library: String,
}

impl Draft {
    /// Gives each run the material that its key stands for.
    pub fn dress(self, mut material: impl FnMut(&str) -> Option<Arc<MeshMaterial>>) -> Result<Mesh> {
        let Welded { vertices, triangles, runs } = self.welded;
        let submesh =
            |run: Run| Submesh { material: material(&run.material), name: run.name, triangles: run.triangles };
        Mesh::from_parts(vertices, triangles, runs.into_iter().map(submesh).collect(), None)
    }
}

impl Cooked for Draft {
    fn arrays(&self, put: &mut dyn FnMut(&[u8])) {
        let Welded { vertices, triangles, runs } = &self.welded;
        put(bytemuck::cast_slice(vertices));
        put(bytemuck::cast_slice(triangles));
        put(self.library.as_bytes());
        put(bytemuck::cast_slice(&runs.iter().map(|run| [run.triangles.start, run.triangles.end]).collect::<Vec<_>>()));
        for text in runs.iter().flat_map(|run| [&run.name, &run.material]) {
            put(text.as_bytes());
        }
    }

    fn from_arrays(arrays: &mut Arrays) -> Option<Self> {
        let text = |arrays: &mut Arrays| String::from_utf8(arrays.next()?).ok();
        let (vertices, triangles, library) = (arrays.next()?, arrays.next()?, text(arrays)?);
        let ranges: Vec<[u32; 2]> = arrays.next()?;
        let run =
            |[start, end]: [u32; 2]| Some(Run { name: text(arrays)?, material: text(arrays)?, triangles: start..end });
        let runs = ranges.into_iter().map(run).collect::<Option<_>>()?;
        Some(Self { welded: Welded { vertices, triangles, runs }, library })
    }
}
