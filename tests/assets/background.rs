//! Decoding beside a running game. A file that is held back stands for one that takes long.

use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use lindwurm_asset_store::Needs;
use lindwurm_base::Name;
use lindwurm_driver::Driver;
use lindwurm_vfs::{Memory, Vfs};

use super::samples;
use crate::harness::{errors, wait_until};

const GAME: &str = "Game { start sea; title one }\nMesh hull { file hull.obj }\n\
    Scene sea { Entity { Model { mesh hull } }; after 1 \"load(port)\" }\n";
const PORT: &str = "Scene port\n";

fn triangle(width: u32) -> String {
    format!("v 0 0 0\nv {width} 0 0\nv 0 1 0\nf 1 2 3\n")
}

#[derive(Default)]
struct Slow {
    files: Memory,
    /// Its content is read, and then not handed over.
    held: Mutex<Option<&'static str>>,
    released: Condvar,
    readers: Mutex<usize>,
}

impl Vfs for Slow {
    fn list(&self, path: &str) -> Vec<String> {
        self.files.list(path)
    }

    fn read(&self, path: &str, limit: u64) -> std::io::Result<Vec<u8>> {
        let bytes = self.files.read(path, limit)?;
        let held = self.held.lock().unwrap();
        *self.readers.lock().unwrap() += usize::from(*held == Some(path));
        drop(self.released.wait_while(held, |held| *held == Some(path)));
        Ok(bytes)
    }
}

struct Running {
    slow: Arc<Slow>,
    driver: Driver,
    _turn: MutexGuard<'static, ()>,
}

impl Running {
    fn with(files: &[(&str, &str)]) -> Self {
        // The workers are the process's, and two tests together could hold them all.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let hull = triangle(1);
        let own = [("game.kdl", GAME), ("port.kdl", PORT), ("hull.obj", &hull)];
        let slow = Arc::new(Slow { files: Memory::with(own.iter().chain(files).copied()), ..Slow::default() });
        let mut driver = Driver::open(slow.clone());
        assert_eq!(errors(&driver), [""; 0]);
        driver.decode_in_background();
        Self { slow, driver, _turn }
    }

    fn hold(&self, path: &'static str) {
        *self.slow.held.lock().unwrap() = Some(path);
    }

    fn write(&mut self, path: &str, bytes: impl AsRef<[u8]>) {
        self.slow.files.write(path, bytes);
        self.driver.refresh(&[path]);
    }

    /// Gives the assets that were taken in.
    fn release(&mut self) -> Vec<Name> {
        *self.slow.held.lock().unwrap() = None;
        self.slow.released.notify_all();
        let mut renewed = Vec::new();
        while self.driver.is_decoding() {
            wait_until("a worker ends", || self.driver.has_decoded());
            renewed.extend(self.driver.refresh(&[""; 0]));
        }
        renewed
    }

    fn width(&self, mesh: &str) -> Option<f32> {
        let build = self.driver.build().unwrap();
        build.assets.mesh(&build.program, Name::new(mesh)).map(|mesh| mesh.bounds().size().x)
    }

    fn title(&self) -> String {
        let program = &self.driver.build().unwrap().program;
        program.object(program.game.unwrap()).unwrap().value(Name::native("title")).as_str().unwrap().to_owned()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        *self.slow.held.lock().unwrap() = None;
        self.slow.released.notify_all();
    }
}

#[test]
fn texts_and_small_assets_pass_one_that_is_still_being_decoded() {
    let more = "Mesh oar { file oar.obj }\nUnionMesh boat { pieces { - mesh=hull } }";
    let mut game = Running::with(&[("more.kdl", more), ("oar.obj", &triangle(1))]);
    game.hold("hull.obj");
    game.write("hull.obj", triangle(2));
    game.write("game.kdl", GAME.replace("one", "two"));
    assert_eq!((game.title().as_str(), game.width("hull")), ("two", Some(1.0)));
    game.write("oar.obj", triangle(5));
    wait_until("the oar is in", || {
        game.driver.refresh(&[""; 0]);
        game.width("oar") == Some(5.0)
    });
    assert!(game.release().contains(&Name::new("hull.obj")));
    assert_eq!((game.title().as_str(), game.width("hull"), game.width("boat")), ("two", Some(2.0), Some(2.0)));
}

#[test]
fn content_that_names_a_new_asset_waits_for_it_and_is_then_checked() {
    let mut game = Running::with(&[("mast.obj", &triangle(3))]);
    game.hold("mast.obj");
    let port = "Mesh mast { file mast.obj }\nMaterial tar\nScene port { Entity { Model { mesh mast; materials { top tar } } } }";
    game.write("port.kdl", port);
    game.write("game.kdl", GAME.replace("one", "two"));
    assert_eq!((game.title().as_str(), errors(&game.driver).len()), ("one", 0));
    game.release();
    assert!(errors(&game.driver)[0].contains("no submesh `top`") && game.title() == "one");
    game.write("mast.obj", format!("o top\n{}", triangle(4)));
    game.release();
    assert_eq!((game.title().as_str(), game.width("mast")), ("two", Some(4.0)));
}

#[test]
fn a_file_that_is_saved_again_during_its_decoding_ends_as_it_was_saved_last() {
    let mut game = Running::with(&[("hull.mtl", "newmtl wood\nKd 1 0 0")]);
    game.hold("hull.mtl");
    game.write("hull.obj", format!("mtllib hull.mtl\nusemtl wood\n{}", triangle(2)));
    wait_until("the old library is read", || *game.slow.readers.lock().unwrap() == 1);
    game.write("hull.mtl", "newmtl wood\nKd 0 1 0");
    game.release();
    let build = game.driver.build().unwrap();
    let hull = build.assets.mesh(&build.program, Name::new("hull")).unwrap();
    assert_eq!(hull.submeshes()[0].material.as_ref().unwrap().diffuse_color.to_array(), [0.0, 1.0, 0.0, 1.0]);

    game.hold("hull.obj");
    game.write("hull.obj", "f 1 2 3");
    wait_until("the damaged mesh is read", || *game.slow.readers.lock().unwrap() == 2);
    game.write("hull.obj", triangle(7));
    game.release();
    assert_eq!((game.width("hull"), errors(&game.driver).len()), (Some(7.0), 0));
}

#[test]
fn neither_a_frame_nor_an_edit_waits_for_an_asset_that_was_freed() {
    let port = "Material tar\nScene port { Entity { Model { mesh hull; materials { deck tar } } } }";
    let mut game = Running::with(&[("port.kdl", port), ("hull.obj", &format!("o deck\n{}", triangle(1)))]);
    let build = game.driver.build().unwrap().clone();
    build.assets.keep_only(&Needs::default());
    game.hold("hull.obj");
    game.write("port.kdl", port.replace("deck", "dock"));
    assert!(errors(&game.driver)[0].contains("no submesh `dock`"));
    let shown = build.assets.without_waiting();
    assert!(shown.mesh(&build.program, Name::new("hull")).is_none());
    game.release();
    wait_until("it appears", || shown.mesh(&build.program, Name::new("hull")).is_some());
}

#[test]
fn what_the_next_scene_stands_on_is_told_from_what_it_only_shows() {
    let port = "Mesh quay { file quay.obj }\nMesh gull { file gull.obj }\nMesh flag { file flag.obj }\n\
        class Solid extends=Entity { Model { mesh cube }; Collider { shape mesh } }\n\
        Scene port {\n Solid { model.mesh quay; Entity { Model { mesh gull } } }\n\
        Entity { Model { mesh flag }; Collider { shape box } }\n Terrain { height_map \"dunes.png\" }\n}";
    let flat = triangle(1);
    let mut game = Running::with(&["quay.obj", "gull.obj", "flag.obj"].map(|name| (name, flat.as_str())));
    game.write("dunes.png", samples::png([9; 4]));
    game.write("port.kdl", port);
    game.release();
    assert_eq!(errors(&game.driver), [""; 0]);
    let (program, assets) = game.driver.build().map(|build| (&build.program, &build.assets)).unwrap();
    let meshes =
        ["quay", "gull", "flag", "hull"].map(|name| Arc::downgrade(&assets.mesh(program, Name::new(name)).unwrap()));
    let dunes = Arc::downgrade(&assets.bitmap(Name::new("dunes.png")).unwrap());
    let here = assets.needs(program, &[Name::new("sea")], |_| true);
    assets.keep_only(&assets.simulated(program, &assets.needs(program, here.next_scenes(), |_| true)));
    assert_eq!((meshes.map(|mesh| mesh.strong_count()), dunes.strong_count()), ([1, 0, 0, 0], 1));
}
