//! Makes a tile from the solids in it, with rerecast.

use std::error::Error;

use glam::{IVec2, Vec2, Vec3, Vec3A, Vec3Swizzles};
use lindwurm_base::math;
use rerecast::{
    Aabb3d, AreaType, BuildContoursFlags, CompactHeightfield, DetailNavmesh, Heightfield, HeightfieldBuilder,
    PolygonNavmesh,
};

use crate::tile::{Edge, Polygon, Tile};
use crate::{Area, Bounds, Settings, Solid};

/// Of a tile, each way.
const CELLS: u16 = 64;
const MOST_CORNERS: u16 = 6;
/// In cells: by how much an outline may be straightened.
const OUTLINE_ERROR: f32 = 1.1;
/// In square metres: a smaller island, such as the top of a post, is left out.
const SMALLEST_ISLAND: f32 = 0.25;
/// rerecast marks a polygon's edge on a tile's side with this bit.
const BORDER: u16 = 0x8000;

impl Settings {
    pub(crate) fn tile_size(&self) -> f32 {
        f32::from(CELLS) * self.cell_size
    }

    pub(crate) fn cell_height(&self) -> f32 {
        self.cell_size * 0.4
    }

    fn radius_in_cells(&self) -> u16 {
        (self.radius / self.cell_size - 1e-3).ceil().clamp(0.0, 60.0) as u16
    }

    fn border(&self) -> u16 {
        self.radius_in_cells() + 3
    }

    pub(crate) fn tile_at(&self, point: Vec3) -> IVec2 {
        (point.xz() / self.tile_size()).floor().clamp(Vec2::splat(-1e9), Vec2::splat(1e9)).as_ivec2()
    }

    /// What lies in this box has a say in a tile.
    pub(crate) fn reach_of(&self, tile: IVec2) -> Bounds {
        let border = f32::from(self.border()) * self.cell_size;
        let (low, high) =
            (tile.as_vec2() * self.tile_size() - border, (tile + 1).as_vec2() * self.tile_size() + border);
        Bounds { min: Vec3::new(low.x, -1e7, low.y), max: Vec3::new(high.x, 1e7, high.y) }
    }

    fn in_layers(&self, height: f32) -> u16 {
        (height / self.cell_height() + 1e-3) as u16
    }
}

/// A tile that rerecast cannot make has no ground.
pub(crate) fn bake(settings: &Settings, tile: IVec2, solids: &[&dyn Solid], areas: &[Area]) -> Tile {
    let work = std::panic::AssertUnwindSafe(|| try_bake(settings, tile, solids, areas));
    std::panic::catch_unwind(work).ok().and_then(Result::ok).unwrap_or_else(|| {
        tracing::warn!("the navigation mesh has a hole: its tile {tile} could not be made");
        Tile::default()
    })
}

fn try_bake(settings: &Settings, tile: IVec2, solids: &[&dyn Solid], areas: &[Area]) -> Result<Tile, Box<dyn Error>> {
    let Some(mut field) = rasterize(settings, settings.reach_of(tile), solids)? else { return Ok(Tile::default()) };
    let (height, climb) = (settings.in_layers(settings.height).clamp(3, 250), settings.in_layers(settings.step_height));
    // The cells of a slope differ in height as steps do.
    let rise = settings.in_layers(settings.cell_size * math::tan(settings.max_slope.to_radians())) + 1;
    field.filter_low_hanging_walkable_obstacles(climb);
    field.filter_ledge_spans(height, climb.max(2 * rise));
    field.filter_walkable_low_height_spans(height);
    let mut field = field.into_compact(height, climb.max(rise))?;
    if rise > climb {
        cut_high_steps(&mut field, climb);
    }

    let corner = settings.reach_of(tile).min;
    let mark = |field: &mut CompactHeightfield, bounds: Bounds, area: AreaType, contains: &dyn Fn(Vec3) -> bool| {
        let [first, last] = [bounds.min, bounds.max].map(|end| ((end - corner).xz() / settings.cell_size).as_u16vec2());
        for (x, z) in (first.y..=last.y.min(field.height - 1))
            .flat_map(|z| (first.x..=last.x.min(field.width - 1)).map(move |x| (x, z)))
            .collect::<Vec<_>>()
        {
            for span in field.cell_at(x, z).index_range() {
                let y = field.aabb.min.y + (f32::from(field.spans[span].y) + 1.5) * field.cell_height;
                let point = (corner + (Vec3::new(x.into(), 0.0, z.into()) + 0.5) * settings.cell_size).with_y(y);
                if field.areas[span].is_walkable() && bounds.meets(Bounds::at(point)) && contains(point) {
                    field.areas[span] = area;
                }
            }
        }
    };
    let within = |area: &Area| {
        let inverse = area.place.inverse();
        move |point: Vec3| inverse.transform_point3(point).abs().max_element() <= 0.5
    };
    // Only the surfaces of solids were rasterised, so a floor would go on inside them.
    for solid in solids {
        mark(&mut field, solid.bounds(), AreaType::NOT_WALKABLE, &|point| solid.contains(point));
    }
    for area in areas.iter().filter(|area| area.cost.is_none()) {
        mark(&mut field, area.bounds(), AreaType::NOT_WALKABLE, &within(area));
    }
    field.erode_walkable_area(settings.radius_in_cells());
    let mut costs: Vec<_> = areas.iter().filter_map(|area| area.cost).collect();
    costs.sort_by(f32::total_cmp);
    costs.dedup();
    for (number, &cost) in (1..u8::MAX).zip(&costs) {
        for area in areas.iter().filter(|area| area.cost == Some(cost)) {
            mark(&mut field, area.bounds(), AreaType(number), &within(area));
        }
    }

    field.build_distance_field();
    field.build_regions(
        settings.border(),
        (SMALLEST_ISLAND / (settings.cell_size * settings.cell_size)) as u16,
        400,
    )?;
    let polygons =
        field.build_contours(OUTLINE_ERROR, 0, BuildContoursFlags::empty()).into_polygon_mesh(MOST_CORNERS)?;
    let detail = DetailNavmesh::new(&polygons, &field, 8.0 * settings.cell_size, 3.0 * settings.cell_height())?;
    Ok(assemble(&polygons, &detail, &costs))
}

/// Parts the cells between which the ground rises by more than `climb`, unless it goes on rising, as a slope does.
fn cut_high_steps(field: &mut CompactHeightfield, climb: u16) {
    let next =
        |(x, z, span): (i32, i32, usize), way: u8| Some(field.con_indices(x, z, way, field.spans[span].con(way)?));
    let rise = |from: (i32, i32, usize), to: (i32, i32, usize)| {
        i32::from(field.spans[to.2].y) - i32::from(field.spans[from.2].y)
    };
    let mut cuts = Vec::new();
    for (x, z) in (0..field.height).flat_map(|z| (0..field.width).map(move |x| (x, z))) {
        for (span, way) in field.cell_at(x, z).index_range().flat_map(|span| (0..4).map(move |way| (span, way))) {
            let here = (x.into(), z.into(), span);
            let Some(there) = next(here, way).filter(|&there| rise(here, there).abs() > climb.into()) else { continue };
            let around = [
                next(here, way ^ 2).map(|before| rise(before, here)),
                next(there, way).map(|after| rise(there, after)),
            ];
            let step = rise(here, there);
            if !around.into_iter().flatten().any(|other| 2 * other * step.signum() >= step.abs()) {
                cuts.push((span, way));
            }
        }
    }
    for (span, way) in cuts {
        field.spans[span].set_con(way, None);
    }
}

fn rasterize(settings: &Settings, reach: Bounds, solids: &[&dyn Solid]) -> Result<Option<Heightfield>, Box<dyn Error>> {
    let mut triangles = Vec::new();
    for solid in solids {
        solid.triangles(reach, &mut |triangle| {
            triangles.extend(triangle.iter().all(|corner| corner.is_finite()).then_some(triangle));
        });
    }
    let Some(all) = triangles.as_flattened().iter().copied().map(Bounds::at).reduce(Bounds::union) else {
        return Ok(None);
    };
    let (layer, most_layers) = (settings.cell_height(), 60_000.0);
    // Of a scene that is too high, the stretch around most of the ground is kept.
    let mut grounds: Vec<_> =
        triangles.iter().filter(|[a, b, c]| crate::tile::side(*a, *b, *c).abs() > 1e-6).map(|[a, ..]| a.y).collect();
    grounds.sort_unstable_by(f32::total_cmp);
    let middle = grounds.get(grounds.len() / 2).copied().unwrap_or(0.0);
    let [bottom, top] =
        [all.min.y.max(middle - most_layers * layer / 2.0), all.max.y.min(middle + most_layers * layer / 2.0)];
    // Neighbouring tiles must round heights alike. Half a layer down, a floor at a round height is not at a layer's edge.
    let aabb = Aabb3d {
        min: reach.min.with_y(((bottom / layer).floor() - 1.5) * layer),
        max: reach.max.with_y(top + 2.0 * layer),
    };
    let mut field = HeightfieldBuilder { aabb, cell_size: settings.cell_size, cell_height: layer }.build()?;
    let flattest = math::cos(settings.max_slope.to_radians());
    for [a, b, c] in triangles {
        // Colliders stop things from both sides.
        let is_walkable = (b - a).cross(c - a).normalize_or_zero().y.abs() >= flattest;
        let area = if is_walkable { AreaType::DEFAULT_WALKABLE } else { AreaType::NOT_WALKABLE };
        field.rasterize_triangle([a, b, c].map(Vec3A::from), area, settings.in_layers(settings.step_height).min(2))?;
    }
    Ok(Some(field))
}

fn assemble(mesh: &PolygonNavmesh, detail: &DetailNavmesh, costs: &[f32]) -> Tile {
    let (mut tile, scale) = (Tile::default(), Vec3::new(mesh.cell_size, mesh.cell_height, mesh.cell_size));
    for ((index, corners), fine) in mesh.polygons().enumerate().zip(&detail.meshes) {
        let edges =
            mesh.polygon_neighbors[index * usize::from(MOST_CORNERS)..].iter().map(|&neighbour| match neighbour {
                PolygonNavmesh::NO_CONNECTION => Edge::Wall,
                BORDER.. => Edge::Border(neighbour as u8 & 3),
                _ => Edge::Inner(neighbour),
            });
        let place =
            |corner: u16| mesh.aabb.min + (mesh.vertices[usize::from(corner)].as_vec3() - Vec3::Y * 0.5) * scale;
        let corners: Vec<_> = corners.map(place).zip(edges).collect();
        // rerecast lifts its detail by one layer.
        let vertex = |at: u8| {
            detail.vertices[fine.base_vertex_index as usize + usize::from(at)] - Vec3::Y * 1.5 * mesh.cell_height
        };
        let first = tile.detail.len();
        tile.detail.extend(
            detail.triangles[fine.base_triangle_index as usize..][..fine.triangle_count as usize]
                .iter()
                .map(|it| it.map(vertex)),
        );
        let points = corners.iter().map(|corner| corner.0).chain(tile.detail[first..].as_flattened().iter().copied());
        let bounds = points.map(Bounds::at).reduce(Bounds::union).unwrap_or(Bounds::at(Vec3::ZERO));
        let cost = costs.get(usize::from(mesh.areas[index].0).wrapping_sub(1)).copied().unwrap_or(1.0);
        tile.polygons.push(Polygon { corners, cost, bounds, detail: first..tile.detail.len() });
    }
    tile
}
