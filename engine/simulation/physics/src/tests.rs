//! Physics over a bare store, with no scripts.

use std::rc::Rc;

use glam::Vec3;
use lindwurm_assets::NoAssets;
use lindwurm_base::Name;
use lindwurm_compiler::Compiler;
use lindwurm_vm::ObjectId;
use lindwurm_world::{Batch, Binder, Life, Store};

use crate::{Filter, PairState, Physics};

const SCENE: &str = "Game { start s }
    Scene s {
        Entity floor { position 0 -0.5 0; Collider { size 20 1 20 } }
        Entity ball { position 0 3 0; Collider { shape sphere; radius 0.5 }; Body }
    }";

/// With the floor and the ball.
fn scene() -> (Store, Physics, [ObjectId; 2]) {
    let program = Compiler::of_texts(&[("game.kdl", SCENE)]).program().clone();
    let mut binder = Binder::new(&program);
    let physics = Physics::bind(&mut binder, Rc::new(NoAssets));
    let (mut store, mut batch) = (Store::new(program.clone(), binder.finish()), Batch::default());
    for name in [program.game.unwrap(), Name::new("s")] {
        store.create_global(name, &program.object(name).unwrap(), &mut batch);
    }
    let scene = store.global(Name::new("s")).unwrap();
    store.set_scene(scene);
    store.set_life(scene, Life::Alive);
    store.create_parts(scene, &program.object(Name::new("s")).unwrap(), &mut batch);
    let entities = store.part_slots(scene).try_into().unwrap();
    (store, physics, entities)
}

#[test]
fn a_ball_falls_touches_the_floor_once_and_rests_on_it() {
    let (mut store, mut physics, [floor, ball]) = scene();
    let mut contacts = Vec::new();
    for _ in 0..180 {
        physics.step(&mut store).unwrap();
        for pair in physics.take_changed_pairs() {
            if physics.review(pair) == PairState::Apart {
                contacts.extend(physics.begin_contact(&store, pair).map(|contact| (contact.first, contact.second)));
            }
        }
    }
    assert_eq!(contacts, [(floor, ball)]);
    assert!((store.pose(ball).position.y - 0.5).abs() < 0.02);
}

#[test]
fn a_query_sees_a_move_at_once_and_does_not_alter_the_game() {
    let (mut store, mut physics, [_, ball]) = scene();
    physics.step(&mut store);
    store.set(ball, store.entity_columns().position, Vec3::new(5.0, 3.0, 0.0));
    let (mut unasked_store, mut unasked) = (store.clone(), physics.clone());
    let filter = Filter::new(&store, ObjectId::NONE, std::iter::empty(), false);
    let hit = physics.cast(&mut store, None, (Vec3::new(5.0, 9.0, 0.0), Vec3::NEG_Y), 100.0, &filter).unwrap();
    assert_eq!((hit.entity, hit.distance), (ball, 5.5));
    for _ in 0..90 {
        physics.step(&mut store);
        unasked.step(&mut unasked_store);
    }
    assert_eq!(store.pose(ball), unasked_store.pose(ball));
}
