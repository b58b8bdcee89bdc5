//! Checks each pass by itself: against the formats and sizes of its targets, and against its program.

use lindwurm_base::Name;
use lindwurm_base::words::counted;
use lindwurm_frame::{Pass, PassKind, Target, TargetFormat, TargetSize};
use lindwurm_shader::{Program, Role};

use crate::{Hazard, reads_field};

const MAX_SIDE: u32 = 8192;

pub(crate) fn hazards(targets: &[Target], passes: &[Pass]) -> Vec<Hazard> {
    let mut hazards: Vec<_> = targets.iter().filter_map(bad_size).collect();
    for pass in passes {
        Check { targets, pass, hazards: &mut hazards }.run();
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
}

struct Check<'a> {
    targets: &'a [Target],
    pass: &'a Pass,
    hazards: &'a mut Vec<Hazard>,
}

impl Check<'_> {
    fn run(&mut self) {
        let pass = self.pass;
        let (role, output) = match pass.kind {
            PassKind::Shadow => (Role::Shadow, Holds::Depth),
            PassKind::Scene { .. } => (Role::Model, Holds::Color),
            PassKind::Screen { .. } => (Role::Screen, Holds::Color),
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
            None => Some(TargetSize::Scaled(1.0)),
        };
        for &read in pass.reads() {
            self.target(reads_field(pass), read, if role == Role::Model { Holds::Depth } else { Holds::Color });
        }
        match &pass.kind {
            PassKind::Scene { depth, shadows, sky } => {
                if let Some(sky) = sky {
                    self.program("sky", sky, Role::Screen);
                }
                self.depth(*depth, *shadows, size);
            }
            PassKind::Screen { reads, .. } => self.textures(reads),
            PassKind::Shadow | PassKind::Interface => {}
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
                Role::Interface => "interface",
            };
            self.report(field, None, message, &format!("`builtin/shaders/{example}.wgsl` is a program that fits"));
        }
    }

    /// The target's size, if it can serve.
    fn target(&mut self, field: &'static str, name: Name, wanted: Holds) -> Option<TargetSize> {
        let pass = self.pass.name;
        let Some(target) = self.targets.iter().find(|target| target.name == name) else {
            self.report(field, None, format!("`{name}` is not a top-level Target"), "declare it at the top level");
            return None;
        };
        let (needed, help) = match (wanted, target.format) {
            (Holds::Color, TargetFormat::Depth) => ("colour", "name a target with `format hdr` or `format color`"),
            (Holds::Depth, TargetFormat::Hdr | TargetFormat::Color) => ("depth", "name a target with `format depth`"),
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
        let (pass, program) = (self.pass.name, &self.pass.program);
        let path = program.path();
        if let Some(unit) = program.textures.iter().find(|&&unit| unit as usize >= reads.len()) {
            let message =
                format!("`{path}` samples `texture{unit}`, but `{pass}` reads {}", counted(reads.len(), "target"));
            self.report("reads", None, message, "name one target in `reads` for each texture, from `texture0` on");
        } else if let Some((unit, &read)) = (0..).zip(reads).find(|(unit, _)| !program.textures.contains(unit)) {
            let message = format!("`{pass}` reads `{read}`, but `{path}` never samples `texture{unit}`");
            self.report("reads", None, message, "sample it, or take it out of `reads`");
        }
    }
}
