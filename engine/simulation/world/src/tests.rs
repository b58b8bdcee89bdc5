//! The store against a plain model of it, and what its topics list.

use std::collections::BTreeMap;

use glam::Vec3;
use lindwurm_base::{Name, native};
use lindwurm_compiler::Compiler;
use lindwurm_program::{Blueprint, Program};
use lindwurm_vm::{ObjectId, Word};

use crate::{Batch, Binder, Change, Column, Store, Subject, Watch};

fn program() -> Program {
    let markup = "Game { start s }\nScene s\nclass Ant extends=Entity { field number int; field label string }
        class Lamp extends=Entity { PointLight; Model }";
    Compiler::of_texts(&[("game.kdl", markup)]).program().clone()
}

fn with_a_scene(binder: Binder) -> Store {
    let program = binder.program().clone();
    let mut store = Store::new(program.clone(), binder.finish());
    store.create_global(Name::new("s"), &program.object(Name::new("s")).unwrap(), &mut Batch::default());
    let scene = store.global(Name::new("s")).unwrap();
    store.set_life(scene, crate::Life::Alive);
    store.set_scene(scene);
    store
}

fn spawn(store: &mut Store, class: &str, parent: ObjectId) -> ObjectId {
    let program = store.program().clone();
    let blueprint = Blueprint::of_class(&program, Name::new(class)).unwrap();
    store.create(&blueprint, parent, ObjectId::NONE, &mut Batch::default())
}

#[test]
fn tables_keep_values_order_and_parents_through_any_spawning_and_despawning() {
    let program = program();
    let column = |field| program.column(Name::new("Ant"), Name::new(field)).unwrap();
    for seed in 0..20 {
        let mut dice = fastrand::Rng::with_seed(seed);
        let mut store = with_a_scene(Binder::new(&program));
        // Each ant with its number and its parent.
        let mut model = BTreeMap::<ObjectId, (i64, ObjectId)>::new();
        let mut dead = Vec::new();
        for round in 0..60 {
            for _ in 0..dice.usize(..if round % 20 < 10 { 80 } else { 4 }) {
                let parent = dice.choice(model.keys().copied()).filter(|_| dice.u8(..8) == 0).unwrap_or(store.scene());
                let (ant, number) = (spawn(&mut store, "Ant", parent), dice.i64(..));
                number.write(store.cell_mut(ant, column("number")));
                number.to_string().write(store.cell_mut(ant, column("label")));
                model.insert(ant, (number, parent));
            }
            for _ in 0..dice.usize(..40) {
                store.despawn(dice.choice(model.keys().copied()).unwrap_or_default());
            }
            dead.extend_from_slice(store.dying());
            model.retain(|ant, _| !store.dying().contains(ant));
            store.remove_dying();

            assert!(store.each(Name::new("Ant")).eq(model.keys().copied()), "seed {seed}");
            assert_eq!((store.count(Name::new("Ant")), store.object_count()), (model.len(), model.len() + 1));
            assert!(dead.iter().all(|&ant| !store.exists(ant)));
            for (&ant, &(number, parent)) in &model {
                assert_eq!(i64::read(store.cell(ant, column("number"))), number);
                assert_eq!(String::read(store.cell(ant, column("label"))), number.to_string());
                assert!(store.parent(ant) == parent && store.all_children(parent).any(|child| child == ant));
            }
        }
    }
}

#[test]
fn a_topic_lists_each_subject_once_and_only_where_its_tag_is() {
    let program = program();
    let mut binder = Binder::new(&program);
    let has_model = binder.tag(&[("Model", Subject::Parent)]);
    let moved = binder.topic(Some(has_model), &[Watch(Change::Move, Subject::Itself)]);
    let tinted = binder.topic(None, &[Watch(Change::Write("Model", &["tint"]), Subject::Parent)]);
    let mut store = with_a_scene(binder);
    let (scene, position) = (store.scene(), store.entity_columns().position);
    let [bare, holder] = [(); 2].map(|()| spawn(&mut store, "Ant", scene));
    let lamp = spawn(&mut store, "Lamp", holder);
    store.forget_changes(moved);

    for id in [bare, holder, lamp, holder] {
        store.set(id, position, Vec3::ONE);
    }
    assert_eq!(store.changed(moved).collect::<Vec<_>>(), [holder, lamp]);
    assert!(!store.has_changes(tinted));
    let model = store.component(lamp, native!("Model")).unwrap();
    store.set(model, Column::bind(&program, "Model", "tint"), glam::Vec4::ONE);
    assert_eq!([store.take_changed(tinted), store.take_changed(tinted)], [Some(lamp), None]);
}

#[test]
fn the_nearest_entity_that_speaks_decides_a_pause() {
    let program = program();
    let mut store = with_a_scene(Binder::new(&program));
    let (scene, columns) = (store.scene(), store.entity_columns());
    let outer = spawn(&mut store, "Ant", scene);
    let middle = spawn(&mut store, "Ant", outer);
    let inner = spawn(&mut store, "Ant", middle);
    assert!(!store.may_be_paused());
    store.set(outer, columns.paused, true);
    assert!(store.is_paused(inner));
    store.set(middle, columns.runs_paused, true);
    assert_eq!([outer, middle, inner].map(|id| store.is_paused(id)), [true, false, false]);
}

#[test]
#[should_panic(expected = "`Entity.position` is a `vec3` in the schema")]
fn a_column_of_another_type_is_refused() {
    Column::<f32>::bind(&program(), "Entity", "position");
}
