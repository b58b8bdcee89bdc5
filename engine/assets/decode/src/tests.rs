//! Why OBJ, STL and DDS have readers of their own. Each case has the fault of a real file, named beside it, that the usual
//! crate gets wrong. When a crate gets all of its cases right, use it.

use std::io::Cursor;

use crate::{Bytes, Cache, Imported, Result, decode_bitmap, import_mesh};

fn import(bytes: &[u8]) -> Result<Imported> {
    import_mesh("", &Bytes::copy_from_slice(bytes), &mut |_| None, &Cache::default())
}

fn triangles(text: &str) -> usize {
    import(text.as_bytes()).unwrap().mesh.triangles().len()
}

#[test]
fn obj_files_that_tobj_refuses() {
    let corners = "v 1 0 0\nv 0 1 0\n";
    for text in [
        // Assimp's `empty_mat.obj`, from Blender, and `only_a_part_of_vertexcolors.obj`.
        format!("v 0 0 0\n{corners}usemtl\nf 1 2 3\n"),
        format!("v 0 0 0 1 0 0\n{corners}f 1 2 3\n"),
    ] {
        assert!(tobj::load_obj_buf(&mut text.as_bytes(), &tobj::GPU_LOAD_OPTIONS, |_| Ok(Default::default())).is_err());
        assert_eq!(triangles(&text), 1);
    }
}

#[test]
fn stl_io_drops_all_solids_but_the_first() {
    // Assimp's `triangle_with_two_solids.stl`.
    let solid = |z| {
        let corners = format!("vertex 0 0 {z}\nvertex 1 0 {z}\nvertex 0 1 {z}");
        format!("solid part\nfacet normal 0 0 1\nouter loop\n{corners}\nendloop\nendfacet\nendsolid part\n")
    };
    let text = solid(0) + &solid(1);
    assert_eq!(stl_io::read_stl(&mut Cursor::new(&text)).unwrap().faces.len(), 1);
    assert_eq!(triangles(&text), 2);
}

#[test]
fn ddsfile_refuses_one_channel_with_the_masks_of_four() {
    // Linderdaum's `1x1x1.dds`.
    let mut header = [0_u32; 31];
    header[..6].copy_from_slice(&[124, 0x80_100f, 1, 1, 4, 1]);
    header[18..28].copy_from_slice(&[32, 0x41, 0, 8, 0xff << 16, 0xff << 8, 0xff, 0xff << 24, 0x1008, 0x20_0000]);
    let bytes = [b"DDS ", header.map(u32::to_le_bytes).as_flattened(), &[77]].concat();
    assert!(ddsfile::Dds::read(&bytes[..]).unwrap().get_data(0).is_err());
    assert!(*decode_bitmap(&bytes).unwrap().texels() == lindwurm_assets::Texels::Bytes(vec![[77, 77, 77, 255]]));
}

#[test]
fn a_mesh_may_have_bad_bytes_in_a_comment_and_not_in_a_name() {
    let with = |line: &[u8]| import(&[b"v 0 0 0\nv 1 0 0\nv 0 1 0\n", line, b"\nf 1 2 3"].concat());
    assert_eq!(with(b"# \xea\xf3\xe1").unwrap().warnings, ["the comment in line 4 is not UTF-8"]);
    assert!(with(b"usemtl \xea\xf3\xe1").unwrap_err().0.ends_with("is not UTF-8; save the file as UTF-8"));
}
