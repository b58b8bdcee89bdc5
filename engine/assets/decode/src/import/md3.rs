//! Quake 3's models: frames of vertices, and tags to which other models are fastened. Z is up.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Mat3, Quat, Vec2, Vec3};
use lindwurm_base::math;

use super::linked::Linked;
use super::{text, upright};
use crate::Result;
use crate::binary::Reader;
use lindwurm_assets::rig::{Joint, Keyframe, Placement};
use lindwurm_assets::{
    Alpha, AnimationClip, FRAMES_A_SECOND, Mesh, MeshMaterial, Response, Rig, Submesh, Vertex, refuse,
};

const NAME: usize = 64;
const FRAME: usize = 56;
const TAG: usize = 112;
const SURFACE_HEADER: usize = 108;
const MOST_SURFACES: usize = 1024;
const UNITS_A_STEP: f32 = 1.0 / 64.0;

#[derive(Default)]
struct Model {
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
    submeshes: Vec<Submesh>,
    frames: Vec<Keyframe>,
    /// The lines of its `.skin` file: a surface's name, a comma and a picture.
    skin: String,
}

pub(super) fn read(bytes: &[u8], linked: &mut Linked) -> Result<Mesh> {
    let (file, mut header) = (Reader(bytes), Reader(bytes));
    if header.take(4)? != b"IDP3" {
        refuse!("it does not begin as an MD3 file does");
    }
    header.take(4 + NAME + 4)?;
    let (frames, tags, surfaces, _skins) = (header.size()?, header.size()?, header.size()?, header.size()?);
    let (frames_at, tags_at, surfaces_at) = (header.size()?, header.size()?, header.size()?);
    if frames == 0 || surfaces > MOST_SURFACES {
        refuse!("it claims {frames} frames and {surfaces} surfaces");
    }
    let frames: Vec<_> = file.at(frames_at)?.records(frames, FRAME)?.map(|_| Keyframe::default()).collect();
    let skin = ["_default.skin", ".skin"].iter().find_map(|end| linked.find(&format!("{}{end}", linked.stem))?.ok());
    let mut model = Model { frames, skin: text::decode(&skin.unwrap_or_default()).into_owned(), ..Model::default() };

    let mut joints = Vec::new();
    for (index, mut tag) in file.at(tags_at)?.records(tags.saturating_mul(model.frames.len()), TAG)?.enumerate() {
        let (name, rest) = (tag.name(NAME)?, placement(tag)?);
        joints.extend((index < tags).then_some(Joint { node: 0, name, parent: None, rest }));
        model.frames[index / tags].joints.push(rest);
    }
    let mut surface = file.at(surfaces_at)?;
    for number in 1..=surfaces {
        let length = model.surface(surface, linked).map_err(|why| why.within(format!("surface {number}")))?;
        surface = surface.at(length.max(SURFACE_HEADER).min(surface.0.len()))?;
        if model.vertices.len() * model.frames.len() + model.triangles.len() > bytes.len() {
            refuse!("its surfaces overlap");
        }
    }

    let Model { mut vertices, triangles, submeshes, frames, .. } = model;
    lindwurm_assets::vertex::average_tangents(&mut vertices, &triangles);
    let seconds = (frames.len() - 1) as f32 / FRAMES_A_SECOND;
    let clip = (frames.len() > 1).then(|| AnimationClip { name: "frames".to_owned(), seconds, tracks: [].into() });
    let rig = (clip.is_some() || tags > 0).then(|| Rig {
        joints,
        clips: clip.into_iter().collect(),
        frames,
        ..Rig::default()
    });
    match rig {
        Some(rig) if triangles.is_empty() && tags > 0 => Mesh::of_joints_alone(rig),
        rig => Mesh::from_parts(vertices, triangles, submeshes, rig),
    }
}

fn placement(mut tag: Reader) -> Result<Placement> {
    let (origin, x, y, z) = (tag.vec3()?, tag.vec3()?, tag.vec3()?, tag.vec3()?);
    if !origin.is_finite() {
        refuse!("a tag's position is not a finite number");
    }
    let axes = [x, z, -y].map(upright);
    let right = axes[0].normalize_or(Vec3::X);
    let up = axes[1].reject_from_normalized(right).normalize_or(right.any_orthonormal_vector());
    let rotation = Quat::from_mat3(&Mat3::from_cols(right, up, right.cross(up)));
    let scale = Vec3::from(axes.map(|axis| Some(axis.length()).filter(|length| length.is_normal()).unwrap_or(1.0)));
    Ok(Placement { position: upright(origin), rotation, scale })
}

/// Its position and normal.
fn point(mut record: Reader) -> Result<[Vec3; 2]> {
    let steps = [record.u16()?, record.u16()?, record.u16()?].map(|steps| f32::from(steps.cast_signed()));
    let [zenith, azimuth] = record.array()?.map(|angle| f32::from(angle) * TAU / 255.0);
    let normal = (Vec2::from_angle(azimuth) * math::sin(zenith)).extend(math::cos(zenith));
    Ok([Vec3::from(steps) * UNITS_A_STEP, normal].map(upright))
}

impl Model {
    /// Gives the surface's length in bytes.
    fn surface(&mut self, surface: Reader, linked: &mut Linked) -> Result<usize> {
        let mut header = surface.at(4)?;
        let (name, _flags) = (header.name(NAME)?, header.u32()?);
        let (frames, shaders, count, triangles) = (header.size()?, header.size()?, header.size()?, header.size()?);
        let (triangles_at, shaders_at, uvs_at, points_at) =
            (header.size()?, header.size()?, header.size()?, header.size()?);
        let length = header.size()?;
        if count == 0 || triangles == 0 {
            return Ok(length);
        }
        if frames != self.frames.len() {
            refuse!("it has {frames} frames, and the model has {}", self.frames.len());
        }
        let (first, first_triangle) = (self.vertices.len(), self.triangles.len() as u32);
        for (index, record) in surface.at(points_at)?.records(count.saturating_mul(frames), 8)?.enumerate() {
            self.frames[index / count].vertices.push(point(record)?);
        }
        for (mut uv, &[position, normal]) in
            surface.at(uvs_at)?.records(count, 8)?.zip(&self.frames[0].vertices[first..])
        {
            let uv = Vec2::new(uv.f32()?, uv.f32()?);
            self.vertices.push(Vertex::new(position, normal, if uv.is_finite() { uv } else { Vec2::ZERO }));
        }
        for mut triangle in surface.at(triangles_at)?.records(triangles, 12)? {
            let [a, b, c] = [triangle.size()?, triangle.size()?, triangle.size()?];
            if a.max(b).max(c) >= count {
                refuse!("a face names vertex {}, and there are {count}", a.max(b).max(c));
            }
            // Quake's front faces run clockwise.
            self.triangles.push([a, c, b].map(|index| (first + index) as u32));
        }
        let shader = if shaders > 0 { surface.at(shaders_at)?.name(NAME)? } else { String::new() };
        let material = self.material(&name, &shader, linked);
        self.submeshes.push(Submesh { name, triangles: first_triangle..self.triangles.len() as u32, material });
        Ok(length)
    }

    fn material(&self, surface: &str, shader: &str, linked: &mut Linked) -> Option<Arc<MeshMaterial>> {
        let mut entries = text::lines(&self.skin).filter_map(|(_, line)| line.split_once(','));
        let picture =
            entries.find(|(name, _)| name.eq_ignore_ascii_case(surface)).map_or(shader, |(_, picture)| picture);
        Some(Arc::new(MeshMaterial {
            name: picture.to_owned(),
            response: Response::Phong { specular_color: Vec3::ZERO, shine: 1.0 },
            // What alpha means is up to a Quake shader script, and without one it means nothing.
            alpha: Alpha::Ignored,
            diffuse_map: Some(linked.map(Some(picture.trim()).filter(|picture| !picture.is_empty())?)?),
            ..MeshMaterial::default()
        }))
    }
}
