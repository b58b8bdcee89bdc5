//! Checks each pass by itself: against the formats and sizes of its targets, and against its program.

use crate::{shapes, storage};
use lindwurm_base::Name;
use lindwurm_base::words::counted;
use lindwurm_frame::Quality;
use lindwurm_frame::{Pass, PassKind, ScenePass, Target, TargetFormat, TargetSize};
use lindwurm_shader::{Program, Role};

use crate::Hazard;

const MAX_SIDE: u32 = 8192;

pub(crate) fn hazards(targets: &[Target], passes: &[Pass], quality: Quality) -> Vec<Hazard> {
    let mut hazards: Vec<_> =
        targets.iter().filter_map(|target| bad_size(target).or_else(|| shapes::bad_shape(target))).collect();
    for pass in passes {
        let (mut check, before) = (Check { targets, passes, pass, hazards: Vec::new() }, hazards.len());
        check.run();
        hazards.append(&mut check.hazards);
        if hazards.len() == before {
            hazards.extend(shapes::bad_outputs(targets, pass, quality).or_else(|| storage::bad_storage(targets, pass)));
        }
    }
    hazards
}

fn bad_size(&Target { name, size, .. }: &Target) -> Option<Hazard> {
    let (field, help) = match size {
        TargetSize::Scaled(scale) if scale > 0.0 && scale <= 4.0 => return None,
        TargetSize::Fixed(1..=MAX_SIDE, 1..=MAX_SIDE) => return None,
        TargetSize::Scaled(_) => ("scale", "give a scale above 0 and up to 4".to_owned()),
        TargetSize::Fixed(..) => ("size", format!("give a width and a height from 1 to {MAX_SIDE}")),
    };
    Some(Hazard::new(name, field, format!("the target `{name}` cannot have this {field}"), help))
}

#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Color,
    Depth,
    Storage,
}

struct Check<'a> {
    targets: &'a [Target],
    pass: &'a Pass,
    passes: &'a [Pass],
    hazards: Vec<Hazard>,
}

impl Check<'_> {
    fn run(&mut self) {
        let pass = self.pass;
        let (role, output) = match pass.kind {
            PassKind::Shadow { .. } | PassKind::Depth { .. } => (Role::Shadow, Holds::Depth),
            PassKind::Compute { .. } => (Role::Compute, Holds::Storage),
            PassKind::Scene(_) => (Role::Model, Holds::Color),
            PassKind::Screen(_) | PassKind::Probe { .. } => (Role::Screen, Holds::Color),
            PassKind::Interface => (Role::Interface, Holds::Color),
        };
        self.program("program", &pass.program, role);
        let size = match pass.writes {
            Some(target) => self.target("writes", target, output),
            None if output == Holds::Depth => {
                let message = format!("`{}` draws depth, which the screen cannot hold", pass.name);
                self.report("writes", None, message, "let it write a target with `format depth`");
                None
            }
            None if matches!(pass.kind, PassKind::Compute { .. } | PassKind::Probe { .. }) => {
                self.report(
                    "writes",
                    None,
                    format!("`{}` cannot write to the screen", pass.name),
                    "name a target in `writes`",
                );
                None
            }
            None => Some(TargetSize::Scaled(1.0)),
        };
        for &target in &pass.also_writes {
            self.target("also_writes", target, output);
        }
        let reads_its_own = pass.writes.is_some_and(|target| pass.reads().contains(&target));
        // A scene is drawn without occlusion that is not there.
        let can_do_without =
            |reader: &Pass| matches!(&reader.kind, PassKind::Scene(scene) if scene.occlusion == pass.writes);
        let is_optional = |target| {
            self.passes.iter().filter(|other| other.reads().contains(&target)).all(can_do_without)
                || self.targets.iter().any(|it| it.name == target && it.is_kept)
        };
        if pass.when.is_some()
            && pass.clears
            && !reads_its_own
            && !pass.written().all(|target| target.is_some_and(is_optional))
        {
            let message = format!("while `{}` is left out, nothing would stand in for its work", pass.name);
            self.report("when", None, message, "let it read the target that it writes, or blend into it");
        }
        if reads_its_own && !pass.clears {
            let message = format!("`{}` cannot both read its target and draw over it", pass.name);
            self.report("reads", None, message, "let it clear and not blend; its program can mix in what it reads");
        }
        match &pass.kind {
            PassKind::Scene(scene) => self.scene(scene, size),
            PassKind::Screen(_) | PassKind::Compute { .. } => self.textures(&pass.reads()),
            PassKind::Probe { shrink } if pass.clears => self.program("shrink", shrink, Role::Screen),
            PassKind::Shadow { .. } | PassKind::Depth { .. } | PassKind::Probe { .. } if !pass.clears => {
                self.report("clear", None, "such a pass always starts afresh".to_owned(), "leave out `clear`");
            }
            PassKind::Shadow { .. } | PassKind::Depth { .. } | PassKind::Probe { .. } | PassKind::Interface => {}
        }
    }

    fn scene(&mut self, scene: &ScenePass, size: Option<TargetSize>) {
        self.program("sky", &scene.sky, Role::Screen);
        self.program("particles", &scene.particles, Role::Effect);
        self.program("lines", &scene.lines, Role::Effect);
        if let Some(shadows) = scene.shadows {
            self.target("shadows", shadows, Holds::Depth);
        }
        if let Some(occlusion) = scene.occlusion {
            self.target("occlusion", occlusion, Holds::Color);
        }
        let is_probed = |atlas| {
            self.passes.iter().any(|pass| matches!(pass.kind, PassKind::Probe { .. }) && pass.writes == Some(atlas))
        };
        if let Some(atlas) = scene.surroundings.filter(|&atlas| !is_probed(atlas)) {
            self.report(
                "surroundings",
                Some(atlas),
                format!("no ProbePass writes `{atlas}`"),
                "name `probe_atlas`, or write `#null`",
            );
        }
        match scene.depth {
            Some(depth) => self.depth(depth, scene.shadows, size),
            None if scene.clears_depth => {}
            None => {
                self.report("clear_depth", None, "there is no depth to keep".to_owned(), "name a target in `depth`");
            }
        }
        if ![1, 4].contains(&scene.samples) {
            let message = format!("not every device can take {} samples", scene.samples);
            self.report("samples", None, message, "write `samples 4`");
        } else if scene.samples > 1 && (scene.depth.is_some() || !self.pass.clears) {
            let message = "a multisampled pass has its own depth, and cannot draw over another's work".to_owned();
            self.report("samples", None, message, "leave out `samples`, or else `depth` and `clear`");
        }
    }

    fn report(&mut self, field: &'static str, target: Option<Name>, message: String, help: &str) {
        self.hazards.push(Hazard::new(self.pass.name, field, message, help).involving(target));
    }

    fn program(&mut self, field: &'static str, program: &Program, role: Role) {
        if let Err(message) = program.fits(role) {
            let example = match role {
                Role::Model => "lit",
                Role::Shadow => "shadow",
                Role::Screen => "tone_map",
                Role::Effect => "particles",
                Role::Interface => "interface",
                Role::Compute => {
                    return self.report(
                        field,
                        None,
                        message,
                        "begin its function with `@compute @workgroup_size(8, 8)`",
                    );
                }
            };
            self.report(field, None, message, &format!("`builtin/shaders/{example}.wgsl` is a program that fits"));
        }
    }

    fn find(&mut self, field: &'static str, name: Name) -> Option<Target> {
        let found = self.targets.iter().find(|target| target.name == name).copied();
        if found.is_none() {
            let message = format!("the target `{name}` is not part of this pipeline");
            self.report(field, Some(name), message, "give it and this pass the same `quality`");
        }
        found
    }

    /// The target's size, if it can serve.
    fn target(&mut self, field: &'static str, name: Name, wanted: Holds) -> Option<TargetSize> {
        let (pass, target) = (self.pass.name, self.find(field, name)?);
        let (needed, help) = match (wanted, target.format) {
            (Holds::Storage, TargetFormat::Color | TargetFormat::Depth) => {
                ("storage", "name a target with `format hdr` or `format buffer`")
            }
            (Holds::Color, TargetFormat::Depth | TargetFormat::Buffer) => {
                ("colour", "name a target with `format hdr` or `format color`")
            }
            (Holds::Depth, TargetFormat::Hdr | TargetFormat::Color | TargetFormat::Buffer) => {
                ("depth", "name a target with `format depth`")
            }
            _ => return Some(target.size),
        };
        self.report(field, Some(name), format!("`{pass}` needs {needed} here, but `{name}` has another format"), help);
        None
    }

    fn depth(&mut self, depth: Name, shadows: Option<Name>, color_size: Option<TargetSize>) {
        let (pass, depth_size) = (self.pass.name, self.target("depth", depth, Holds::Depth));
        if shadows == Some(depth) {
            let message = format!("`{pass}` reads shadows from `{depth}` while it draws depth into it");
            self.report("depth", Some(depth), message, "give `depth` a target of its own");
        } else if color_size.zip(depth_size).is_some_and(|(color, depth)| color != depth) {
            let color = self.pass.writes.map_or("the screen".to_owned(), |name| format!("`{name}`"));
            let message = format!("`{pass}` draws into {color} and `{depth}`, which differ in size");
            let hazard = Hazard::new(pass, "depth", message, "give both the same `scale` or `size`");
            self.hazards.push(hazard.involving(self.pass.writes.into_iter().chain([depth])));
        }
    }

    fn textures(&mut self, reads: &[Name]) {
        let (pass, slots) = (self.pass, &self.pass.program.interface.textures);
        let (name, path) = (pass.name, pass.program.path());
        let is_numbered = |slot: Name| slot.as_str().strip_prefix("texture").is_some_and(|it| it.parse::<u8>().is_ok());
        if let Some(slot) = slots.iter().find(|slot| is_numbered(slot.name) && pass.read_as(slot.name).is_none()) {
            let message =
                format!("`{path}` uses `{}`, but `{name}` reads {}", slot.name, counted(reads.len(), "target"));
            return self.report(
                "reads",
                None,
                message,
                "name one target in `reads` for each texture, from `texture0` on",
            );
        }
        for (unit, &read) in reads.iter().enumerate() {
            let Some(target) = self.find("reads", read).filter(|target| target.format != TargetFormat::Buffer) else {
                continue;
            };
            let (message, help) = match slots.iter().find(|slot| pass.read_as(slot.name) == Some(unit)) {
                None => (
                    format!("`{name}` reads `{read}`, but `{path}` never uses `texture{unit}`"),
                    "use it, or take it out of `reads`",
                ),
                Some(slot) if target.is_cube && slot.dimension != lindwurm_shader::Dimension::Cube => (
                    format!("`{path}` does not take `{read}` as a cube map"),
                    "declare a `texture_cube<f32>` with the target's name",
                ),
                Some(slot) if !target.is_cube && slot.dimension != lindwurm_shader::Dimension::Flat => {
                    (format!("`{path}` does not take `{read}` as a flat image"), "declare it as a `texture_2d<f32>`")
                }
                Some(slot) if slot.is_sampled && target.format == TargetFormat::Depth => (
                    format!("`{read}` holds depth, which `{path}` cannot read as colours"),
                    "read it with `read_depth`, or name another target",
                ),
                Some(_) => continue,
            };
            self.report("reads", Some(read), message, help);
        }
    }
}
