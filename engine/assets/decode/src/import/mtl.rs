//! The material libraries of OBJ files.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use glam::Vec3;

use super::draft::Draft;
use super::linked::Linked;
use super::text::{self, number, quoted, split_word, vector};
use crate::Result;
use lindwurm_assets::{Bitmap, Map, Mesh, MeshMaterial, Response, Texels};

const MOST_LIBRARIES: usize = 64;

pub(super) fn dress(draft: Draft, linked: &mut Linked) -> Result<Mesh> {
    let mut libraries = Vec::new();
    let mut all_found = true;
    let lines: BTreeSet<_> = draft.library.lines().collect();
    if lines.len() > MOST_LIBRARIES {
        linked.warn(format!("only {MOST_LIBRARIES} of its material libraries are read"));
    }
    for line in lines.into_iter().take(MOST_LIBRARIES) {
        let found = find_libraries(line, linked);
        all_found &= !found.is_empty();
        libraries.extend(found);
    }
    let mut described: HashMap<&str, (&str, Vec<_>)> = HashMap::new();
    for (folder, text) in &libraries {
        let mut current = None;
        for (keyword, rest) in text::lines(text).map(|(_, line)| split_word(line)) {
            if keyword.eq_ignore_ascii_case("newmtl") {
                current = Some(described.entry(rest).insert_entry((folder, Vec::new())).into_mut());
            } else if let Some((_, statements)) = &mut current {
                statements.push((keyword, rest));
            }
        }
    }
    let mut made: HashMap<String, Arc<MeshMaterial>> = HashMap::new();
    draft.dress(|name| {
        let Some((folder, statements)) = described.get(name) else {
            if all_found && !libraries.is_empty() && !matches!(name, "" | "(null)" | "None" | "default") {
                linked.warn(format!("its material {} is not in its library", quoted(name)));
            }
            return None;
        };
        let make = || Arc::new(material(name, folder, statements, linked));
        Some(made.entry(name.to_owned()).or_insert_with(make).clone())
    })
}

/// The folder and text of each library on a line, which holds one name with spaces in it or several names.
fn find_libraries(line: &str, linked: &mut Linked) -> Vec<(String, String)> {
    let own_name = format!("{}.mtl", linked.stem);
    let mut read = |name: &str| {
        let folder = name.rfind(['/', '\\']).map_or("", |slash| &name[..=slash]);
        let bytes = linked.find(name)?.ok()?;
        if let Some(problem) = text::check_encoding(&bytes, text::before_comment).unwrap_or_else(|why| Some(why.0)) {
            linked.warn(format!("in {}, {problem}", quoted(name)));
        }
        Some((folder.to_owned(), text::decode(&bytes).into_owned()))
    };
    let mut found: Vec<_> = read(line.trim_matches('"')).into_iter().collect();
    if found.is_empty() {
        found.extend(line.split_ascii_whitespace().take(MOST_LIBRARIES).filter_map(&mut read));
    }
    if found.is_empty() {
        found.extend(read(&own_name));
    }
    if found.is_empty() {
        linked.warn(format!("its material library {} is missing", quoted(line)));
    }
    found
}

fn material(name: &str, folder: &str, statements: &[(&str, &str)], linked: &mut Linked) -> MeshMaterial {
    let said = |keywords: &[&str]| {
        let is_wanted = |keyword: &str| keywords.iter().any(|wanted| wanted.eq_ignore_ascii_case(keyword));
        statements.iter().rev().find(|(keyword, _)| is_wanted(keyword)).map(|(_, rest)| *rest)
    };
    let amount = |keyword: &str| {
        number(said(&[keyword])?.split_ascii_whitespace().next()).ok().filter(|amount| amount.is_finite())
    };
    let color = |keyword: &str| {
        let color = vector(&mut said(&[keyword])?.split_ascii_whitespace()).ok().or(amount(keyword).map(Vec3::splat));
        color.filter(|color| color.is_finite()).map(|color| color.max(Vec3::ZERO))
    };
    let mut map = |keywords: &[&str]| {
        let (file, repeats) = map_statement(said(keywords)?)?;
        Some(Map { repeats, ..linked.map(&format!("{folder}{file}"))? })
    };
    let response = match (amount("Pr"), amount("Pm")) {
        (None, None) => Response::Phong {
            specular_color: color("Ks").filter(|_| amount("illum").is_none_or(|model| model > 1.0)).unwrap_or_default(),
            shine: amount("Ns").unwrap_or(32.0).clamp(1.0, 1000.0),
        },
        (roughness, metallic) => Response::Pbr {
            metallic: metallic.unwrap_or(0.0).clamp(0.0, 1.0),
            roughness: roughness.unwrap_or(0.5).clamp(0.0, 1.0),
        },
    };
    // Exporters disagree on which way `d` and `Tr` run, and none means a surface that cannot be seen.
    let opacity = amount("d").or(amount("Tr").map(|clear| 1.0 - clear)).filter(|&opacity| opacity > 0.0);
    let (diffuse_map, emissive_map, bumps) = (map(&["map_Kd"]), map(&["map_Ke"]), map(&["map_bump", "bump"]));
    let (bumpiness, mask) = (said(&["map_bump", "bump", "norm", "map_Kn"]).and_then(bump_multiplier), map(&["map_d"]));
    let has_normals = bumps.as_ref().is_some_and(|bumps| bumps.bitmap.looks_like_normals());
    let (normal_map, bump_map) = if has_normals { (bumps, None) } else { (map(&["norm", "map_Kn"]), bumps) };
    let beneath = |color: Option<Vec3>, map: &Option<Map>| color.filter(|&color| map.is_none() || color != Vec3::ZERO);
    MeshMaterial {
        name: name.to_owned(),
        response,
        diffuse_color: beneath(color("Kd"), &diffuse_map).unwrap_or(Vec3::ONE).extend(opacity.unwrap_or(1.0).min(1.0)),
        emissive_color: beneath(color("Ke"), &emissive_map).unwrap_or(Vec3::splat(emissive_map.is_some().into())),
        specular_map: map(&["map_Ks"]),
        diffuse_map: match mask {
            Some(mask) => Some(masked(diffuse_map, mask)),
            None => diffuse_map,
        },
        bumpiness: bumpiness.unwrap_or(1.0),
        emissive_map,
        normal_map,
        bump_map,
        ..MeshMaterial::default()
    }
}

fn bump_multiplier(statement: &str) -> Option<f32> {
    number(statement.split_ascii_whitespace().skip_while(|&word| word != "-bm").nth(1)).ok().filter(|it| it.is_finite())
}

/// The colours with the opacity of a mask: its alpha if it has any, and else its brightness. Exporters often name the
/// colours' own picture as the mask.
fn masked(colors: Option<Map>, mask: Map) -> Map {
    let has_alpha =
        matches!(mask.bitmap.texels(), Texels::Bytes(texels) if texels.iter().any(|texel| texel[3] < u8::MAX));
    let colors = match colors {
        Some(colors) if Arc::ptr_eq(&colors.bitmap, &mask.bitmap) => return colors,
        colors => colors,
    };
    let bitmap = Bitmap::mixed(colors.iter().chain([&mask]).map(|map| &*map.bitmap), |at, size| {
        let [red, green, blue, _] = colors.as_ref().map_or([u8::MAX; 4], |map| map.bitmap.under(at, size));
        [red, green, blue, mask.bitmap.under(at, size)[if has_alpha { 3 } else { 1 }]]
    });
    Map { bitmap: bitmap.into(), ..colors.unwrap_or(mask) }
}

/// The file's name, which follows the options, and whether the map repeats.
fn map_statement(mut rest: &str) -> Option<(&str, bool)> {
    let mut repeats = true;
    while rest.starts_with('-') {
        let (option, after) = split_word(rest);
        let (value, after) = split_word(after);
        repeats &= (option, value) != ("-clamp", "on");
        rest = after;
        while let (word, after) = split_word(rest)
            && !after.is_empty()
            && word.parse::<f32>().is_ok()
        {
            rest = after;
        }
    }
    (!rest.is_empty()).then_some((rest.trim_matches('"'), repeats))
}
