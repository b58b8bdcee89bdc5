//! What a scene is seen through and in: its cameras, lights, sky and look.

use std::sync::Arc;

use glam::{UVec2, Vec2, Vec4, Vec4Swizzles};
use lindwurm_assets::{Bitmap, Image};
use lindwurm_base::{Name, native};
use lindwurm_frame::{Camera, Fog, Layers, Light, LightKind, Output, Projection, Sky};
use lindwurm_program::{Program, TICKS_PER_SECOND, Value};
use lindwurm_runtime::{ObjectId, Ref, World, columns};

use super::{Canvas, Scenery};

columns! {
    struct SceneColumns for Scene { background: Vec4, ambient: Vec4, fog: Vec2 }
    struct CameraColumns for Camera {
        projection: Option<Name>, fov: f32, height: f32, pixels_per_meter: f32, near: f32, far: f32, viewport: Vec4,
        target: ObjectId, window: ObjectId, layers: Ref,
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
        let (height, pixels_per_meter) = (world.get(id, columns.height), world.get(id, columns.pixels_per_meter));
        let projections = [Projection::Perspective, Projection::Orthographic { height, pixels_per_meter }];
        let window = world.name(world.get(id, columns.window)).filter(|name| name.bare() != "window");
        let layers = world.get(id, columns.layers);
        let (mut matrix, projection) =
            (world.matrix(id), crate::fields::variant(world, id, columns.projection, &projections));
        // In 2D everything stands in one plane, the camera too unless someone thinks of moving it.
        let stands_back = if projection == Projection::Perspective { 0.0 } else { 1.0 };
        matrix.translation += matrix.z_axis.normalize_or_zero() * stands_back;
        Camera {
            world: matrix,
            projection,
            fov: world.get(id, columns.fov),
            near: world.get(id, columns.near),
            far: world.get(id, columns.far) + stands_back,
            viewport: world.get(id, columns.viewport),
            output: window.map_or(Output::Screen, Output::Window),
            layers: Layers::of(layers.list().into_iter().flat_map(|list| &list.words).map(|&layer| layer as i64)),
        }
    }
}

impl Canvas<'_> {
    /// Visits the visible objects of a class, the oldest first.
    fn in_order(&mut self, class: Name, mut visit: impl FnMut(&mut Self, ObjectId)) {
        let mut sorted = std::mem::take(&mut self.scenery.sorted);
        sorted.extend(self.world.each(class).filter(|&id| self.is_visible(id)));
        sorted.sort_unstable();
        sorted.drain(..).for_each(|id| visit(self, id));
        self.scenery.sorted = sorted;
    }

    fn first_shown(&self, class: Name) -> Option<ObjectId> {
        self.world.each(class).filter(|&id| self.is_visible(id)).min()
    }

    pub(super) fn setting(&mut self) {
        let (world, scene, columns) = (self.world, self.world.scene(), self.scenery.setting);
        self.frame.background = world.get(scene, columns.scene.background);
        self.frame.ambient = world.get(scene, columns.scene.ambient);
        let fog = world.get(scene, columns.scene.fog);
        self.frame.fog = (fog != Vec2::ZERO).then_some(Fog { start: fog.x, end: fog.y });
        self.frame.time = world.tick() as f32 / TICKS_PER_SECOND as f32;
        self.cameras();
        self.in_order(native!("Light"), |canvas, id| canvas.frame.lights.push(canvas.light(id)));
        self.frame.sky = self.first_shown(native!("Sky")).map(|id| self.sky(id));
        self.look();
        for id in world.each(native!("RenderPass")) {
            let (begun, kinds) =
                (self.frame.inputs.begin(), [native!("ScreenPass"), native!("ScenePass"), native!("ShadowPass")]);
            let base = kinds.into_iter().find(|&kind| world.is_a(id, kind)).unwrap_or(native!("RenderPass"));
            self.gather(id, &[columns.pass.parameters, columns.pass.textures], base);
            self.frame.pass_inputs.extend(world.name(id).map(|name| (name, self.frame.inputs.finish(begun))));
        }
    }

    fn cameras(&mut self) {
        self.in_order(native!("Camera"), |canvas, id| {
            let (world, scenery) = (canvas.world, &canvas.scenery);
            let (camera, target) = (scenery.camera(world, id), world.get(id, scenery.setting.camera.target));
            let output = if world.is_live(target) { canvas.camera_texture(target) } else { camera.output };
            canvas.frame.cameras.push(Camera { output, ..camera });
        });
        let drawn = &self.frame.camera_textures;
        self.scenery.stand_ins.retain(|_, bitmap| drawn.iter().any(|(drawn, _)| Arc::ptr_eq(drawn, bitmap)));
    }

    fn camera_texture(&mut self, texture: ObjectId) -> Output {
        let size =
            self.world.get(texture, self.scenery.texture.size).xy().as_uvec2().clamp(UVec2::ONE, UVec2::splat(8192));
        let black = || Arc::new(Bitmap::from(Image::filled(size.x, size.y, [0, 0, 0, u8::MAX])));
        let (stand_in, all) =
            (self.scenery.stand_ins.entry(texture).or_insert_with(black), &mut self.frame.camera_textures);
        if stand_in.size().truncate() != size {
            *stand_in = black();
        }
        let number = all.iter().take_while(|(known, _)| !Arc::ptr_eq(known, stand_in)).count();
        all.extend((number == all.len()).then(|| (stand_in.clone(), size)));
        Output::Texture(number as u32)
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

    /// With no PostEffects in the scene, the class's defaults.
    fn look(&mut self) {
        let begun = self.frame.inputs.begin();
        match self.first_shown(native!("PostEffects")) {
            Some(id) => self.gather(id, &[], native!("Entity")),
            None => {
                let fields =
                    self.world.program().class(native!("PostEffects")).into_iter().flat_map(|class| &class.fields);
                fields.for_each(|field| self.give(Name::new(field.key.bare()), &field.ty, &field.default));
            }
        }
        self.frame.look = self.frame.inputs.finish(begun);
    }
}
