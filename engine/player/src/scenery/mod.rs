//! Describes the world's cameras, lights and models as a frame.

mod canvas;

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use lindwurm_assets::{Image, Mesh, Texels};
use lindwurm_base::{Name, name, native};
use lindwurm_driver::Assets;
use lindwurm_frame::{Blend, BlendFactor, Camera, Fog, Frame, Instance, Light, LightKind, Material, Shading, Surface};
use lindwurm_program::{Program, Reference, TICKS_PER_SECOND, Value};
use lindwurm_runtime::{ObjectId, World, columns};
use rustc_hash::FxHashMap;

use crate::fields::{file_of, variant};
use crate::worlds::Worlds;
pub(crate) use canvas::Canvas;

columns! {
    struct SceneColumns for Scene { background: Vec4, ambient: Vec4, fog: Vec2 }
    struct EntityColumns for Entity { visible: bool }
    struct ModelColumns for Model { mesh: ObjectId, material: ObjectId, tint: Vec4 }

    struct TextureColumns for Texture { file: Value }
    struct CameraColumns for Camera { fov: f32, near: f32, far: f32, viewport: Vec4 }
    struct LightColumns for Light { color: Vec4, intensity: f32, shadows: bool }
    struct SunColumns for DirectionalLight { shadow_distance: f32 }
    struct PointColumns for PointLight { range: f32 }
    struct SpotColumns for SpotLight { range: f32, angle: f32, softness: f32 }
    struct MaterialColumns for Material {
        shading: Option<Name>, diffuse_color: Vec4, specular_color: Vec4, ambient_color: Vec4, emissive_color: Vec4,
        shine: f32, metallic: f32, roughness: f32, diffuse_map: ObjectId, map_repeat: Vec2, transparency: f32,
        cast_shadow: bool, receive_shadow: bool, backface_culling: bool, rendering_order: i64,
    }
    struct SurfaceColumns for Surface {
        program: Value, images: Value, blend_func: Value, depth_test: bool, depth_writes: bool, color_writes: bool,
        backfacing: bool,
    }
}

pub(crate) struct Scenery {
    scene: SceneColumns,
    entity: EntityColumns,
    model: ModelColumns,

    texture: TextureColumns,
    camera: CameraColumns,
    light: (LightColumns, SunColumns, PointColumns, SpotColumns),
    material: MaterialColumns,
    surface: SurfaceColumns,

    /// The entity of each of the frame's instances.
    owners: Vec<ObjectId>,
    worlds: Option<Worlds>,
}

impl Scenery {
    pub fn new(program: &Program) -> Self {
        Self {
            scene: SceneColumns::bind(program),
            entity: EntityColumns::bind(program),
            model: ModelColumns::bind(program),

            texture: TextureColumns::bind(program),
            camera: CameraColumns::bind(program),
            light: (
                LightColumns::bind(program),
                SunColumns::bind(program),
                PointColumns::bind(program),
                SpotColumns::bind(program),
            ),
            material: MaterialColumns::bind(program),
            surface: SurfaceColumns::bind(program),

            owners: Vec::new(),
            worlds: Some(Worlds::new(program)),
        }
    }

    /// Whether no entity at or above the object is hidden.
    pub fn is_visible(&self, world: &World, id: ObjectId) -> bool {
        world.entity_chain(id).all(|entity| world.get(entity, self.entity.visible))
    }

    pub fn fill(&mut self, frame: &mut Frame, world: &World, assets: &Assets) {
        let (scene, camera) = (world.scene(), self.camera);
        (frame.background, frame.ambient) =
            (world.get(scene, self.scene.background), world.get(scene, self.scene.ambient));
        let fog = world.get(scene, self.scene.fog);
        frame.fog = (fog != Vec2::ZERO).then_some(Fog { color: frame.background, start: fog.x, end: fog.y });
        frame.time = world.tick() as f32 / TICKS_PER_SECOND as f32;
        let shown = |class| world.all(class).into_iter().filter(|&id| self.is_visible(world, id));
        frame.cameras.extend(shown(native!("Camera")).map(|id| Camera {
            world: world.matrix(id),
            fov: world.get(id, camera.fov),
            near: world.get(id, camera.near),
            far: world.get(id, camera.far),
            viewport: world.get(id, camera.viewport),
        }));
        frame.lights.extend(shown(native!("Light")).map(|id| self.light(world, id)));

        let (mut meshes, mut materials) = (FxHashMap::default(), FxHashMap::default());
        self.owners.clear();
        for model in world.each(native!("Model")) {
            let (owner, mesh, material) =
                (world.parent(model), world.get(model, self.model.mesh), world.get(model, self.model.material));
            if !self.is_visible(world, owner) {
                continue;
            }
            let Some(mesh) =
                *meshes.entry(mesh).or_insert_with(|| Some(added(&mut frame.meshes, self.mesh(world, assets, mesh)?)))
            else {
                continue;
            };
            let material = *materials
                .entry(material)
                .or_insert_with(|| added(&mut frame.materials, self.material(world, assets, material)));
            frame.instances.push(Instance {
                world: world.matrix(owner),
                tint: world.get(model, self.model.tint),
                mesh,
                material,
            });
            self.owners.push(owner);
            if let Some(worlds) = &mut self.worlds {
                worlds.pose(world, assets, model, &frame.meshes[mesh as usize], &mut Vec::new());
            }
        }
        if let Some(mut worlds) = self.worlds.take() {
            worlds.draw(&mut Canvas { frame, world, assets, scenery: self });
            self.worlds = Some(worlds);
        }
    }

    fn light(&self, world: &World, id: ObjectId) -> Light {
        let (light, sun, point, spot) = self.light;
        let kind = if world.is_a(id, native!("SpotLight")) {
            LightKind::Spot {
                range: world.get(id, spot.range),
                angle: world.get(id, spot.angle),
                softness: world.get(id, spot.softness),
            }
        } else if world.is_a(id, native!("PointLight")) {
            LightKind::Point { range: world.get(id, point.range) }
        } else {
            let is_sun = world.is_a(id, native!("DirectionalLight"));
            LightKind::Directional { shadow_distance: if is_sun { world.get(id, sun.shadow_distance) } else { 60.0 } }
        };
        Light {
            world: world.matrix(id),
            kind,
            color: world.get(id, light.color),
            intensity: world.get(id, light.intensity),
            shadows: world.get(id, light.shadows),
        }
    }

    fn mesh(&mut self, world: &World, assets: &Assets, id: ObjectId) -> Option<Arc<Mesh>> {
        assets.mesh(world.program(), world.name(id)?)
    }

    fn image(&self, world: &World, assets: &Assets, id: ObjectId) -> Option<Arc<Image>> {
        let bitmap = assets.bitmap(world.is_live(id).then(|| file_of(world, id, self.texture.file))??)?;
        let Texels::Bytes(pixels) = bitmap.texels() else { return None };
        Image::from_pixels(bitmap.size().x, bitmap.size().y, pixels.clone()).ok().map(Arc::new)
    }

    fn material(&self, world: &World, assets: &Assets, id: ObjectId) -> Material {
        if !world.is_live(id) {
            return Material::default();
        }
        let columns = self.material;
        Material {
            shading: variant(world, id, columns.shading, &Shading::ALL),
            diffuse_color: world.get(id, columns.diffuse_color),
            specular_color: world.get(id, columns.specular_color),
            ambient_color: world.get(id, columns.ambient_color),
            emissive_color: world.get(id, columns.emissive_color),
            shine: world.get(id, columns.shine),
            metallic: world.get(id, columns.metallic),
            roughness: world.get(id, columns.roughness),
            diffuse_map: self.image(world, assets, world.get(id, columns.diffuse_map)),
            map_repeat: world.get(id, columns.map_repeat),
            transparency: world.get(id, columns.transparency),
            cast_shadow: world.get(id, columns.cast_shadow),
            receive_shadow: world.get(id, columns.receive_shadow),
            backface_culling: world.get(id, columns.backface_culling),
            rendering_order: world.get(id, columns.rendering_order).clamp(i32::MIN.into(), i32::MAX.into()) as i32,
            surface: world.is_a(id, native!("Surface")).then(|| self.surface(world, assets, id)).flatten(),
        }
    }

    fn surface(&self, world: &World, assets: &Assets, id: ObjectId) -> Option<Surface> {
        let (columns, blend) = (self.surface, world.value(id, self.surface.blend_func));
        let factors = world.program().item(native!("BlendFactor"))?.words();
        let factor = |member| {
            Some(BlendFactor::ALL[factors.iter().position(|&word| blend.member(member) == Some(&Value::Word(word)))?])
        };
        let Value::Map(images) = world.value(id, columns.images) else { return None };
        let image = |entry: &(Value, Value)| match *entry {
            (Value::Int(unit), Value::Object(Reference::Live(texture))) => {
                Some((u32::try_from(unit).ok()?, self.image(world, assets, ObjectId(texture))?))
            }
            _ => None,
        };
        Some(Surface {
            program: assets.shader(file_of(world, id, columns.program)?)?,
            images: images.iter().filter_map(image).collect(),
            blend: Blend { source: factor(name!("source"))?, destination: factor(name!("destination"))? },
            depth_test: world.get(id, columns.depth_test),
            depth_writes: world.get(id, columns.depth_writes),
            color_writes: world.get(id, columns.color_writes),
            backfacing: world.get(id, columns.backfacing),
        })
    }

    /// The entity whose model's bounding box is nearest under a point of the last frame, given in 0..1.
    pub fn pick(&self, frame: &Frame, point: Vec2, aspect: f32) -> Option<ObjectId> {
        let (origin, direction) = frame.cameras.iter().rev().find_map(|camera| camera.ray(point, aspect))?;
        let distance = |instance: &Instance| {
            let (inverse, bounds) = (instance.world.inverse(), frame.meshes[instance.mesh as usize].bounds());
            let (origin, direction): (Vec3, Vec3) =
                (inverse.transform_point3(origin), inverse.transform_vector3(direction));
            let (a, b) = ((bounds.min - origin) / direction, (bounds.max - origin) / direction);
            Some(a.min(b).max_element()).filter(|&enters| enters >= 0.0 && enters <= a.max(b).min_element())
        };
        let hits = frame
            .instances
            .iter()
            .zip(&self.owners)
            .filter_map(|(instance, &owner)| Some((distance(instance)?, owner)));
        hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, owner)| owner)
    }
}

fn added<T>(table: &mut Vec<T>, entry: T) -> u32 {
    table.push(entry);
    table.len() as u32 - 1
}
