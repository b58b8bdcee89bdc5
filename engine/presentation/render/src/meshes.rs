//! The GPU's copies of meshes.

use crate::textures::{LIST_WIDTH, list_texture};
use std::sync::Arc;

use lindwurm_frame::Mesh;
use wgpu::BufferUsages;

use crate::cache::Cache;
use crate::gpu::Gpu;

#[derive(Clone)]
pub(crate) struct GpuMesh {
    pub vertices: wgpu::Buffer,
    /// Three for each triangle, or six for its edges.
    pub indices: wgpu::Buffer,
    pub has_colors: bool,
}

/// What a program needs in order to pose a mesh.
#[derive(Clone)]
pub(crate) struct GpuRig {
    pub unposed: wgpu::Buffer,
    pub texels: wgpu::TextureView,
}

fn filled(gpu: &Gpu, mesh: &Mesh, bytes: &[u8], usage: BufferUsages) -> Option<wgpu::Buffer> {
    let fill = || {
        let buffer = gpu.buffer(bytes.len() as u64, usage | BufferUsages::COPY_DST);
        gpu.queue.write_buffer(&buffer, 0, bytes);
        buffer
    };
    let refused = |why| gpu.report(format!("a mesh of {} triangles is left out: {why}", mesh.triangles().len()));
    gpu.checked(fill).map_err(refused).ok()
}

#[derive(Default)]
pub(crate) struct Meshes {
    solid: Cache<Mesh, Option<GpuMesh>>,
    edges: Cache<Mesh, Option<wgpu::Buffer>>,
    /// The indices of each level of detail.
    levels: Cache<Mesh, [Option<wgpu::Buffer>; Mesh::MOST_LEVELS]>,
    rigs: Cache<Mesh, Option<GpuRig>>,
}

impl Meshes {
    /// None if the device cannot hold it.
    pub fn get(&mut self, gpu: &Gpu, mesh: &Arc<Mesh>, as_edges: bool) -> Option<GpuMesh> {
        let filled = |bytes: &[u8], usage| filled(gpu, mesh, bytes, usage);
        let upload = || {
            Some(GpuMesh {
                vertices: filled(bytemuck::cast_slice(mesh.vertices()), BufferUsages::VERTEX)?,
                indices: filled(bytemuck::cast_slice(mesh.triangles()), BufferUsages::INDEX)?,
                has_colors: mesh.vertices().iter().any(|vertex| vertex.color != [u8::MAX; 4]),
            })
        };
        let solid = self.solid.get(mesh, upload).clone()?;
        if !as_edges {
            return Some(solid);
        }
        // Not every device can draw triangles as lines.
        let edges = || mesh.triangles().iter().map(|&[a, b, c]| [a, b, b, c, c, a]).collect::<Vec<_>>();
        let indices = self.edges.get(mesh, || filled(bytemuck::cast_slice(&edges()), BufferUsages::INDEX)).clone()?;
        Some(GpuMesh { indices, ..solid })
    }

    pub fn level(&mut self, gpu: &Gpu, mesh: &Arc<Mesh>, level: usize) -> Option<wgpu::Buffer> {
        let known = &mut self.levels.get(mesh, Default::default)[level];
        if known.is_none() {
            *known = filled(gpu, mesh, bytemuck::cast_slice(&mesh.levels()[level].triangles), BufferUsages::INDEX);
        }
        known.clone()
    }

    /// None if its morphs are too many for a texture.
    pub fn rig(&mut self, gpu: &Gpu, mesh: &Arc<Mesh>) -> Option<GpuRig> {
        let upload = || {
            // Places in it are floats, which count exactly up to this.
            let (rig, most) = (mesh.rig()?, (LIST_WIDTH * gpu.max_side() as usize).min(1 << f32::MANTISSA_DIGITS));
            let texels = list_texture(gpu, rig.texels(mesh.vertices(), most)?);
            Some(GpuRig {
                unposed: filled(
                    gpu,
                    mesh,
                    bytemuck::cast_slice(rig.unposed_or(mesh.vertices())),
                    BufferUsages::VERTEX,
                )?,
                texels,
            })
        };
        self.rigs.get(mesh, upload).clone()
    }

    pub fn end_frame(&mut self) {
        self.levels.end_frame();
        self.rigs.end_frame();
        self.solid.end_frame();
        self.edges.end_frame();
    }
}
