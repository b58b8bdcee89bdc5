use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, vec3};

use crate::{Area, Bounds, Link, NavMesh, Path, Settings, Solid};

impl Solid for Bounds {
    fn bounds(&self) -> Bounds {
        *self
    }

    fn triangles(&self, _: Bounds, visit: &mut dyn FnMut([Vec3; 3])) {
        let corner = |bits: u8| Vec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), self.max, self.min);
        for [a, b, c, d] in [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]] {
            visit([a, b, c].map(corner));
            visit([a, c, d].map(corner));
        }
    }

    fn contains(&self, point: Vec3) -> bool {
        self.meets(Bounds::at(point))
    }
}

fn block(min: Vec3, max: Vec3) -> Vec<Arc<dyn Solid>> {
    vec![Arc::new(Bounds { min, max })]
}

fn yard() -> NavMesh {
    let mut mesh =
        NavMesh::new(Settings { radius: 0.5, height: 1.8, step_height: 0.3, max_slope: 46.0, cell_size: 0.125 });
    mesh.set_solids(1, block(vec3(-20.0, -1.0, -20.0), vec3(20.0, 0.0, 20.0)));
    mesh
}

fn path(mesh: &NavMesh, from: Vec3, to: Vec3) -> Path {
    mesh.find_path(mesh.nearest(from, 1.0).unwrap(), to, mesh.nearest(to, 1.0))
}

fn length(from: Vec3, path: &Path) -> f32 {
    path.waypoints.iter().fold((from, 0.0), |(at, sum), next| (next.point, sum + at.distance(next.point))).1
}

#[test]
fn open_ground_is_crossed_in_one_line() {
    let (mesh, mut chance) = (yard(), fastrand::Rng::with_seed(1));
    for _ in 0..200 {
        let [from, to] = [(); 2].map(|()| vec3(chance.f32() - 0.5, 0.0, chance.f32() - 0.5) * 36.0);
        let found = path(&mesh, from, to);
        assert!(found.arrives && found.waypoints.len() == 1, "{from} {to} {found:?}");
        assert!(found.waypoints[0].point.distance(to) < 0.03, "{to} {found:?}");
    }
}

#[test]
fn a_wall_is_walked_around_and_only_its_tiles_are_baked_again() {
    let (mut mesh, from, to) = (yard(), vec3(-1.0, 0.0, 4.0), vec3(9.0, 0.0, 4.0));
    mesh.bake_ahead(100);
    let all = mesh.tile_count();
    mesh.set_solids(2, block(vec3(3.5, 0.0, 1.5), vec3(4.5, 3.0, 6.5)));
    assert_eq!(mesh.tile_count(), all - 1);
    let found = path(&mesh, from, to);
    assert!(found.arrives && (11.5..12.6).contains(&length(from, &found)), "{found:?}");
    mesh.set_solids(2, Vec::new());
    assert_eq!(path(&mesh, from, to).waypoints.len(), 1);
}

#[test]
fn a_solid_has_no_ground_inside_it() {
    let mut mesh = yard();
    mesh.set_solids(2, block(vec3(-4.0, -0.5, -4.0), vec3(4.0, 9.0, 4.0)));
    assert!(mesh.nearest(Vec3::ZERO, 3.0).is_none());
}

#[test]
fn dear_ground_is_avoided_if_that_pays() {
    let (mut mesh, from, to) = (yard(), vec3(-6.0, 0.0, 0.5), vec3(6.0, 0.0, 0.5));
    let place = Affine3A::from_scale_rotation_translation(vec3(4.0, 2.0, 8.0), Quat::IDENTITY, Vec3::ZERO);
    mesh.set_areas(vec![Area { place, cost: Some(5.0) }]);
    assert!(length(from, &path(&mesh, from, to)) > 14.0);
    mesh.set_areas(vec![Area { place, cost: Some(1.1) }]);
    assert!(length(from, &path(&mesh, from, to)) < 12.2);
}

#[test]
fn a_link_leads_where_no_ground_does() {
    let (mut mesh, from, to) = (yard(), vec3(-5.0, 0.0, 0.0), vec3(6.0, 3.0, 0.0));
    mesh.set_solids(2, block(vec3(2.0, 0.0, -4.0), vec3(9.0, 3.0, 4.0)));
    assert!(!path(&mesh, from, to).arrives);
    mesh.set_links(vec![Link { id: 7, from: vec3(1.0, 0.0, 0.0), to: vec3(3.0, 3.0, 0.0), cost: 1.0 }]);
    let found = path(&mesh, from, to);
    assert!(found.arrives);
    assert_eq!(found.waypoints.iter().map(|it| it.link).collect::<Vec<_>>(), [Some(7), None, None]);
}

#[test]
fn paths_among_pillars_stay_on_the_mesh_whatever_was_baked_first() {
    let (mut mesh, mut chance) = (yard(), fastrand::Rng::with_seed(2));
    for owner in 2..60 {
        let at = vec3(chance.f32() - 0.5, 0.0, chance.f32() - 0.5) * 36.0;
        mesh.set_solids(owner, block(at, at + vec3(0.3 + 3.0 * chance.f32(), 3.0, 0.3 + 3.0 * chance.f32())));
    }
    let (baked, start) = (mesh.clone(), mesh.nearest(Vec3::ZERO, 5.0).unwrap());
    baked.bake_ahead(100);
    for _ in 0..100 {
        let (to, _) = mesh.random_point(start, 25.0, || chance.f32());
        let found = path(&mesh, start.point, to);
        assert!(found.arrives);
        assert_eq!(found.waypoints, path(&baked, start.point, to).waypoints);
        let corners: Vec<_> = [start.point].into_iter().chain(found.waypoints.iter().map(|it| it.point)).collect();
        for point in corners.windows(2).flat_map(|pair| (0..20).map(|step| pair[0].lerp(pair[1], step as f32 / 20.0))) {
            assert!(mesh.nearest(point, 0.1).is_some(), "{point} of {corners:?}");
        }
    }
}
