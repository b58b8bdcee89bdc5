//! The GPU's copies of meshes.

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

#[derive(Default)]
pub(crate) struct Meshes {
    solid: Cache<Mesh, Option<GpuMesh>>,
    edges: Cache<Mesh, Option<wgpu::Buffer>>,
}

impl Meshes {
    /// None if the device cannot hold it.
    pub fn get(&mut self, gpu: &Gpu, mesh: &Arc<Mesh>, as_edges: bool) -> Option<GpuMesh> {
        let filled = |bytes: &[u8], usage| {
            let fill = || {
                let buffer = gpu.buffer(bytes.len() as u64, usage | BufferUsages::COPY_DST);
                gpu.queue.write_buffer(&buffer, 0, bytes);
                buffer
            };
            let refused =
                |why| gpu.report(format!("a mesh of {} triangles is left out: {why}", mesh.triangles().len()));
            gpu.checked(fill).map_err(refused).ok()
        };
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

    pub fn end_frame(&mut self) {
        self.solid.end_frame();
        self.edges.end_frame();
    }
}
