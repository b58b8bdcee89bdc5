//! Assets in a project: their diagnostics, reloads, memory and cache.

use std::sync::Arc;

use glam::vec3;
use lindwurm_assets::Mesh;
use lindwurm_base::Name;
use lindwurm_decode::{Cache, import_mesh};
use lindwurm_driver::Driver;
use lindwurm_vfs::Memory;

use super::samples;
use crate::harness::{MINIMAL_GAME, errors};

struct Open {
    files: Arc<Memory>,
    driver: Driver,
}

impl Open {
    fn with(markup: &str, others: &[(&str, &[u8])]) -> Self {
        let own = [("game.kdl", MINIMAL_GAME.as_bytes()), ("things.kdl", markup.as_bytes())];
        let files = Arc::new(Memory::with(own.iter().chain(others).copied()));
        Self { driver: Driver::open(files.clone()), files }
    }

    fn write(&mut self, path: &str, bytes: impl AsRef<[u8]>) {
        self.files.write(path, bytes);
        self.driver.refresh(&[path]);
    }

    fn mesh(&self, name: &str) -> Arc<Mesh> {
        assert_eq!(errors(&self.driver), [""; 0]);
        let build = self.driver.build().unwrap();
        build.assets.mesh(&build.program, Name::new(name)).unwrap()
    }

    /// The code, line and message of each.
    fn reports(&self) -> Vec<String> {
        let reports = self.driver.reports().into_iter().filter(|report| report.code.slug() != "unused");
        reports.map(|report| format!("{} {} {}", report.code.slug(), report.location.line, report.message)).collect()
    }
}

#[test]
fn files_that_a_mesh_names_are_missed_found_and_reloaded() {
    let mut project = Open::with("\nMesh hut { file \"art/hut.obj\" }", &[("art/hut.obj", samples::OBJ.as_bytes())]);
    let incomplete = "incomplete-asset 2 `art/hut.obj` is incomplete: its";
    assert_eq!(project.reports(), [format!("{incomplete} material library `hut.mtl` is missing")]);
    project.write("art/HUT.mtl", samples::MTL);
    assert_eq!(project.reports(), [format!("{incomplete} picture `C:\\art\\Old Tiles.png` is missing")]);
    project.write("art/textures/old tiles.png", samples::png([1; 4]));
    assert_eq!(project.reports(), [""; 0]);
    let before = project.mesh("hut");
    project.write("unrelated.png", samples::png([1; 4]));
    assert!(Arc::ptr_eq(&before, &project.mesh("hut")));
    project.write("art/textures/old tiles.png", samples::png([2; 4]));
    assert_ne!(before, project.mesh("hut"));
}

#[test]
fn a_gltfs_buffer_reloads_and_may_not_lie_outside_the_project() {
    let (document, mut buffer) = samples::gltf();
    let (text, picture) = (document.to_string(), samples::png([1; 4]));
    let files = [("flag.gltf", text.as_bytes()), ("flag.bin", &buffer), ("old tiles.png", &picture)];
    let mut project = Open::with("Mesh flag { file flag.gltf }", &files);
    buffer[12..16].copy_from_slice(&7.0_f32.to_le_bytes());
    project.write("flag.bin", &buffer);
    assert_eq!(project.mesh("flag").bounds().max.x, 7.0);
    project.write("flag.gltf", text.replace("flag.bin", "../secret.bin"));
    assert_eq!(
        project.reports(),
        ["bad-asset 1 `flag.gltf` cannot be read: it needs the file `../secret.bin`, which is missing"]
    );
}

#[test]
fn a_generated_mesh_follows_its_pieces_and_its_class() {
    let markup = "class Plank extends=BoxMesh { size 2 1 1 }\nPlank plank\nBoxMesh other\n\
        UnionMesh bench { pieces { - { mesh plank; position 3 0 0; mirror #true }; - mesh=fin.stl } }";
    let mut project = Open::with(markup, &[("fin.stl", samples::STL.as_bytes())]);
    let other = project.mesh("other");
    assert_eq!(project.mesh("bench").bounds().size(), vec3(8.0, 1.5, 1.0));
    project.write("things.kdl", markup.replace("size 2 1 1", "size 4 1 1"));
    project.write("fin.stl", samples::binary_stl());
    assert_eq!(project.mesh("bench").bounds().size(), vec3(10.0, 3.5, 1.0));
    assert!(Arc::ptr_eq(&other, &project.mesh("other")));
}

#[test]
fn a_generated_meshs_mistake_is_shown_where_it_is_written() {
    let reports = |markup| Open::with(markup, &[]).reports();
    assert!(reports("LatheMesh a {\n outline {\n - 1 0\n - -1 1\n }\n}")[0].starts_with("bad-value 4 a lathe's point"));
    let circle = reports("UnionMesh a { pieces { - mesh=b } }\nUnionMesh b { pieces { - mesh=a } }");
    assert_eq!(circle, ["bad-value 2 `a` would be a piece of itself"]);
    let huge =
        reports("UnionMesh a { pieces { - mesh=cube ring=1000 } }\nUnionMesh b { pieces { - mesh=a ring=1000 } }");
    assert!(huge[0].starts_with("bad-value 2 a mesh may have 5 million"), "{huge:?}");
}

#[test]
fn what_no_scene_needs_is_freed_and_comes_back() {
    let markup = "Mesh fin { file fin.stl }\nMesh sail { file sail.stl }\n\
        Scene sea { Entity { Model { mesh fin } }; after 1 \"load(port)\" }\nScene port { Entity { Model { mesh sail } } }";
    let project = Open::with(markup, &[("fin.stl", samples::STL.as_bytes()), ("sail.stl", &samples::binary_stl())]);
    let build = project.driver.build().unwrap();
    let needs = |scene| build.assets.needs(&build.program, &[Name::new(scene)], |_| true);
    let [fin, sail] = ["fin", "sail"].map(|name| Arc::downgrade(&project.mesh(name)));
    build.assets.keep_only(&needs("sea"));
    assert_eq!([fin.strong_count(), sail.strong_count()], [1, 0]);

    let (held, fetch) = (build.assets.bytes_held(), build.assets.fetch(&needs("port")));
    crate::harness::wait_until("the sail is fetched", || fetch.is_done());
    assert_eq!((fetch.progress(), build.assets.bytes_held()), (1.0, held + project.mesh("sail").bytes()));
    build.assets.keep_only(&needs("port"));
    assert_eq!((fin.strong_count(), project.mesh("fin").triangles().len()), (0, 1));
}

#[test]
fn the_cache_is_used_and_rebuilt_when_damaged() {
    let folder = tempfile::tempdir().unwrap();
    let source = format!("{}{}", samples::OBJ, "# padding\n".repeat(30_000));
    let load =
        || import_mesh("", &source.clone().into(), &mut |_| None, &Cache::at(folder.path().into())).unwrap().mesh;
    let first = load();
    let path = folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
    let intact = std::fs::read(&path).unwrap();
    let link = folder.path().join("link");
    std::fs::hard_link(&path, &link).unwrap();
    assert_eq!(load(), first);
    std::fs::write(&link, "").unwrap();
    assert_eq!(path.metadata().unwrap().len(), 0, "a hit must not replace the file");
    for at in (0..intact.len()).step_by(29) {
        let mut damaged = intact.clone();
        damaged[at] ^= 0x41;
        std::fs::write(&path, if at % 2 == 0 { &damaged } else { &intact[..at] }).unwrap();
        assert_eq!((load(), std::fs::read(&path).unwrap()), (first.clone(), intact.clone()));
    }
}
