//! `render-graph` and `bad-shader`: builds the render graph from the authored passes and targets, and checks each
//! Surface against its program.

use std::sync::Arc;

use lindwurm_base::{Code, Diagnostic, Name, Place, native};
use lindwurm_frame::{Pass, PassKind, RenderGraph, Target, TargetFormat, TargetSize};
use lindwurm_program::{Blueprint, Item, Program, Value};
use lindwurm_shader::Role;

type Shaders<'a> = &'a dyn Fn(&str) -> Option<Arc<lindwurm_shader::Program>>;

/// Whether the item is one that [`render_graph`] reads.
pub fn is_drawing_item(program: &Program, item: &Item) -> bool {
    let classes =
        item.object().map(|object| object.class).into_iter().chain(item.classes.iter().map(|class| class.key));
    classes
        .flat_map(|class| program.ancestry(class))
        .any(|class| [native!("RenderPass"), native!("Target"), native!("Surface")].contains(&class.key))
}

/// Gives neither a graph nor errors if a pass or its program is broken, which is reported elsewhere.
pub fn render_graph(program: &Program, shaders: Shaders) -> Result<RenderGraph, Vec<Diagnostic>> {
    let (mut targets, mut passes, mut errors, mut is_whole) = (Vec::new(), Vec::new(), Vec::new(), true);
    for item in program.items().into_iter().filter(|item| is_drawing_item(program, item)) {
        is_whole &= !item.broken;
        let Some(object) = program.object(item.name) else { continue };
        if program.is_a(object.class.key, native!("Target")) {
            targets.push(target(item.name, &object));
        } else if program.is_a(object.class.key, native!("RenderPass")) {
            let pass = pass(item.name, &object, shaders);
            is_whole &= pass.is_some();
            passes.extend(pass);
        } else if let Some(Err(message)) =
            object.value(native!("program")).as_str().and_then(shaders).map(|shader| shader.fits(Role::Model))
        {
            errors.push(Diagnostic::new(
                Code::BadShader,
                item.anchor.at(item.span),
                format!("this surface's program does not fit: {message}"),
            ));
        }
    }
    if !is_whole {
        return Err(errors);
    }
    let place = |name: Name| program.item(name).map(|item| item.anchor.at(item.span));
    match lindwurm_pipeline::build(&targets, &passes) {
        Ok(graph) if errors.is_empty() => return Ok(graph),
        Ok(_) => {}
        Err(hazards) => errors.extend(hazards.into_iter().map(|hazard| {
            // The user can mend only the game's own objects, so one of those takes the blame if any is involved.
            let involved = || hazard.place.map(|(name, _)| name).into_iter().chain(hazard.related.iter().copied());
            let blamed = involved().find(|name| !name.is_native()).or(involved().next());
            let mut error = Diagnostic::new(
                Code::RenderGraph,
                blamed.and_then(place).unwrap_or(Place::default()),
                hazard.message.clone(),
            );
            involved()
                .filter(|&name| Some(name) != blamed)
                .filter_map(place)
                .for_each(|place| _ = error.label(place, "this is involved"));
            error.help(hazard.help.clone());
            error
        })),
    }
    Err(errors)
}

fn target(name: Name, object: &Blueprint) -> Target {
    let format = match object.value(native!("format")).as_str() {
        Some("depth") => TargetFormat::Depth,
        Some("color") => TargetFormat::Color,
        _ => TargetFormat::Hdr,
    };
    let size = match object.value(native!("size")) {
        Value::IVector([width, height, ..]) if width != 0 || height != 0 => {
            TargetSize::Fixed(width.max(0) as u32, height.max(0) as u32)
        }
        _ => TargetSize::Scaled(object.value(native!("scale")).as_float().unwrap_or(1.0) as f32),
    };
    Target { name, format, size }
}

fn pass(name: Name, object: &Blueprint, shaders: Shaders) -> Option<Pass> {
    let (is, target) = (|class| object.program.is_a(object.class.key, class), |field| object.value(field).as_global());
    let kind = if is(native!("ShadowPass")) {
        PassKind::Shadow
    } else if is(native!("ScenePass")) {
        let sky = object.value(native!("sky")).as_str().map_or(Some(None), |path| shaders(path).map(Some))?;
        PassKind::Scene { depth: target(native!("depth"))?, shadows: target(native!("shadows")), sky }
    } else if is(native!("InterfacePass")) {
        PassKind::Interface
    } else {
        let parameters = if let Value::Vector(lanes) = object.value(native!("parameters")) {
            lanes.into()
        } else {
            glam::Vec4::ZERO
        };
        PassKind::Screen {
            reads: object.value(native!("reads")).items().iter().filter_map(Value::as_global).collect(),
            parameters,
        }
    };
    let order = if let Value::Int(order) = object.value(native!("order")) { order } else { 0 };
    Some(Pass {
        name,
        order,
        program: shaders(object.value(native!("program")).as_str()?)?,
        writes: target(native!("writes")),
        kind,
    })
}
