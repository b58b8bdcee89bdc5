//! Which cameras and views of a shared game are this machine's.

use glam::Vec4;
use lindwurm_base::native;
use lindwurm_program::Program;
use lindwurm_vm::{List, ObjectId};
use lindwurm_world::columns;

use crate::World;

columns! {
    pub(super) struct GameColumns for Game { online_players: List<i64> }
    struct CameraColumns for Camera { for_player: i64, viewport: Vec4, target: ObjectId }
    struct ViewColumns for View { for_player: i64, camera: ObjectId }
}

/// A camera that takes such a share of the window is a part of a split screen, if all of those fill most of it.
const PART_OF_A_SPLIT: std::ops::Range<f32> = 0.2..0.6;
const FILLED: f32 = 0.7;

#[derive(Clone, Copy)]
pub(super) struct Columns {
    pub game: GameColumns,
    camera: CameraColumns,
    view: ViewColumns,
}

impl Columns {
    pub fn bind(program: &Program) -> Self {
        Self {
            game: GameColumns::bind(program),
            camera: CameraColumns::bind(program),
            view: ViewColumns::bind(program),
        }
    }
}

/// Offline, and for one who watches, it is empty.
#[derive(Clone, Default)]
pub struct OwnSight {
    pub player: Option<u8>,
    /// It fills the window, in place of this viewport.
    pub camera: Option<(ObjectId, Vec4)>,
    /// The other players' cameras.
    pub hidden: Vec<ObjectId>,
}

impl World {
    pub fn own_sight(&self) -> OwnSight {
        let Some(player) = self.state.connection.player.filter(|_| self.state.is_shared) else {
            return OwnSight::default();
        };
        let (store, columns) = (&self.store, self.features.online.sight.camera);
        let is_shown = |&id: &ObjectId| {
            !store.is_live(store.get(id, columns.target))
                && store.entity_chain(id).all(|entity| store.get(entity, store.entity_columns().visible))
        };
        let (cameras, share) = (store.all(native!("Camera")).into_iter().filter(is_shown), |id| {
            let viewport = store.get(id, columns.viewport);
            viewport.z * viewport.w
        });
        let mut owned: Vec<_> = cameras
            .clone()
            .map(|id| (store.get(id, columns.for_player), id))
            .filter(|&(owner, _)| owner != 0)
            .collect();
        if owned.is_empty() {
            owned.extend((1..).zip(cameras.filter(|&id| PART_OF_A_SPLIT.contains(&share(id)))));
            let is_split = owned.iter().map(|&(_, id)| share(id)).sum::<f32>() > FILLED && owned.len() >= player.into();
            owned.retain(|_| is_split);
        }
        let (own, others): (Vec<_>, Vec<_>) = owned.into_iter().partition(|&(owner, _)| owner == i64::from(player));
        OwnSight {
            player: Some(player),
            camera: own.first().map(|&(_, id)| (id, store.get(id, columns.viewport))),
            hidden: others.into_iter().map(|(_, id)| id).collect(),
        }
    }

    /// Whether a view is another player's, by its `for_player` or `camera`, or the camera that it stands in.
    pub fn is_anothers(&self, view: ObjectId, sight: &OwnSight) -> bool {
        let columns = self.features.online.sight.view;
        sight.player.is_some_and(|player| {
            ![0, player.into()].contains(&self.store.get(view, columns.for_player))
                || sight.hidden.contains(&self.store.get(view, columns.camera))
                || self.store.ancestors(view).any(|above| sight.hidden.contains(&above))
        })
    }
}
