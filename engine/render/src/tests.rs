//! These draw on a real adapter, and fail without one. Mesa's lavapipe will do.

mod studio;

use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec4, vec3, vec4};
use lindwurm_assets::Shape;
use lindwurm_frame::{Blend, BlendFactor, Camera, Fog, Image, LightKind, Material, PassKind, Shading, Surface};
use lindwurm_ui::{Anchor, Ui, View, ViewKind};

use studio::*;

#[test]
fn colours_come_out_as_authored_and_near_hides_far() {
    let mut studio = Studio::facing(vec3(0.0, 0.0, 5.0));
    studio.add(Shape::Cube, at(2.0, 1.5, 0.0), unlit(vec4(1.0, 0.6, 0.2, 1.0)));
    studio.add(Shape::Sphere, at(0.0, 0.0, 1.0), unlit(GREEN));
    studio.add(Shape::Cube, at(0.0, 0.0, 0.0), unlit(RED));
    studio.add(Shape::Quad, at(-2.0, -1.5, 0.0) * Affine3A::from_scale(vec3(-1.0, 1.0, 1.0)), unlit(RED));
    studio.expect(&[(0.76, 0.24, vec4(1.0, 0.6, 0.2, 1.0)), (0.5, 0.5, GREEN), (0.24, 0.24, BLUE), (0.24, 0.76, RED)]);
    studio.frame.cameras.clear();
    studio.expect(&[(0.5, 0.5, BLUE)]);
}

#[test]
fn phong_follows_its_equation() {
    let (eye, lamp) = (vec3(0.0, 0.0, 4.0), vec3(1.0, 0.5, 2.0));
    let mut studio = Studio::facing(eye);
    let (diffuse_color, specular_color) = (vec4(0.8, 0.5, 0.3, 1.0), vec4(0.4, 0.6, 0.7, 1.0));
    studio.add(
        Shape::Quad,
        scaled(20.0),
        Material { diffuse_color, specular_color, shine: 8.0, ..Material::default() },
    );
    studio.light(SUN, turned(0.0, 50.0)).intensity = 0.5;
    studio.light(LightKind::Point { range: 6.0 }, Affine3A::from_translation(lamp)).intensity = 0.6;
    let picture = studio.picture();
    for (x, y) in [(80, 60), (100, 50), (30, 90)] {
        let point = vec3(x as f32 - 79.5, 59.5 - y as f32, 0.0) / 60.0 * 4.0 * 30_f32.to_radians().tan();
        let lit = |to_light: Vec3| {
            let mirrored = (-to_light).reflect(Vec3::Z).dot((eye - point).normalize()).max(0.0);
            linear(diffuse_color) * to_light.z + linear(specular_color) * mirrored.powf(8.0)
        };
        let falloff = (1.0 - lamp.distance_squared(point) / 36.0).powi(2);
        let wanted = linear(studio.frame.ambient) * linear(diffuse_color)
            + lit(turned(0.0, 50.0).transform_vector3(Vec3::Z)) * 0.5
            + lit((lamp - point).normalize()) * 0.6 * falloff;
        let found = linear(Vec4::from(picture.at(x, y).map(f32::from)) / 255.0);
        assert!(found.abs_diff_eq(wanted, 0.012), "{found} is not {wanted}");
    }
}

#[test]
fn every_kind_of_light_casts_shadows() {
    let spot = LightKind::Spot { range: 60.0, angle: 120.0, softness: 0.2 };
    for (kind, shading) in
        [(SUN, Shading::Phong), (LightKind::Point { range: 60.0 }, Shading::Pbr), (spot, Shading::Phong)]
    {
        let mut studio = Studio::facing(Vec3::ZERO);
        studio.frame.cameras[0].world = at(0.0, 10.0, 0.0) * turned(-90.0, 0.0);
        studio.light(kind, at(12.0, 15.0, 0.0) * turned(-45.0, 90.0)).shadows = true;
        studio.add(Shape::Plane, scaled(30.0), Material { shading, ..Material::default() });
        studio.add(Shape::Cube, at(0.0, 3.0, 0.0) * scaled(1.5), Material::default());
        let contrast = |picture: Image| i32::from(picture.at(111, 60)[0]) - i32::from(picture.at(49, 60)[0]);
        assert!(contrast(studio.picture()) > 100, "{kind:?}");
        studio.frame.materials[1].cast_shadow = false;
        assert!(contrast(studio.picture()) < 50, "{kind:?}");
    }
}

#[test]
fn glass_is_drawn_from_far_to_near() {
    let mut studio = Studio::facing(vec3(0.0, 0.0, 5.0));
    studio.add(Shape::Quad, at(0.0, 0.0, 2.0), Material { transparency: 0.5, ..unlit(GREEN) });
    studio.add(Shape::Quad, at(0.0, 0.0, 1.0), unlit(RED));
    studio.frame.instances[1].tint.w = 0.5;
    studio.expect(&[(0.5, 0.5, vec4(0.537, 0.735, 0.537, 1.0))]);
}

#[test]
fn each_camera_has_its_viewport_and_fog_hides_the_distance() {
    let mut studio = Studio::facing(vec3(0.0, 0.0, 3.0));
    let inset = |x, viewport| Camera { world: at(x, 0.0, 3.0), viewport, ..Camera::default() };
    studio.frame.cameras.extend([inset(100.0, vec4(0.7, 0.0, 0.3, 0.3)), inset(200.0, vec4(0.5, 0.5, 0.2, 0.2))]);
    studio.add(Shape::Cube, at(0.0, 0.0, 0.0), unlit(RED));
    studio.add(Shape::Cube, at(100.0, 0.0, 0.0), unlit(GREEN));
    studio.expect(&[(0.45, 0.45, RED), (0.85, 0.15, GREEN), (0.55, 0.55, BLUE)]);
    studio.frame.fog = Some(Fog { color: Vec4::ONE, start: 1.0, end: 2.0 });
    studio.expect(&[(0.45, 0.45, Vec4::ONE)]);
}

#[test]
fn a_texture_stands_upright_and_a_new_one_replaces_it() {
    let mut studio = Studio::facing(vec3(0.0, 0.0, 5.0));
    let pixels = (0..256).map(|at| if at % 16 < 8 && at < 128 { [255, 0, 0, 255] } else { [0, 255, 0, 255] });
    let diffuse_map = Some(Arc::new(Image::from_pixels(16, 16, pixels.collect()).unwrap()));
    studio.add(Shape::Quad, scaled(4.0), Material { diffuse_map, ..unlit(Vec4::ONE) });
    studio.expect(&[(0.37, 0.33, RED), (0.63, 0.33, GREEN), (0.37, 0.67, GREEN)]);
    studio.frame.materials[0].diffuse_map = Some(Arc::new(Image::filled(3, 5, [255, 0, 0, 255])));
    studio.expect(&[(0.63, 0.67, RED)]);
}

#[test]
fn a_legacy_surface_shares_depth_and_colour_with_the_rest() {
    let text = "attribute vec4 in_TexCoord; varying vec2 At; uniform mat4 in_ModelViewProjectionMatrix;
        void main() { At = in_TexCoord.xy; gl_Position = in_ModelViewProjectionMatrix * in_Vertex; }
        /*FRAGMENT_PROGRAM*/
        varying vec2 At; uniform sampler2D Texture1; uniform float Half = 0.5;
        void main() { gl_FragColor = vec4(texture2D(Texture1, At).grb * Half, 1.0 + 0.0 * ENGINE_TIME); }";
    let images = vec![(1, Arc::new(Image::filled(1, 1, [204, 0, 0, 255])))];
    let surface = Some(Surface { images, ..Surface::new(program("old.sp", text)) });
    let mut studio = Studio::facing(vec3(0.0, 0.0, 3.0));
    studio.add(Shape::Cube, scaled(2.0), Material { surface, ..Material::default() });
    studio.add(Shape::Quad, at(0.6, 0.0, 1.1), unlit(RED));
    studio.add(Shape::Quad, at(-0.6, 0.0, 0.9), unlit(RED));
    studio.expect(&[(0.35, 0.5, vec4(0.0, 0.4, 0.0, 1.0)), (0.65, 0.5, RED)]);
    for (source, destination) in BlendFactor::ALL.into_iter().zip(BlendFactor::ALL.into_iter().rev()) {
        studio.frame.materials[0].surface.as_mut().unwrap().blend = Blend { source, destination };
        studio.picture();
    }
}

#[test]
fn a_game_adds_an_effect_and_a_refused_one_leaves_the_last_picture() {
    let mut studio = Studio::facing(vec3(0.0, 0.0, 5.0));
    let effect = |result: &str| {
        let text = format!("#include \"builtin/shaders/screen.wgsl\"\n{result}");
        let mut pass = default_passes().into_iter().find(|pass| matches!(pass.kind, PassKind::Screen { .. })).unwrap();
        (pass.name, pass.order, pass.writes) = (lindwurm_base::Name::new("effect"), 100, Some(pass.reads()[0]));
        lindwurm_frame::Pass { program: program("effect.wgsl", &text), ..pass }
    };
    let swap = "@fragment fn fragment(pixel: Pixel) -> @location(0) vec4f { return read(texture0, pixel.uv).bgra; }";
    studio.graph = graph_with([effect(swap)]);
    studio.expect(&[(0.5, 0.5, RED)]);

    // Nothing gives this constant a value, which only the device notices.
    studio.graph = graph_with([effect(&format!("override GAIN: f32;\n{}", swap.replace(".bgra", " * GAIN")))]);
    let picture = studio.renderer.picture(&studio.frame, &studio.graph, 8, 8).unwrap();
    assert_eq!(picture.at(4, 4), [255, 0, 0, 255]);
    assert!(studio.renderer.take_problems()[0].contains("effect.wgsl"));
}

#[test]
fn like_models_share_a_draw_and_unseen_ones_are_culled() {
    let mut studio = Studio::facing(vec3(0.0, 0.0, 50.0));
    studio.add(Shape::Cube, at(0.0, 0.0, 0.0), unlit(RED));
    let cube = studio.frame.instances[0];
    let row = |z| (0..999).map(move |x| lindwurm_frame::Instance { world: at(x as f32 / 100.0, 0.0, z), ..cube });
    studio.frame.instances.extend(row(0.0).chain(row(60.0)));
    studio.picture();
    assert_eq!(studio.renderer.statistics(), crate::Statistics { draw_calls: 3, instances: 1000 });
}

#[test]
fn senseless_numbers_are_no_error() {
    let mut studio = Studio::facing(vec3(0.0, 0.0, 5.0));
    for number in [f32::NAN, f32::INFINITY, f32::MAX, -1.0, 0.0] {
        let (world, all) = (Affine3A::from_scale(Vec3::splat(number)), Vec4::splat(number));
        studio.add(Shape::Cube, world, Material { diffuse_color: all, shine: number, ..Material::default() });
        let odd = Camera { fov: number, near: number, far: number, ..Camera::default() };
        studio.frame.cameras.extend([odd, Camera { viewport: all, ..odd }, Camera { world, ..Camera::default() }]);
        studio.light(LightKind::Directional { shadow_distance: number }, world).shadows = true;
        studio.light(LightKind::Spot { range: number, angle: number, softness: number }, scaled(1.0)).shadows = true;
        studio.frame.background = all;
        studio.picture();
    }
    assert!(studio.renderer.picture(&studio.frame, &studio.graph, 0, u32::MAX).is_err());
}

/// Run with `--ignored --nocapture`. It prints frame times, and leaves a picture in the temporary folder.
#[test]
#[ignore = "a measurement"]
fn measure_a_typical_scene() {
    let mut studio = Studio::facing(Vec3::ZERO);
    (studio.frame.background, studio.frame.ambient) = (vec4(0.53, 0.7, 0.9, 1.0), vec4(0.42, 0.45, 0.52, 1.0));
    studio.frame.cameras[0].world = at(0.0, 3.5, 7.0) * turned(-20.0, 0.0);
    studio.light(SUN, turned(-50.0, 50.0)).shadows = true;
    studio.add(
        Shape::Plane,
        scaled(60.0),
        Material { diffuse_color: vec4(0.4, 0.6, 0.35, 1.0), ..Material::default() },
    );
    for (index, shape) in (0..42_u8).zip(Shape::ALL.into_iter().cycle()) {
        let (x, z) = (f32::from(index % 7), f32::from(index / 7));
        let shading = if index / 7 == 1 { Shading::Pbr } else { Shading::Phong };
        let diffuse_color = vec4(0.95 - x * 0.1, 0.3 + z * 0.1, 0.2 + x * 0.12, 1.0);
        let world =
            at(x * 1.7 - 5.1, 0.1 - shape.mesh().bounds().min.y - 0.09, 1.0 - z * z - 2.0 * z) * turned(0.0, 20.0);
        studio.add(
            shape,
            world,
            Material { shading, diffuse_color, metallic: x % 2.0, roughness: 0.35, ..Material::default() },
        );
    }
    let children =
        vec![View::new(ViewKind::Label, 0, "Best time 12.4 s"), View::new(ViewKind::Button, 0, "Play again")];
    let panel = View { anchor: Anchor::BottomRight, children, ..View::new(ViewKind::Panel, 0, "You win") };
    let mut ui = Ui::default();
    ui.update(&[View::new(ViewKind::Label, 0, "Score 50"), View::new(ViewKind::Label, 0, "Lives 3"), panel], 960, 540);
    ui.draw(None, &mut studio.frame.interface);
    let picture = studio.time("43 models with shadows");
    std::fs::write(std::env::temp_dir().join("lindwurm-scene.png"), picture.to_png().unwrap()).unwrap();
    studio.frame.lights[0].shadows = false;
    studio.time("without shadows");
    for index in 0..24_u8 {
        studio.light(LightKind::Point { range: 4.0 }, at(f32::from(index % 6) * 2.0 - 5.0, 1.0, -f32::from(index)));
    }
    studio.time("and with 24 lamps");
    studio.frame.cameras.clear();
    studio.time("no camera");
}
