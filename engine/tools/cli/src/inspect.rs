//! `inspect`: one file's facts, with no project.

use std::path::Path;

use lindwurm_assets::{AssetError, Layout, Texels};
use lindwurm_decode::{
    Bytes, Cache, Imported, MAX_FILE_BYTES, MeshFormat, Stream, decode_bitmap, decode_font, import_mesh, is_font,
    is_picture,
};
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
        None => asset(path, bytes.into())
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
fn asset(path: &Path, bytes: Bytes) -> Result<Json, AssetError> {
    if let Some(excuse) = lindwurm_decode::why_not_content(&bytes) {
        return Err(AssetError(excuse.to_owned()));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let extension = lindwurm_vfs::path::extension(&name);
    match extension.as_str() {
        _ if MeshFormat::of_content(&bytes).is_some() => mesh(path, &name, &bytes),
        _ if is_picture(&bytes) => texture(&bytes),
        _ if Stream::has_signature(&bytes) => sound(bytes),
        _ if is_font(&bytes) && extension != "tga" => font(&bytes),
        _ if MeshFormat::of_name(&name).is_some() => {
            mesh(path, &name, &bytes).or_else(|why| texture(&bytes).or(Err(why)))
        }
        "png" | "jpg" | "jpeg" | "webp" | "bmp" | "tga" | "hdr" | "dds" => texture(&bytes),
        "wav" | "ogg" | "oga" | "flac" | "mp3" => sound(bytes),
        "ttf" | "otf" | "woff" | "woff2" => font(&bytes),
        // TGA has no signature.
        _ => texture(&bytes).map_err(|_| {
            AssetError("it is not markup, nor a mesh, picture, sound or font of a known format".to_owned())
        }),
    }
}

fn texture(bytes: &[u8]) -> Result<Json, AssetError> {
    let bitmap = decode_bitmap(bytes)?;
    let [width, height, layers] = bitmap.size().to_array();
    let (depth, faces) = if bitmap.layout() == Layout::Cube { (1, layers) } else { (layers, 1) };
    let is_hdr = matches!(bitmap.texels(), Texels::Light(_));
    Ok(json!({ "kind": "texture", "width": width, "height": height, "depth": depth, "faces": faces, "hdr": is_hdr }))
}

fn sound(bytes: Bytes) -> Result<Json, AssetError> {
    let sound = Stream::open(bytes, &Cache::default())?;
    Ok(json!({ "kind": "sound", "seconds": sound.seconds(), "channels": sound.channels, "rate": sound.rate }))
}

fn font(bytes: &[u8]) -> Result<Json, AssetError> {
    decode_font(bytes).map(|font| json!({ "kind": "font", "family": font.family, "glyphs": font.glyphs }))
}

fn mesh(path: &Path, name: &str, bytes: &Bytes) -> Result<Json, AssetError> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let Imported { mesh, warnings } =
        import_mesh(name, bytes, &mut |written| neighbour(folder, written), &Cache::of_user())?;
    // By way of text, so that 0.1 is not printed as 0.10000000149.
    let short = |number: f32| (number + 0.0).to_string().parse::<f64>().unwrap_or_default();
    let rig = mesh.rig();
    let clips =
        rig.iter().flat_map(|rig| rig.clips()).map(|clip| json!({ "name": clip.name, "seconds": short(clip.seconds) }));
    Ok(json!({
        "kind": "mesh",
        "triangles": if mesh.has_surface() { mesh.triangles().len() } else { 0 },
        "frames": rig.map_or(1, |rig| rig.frames()),
        "min": mesh.bounds().min.to_array().map(short),
        "max": mesh.bounds().max.to_array().map(short),
        "parts": mesh.submeshes().iter().map(|submesh| submesh.name.as_str()).filter(|name| !name.is_empty()).collect::<Json>(),
        "clips": clips.collect::<Json>(),
        "joints": rig.iter().flat_map(|rig| rig.joint_names()).collect::<Json>(),
        "morphs": rig.iter().flat_map(|rig| rig.morph_names.iter().map(String::as_str)).collect::<Json>(),
        "warnings": warnings,
    }))
}

/// Follows a relative path, in any letter case.
fn neighbour(folder: &Path, written: &str) -> Option<Result<Bytes, String>> {
    if written.starts_with('/') || written.contains(':') {
        return None;
    }
    let step = |folder: std::path::PathBuf, name: &str| {
        let alike = || folder.read_dir().ok()?.flatten().find(|entry| entry.file_name().eq_ignore_ascii_case(name));
        Some(folder.join(name)).filter(|path| path.exists()).or_else(|| Some(alike()?.path()))
    };
    let path = written.split('/').try_fold(folder.to_owned(), step)?;
    Some(match path.metadata().ok().filter(|found| found.is_file())?.len() {
        ..=MAX_FILE_BYTES => std::fs::read(path).map(Bytes::from).map_err(|error| error.to_string()),
        _ => Err(format!("it is larger than the limit of {} MB", MAX_FILE_BYTES >> 20)),
    })
}
