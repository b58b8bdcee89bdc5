//! The benchmarks' scenes in native Rust. It prints median milliseconds.
//!
//! `tick BLOCKS` turns the crates of the large world and brings their world matrices up to date.
//! `frame CUBES still|moving plain|shadow` draws at 1280 by 720, and tells the CPU time, then the whole time.
//! `sprites COUNT` does the same for sprites that move.
//! `characters COUNT FILE CLIP` does it for copies of a glTF scene that play the clip with this number.

use std::time::Instant;

use bevy::app::PluginsState;
use bevy::camera::RenderTarget;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::light::{CascadeShadowConfigBuilder, DirectionalLightShadowMap};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::{Extent3d, PollType, TextureDimension, TextureFormat};
use bevy::render::renderer::RenderDevice;

#[derive(Component)]
struct Spin(f32);

fn spin(mut crates: Query<(&mut Transform, &Spin)>) {
    for (mut transform, spin) in &mut crates {
        transform.rotate_y((spin.0 / 60.0).to_radians());
    }
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2] * 1000.0
}

/// The seconds that the main thread and Bevy's pools have run. The software adapter's own threads do not count.
fn cpu_time() -> f64 {
    let threads = std::fs::read_dir("/proc/self/task").unwrap().map(|entry| entry.unwrap().path());
    let read = |path: std::path::PathBuf| std::fs::read_to_string(path).unwrap();
    let own = threads.filter(|it| it.ends_with(std::process::id().to_string()) || read(it.join("comm")).contains(" T"));
    own.map(|it| read(it.join("schedstat")).split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9).sum()
}

fn ready(app: &mut App) {
    while app.plugins_state() == PluginsState::Adding {
        bevy::tasks::tick_global_task_pools_on_main_thread();
    }
    app.finish();
    app.cleanup();
}

fn tick(blocks: usize) {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin)).add_systems(Update, spin);
    for block in 0..blocks {
        app.world_mut().spawn(Transform::default()).with_children(|parent| {
            for n in 0..101 {
                parent.spawn((Transform::from_xyz(n as f32, block as f32, 0.0), Spin(n as f32 + 1.0)));
            }
        });
    }
    ready(&mut app);
    let timed = |_| {
        let began = Instant::now();
        app.update();
        began.elapsed().as_secs_f64()
    };
    println!("{}", median((0..200).map(timed).collect()));
}

fn drawing_app() -> App {
    let mut app = App::new();
    let files = AssetPlugin { unapproved_path_mode: bevy::asset::UnapprovedPathMode::Allow, ..default() };
    let windowless =
        WindowPlugin { primary_window: None, exit_condition: bevy::window::ExitCondition::DontExit, ..default() };
    let render = RenderPlugin { synchronous_pipeline_compilation: true, ..default() };
    app.add_plugins(DefaultPlugins.set(windowless).set(render).set(files).disable::<PipelinedRenderingPlugin>());
    app
}

fn target(world: &mut World) -> RenderTarget {
    let picture = Image::new_target_texture(1280, 720, TextureFormat::Rgba8UnormSrgb, None);
    RenderTarget::Image(world.resource_mut::<Assets<Image>>().add(picture).into())
}

/// The same as `game` in `sprites.py`.
fn sprites(count: usize) {
    let mut app = drawing_app();
    app.add_systems(Update, |mut leaves: Query<&mut Transform, With<Sprite>>| {
        for mut leaf in &mut leaves {
            leaf.translation.x += 3.0 / 60.0;
        }
    });
    ready(&mut app);
    let world = app.world_mut();
    let (target, size) = (target(world), Extent3d { width: 2, height: 2, depth_or_array_layers: 1 });
    world.spawn((Camera2d, target, Msaa::Off, Tonemapping::None, DebandDither::Disabled));
    let textures = [0, 1, 2, 3, 4, 5, 6].map(|n| {
        let (pixel, format) = ([30 * n, 200, 90, 160], TextureFormat::Rgba8UnormSrgb);
        world.resource_mut::<Assets<Image>>().add(Image::new_fill(
            size,
            TextureDimension::D2,
            &pixel,
            format,
            default(),
        ))
    });
    for n in 0..count {
        let (x, y, z) =
            ((n % 400 * 3) as f32 - 600.0, (n / 400 * 2) as f32 - 250.0, (n * 7919 % 100_003) as f32 / 1000.0);
        world.spawn((Sprite::from_image(textures[n % textures.len()].clone()), Transform::from_xyz(x, y, z)));
    }
    time_frames(&mut app);
}

/// The same as `field_of_cubes` in `frames.py`.
fn frame(cubes: usize, moves: bool, has_shadow: bool) {
    let mut app = drawing_app();
    app.add_systems(Update, spin).insert_resource(DirectionalLightShadowMap { size: 1024 });
    ready(&mut app);
    let (world, side) = (app.world_mut(), (cubes as f32).sqrt().ceil());
    let target = target(world);
    let lens = Projection::from(PerspectiveProjection { fov: 60_f32.to_radians(), far: 5000.0, ..default() });
    let eye = Transform::from_xyz(0.0, side * 1.5, side * 1.5).looking_at(Vec3::ZERO, Vec3::Y);
    world.spawn((Camera3d::default(), target, lens, eye, Msaa::Off, Tonemapping::None, DebandDither::Disabled));
    world.spawn((
        DirectionalLight { shadow_maps_enabled: has_shadow, ..default() },
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: side * 4.0, ..default() }.build(),
        Transform::from_rotation(Quat::from_euler(EulerRot::YXZ, 30_f32.to_radians(), -50_f32.to_radians(), 0.0)),
    ));
    let mesh = Mesh3d(world.resource_mut::<Assets<Mesh>>().add(Cuboid::default()));
    let material = MeshMaterial3d(world.resource_mut::<Assets<StandardMaterial>>().add(Color::srgb(0.8, 0.6, 0.4)));
    let floor = Transform::from_xyz(0.0, -1.0, 0.0).with_scale(Vec3::new(side * 2.0, 1.0, side * 2.0));
    world.spawn((mesh.clone(), material.clone(), floor));
    for n in (0..cubes).map(|n| n as f32) {
        let place = Transform::from_xyz(n % side * 2.0 - side, 0.0, (n / side).floor() * 2.0 - side);
        let mut cube = world.spawn((mesh.clone(), material.clone(), place));
        if moves {
            cube.insert(Spin(30.0));
        }
    }
    time_frames(&mut app);
}

/// The feature that does this for all types makes the build much longer.
fn register_what_a_gltf_scene_holds(app: &mut App) {
    use bevy::camera::primitives::Aabb;
    use bevy::camera::visibility::{DynamicSkinnedMeshBounds, NoFrustumCulling, VisibilityClass};
    use bevy::gltf::*;
    use bevy::mesh::{morph::MeshMorphWeights, skinning::SkinnedMesh};

    macro_rules! register {
        ($($kind:ty),*) => { $(app.register_type::<$kind>();)* };
    }
    register!(Transform, GlobalTransform, TransformTreeChanged, Name, ChildOf, Children);
    register!(Visibility, InheritedVisibility, ViewVisibility, VisibilityClass, Aabb, NoFrustumCulling);
    register!(
        Mesh3d,
        MeshMaterial3d<StandardMaterial>,
        SkinnedMesh,
        DynamicSkinnedMeshBounds,
        MorphWeights,
        MeshMorphWeights
    );
    register!(AnimationPlayer, bevy::animation::AnimationTargetId, bevy::animation::AnimatedBy);
    register!(
        GltfExtras,
        GltfSceneExtras,
        GltfSceneName,
        GltfMeshExtras,
        GltfMeshName,
        GltfMaterialExtras,
        GltfMaterialName
    );
    register!(bevy::render::sync_world::SyncToRenderWorld);
}

/// The same as `GAME` in `characters.py`.
fn characters(count: usize, file: &str, clip: usize) {
    let mut app = drawing_app();
    register_what_a_gltf_scene_holds(&mut app);
    app.insert_resource(DirectionalLightShadowMap { size: 1024 });
    ready(&mut app);
    let world = app.world_mut();
    let (target, files) = (target(world), world.resource::<AssetServer>().clone());
    let lens = Projection::from(PerspectiveProjection { fov: 60_f32.to_radians(), ..default() });
    let eye = Transform::from_xyz(0.0, 35.0, 45.0).looking_at(Vec3::ZERO, Vec3::Y);
    world.spawn((Camera3d::default(), target, lens, eye, Msaa::Off, Tonemapping::None, DebandDither::Disabled));
    world.spawn((
        DirectionalLight { shadow_maps_enabled: true, ..default() },
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 120.0, ..default() }.build(),
        Transform::from_rotation(Quat::from_euler(EulerRot::YXZ, 30_f32.to_radians(), -50_f32.to_radians(), 0.0)),
    ));
    let (graph, node) =
        AnimationGraph::from_clip(files.load(GltfAssetLabel::Animation(clip).from_asset(file.to_owned())));
    let graph = AnimationGraphHandle(world.resource_mut::<Assets<AnimationGraph>>().add(graph));
    let scene = WorldAssetRoot(files.load(GltfAssetLabel::Scene(0).from_asset(file.to_owned())));
    for n in 0..count {
        world.spawn((scene.clone(), Transform::from_xyz((n % 25 * 2) as f32 - 24.0, 0.0, (n / 25 * 2) as f32 - 19.0)));
    }
    let mut players = world.query_filtered::<Entity, With<AnimationPlayer>>();
    while players.iter(app.world()).count() < count {
        app.update();
    }
    for (n, entity) in players.iter(app.world()).collect::<Vec<_>>().into_iter().enumerate() {
        let mut player = AnimationPlayer::default();
        player.play(node).repeat().set_speed(1.0 + n as f32 / 1000.0);
        app.world_mut().entity_mut(entity).insert((player, graph.clone()));
    }
    time_frames(&mut app);
}

fn time_frames(app: &mut App) {
    let timed = |_| {
        let (used, began) = (cpu_time(), Instant::now());
        app.update();
        app.world().resource::<RenderDevice>().poll(PollType::wait_indefinitely()).unwrap();
        let whole = began.elapsed().as_secs_f64();
        (cpu_time() - used, whole)
    };
    let (prepared, whole): (Vec<_>, Vec<_>) = (0..20).map(timed).skip(7).unzip();
    println!("{} {}", median(prepared), median(whole));
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["tick", blocks] => tick(blocks.parse().unwrap()),
        ["frame", cubes, motion, light] => frame(cubes.parse().unwrap(), *motion == "moving", *light == "shadow"),
        ["characters", count, file, clip] => characters(count.parse().unwrap(), file, clip.parse().unwrap()),
        ["sprites", count] => sprites(count.parse().unwrap()),
        _ => eprintln!(
            "usage: bevy-peer tick BLOCKS | sprites COUNT | characters COUNT FILE CLIP | frame CUBES still|moving plain|shadow"
        ),
    }
}
