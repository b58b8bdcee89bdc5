//! What a scene is seen through and in: its cameras, lights, sky and look.

use glam::{Affine3A, Vec3};
use lindwurm_base::name;
use lindwurm_frame::{HeightFog, ReflectionProbe};
use std::sync::Arc;

use glam::{UVec2, Vec2, Vec4, Vec4Swizzles};
use lindwurm_assets::{Bitmap, Image};
use lindwurm_base::{Name, native};
use lindwurm_frame::{AntiAliasing, Camera, Fidelity, Fog, Layers, Light, LightKind, Output, Projection, Quality, Sky};
use lindwurm_program::{Program, TICKS_PER_SECOND, Value};
use lindwurm_vm::{Enum, ObjectId, Ref};
use lindwurm_world::{Store, columns};

use super::{Canvas, Scenery};

lindwurm_base::schema_enum! { enum ProjectionKind { Perspective, Orthographic } }
lindwurm_base::schema_enum! { enum GraphicsQuality { Automatic, Low, High } }

columns! {
    struct GameColumns for Game { quality: Enum<GraphicsQuality>, render_scale: f32, anti_aliasing: Enum<AntiAliasing> }
    struct SceneColumns for Scene { background: Vec4, ambient: Vec4, fog: Vec2, height_fog: f32, height_fog_level: f32, height_fog_depth: f32 }
    struct ProbeColumns for ReflectionProbe { size: Vec3, fade: f32, live: bool }
    struct CameraColumns for Camera {
        projection: Enum<ProjectionKind>, fov: f32, height: f32, pixels_per_meter: f32, near: f32, far: f32, viewport: Vec4,
        target: ObjectId, window: ObjectId, layers: Ref,
        detail_error: f32,
    }
    struct LightColumns for Light { color: Vec4, intensity: f32, shadows: bool }
    struct SunColumns for DirectionalLight { shadow_distance: f32, shadow_softness: f32 }
    struct PointColumns for PointLight { range: f32 }
    struct SpotColumns for SpotLight { range: f32, angle: f32, softness: f32 }
    struct FlatLightColumns for Light2D { range: f32, angle: f32, height: f32 }
    struct SkyColumns for Sky {
        map: ObjectId, zenith_color: Vec4, ground_color: Value, brightness: f32, sun_size: f32, clouds: f32,
        illuminates: bool,
    }
    struct PassColumns for RenderPass { parameters: Value, textures: Value }
}

#[derive(Clone, Copy)]
pub(super) struct Columns {
    game: GameColumns,
    scene: SceneColumns,
    camera: CameraColumns,
    light: (LightColumns, SunColumns, PointColumns, SpotColumns, FlatLightColumns),
    sky: SkyColumns,
    probe: ProbeColumns,
    pass: PassColumns,
}

impl Columns {
    pub fn bind(program: &Program) -> Self {
        Self {
            game: GameColumns::bind(program),
            scene: SceneColumns::bind(program),
            camera: CameraColumns::bind(program),
            light: (
                LightColumns::bind(program),
                SunColumns::bind(program),
                PointColumns::bind(program),
                SpotColumns::bind(program),
                FlatLightColumns::bind(program),
            ),
            sky: SkyColumns::bind(program),
            probe: ProbeColumns::bind(program),
            pass: PassColumns::bind(program),
        }
    }
}

impl Scenery {
    pub fn fidelity(&self, store: &Store) -> Fidelity {
        let (game, columns) = (store.game(), self.setting.game);
        let render_scale = store.get(game, columns.render_scale);
        Fidelity {
            quality: match store.word(game, columns.quality) {
                GraphicsQuality::Automatic => None,
                GraphicsQuality::Low => Some(Quality::Low),
                GraphicsQuality::High => Some(Quality::High),
            },
            render_scale: if render_scale.is_nan() { 1.0 } else { render_scale.clamp(0.25, 2.0) },
            anti_aliasing: store.word(game, columns.anti_aliasing),
        }
    }

    /// As if it drew into a window.
    pub fn camera(&self, store: &Store, id: ObjectId) -> Camera {
        let columns = self.setting.camera;
        let (height, pixels_per_meter) = (store.get(id, columns.height), store.get(id, columns.pixels_per_meter));
        let projection = match store.word(id, columns.projection) {
            ProjectionKind::Perspective => Projection::Perspective,
            ProjectionKind::Orthographic => Projection::Orthographic { height, pixels_per_meter },
        };
        let window = store.name(store.get(id, columns.window)).filter(|name| name.bare() != "window");
        let layers = store.get(id, columns.layers);
        let mut matrix = self.motion.matrix(store, id);
        // In 2D everything stands in one plane, the camera too unless someone thinks of moving it.
        let stands_back = if projection == Projection::Perspective { 0.0 } else { 1.0 };
        matrix.translation += matrix.z_axis.normalize_or_zero() * stands_back;
        Camera {
            world: matrix,
            projection,
            fov: store.get(id, columns.fov),
            near: store.get(id, columns.near),
            far: store.get(id, columns.far) + stands_back,
            viewport: if self.sight.camera.is_some_and(|(own, _)| own == id) {
                Vec4::new(0.0, 0.0, 1.0, 1.0)
            } else {
                store.get(id, columns.viewport)
            },
            detail_error: store.get(id, columns.detail_error),
            output: window.map_or(Output::Screen, Output::Window),
            layers: Layers::of(layers.list().into_iter().flat_map(|list| &list.words).map(|&layer| layer as i64)),
        }
    }
}

impl Canvas<'_> {
    /// Visits the visible objects of a class, the oldest first.
    fn in_order(&mut self, class: Name, mut visit: impl FnMut(&mut Self, ObjectId)) {
        let mut sorted = std::mem::take(&mut self.scenery.sorted);
        sorted.extend(self.store.each(class).filter(|&id| self.is_visible(id)));
        sorted.sort_unstable();
        for id in sorted.drain(..) {
            visit(self, id);
        }
        self.scenery.sorted = sorted;
    }

    pub(super) fn first_shown(&self, class: Name) -> Option<ObjectId> {
        self.store.each(class).filter(|&id| self.is_visible(id)).min()
    }

    pub(super) fn setting(&mut self) {
        let (store, scene, columns) = (self.store, self.store.scene(), self.scenery.setting);
        self.frame.background = store.get(scene, columns.scene.background);
        self.frame.ambient = store.get(scene, columns.scene.ambient);
        let fog = store.get(scene, columns.scene.fog);
        self.frame.fog = (fog != Vec2::ZERO).then_some(Fog { start: fog.x, end: fog.y });
        self.frame.time = (self.world.tick() as f32 - self.scenery.motion.lag).max(0.0) / TICKS_PER_SECOND as f32;
        let [density, level, depth] =
            [columns.scene.height_fog, columns.scene.height_fog_level, columns.scene.height_fog_depth]
                .map(|column| store.get(scene, column));
        self.frame.height_fog = (density > 0.0).then_some(HeightFog { density, level, depth });
        self.reflection_probes();
        self.cameras();
        self.in_order(native!("Light"), |canvas, id| canvas.frame.lights.push(canvas.light(id)));
        self.frame.sky = self.first_shown(native!("Sky")).map(|id| self.sky(id));
        self.look();
        for id in store.each(native!("RenderPass")) {
            let (begun, kinds) = (
                self.frame.inputs.begin(),
                [
                    native!("ScreenPass"),
                    native!("ScenePass"),
                    native!("ShadowPass"),
                    native!("DepthPass"),
                    native!("ProbePass"),
                    native!("ComputePass"),
                ],
            );
            let base = kinds.into_iter().find(|&kind| store.is_a(id, kind)).unwrap_or(native!("RenderPass"));
            self.gather(id, &[columns.pass.parameters, columns.pass.textures], base);
            self.frame.pass_inputs.extend(store.name(id).map(|name| (name, self.frame.inputs.finish(begun))));
        }
    }

    fn reflection_probes(&mut self) {
        self.in_order(native!("ReflectionProbe"), |canvas, id| {
            let (store, columns) = (canvas.store, canvas.scenery.setting.probe);
            let world =
                canvas.scenery.motion.matrix(store, id) * Affine3A::from_scale(store.get(id, columns.size) / 2.0);
            let probe =
                ReflectionProbe { world, fade: store.get(id, columns.fade), is_live: store.get(id, columns.live) };
            canvas.frame.reflection_probes.extend((world.is_finite() && world.inverse().is_finite()).then_some(probe));
        });
        let volume = |probe: &ReflectionProbe| probe.world.matrix3.determinant().abs();
        self.frame.reflection_probes.sort_by(|a, b| volume(a).total_cmp(&volume(b)));
    }

    fn cameras(&mut self) {
        self.in_order(native!("Camera"), |canvas, id| {
            let (store, scenery) = (canvas.store, &canvas.scenery);
            if scenery.sight.hidden.contains(&id) {
                return;
            }
            let (camera, target) = (scenery.camera(store, id), store.get(id, scenery.setting.camera.target));
            let output = if store.is_live(target) { canvas.camera_texture(target) } else { camera.output };
            canvas.frame.cameras.push(Camera { output, ..camera });
        });
        if let Some(free) = self.scenery.free_camera {
            self.frame.cameras.retain(|camera| !camera.is_on_screen());
            self.frame.cameras.push(free);
        }
        let drawn = &self.frame.camera_textures;
        self.scenery.stand_ins.retain(|_, bitmap| drawn.iter().any(|(drawn, _)| Arc::ptr_eq(drawn, bitmap)));
    }

    fn camera_texture(&mut self, texture: ObjectId) -> Output {
        let size =
            self.store.get(texture, self.scenery.texture.size).xy().as_uvec2().clamp(UVec2::ONE, UVec2::splat(8192));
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
        let (store, (light, sun, point, spot, flat)) = (self.store, self.scenery.setting.light);
        let kind = if store.is_a(id, native!("SpotLight")) {
            let (range, angle, softness) =
                (store.get(id, spot.range), store.get(id, spot.angle), store.get(id, spot.softness));
            LightKind::Spot { range, angle, softness }
        } else if store.is_a(id, native!("Light2D")) {
            let [range, angle, height] = [flat.range, flat.angle, flat.height].map(|column| store.get(id, column));
            LightKind::Flat { range, angle, height, shadow_row: None }
        } else if store.is_a(id, native!("PointLight")) {
            LightKind::Point { range: store.get(id, point.range) }
        } else {
            let is_sun = store.is_a(id, native!("DirectionalLight"));
            let (shadow_distance, shadow_softness) = if is_sun {
                (store.get(id, sun.shadow_distance), store.get(id, sun.shadow_softness))
            } else {
                (60.0, 0.0)
            };
            LightKind::Directional { shadow_distance, shadow_softness }
        };
        let (color, intensity) = (store.get(id, light.color), store.get(id, light.intensity));
        Light {
            world: self.scenery.motion.matrix(store, id),
            kind,
            color,
            intensity,
            shadows: store.get(id, light.shadows),
        }
    }

    fn sky(&self, id: ObjectId) -> Sky {
        let (store, columns) = (self.store, self.scenery.setting.sky);
        let ground = store.value(id, columns.ground_color);
        Sky {
            map: self.scenery.map(store, self.assets, store.get(id, columns.map)),
            zenith_color: store.get(id, columns.zenith_color),
            ground_color: if let Value::Vector(color) = ground { color.into() } else { self.frame.background },
            brightness: store.get(id, columns.brightness),
            sun_size: store.get(id, columns.sun_size),
            clouds: store.get(id, columns.clouds),
            illuminates: store.get(id, columns.illuminates),
        }
    }

    /// With no PostEffects in the scene, the class's defaults.
    fn look(&mut self) {
        let begun = self.frame.inputs.begin();
        match self.first_shown(native!("PostEffects")) {
            Some(id) => self.gather(id, &[], native!("Entity")),
            None => {
                let fields =
                    self.store.program().class(native!("PostEffects")).into_iter().flat_map(|class| &class.fields);
                for field in fields {
                    self.give(Name::new(field.key.bare()), &field.ty, &field.default);
                }
            }
        }
        // Grading is compiled out of the tone mapping unless it is used.
        let (look, inputs) = ([self.frame.inputs.finish(begun)], &mut self.frame.inputs);
        let neutral = [
            (name!("grade_contrast"), 1.0),
            (name!("grade_saturation"), 1.0),
            (name!("grade_warmth"), 0.0),
            (name!("grade_color"), 1.0),
        ];
        let differs =
            |(name, plain)| inputs.numbers(&look, name).is_some_and(|it| it.values.iter().any(|&value| value != plain));
        let is_graded = neutral.into_iter().any(differs) || inputs.texture(&look, name!("grade_table")).is_some();
        inputs.push_numbers(name!("is_graded"), [f32::from(is_graded)], false);
        self.frame.look = self.frame.inputs.finish(begun);
    }
}
