//! What a scene is seen through and in: its cameras, lights, sky and look.

use std::sync::Arc;

use glam::{Vec2, Vec4, Vec4Swizzles};
use lindwurm_assets::{Bitmap, Image};
use lindwurm_base::{Name, native};
use lindwurm_frame::{Camera, Fog, Inputs, Layers, Light, LightKind, Output, Projection, Sky};
use lindwurm_program::{Program, TICKS_PER_SECOND, Value};
use lindwurm_runtime::{ObjectId, World, columns};

use super::{Canvas, Scenery};

columns! {
    struct SceneColumns for Scene { background: Vec4, ambient: Vec4, fog: Vec2 }
    struct CameraColumns for Camera {
        projection: Option<Name>, fov: f32, height: f32, pixels_per_metre: f32, near: f32, far: f32, viewport: Vec4,
        target: ObjectId, window: ObjectId, layers: Value,
    }
    struct LightColumns for Light { color: Vec4, intensity: f32, shadows: bool }
    struct SunColumns for DirectionalLight { shadow_distance: f32 }
    struct PointColumns for PointLight { range: f32 }
    struct SpotColumns for SpotLight { range: f32, angle: f32, softness: f32 }
    struct SkyColumns for Sky {
        map: ObjectId, zenith_color: Vec4, ground_color: Value, brightness: f32, sun_size: f32, clouds: f32,
    }
    struct PassColumns for RenderPass { parameters: Value, textures: Value }
}

#[derive(Clone, Copy)]
pub(super) struct Columns {
    scene: SceneColumns,
    camera: CameraColumns,
    light: (LightColumns, SunColumns, PointColumns, SpotColumns),
    sky: SkyColumns,
    pass: PassColumns,
}

impl Columns {
    pub fn bind(program: &Program) -> Self {
        Self {
            scene: SceneColumns::bind(program),
            camera: CameraColumns::bind(program),
            light: (
                LightColumns::bind(program),
                SunColumns::bind(program),
                PointColumns::bind(program),
                SpotColumns::bind(program),
            ),
            sky: SkyColumns::bind(program),
            pass: PassColumns::bind(program),
        }
    }
}

impl Scenery {
    /// As if it drew into a window.
    pub fn camera(&self, world: &World, id: ObjectId) -> Camera {
        let columns = self.setting.camera;
        let (height, pixels_per_metre) = (world.get(id, columns.height), world.get(id, columns.pixels_per_metre));
        let projections = [Projection::Perspective, Projection::Orthographic { height, pixels_per_metre }];
        let window = world.name(world.get(id, columns.window)).filter(|name| name.bare() != "window");
        let layers = world.value(id, columns.layers);
        Camera {
            world: world.matrix(id),
            projection: crate::fields::variant(world, id, columns.projection, &projections),
            fov: world.get(id, columns.fov),
            near: world.get(id, columns.near),
            far: world.get(id, columns.far),
            viewport: world.get(id, columns.viewport),
            output: window.map_or(Output::Screen, Output::Window),
            layers: Layers::of(layers.items().iter().filter_map(Value::as_float).map(|layer| layer as i64)),
        }
    }
}

impl Canvas<'_> {
    fn shown(&self, class: Name) -> Vec<ObjectId> {
        self.world.all(class).into_iter().filter(|&id| self.is_visible(id)).collect()
    }

    pub(super) fn setting(&mut self) {
        let (world, scene, columns) = (self.world, self.world.scene(), self.scenery.setting);
        self.frame.background = world.get(scene, columns.scene.background);
        self.frame.ambient = world.get(scene, columns.scene.ambient);
        let fog = world.get(scene, columns.scene.fog);
        self.frame.fog = (fog != Vec2::ZERO).then_some(Fog { start: fog.x, end: fog.y });
        self.frame.time = world.tick() as f32 / TICKS_PER_SECOND as f32;
        self.cameras();
        for id in self.shown(native!("Light")) {
            self.frame.lights.push(self.light(id));
        }
        self.frame.sky = self.shown(native!("Sky")).first().map(|&id| self.sky(id));
        self.frame.look = self.look();
        for id in world.each(native!("RenderPass")) {
            let (mut inputs, kinds) =
                (Inputs::default(), [native!("ScreenPass"), native!("ScenePass"), native!("ShadowPass")]);
            let base = kinds.into_iter().find(|&kind| world.is_a(id, kind)).unwrap_or(native!("RenderPass"));
            self.gather(
                id,
                &[columns.pass.parameters, columns.pass.textures].map(|map| world.value(id, map)),
                base,
                &mut inputs,
            );
            self.frame.pass_inputs.extend(world.name(id).map(|name| (name, inputs)));
        }
    }

    fn cameras(&mut self) {
        let (world, mut targets) = (self.world, Vec::new());
        for id in self.shown(native!("Camera")) {
            let (mut camera, target) =
                (self.scenery.camera(world, id), world.get(id, self.scenery.setting.camera.target));
            if world.is_live(target) {
                targets.extend((!targets.contains(&target)).then_some(target));
                camera.output = Output::Texture(targets.iter().take_while(|&&known| known != target).count() as u32);
            }
            self.frame.cameras.push(camera);
        }
        let (stand_ins, columns) = (&mut self.scenery.stand_ins, self.scenery.texture);
        let size_of =
            |id| world.get(id, columns.size).xy().clamp(glam::IVec2::ONE, glam::IVec2::splat(8192)).as_uvec2();
        stand_ins.retain(|&id, bitmap| targets.contains(&id) && bitmap.size().truncate() == size_of(id));
        for id in targets {
            let black = || Arc::new(Bitmap::from(Image::filled(size_of(id).x, size_of(id).y, [0, 0, 0, u8::MAX])));
            self.frame.camera_textures.push((stand_ins.entry(id).or_insert_with(black).clone(), size_of(id)));
        }
    }

    fn light(&self, id: ObjectId) -> Light {
        let (world, (light, sun, point, spot)) = (self.world, self.scenery.setting.light);
        let kind = if world.is_a(id, native!("SpotLight")) {
            let (range, angle, softness) =
                (world.get(id, spot.range), world.get(id, spot.angle), world.get(id, spot.softness));
            LightKind::Spot { range, angle, softness }
        } else if world.is_a(id, native!("PointLight")) {
            LightKind::Point { range: world.get(id, point.range) }
        } else {
            let is_sun = world.is_a(id, native!("DirectionalLight"));
            LightKind::Directional { shadow_distance: if is_sun { world.get(id, sun.shadow_distance) } else { 60.0 } }
        };
        let (color, intensity) = (world.get(id, light.color), world.get(id, light.intensity));
        Light { world: world.matrix(id), kind, color, intensity, shadows: world.get(id, light.shadows) }
    }

    fn sky(&self, id: ObjectId) -> Sky {
        let (world, columns) = (self.world, self.scenery.setting.sky);
        let ground = world.value(id, columns.ground_color);
        Sky {
            map: self.scenery.map(world, self.assets, world.get(id, columns.map)),
            zenith_color: world.get(id, columns.zenith_color),
            ground_color: if let Value::Vector(color) = ground { color.into() } else { self.frame.background },
            brightness: world.get(id, columns.brightness),
            sun_size: world.get(id, columns.sun_size),
            clouds: world.get(id, columns.clouds),
        }
    }

    /// With no Look in the scene, the class's defaults.
    fn look(&self) -> Inputs {
        let mut inputs = Inputs::default();
        match self.shown(native!("Look")).first() {
            Some(&id) => self.gather(id, &[], native!("Entity"), &mut inputs),
            None => {
                let fields = self.world.program().class(native!("Look")).into_iter().flat_map(|class| &class.fields);
                fields.for_each(|field| self.give(Name::new(field.key.bare()), &field.ty, &field.default, &mut inputs));
            }
        }
        inputs
    }
}
