//! What a node's name and its `collider` property say of it, by the habits of Godot and Unreal.

use lindwurm_base::Code;
use lindwurm_base::words::shortened;

use crate::Reader;
use crate::json::Json;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Mesh,
    Convex,
    Box,
    Sphere,
}

const SHAPES: [(&str, Shape); 4] =
    [("mesh", Shape::Mesh), ("convex", Shape::Convex), ("box", Shape::Box), ("sphere", Shape::Sphere)];
/// Each with whether the mesh is seen too.
const SUFFIXES: [(&str, Shape, bool); 4] = [
    ("col", Shape::Mesh, true),
    ("colonly", Shape::Mesh, false),
    ("convcol", Shape::Convex, true),
    ("convcolonly", Shape::Convex, false),
];
const PREFIXES: [(&str, Shape); 3] = [("UCX_", Shape::Convex), ("UBX_", Shape::Box), ("USP_", Shape::Sphere)];

pub(super) struct Marks<'j> {
    pub name: &'j str,
    pub collider: Option<Shape>,
    pub is_seen: bool,
    pub is_left_out: bool,
}

impl<'j> Marks<'j> {
    pub fn of(reader: &mut Reader, node: Json<'j>) -> Self {
        let name = node.get("name").text().unwrap_or("");
        // Blender numbers a copy after its suffix.
        let unnumbered =
            name.rsplit_once('.').filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(name, |(stem, _)| stem);
        let suffix = unnumbered.rsplit_once(['-', '$']).map_or("", |(_, suffix)| suffix).to_lowercase();
        let by_suffix = SUFFIXES.iter().find(|(own, ..)| *own == suffix).map(|&(_, shape, is_seen)| (shape, is_seen));
        let by_name = by_suffix
            .or_else(|| PREFIXES.iter().find(|(own, _)| name.starts_with(own)).map(|&(_, shape)| (shape, false)));
        let given = node.get("extras").get("collider").word();
        let collider =
            given.map_or(by_name.map(|(shape, _)| shape), |given| match given.text.to_lowercase().as_str() {
                "true" | "1" => Some(Shape::Mesh),
                "false" | "0" | "none" | "" => None,
                word => SHAPES.iter().find(|(own, _)| *own == word).map(|&(_, shape)| shape).or_else(|| {
                    reader
                        .report(Code::BadValue, given.span, format!("there is no collider `{}`", shortened(word)))
                        .suggest_or_list(word, SHAPES.map(|(own, _)| own));
                    None
                }),
            });
        Self { name, collider, is_seen: by_name.is_none_or(|(_, is_seen)| is_seen), is_left_out: suffix == "noimp" }
    }
}
