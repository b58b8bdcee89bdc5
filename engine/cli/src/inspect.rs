//! `inspect`: one file's facts, with no project.

use std::path::Path;

use lindwurm_assets::{Clip, Image, Mesh};
use lindwurm_player::Stop;
use lindwurm_player::terminal::out;
use lindwurm_syntax::{Form, Node, Number, Scalar};
use serde_json::{Map, Value as Json, json};

use crate::project::{dialect_of, parse, read};

pub(crate) fn inspect(path: &Path) -> Result<(), Stop> {
    let bytes = read(path)?;
    let facts = match dialect_of(path) {
        Some(dialect) => {
            let (_, document) = parse(path, dialect, bytes)?;
            json!({ "kind": "markup", "nodes": document.items.iter().map(|item| node(item.tree.root())).collect::<Json>() })
        }
        None => asset(path, &bytes)
            .map_err(|why| Stop::Content(Some(format!("`{}` cannot be read: {why}", path.display()))))?,
    };
    out(&format!("{facts}\n"));
    Ok(())
}

fn node(node: Node) -> Json {
    let property = |child: Node| Some((child.name().text().to_owned(), scalar(child.arguments().next()?)));
    let props: Map<_, _> = node.children().filter(|child| child.is_property()).filter_map(property).collect();
    let children: Json = node.children().filter(|child| !child.is_property()).map(self::node).collect();
    json!({ "name": node.name().text(), "args": node.arguments().map(scalar).collect::<Json>(), "props": props, "children": children })
}

fn scalar(scalar: Scalar) -> Json {
    match (scalar.form(), scalar.as_number()) {
        (Form::Null, _) => Json::Null,
        (Form::Bool, _) => scalar.as_bool().into(),
        (Form::Number, Some(Number::Int(whole))) if let Some(whole) = serde_json::Number::from_i128(whole) => {
            whole.into()
        }
        (Form::Number, Some(number)) if number.as_float().is_finite() => number.as_float().into(),
        _ => scalar.text().into(),
    }
}

/// The content counts for more than the extension, which only chooses whose complaint to give.
fn asset(path: &Path, bytes: &[u8]) -> Result<Json, String> {
    let texture = || {
        Image::decode(bytes).map(|image| json!({ "kind": "texture", "width": image.width(), "height": image.height(), "depth": 1, "faces": 1 }))
    };
    let sound = || {
        Clip::decode(bytes)
            .map(|clip| json!({ "kind": "sound", "seconds": clip.seconds(), "rate": clip.sample_rate() }))
    };
    let mesh = || {
        let facts = |mesh: Mesh| json!({ "kind": "mesh", "triangles": mesh.triangles().len(), "frames": 1, "min": mesh.bounds().min.to_array(), "max": mesh.bounds().max.to_array() });
        Mesh::decode(bytes).map(facts)
    };
    let outcomes = [texture(), sound(), mesh()];
    let expected = match lindwurm_vfs::path::extension(&path.to_string_lossy()).as_str() {
        "png" | "jpg" | "jpeg" | "bmp" | "tga" => outcomes[0].as_ref().err(),
        "wav" | "ogg" | "oga" | "flac" | "mp3" => outcomes[1].as_ref().err(),
        "obj" => outcomes[2].as_ref().err(),
        _ => None,
    };
    let complaint = expected
        .map_or("it is not markup, nor a picture, sound or mesh of a known format".to_owned(), ToString::to_string);
    outcomes.into_iter().find_map(Result::ok).ok_or(complaint)
}
