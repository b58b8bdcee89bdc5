//! Materials and passes against their programs, and models against their meshes.

use std::sync::Arc;

use lindwurm_assets::Layout;
use lindwurm_base::words::{all_of, counted};
use lindwurm_base::{Code, Name, native};
use lindwurm_frame::MaterialMap;
use lindwurm_program::{Blueprint, Field, Type, Value};
use lindwurm_shader::{Dimension, Language, MAX_UNITS, Parameter, Program, Role};

use super::Site;

pub(super) const ALL: &[super::Check] = &[
    ("Material", material),
    ("SurfacePass", surface_pass),
    ("RenderPass", render_pass),
    ("Model", model),
    ("PostEffects", post_effects),
    ("Sprite", sprite),
];

fn entries(object: &Blueprint, field: Name) -> Vec<(String, Value)> {
    let Value::Map(entries) = object.value(field) else { return Vec::new() };
    let key = |key: &Value| key.as_str().map_or_else(|| key.shown(&Type::Int), str::to_owned);
    entries.iter().map(|(name, value)| (key(name), value.clone())).collect()
}

fn words(object: &Blueprint, field: Name) -> Vec<String> {
    object.value(field).items().iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

/// The fields that can feed a program: all but those that the engine reads itself.
fn own_fields<'p>(object: &Blueprint<'p>) -> impl Iterator<Item = &'p Field> + use<'p> {
    let engine = [
        "Material",
        "Surface",
        "SurfacePass",
        "RenderPass",
        "ScenePass",
        "ScreenPass",
        "ShadowPass",
        "DepthPass",
        "ProbePass",
        "ComputePass",
    ];
    let classes = object.program.ancestry(object.class.key);
    let is_own = move |key: Name| !(key.is_native() && engine.contains(&key.bare()));
    classes.take_while(move |class| is_own(class.key)).flat_map(|class| &class.fields)
}

/// How many numbers a value of this type is, if it is numbers.
fn count_of(ty: &Type) -> Option<usize> {
    match ty {
        Type::Bool | Type::Int | Type::Float => Some(1),
        Type::Vector(vector) => Some(vector.lanes().len()),
        _ => None,
    }
}

/// An override is a parameter of one number.
fn parameters(program: &Program) -> impl Iterator<Item = Parameter> {
    let constants =
        program.interface.constants.iter().filter(|constant| constant.is_parameter()).map(|constant| Parameter {
            name: constant.name,
            offset: 0,
            count: 1,
            is_integer: false,
            given_at: constant.has_default.then_some(0),
        });
    program.interface.parameters.iter().copied().chain(constants)
}

impl<'p> Site<'_, 'p> {
    fn shader(&self, object: &Blueprint, field: Name) -> Option<Arc<Program>> {
        let program = self.assets.shader(Name::existing(object.value(field).as_str()?)?)?;
        let is_legacy = program.language == Language::LegacyGlsl;
        program.with_defines(words(object, native!("defines")).iter().filter(|_| is_legacy).map(String::as_str)).ok()
    }

    fn passes_of(&self, surface: &Blueprint<'p>) -> Vec<Blueprint<'p>> {
        [surface.clone()].into_iter().chain(surface.parts().into_iter().filter_map(|slot| slot.blueprint)).collect()
    }

    fn fits_a_model(&mut self) -> bool {
        let unfit = self.shader(self.object, native!("program")).and_then(|program| program.fits(Role::Model).err());
        let report =
            |why| _ = self.report(Code::BadShader, &["program", "0"], format!("this is no surface's program: {why}"));
        unfit.map(report).is_none()
    }

    /// Everything that the object gives must be asked for by one of the programs, and be of its kind.
    fn gives_only(&mut self, programs: &[Arc<Program>], also_known: &[Name]) {
        let wanted: Vec<_> = programs.iter().flat_map(|program| parameters(program)).collect();
        let paths = all_of(programs.iter().map(|program| program.path()));
        let lacks = |what: &str, name: &str| match programs {
            [] => format!("there is no program to take the {what} `{name}`"),
            _ => format!("there is no {what} `{name}` in {paths}"),
        };
        for (name, value) in entries(self.object, native!("parameters")) {
            let (path, count) = (["parameters", &name], value.items().len());
            let called = || wanted.iter().filter(|parameter| parameter.name.as_str() == name);
            if let Some(unfit) = called().find(|parameter| !parameter.takes(count)) {
                let takes = counted(unfit.count as usize, "number");
                self.report(Code::BadValue, &path, format!("the parameter `{name}` takes {takes}, not {count}"));
            } else if called().any(|it| it.is_integer)
                && value.items().iter().filter_map(Value::as_float).any(|it| it.fract() != 0.0)
            {
                self.report(Code::BadValue, &path, format!("the parameter `{name}` takes whole numbers"));
            } else if called().next().is_none() && !also_known.iter().any(|known| known.as_str() == name) {
                self.report(Code::UnknownField, &path, lacks("parameter", &name))
                    .suggest_or_list(&name, wanted.iter().map(|parameter| parameter.name.as_str()));
            }
        }
        for field in own_fields(self.object) {
            let fits = |it: &&Parameter| count_of(&field.ty).is_some_and(|count| it.takes(count));
            if let Some(unfit) = wanted.iter().filter(|it| it.name.as_str() == field.key.bare()).find(|it| !fits(it)) {
                let (name, takes) = (unfit.name, counted(unfit.count as usize, "number"));
                let message =
                    format!("the field `{name}` is a `{}`, and the parameter that it feeds takes {takes}", field.ty);
                self.report(Code::TypeMismatch, &[name.as_str()], message);
            }
        }
        let slots: Vec<_> = programs.iter().flat_map(|program| &program.interface.textures).collect();
        let named = entries(self.object, native!("textures"))
            .into_iter()
            .map(|(key, value)| ("textures", key.clone(), key, value));
        let numbered = entries(self.object, native!("images")).into_iter();
        for (field, key, name, value) in
            named.chain(numbered.map(|(key, value)| ("images", key.clone(), format!("Texture{key}"), value)))
        {
            match slots.iter().find(|slot| slot.name.as_str() == name) {
                Some(slot) => self.has_dimension(&[field, &key], &value, slot.dimension),
                None if field == "textures" => {
                    let own = slots.iter().filter(|slot| !slot.is_the_engines()).map(|slot| slot.name.as_str());
                    let own = own.filter(|name| MaterialMap::ALL.iter().all(|map| map.slot() != *name));
                    self.report(Code::UnknownField, &[field, &key], lacks("texture", &name))
                        .suggest_or_list(&name, own);
                }
                None if !key.parse().is_ok_and(|unit: u32| unit < MAX_UNITS) => {
                    self.report(
                        Code::OutOfRange,
                        &[field],
                        format!("the units go from 0 to {}, not {key}", MAX_UNITS - 1),
                    );
                }
                None if programs.iter().all(|program| program.language == Language::Wgsl) => {
                    self.report(Code::BadValue, &[field], "only a `.sp` program has numbered textures")
                        .help("give it by its name in the program: `textures { NAME \"file.png\" }`");
                }
                None => {}
            }
        }
    }

    fn has_dimension(&mut self, path: &[&str], texture: &Value, wanted: Dimension) {
        let file = texture.as_global().and_then(|name| self.program.object(name)).map(|it| it.value(native!("file")));
        let Some(file) = file.and_then(|file| Name::existing(file.as_str()?)) else { return };
        let is = match (self.assets.layout(file), wanted) {
            (Some(Layout::Cube), Dimension::Flat | Dimension::Volume) => "a cube map",
            (Some(Layout::Volume), Dimension::Flat | Dimension::Cube) => "a volume",
            (Some(Layout::Flat), Dimension::Volume) => "a flat image",
            _ => return,
        };
        let needed = ["a flat image", "a cube map", "a volume"][wanted as usize];
        self.report(Code::TypeMismatch, path, format!("`{file}` is {is}, and here {needed} is needed"));
    }

    /// Everything that a program asks for must be given by one of these objects, or be among the `supplied`.
    fn needs(&mut self, program: &Program, givers: &[&Blueprint], supplied: &[String]) {
        let is_given = |name: Name, map| {
            let name = name.as_str();
            let gives = |giver: &&Blueprint| {
                entries(giver, map).iter().any(|(key, _)| key == name)
                    || own_fields(giver).any(|it| it.key.bare() == name)
            };
            givers.iter().any(gives) || supplied.iter().any(|known| known == name)
        };
        let numbers = parameters(program).filter(|it| it.given_at.is_none()).map(|it| it.name);
        let textures = program
            .interface
            .textures
            .iter()
            .filter(|slot| !slot.is_the_engines())
            .map(|slot| slot.name)
            .filter(|_| program.language == Language::Wgsl);
        let from_the_engine = MaterialMap::ALL.iter().map(|map| map.slot());
        let textures = textures.filter(|name| from_the_engine.clone().all(|slot| slot != name.as_str()));
        let missing = numbers
            .map(|name| (name, native!("parameters"), "1"))
            .chain(textures.map(|name| (name, native!("textures"), "\"file.png\"")));
        let missing: Vec<_> = missing.filter(|&(name, map, _)| !is_given(name, map)).collect();
        // A misspelt name has been reported already.
        let is_explained = self.found.last().is_some_and(|last| last.code == Code::UnknownField);
        if let (Some((first, map, example)), false) = (missing.first(), is_explained) {
            let message = format!("`{}` needs a value for {}", program.path(), all_of(missing.iter().map(|it| it.0)));
            self.report(Code::MissingValue, &[], message)
                .help(format!("write `{} {{ {first} {example} }}`, or declare a field `{first}`", map.bare()));
        }
    }

    /// The Surface's `uniforms`, which the Game must have.
    fn game_fields(&mut self) -> Vec<String> {
        let game = self.program.game.and_then(|game| self.program.object(game));
        let fields = game.iter().flat_map(|game| self.program.fields(game.class.key));
        let known: Vec<_> =
            fields.filter(|field| count_of(&field.ty).is_some()).map(|field| field.key.bare()).collect();
        let wanted = words(self.object, native!("uniforms"));
        let is_known =
            |name: &str| name == "ENGINE_TIME" || known.iter().any(|it| lindwurm_base::words::same_word(it, name));
        for (number, name) in wanted.iter().enumerate().filter(|(_, name)| !is_known(name)) {
            let message = format!("the Game has no field `{name}` of numbers, so this uniform keeps its initial value");
            self.report(Code::NoEffect, &["uniforms", &number.to_string()], message);
        }
        wanted
    }
}

fn material(site: &mut Site) {
    let (object, is_surface) = (site.object, site.program.is_a(site.object.class.key, native!("Surface")));
    let named = object.value(native!("surface")).as_global().and_then(|name| site.program.object(name));
    if is_surface && named.is_some() {
        site.report(Code::BadValue, &["surface"], "a Surface has passes of its own").help("make this a `Material`");
        return;
    }
    for map in MaterialMap::ALL.into_iter().filter(|map| *map != MaterialMap::Occlusion) {
        let wanted = if map == MaterialMap::Reflection { Dimension::Cube } else { Dimension::Flat };
        site.has_dimension(&[map.slot(), "0"], &object.value(Name::native(map.slot())), wanted);
    }
    let surface = named.or(is_surface.then(|| object.clone()));
    let passes = surface.iter().flat_map(|surface| site.passes_of(surface)).collect::<Vec<_>>();
    let programs: Vec<_> = passes.iter().filter_map(|pass| site.shader(pass, native!("program"))).collect();
    if is_surface
        && let Some(plain) =
            object.value(native!("program")).as_str().and_then(|it| site.assets.shader(Name::existing(it)?))
    {
        let defines = words(object, native!("defines"));
        if plain.language == Language::Wgsl && !defines.is_empty() {
            site.report(Code::BadValue, &["defines"], "WGSL has no preprocessor")
                .help("declare an `override` in the program, and set it among the `parameters`");
        } else if let Err(why) = plain.with_defines(defines.iter().map(String::as_str)) {
            site.report(Code::BadShader, &["defines"], format!("with these names defined, {why}"));
            return;
        }
    }
    // A program that does not compile is reported in its own file.
    if programs.len() < passes.iter().filter(|pass| pass.value(native!("program")) != Value::None).count() {
        return;
    }
    if !site.fits_a_model() {
        return;
    }
    site.gives_only(&programs, &[]);
    if is_surface {
        let from_game = site.game_fields();
        if let Some(program) = site.shader(object, native!("program")) {
            site.needs(&program, &[object], &from_game);
        }
    }
}

fn surface_pass(site: &mut Site) {
    let (object, holders) = (site.object, site.holders);
    let program = site.shader(object, native!("program"));
    if !site.fits_a_model() {
        return;
    }
    if program.is_some() || object.value(native!("program")) == Value::None {
        site.gives_only(program.as_slice(), &[]);
    }
    if let Some((program, surface)) = program.zip(holders.last()) {
        site.needs(&program, &[object, surface], &words(surface, native!("uniforms")));
    }
}

fn render_pass(site: &mut Site) {
    let object = site.object;
    let fields = [native!("program"), native!("sky"), native!("particles"), native!("lines"), native!("shrink")];
    let fields: Vec<_> = fields.into_iter().filter(|&field| object.value(field) != Value::None).collect();
    let Some(programs) = fields.iter().map(|&field| site.shader(object, field)).collect::<Option<Vec<_>>>() else {
        return;
    };
    let when = object.value(native!("when")).as_str().filter(|name| !name.is_empty()).map(Name::new);
    site.gives_only(&programs, when.as_slice());
    let looks = site.program.classes().filter(|class| site.program.is_a(class.key, native!("PostEffects")));
    let mut supplied: Vec<_> = looks.flat_map(|class| &class.fields).map(|field| field.key.bare().to_owned()).collect();
    supplied.sort();
    let given = entries(object, native!("parameters")).into_iter().map(|(name, _)| name);
    let given: Vec<_> =
        given.chain(own_fields(object).map(|it| it.key.bare().to_owned())).chain(supplied.clone()).collect();
    if let Some(when) = when.filter(|when| !given.iter().any(|name| name == when.as_str())) {
        site.report(
            Code::UnknownName,
            &["when", "0"],
            format!("neither this pass nor a PostEffects has a parameter `{when}`"),
        )
        .suggest_or_list(when.as_str(), given.iter().map(String::as_str));
    }
    // The render graph answers for the targets that the pass reads.
    let reads = object.value(native!("reads"));
    supplied.extend(reads.items().iter().filter_map(Value::as_global).map(|target| target.bare().to_owned()));
    if site.program.is_a(object.class.key, native!("ProbePass")) {
        supplied.push("captured".to_owned());
    }
    supplied.extend((0..16).map(|unit| format!("texture{unit}")));
    for program in &programs {
        site.needs(program, &[object], &supplied);
    }
}

fn post_effects(site: &mut Site) {
    let texture = site.object.value(native!("grade_table")).as_global().and_then(|name| site.program.object(name));
    let size = texture.and_then(|texture| site.assets.size(Name::existing(texture.value(native!("file")).as_str()?)?));
    if let Some(size) = size.filter(|size| size.y < 2 || size.x != size.y * size.y) {
        site.report(
            Code::BadValue,
            &["grade_table"],
            format!("a picture of {} by {} pixels is no colour lookup table", size.x, size.y),
        )
        .help("it is one row with as many squares as each is wide, such as 256 by 16 or 1024 by 32");
    }
}

fn sprite(site: &mut Site) {
    let Value::IVector([columns, rows, ..]) = site.object.value(native!("grid")) else { return };
    let texture = site.object.value(native!("texture")).as_global().and_then(|name| site.program.object(name));
    let file = texture.and_then(|texture| Name::existing(texture.value(native!("file")).as_str()?));
    let [width, height] = match site.object.value(native!("region")) {
        Value::Vector([.., width, height]) if width > 0.0 || height > 0.0 => [width as i32, height as i32],
        _ => file.and_then(|file| site.assets.size(file)).map_or([0; 2], |size| size.as_ivec2().to_array()),
    };
    if columns > 0 && rows > 0 && (width % columns != 0 || height % rows != 0) {
        let message = format!("{width} by {height} pixels cannot be cut into {columns} by {rows} equal frames");
        site.report(Code::UnevenSheet, &["grid"], message)
            .help("count the columns and rows again, or leave out the sheet's margin with `region`");
    }
}

fn model(site: &mut Site) {
    if let Value::Vector([near, far, ..]) = site.object.value(native!("distances"))
        && far > 0.0
        && near >= far
    {
        site.report(Code::BadValue, &["distances"], "this model would never show")
            .help("give the nearer distance first");
    }
    let chosen = entries(site.object, native!("materials"));
    let classes = site.holders.iter().chain([site.object]).flat_map(|object| site.program.ancestry(object.class.key));
    let is_bound =
        classes.flat_map(|class| &class.behaviour.bindings).any(|binding| binding.target.bare().ends_with("mesh"));
    let mesh = site.object.value(native!("mesh")).as_global().filter(|_| !chosen.is_empty() && !is_bound);
    let Some(mesh) = mesh.and_then(|mesh| site.assets.skeleton(site.program, mesh)) else { return };
    let known = || mesh.submeshes().iter().map(|submesh| submesh.name.as_str()).filter(|name| !name.is_empty());
    for (name, _) in chosen.iter().filter(|(name, _)| !known().any(|known| known == name)) {
        site.report(Code::UnknownName, &["materials", name], format!("the mesh has no submesh `{name}`"))
            .suggest_or_list(name, known());
    }
}
