//! Linderdaum's `.sp` programs, rewritten stage by stage into the Vulkan GLSL that naga reads.
//!
//! A stage's inputs, outputs and uniforms become plain globals, and a new `main` fills and empties them around a
//! call of the old one.

mod scan;
mod wrap;

use std::ops::Range;
use std::sync::Arc;

use naga::ShaderStage;
use naga::front::glsl::{Frontend, Options};

use crate::source::Source;
use crate::{Flaw, Interface, Stage, Stages};
use scan::Scanned;

pub const MAX_UNITS: u32 = 8;
/// The prefixes, in the block of parameters, of a uniform's value and of the flag that says whether it has one.
pub(crate) const OWN: &str = "lw_own_";
pub(crate) const GIVEN: &str = "lw_given_";

pub(crate) fn stages(source: &Source, defines: &[String]) -> Result<Stages, Flaw> {
    let [vertex, fragment] = split(&source.text)?;
    let vertex = Scanned::new(&source.text, &vertex, ShaderStage::Vertex)?;
    let fragment = Scanned::new(&source.text, &fragment, ShaderStage::Fragment)?;
    let varyings = wrap::link(&vertex, &fragment)?;
    let own = vertex.own_uniforms.iter().chain(&fragment.own_uniforms).map(|(&name, &ty)| (name, ty)).collect();
    let mut interface = Interface::default();
    let mut translate = |stage: &Scanned<'_>| {
        let (mut prelude, main) = wrap::around(stage, &varyings, &own);
        prelude.extend(defines.iter().map(|define| format!("#define {}\n", define.replace(['\n', '\r'], " "))));
        let place = |flaw: Flaw| {
            let in_body =
                |at: Range<usize>| stage.original(at.start.checked_sub(prelude.len())?..at.end - prelude.len());
            Flaw { at: flaw.at.and_then(in_body), ..flaw }
        };
        let text = format!("{prelude}{}\n{main}", stage.body);
        let module = Frontend::default().parse(&Options::from(stage.stage), &text).map_err(|errors| {
            place(errors.errors.first().map_or_else(
                || Flaw::nowhere("this is not valid GLSL"),
                |error| Flaw { at: error.meta.to_range(), message: error.kind.to_string() },
            ))
        })?;
        crate::check(&module, &mut interface).map_err(place)?;
        Ok(Stage { module: Arc::new(module), entry_point: "main".to_owned() })
    };
    let (vertex, fragment) = (translate(&vertex)?, translate(&fragment)?);
    Ok(Stages { vertex, fragment: Some(fragment), interface })
}

/// The parts of the text that belong to the vertex stage and to the fragment stage.
fn split(text: &str) -> Result<[Vec<Range<usize>>; 2], Flaw> {
    let mut parts = [Vec::new(), Vec::new()];
    let (mut stage, mut start) = (0, 0);
    for (at, suffix) in text.match_indices("_PROGRAM*/") {
        let before = text[..at].trim_end_matches(|c: char| c.is_ascii_uppercase() || c == '_');
        let Some(opening) = before.strip_suffix("/*") else { continue };
        let marker = opening.len()..at + suffix.len();
        parts[stage].push(start..marker.start);
        start = marker.end;
        stage = match &text[before.len()..at] {
            "VERTEX" => 0,
            "FRAGMENT" => 1,
            _ => return Err(Flaw::at(marker, "only vertex and fragment stages can run, not geometry or tessellation")),
        };
    }
    parts[stage].push(start..text.len());
    if parts[1].is_empty() {
        return Err(Flaw::nowhere("the program has no `/*FRAGMENT_PROGRAM*/`"));
    }
    Ok(parts)
}
