//! A steady frame takes no memory from the heap, outside wgpu.

use crate::harness::{compile, in_repository};

#[test]
fn a_steady_frame_allocates_nothing() {
    let mut counts = Vec::new();
    for name in [
        "starter",
        "examples/materials",
        "examples/lights",
        "examples/surfaces",
        "examples/passes",
        "examples/cameras",
        "examples/sprites",
        "examples/animation",
        "examples/particles",
    ] {
        let paths = in_repository("content").join(name).read_dir().unwrap().map(|entry| entry.unwrap().path());
        let files: Vec<_> = paths
            .map(|path| (path.file_name().unwrap().to_str().unwrap().to_owned(), std::fs::read(path).unwrap()))
            .collect();
        let (mut driver, mut last) = (compile(files.iter().map(|(name, bytes)| (&**name, bytes))), 0);
        let watch = |work: &mut dyn FnMut()| last = allocation_counter::measure(work).count_total;
        lindwurm_base::with_deep_stack(|| lindwurm_player::rehearse_frames(&mut driver, 5, watch)).unwrap();
        counts.push((name, last));
    }
    assert!(counts.iter().all(|(_, count)| *count == 0), "{counts:?}");
}
