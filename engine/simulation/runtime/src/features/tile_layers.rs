//! A TileLayer's methods that know its grid.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{IVec2, Vec3};
use lindwurm_vm::{List, NativeFrame, Work};
use lindwurm_world::Binder;
use lindwurm_world::tiles::{TileColumns, TileLayer};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::feature::{Declaration, Feature};
use crate::native::{Existing, native_fn};

/// What looking around from one cell counts as against the budget.
const TURNS_OF_A_CELL: usize = 40;
/// What a step costs, straight and diagonally.
const COSTS: (u32, u32) = (70, 99);
const STEPS: [[i32; 2]; 8] = [[1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, 1], [-1, -1], [1, -1]];
const MOST_SEARCHED: usize = 1 << 22;

#[derive(Clone, Copy)]
pub struct TileLayers(TileColumns);

impl Feature for TileLayers {
    const DECLARATION: Declaration = Declaration {
        natives: &[
            native_fn!("TileLayer.center_of", |run, _, this: Existing, cell: IVec2| -> Vec3 {
                let store = &run.world.store;
                store
                    .matrix(this)
                    .transform_point3(run.world.features.tile_layers.0.layer(store, this).center(cell).extend(0.0))
            }),
            native_fn!("TileLayer.cell_at", |run, _, this: Existing, point: Vec3| -> IVec2 {
                let store = &run.world.store;
                run.world
                    .features
                    .tile_layers
                    .0
                    .layer(store, this)
                    .cell_at(store.matrix(this).inverse().transform_point3(point).truncate())
            }),
            native_fn!("TileLayer.find_path", |run,
                                               frame,
                                               this: Existing,
                                               from: Vec3,
                                               to: Vec3,
                                               diagonals: bool,
                                               avoid: List<IVec2>|
             -> List<Vec3> {
                let store = &run.world.store;
                let (layer, matrix) = (run.world.features.tile_layers.0.layer(store, this), store.matrix(this));
                let ends = [from, to].map(|point| layer.cell_at(matrix.inverse().transform_point3(point).truncate()));
                let cells = path(&layer, ends, diagonals, &avoid.iter().collect(), frame).unwrap_or_default();
                cells.into_iter().map(|cell| matrix.transform_point3(layer.center(cell).extend(0.0))).collect()
            }),
        ],
        ..Declaration::EMPTY
    };

    fn bind(binder: &mut Binder) -> Self {
        Self(TileColumns::bind(binder.program()))
    }
}

/// By A*, which looks only at the cells that it reaches. It keeps within the rows, and those of both ends.
fn path(
    layer: &TileLayer,
    [from, to]: [IVec2; 2],
    diagonals: bool,
    avoided: &FxHashSet<IVec2>,
    frame: &NativeFrame,
) -> Option<Vec<IVec2>> {
    let (shapes, size) = (layer.shapes(), IVec2::new(layer.column_count(), layer.row_count()));
    frame.spend(Work::Turns(size.y as usize + avoided.len() + TURNS_OF_A_CELL * shapes.len()));
    let (least, most) = (layer.origin.min(from).min(to), (layer.origin + size - 1).max(from).max(to));
    let is_open = |cell: IVec2| {
        let tile = layer.tiles_in(cell.y, cell.x..=cell.x).next();
        cell.clamp(least, most) == cell
            && !avoided.contains(&cell)
            && tile.is_none_or(|(_, tile)| !shapes.contains_key(&tile.number()) && !layer.is_solid(tile))
    };
    let is_staggered = layer.staggered_steps(from).is_some();
    let estimate = |cell: IVec2| {
        let way = (to - cell).abs().as_u64vec2();
        let [straight, diagonal] = [COSTS.0, COSTS.1].map(u64::from);
        if is_staggered {
            way.max_element() * straight
        } else {
            way.element_sum() * straight - u64::from(diagonals) * way.min_element() * (2 * straight - diagonal)
        }
    };
    // For each cell, the cheapest way found to it, and the cell before it on that.
    let (mut best, mut waiting) =
        (FxHashMap::from_iter([(from, (0, from))]), BinaryHeap::from([(Reverse(0), 0, from.to_array())]));
    while let Some((_, cost, cell)) = waiting.pop().filter(|_| is_open(to) && best.len() < MOST_SEARCHED) {
        frame.spend(Work::Turns(TURNS_OF_A_CELL));
        let cell = IVec2::from(cell);
        if cell == to {
            let mut path: Vec<_> =
                std::iter::successors(Some(to), |cell| Some(best[cell].1)).take_while(|&cell| cell != from).collect();
            path.reverse();
            return Some(path);
        }
        let is_clear = |step: &IVec2| {
            step.x * step.y == 0 || diagonals && is_open(cell + step.with_x(0)) && is_open(cell + step.with_y(0))
        };
        let square = STEPS.into_iter().map(IVec2::from).filter(|step| !is_staggered && is_clear(step));
        let square = square.map(|step| (step, if step.x * step.y == 0 { COSTS.0 } else { COSTS.1 }));
        for (step, price) in layer.staggered_steps(cell).into_iter().flatten().map(|step| (step, COSTS.0)).chain(square)
        {
            let (next, cost) = (cell + step, cost + u64::from(price));
            if is_open(next) && best.get(&next).is_none_or(|&(known, _)| cost < known) {
                best.insert(next, (cost, cell));
                waiting.push((Reverse(cost + estimate(next)), cost, next.to_array()));
            }
        }
    }
    None
}
