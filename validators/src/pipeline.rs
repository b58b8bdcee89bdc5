//! `render-graph`: builds the render graph of each quality from the authored passes and targets.

use lindwurm_frame::{Quality, ScreenPass};
use std::sync::Arc;

use lindwurm_base::{Code, Diagnostic, Name, Place, SchemaEnum, name, native};
use lindwurm_frame::{
    Blend, BlendFactor, Layers, Pass, PassKind, RenderGraph, ScenePass, Target, TargetFormat, TargetSize,
};
use lindwurm_pipeline::{Declared, Hazard};
use lindwurm_program::{Blueprint, Item, Program, Value};

type Shaders<'a> = &'a dyn Fn(&str) -> Option<Arc<lindwurm_shader::Program>>;
/// Where the object at a place gives a field its value.
type Places<'a> = &'a dyn Fn(Place, &str) -> Place;

/// Whether the item is one that [`render_graph`] reads.
pub fn is_drawing_item(program: &Program, item: &Item) -> bool {
    let classes =
        item.object().map(|object| object.class).into_iter().chain(item.classes.iter().map(|class| class.key));
    classes
        .flat_map(|class| program.ancestry(class))
        .any(|class| [native!("RenderPass"), native!("RenderTarget")].contains(&class.key))
}

/// Gives neither a graph nor errors if a pass or its program is broken, which is reported elsewhere.
pub fn render_graph(program: &Program, shaders: Shaders, places: Places) -> Result<RenderGraph, Vec<Diagnostic>> {
    let items: Vec<_> = program.items().into_iter().filter(|item| is_drawing_item(program, item)).collect();
    let build = |quality: Quality| {
        let word = if quality == Quality::High { "high" } else { "low" };
        let declared = declared(program, &items, word, shaders).ok_or_else(Vec::new)?;
        lindwurm_pipeline::build(declared, quality).map(Arc::new)
    };
    let errors = |hazards: Vec<Hazard>, when: &str| -> Vec<_> {
        // When only built-in passes are at odds, the game has taken away something that they need.
        let replacers = items.iter().map(|item| item.name).filter(|name| !name.is_native());
        let suspect = replacers.min_by_key(|name| program.item(Name::native(name.bare())).is_none());
        let mut errors: Vec<_> =
            hazards.iter().map(|hazard| diagnostic(program, hazard, (when, suspect), places)).collect();
        errors.sort_by_key(|error| error.place);
        errors.dedup_by_key(|error| error.place);
        errors
    };
    let high = build(Quality::High).map_err(|hazards| errors(hazards, ""))?;
    Ok(RenderGraph { high, low: build(Quality::Low).map_err(|hazards| errors(hazards, "at low quality, "))? })
}

fn declared(program: &Program, items: &[&Arc<Item>], quality: &str, shaders: Shaders) -> Option<Declared> {
    let mut declared = Declared::default();
    for item in items {
        if item.broken {
            return None;
        }
        let Some(object) = program.object(item.name) else { continue };

        if object.value(native!("quality")).as_str().is_some_and(|only| only != quality) {
            continue;
        }
        declared.replacements.extend(object.value(native!("replaces")).as_global().map(|old| (item.name, old)));
        if program.is_a(object.class.key, native!("RenderTarget")) {
            declared.targets.push(target(item.name, &object));
        } else if program.is_a(object.class.key, native!("RenderPass")) {
            declared.passes.push(pass(item.name, &object, shaders)?);
        }
    }
    Some(declared)
}

fn diagnostic(program: &Program, hazard: &Hazard, (when, suspect): (&str, Option<Name>), places: Places) -> Diagnostic {
    let place = |name: Name| {
        let object = program.item(name).map(|item| item.anchor.at(item.span))?;
        Some(hazard.place.filter(|(culprit, _)| *culprit == name).map_or(object, |(_, field)| places(object, field)))
    };
    // The user can mend only the game's own objects, so one of those takes the blame if any is involved.
    let involved = || hazard.place.map(|(name, _)| name).into_iter().chain(hazard.related.iter().copied());
    let blamed = involved().find(|name| !name.is_native()).or(suspect).or(involved().next());
    let message = format!("{when}{}", hazard.message);
    let mut error = Diagnostic::new(Code::RenderGraph, blamed.and_then(place).unwrap_or_default(), message);
    let others = involved().filter(|&name| Some(name) != blamed).filter_map(place);
    for place in others {
        error.label(place, "this is involved");
    }
    let is_low = !when.is_empty() && hazard.place.is_some_and(|(_, field)| field == "reads");
    error.help(if is_low {
        "if what it reads is written only at high quality, give it `quality high` too".to_owned()
    } else {
        hazard.help.clone()
    });
    error
}

fn target(name: Name, object: &Blueprint) -> Target {
    let format = match object.value(native!("format")).as_str() {
        Some("depth") => TargetFormat::Depth,
        Some("color") => TargetFormat::Color,
        Some("buffer") => TargetFormat::Buffer,
        _ => TargetFormat::Hdr,
    };
    let size = match object.value(native!("size")) {
        Value::IVector([width, height, ..]) if width != 0 || height != 0 => {
            TargetSize::Fixed(width.max(0) as u32, height.max(0) as u32)
        }
        _ => TargetSize::Scaled(object.value(native!("scale")).as_float().unwrap_or(1.0) as f32),
    };
    let is_on = |field| object.value(field) == Value::Bool(true);
    Target {
        name,
        format,
        size,
        crisp: is_on(native!("crisp")),
        size_of: object.value(native!("size_of")).as_global(),
        is_cube: is_on(native!("cube")),
        levels: object.value(native!("levels")).as_float().unwrap_or(1.0) as u32,
        is_kept: is_on(native!("kept")),
        storage: name,
    }
}

fn pass(name: Name, object: &Blueprint, shaders: Shaders) -> Option<Pass> {
    let (is, target) = (|class| object.program.is_a(object.class.key, class), |field| object.value(field).as_global());
    let (whole, shader) =
        (|value: &Value| value.as_float().unwrap_or(0.0) as i64, |field| shaders(object.value(field).as_str()?));
    let mut clears = object.value(native!("clear")) == Value::Bool(true);
    let targets = |field| object.value(field).items().iter().filter_map(Value::as_global).collect::<Vec<_>>();
    let layers = || Layers::of(object.value(native!("layers")).items().iter().map(whole));
    let kind = if is(native!("DepthPass")) {
        PassKind::Depth { layers: layers() }
    } else if is(native!("ProbePass")) {
        PassKind::Probe { shrink: shader(native!("shrink"))? }
    } else if is(native!("ComputePass")) {
        let groups = match object.value(native!("groups")) {
            Value::IVector([x, y, z, _]) if [x, y, z] != [0; 3] => Some([x, y, z].map(|count| count.max(1) as u32)),
            _ => None,
        };
        PassKind::Compute { reads: targets(native!("reads")), groups }
    } else if is(native!("ShadowPass")) {
        PassKind::Shadow { cascades: whole(&object.value(native!("cascades"))) as usize }
    } else if is(native!("ScenePass")) {
        PassKind::Scene(ScenePass {
            samples: whole(&object.value(native!("samples"))) as u32,
            depth: target(native!("depth")),
            clears_depth: object.value(native!("clear_depth")) == Value::Bool(true),
            shadows: target(native!("shadows")),
            surroundings: target(native!("surroundings")),
            occlusion: target(native!("occlusion")),
            layers: layers(),
            sky: shader(native!("sky"))?,
            particles: shader(native!("particles"))?,
            lines: shader(native!("lines"))?,
        })
    } else if is(native!("InterfacePass")) {
        PassKind::Interface
    } else {
        let given = object.value(native!("blend_func"));
        let factor = |member| BlendFactor::from_word(Name::existing(given.member(member)?.as_str()?)?);
        let blend = Blend { source: factor(name!("source"))?, destination: factor(name!("destination"))? };
        clears &= blend == Blend::REPLACE;
        let [per_camera, jitters] =
            [native!("per_camera"), native!("jitters")].map(|field| object.value(field) == Value::Bool(true));
        PassKind::Screen(ScreenPass { reads: targets(native!("reads")), blend, per_camera, jitters })
    };
    Some(Pass {
        name,
        order: whole(&object.value(native!("order"))),
        program: shader(native!("program"))?,
        writes: target(native!("writes")),
        also_writes: targets(native!("also_writes")),
        clears,
        when: object.value(native!("when")).as_str().filter(|name| !name.is_empty()).map(Name::new),
        kind,
    })
}
