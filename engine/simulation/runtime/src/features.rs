//! Every feature. Within one phase, or one hook, they take their turns in this order.

pub mod animation;
pub mod chunks;
pub mod controls;
pub mod navigation;
pub mod neighbours;
pub mod online;
pub mod particles;
pub mod physics;
pub mod sound;
pub mod spawners;
pub mod templates;
pub mod tile_layers;
pub mod tile_maps;
pub mod views;

use lindwurm_world::Binder;

use crate::feature::{Declaration, Feature};

macro_rules! features {
    ($($name:ident: $feature:ty,)*) => {
        #[derive(Clone)]
        pub struct Features { $(pub $name: $feature),* }

        impl Features {
            pub(crate) fn bind(binder: &mut Binder) -> Self {
                Self { $($name: Feature::bind(binder)),* }
            }

            pub(crate) fn bytes(&self) -> usize {
                0 $(+ Feature::bytes(&self.$name))*
            }
        }

        pub(crate) static DECLARATIONS: &[Declaration] = &[$(<$feature as Feature>::DECLARATION),*];
    };
}

features! {
    controls: controls::Controls,
    animation: animation::Animation,
    // After animation, since that may move a door.
    navigation: navigation::Navigation,
    physics: physics::Physics,
    particles: particles::Particles,
    sound: sound::Sound,
    neighbours: neighbours::Neighbours,
    templates: templates::Templates,
    spawners: spawners::Spawners,
    chunks: chunks::Chunks,
    tile_layers: tile_layers::TileLayers,
    // Before views, since a piece that is laid out may have some.
    tile_maps: tile_maps::TileMaps,
    views: views::Views,
    online: online::Online,
}
