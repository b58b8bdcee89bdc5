//! Sorts a frame's models once, then culls them for each view into runs that draw with one call.

use glam::{Mat4, Vec3, Vec4};
use lindwurm_frame::Frame;

/// What the models of one draw call share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BatchKey {
    order: i32,
    pub blended: bool,
    pub material: u32,
    pub mesh: u32,
    /// Whether the world matrix turns the triangles' winding around.
    pub mirrored: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Model {
    /// The centre and radius of its bounds in the world.
    pub sphere: Vec4,
    pub key: BatchKey,
    pub instance: u32,
    pub casts_shadow: bool,
}

/// The drawable models, in drawing order but for the distance of blended ones. `blended` is by material.
pub(crate) fn sorted_models(frame: &Frame, blended: &[bool]) -> Vec<Model> {
    let spheres: Vec<_> =
        frame.meshes.iter().map(|mesh| (mesh.bounds().center(), mesh.bounds().size().length() / 2.0)).collect();
    let mut models = Vec::with_capacity(frame.instances.len());
    models.extend((0..).zip(&frame.instances).filter_map(|(index, instance)| {
        let material = frame.materials.get(instance.material as usize)?;
        let &(center, radius) = spheres.get(instance.mesh as usize)?;
        let basis = instance.world.matrix3;
        // The largest row sum of the Gram matrix bounds the square of any stretch, under shear too.
        let gram = (basis.transpose() * basis).abs();
        let stretch = (gram.x_axis + gram.y_axis + gram.z_axis).max_element().sqrt();
        let sphere = instance.world.transform_point3(center).extend(radius * stretch);
        let fades = material.surface.is_none() && instance.tint.w < 1.0;
        let key = BatchKey {
            order: material.rendering_order,
            blended: blended[instance.material as usize] || fades,
            material: instance.material,
            mesh: instance.mesh,
            mirrored: basis.determinant() < 0.0,
        };
        let casts_shadow = material.cast_shadow && !key.blended;
        sphere.is_finite().then_some(Model { sphere, key, instance: index, casts_shadow })
    }));
    models.sort_by_key(|model| model.key);
    models
}

/// What a camera at `eye` sees, with blended models from far to near.
pub(crate) fn seen(models: &[Model], view_projection: Mat4, eye: Vec3) -> Vec<&Model> {
    let frustum = Frustum::new(view_projection);
    let mut seen: Vec<_> = models.iter().filter(|model| frustum.touches(model.sphere)).collect();
    let layer = |model: &Model| (model.key.order, model.key.blended);
    for run in seen.chunk_by_mut(|a, b| layer(a) == layer(b)).filter(|run| run[0].key.blended) {
        let distance = |model: &Model| model.sphere.truncate().distance_squared(eye);
        run.sort_by_cached_key(|model| std::cmp::Reverse(distance(model).to_bits()));
    }
    seen
}

pub(crate) fn casters(models: &[Model], view_projection: Mat4) -> Vec<&Model> {
    let frustum = Frustum::new(view_projection);
    models.iter().filter(|model| model.casts_shadow && frustum.touches(model.sphere)).collect()
}

/// Six planes that face inwards, as the rows of two matrices.
pub(crate) struct Frustum([Mat4; 2]);

impl Frustum {
    pub fn new(view_projection: Mat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| view_projection.row(row));
        let planes = |planes: [Vec4; 4]| {
            let [a, b, c, d] = planes.map(|plane| plane / plane.truncate().length());
            Mat4::from_cols(a, b, c, d).transpose()
        };
        Self([planes([w + x, w - x, w + y, w - y]), planes([z, w - z, z, z])])
    }

    pub fn touches(&self, sphere: Vec4) -> bool {
        self.0.iter().all(|planes| (*planes * sphere.with_w(1.0)).cmpge(Vec4::splat(-sphere.w)).all())
    }
}
