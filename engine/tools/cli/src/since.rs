//! `check --since`: what an update would cost the players of a shipped version.

use std::path::Path;

use lindwurm_base::{Code, Diagnostic};
use lindwurm_driver::{Driver, Report};
use lindwurm_player::{Identity, Project, Stop};
use lindwurm_program::Program;

pub(crate) struct Shipped {
    program: Program,
    identity: Identity,
}

impl Shipped {
    /// `path` is a folder, a pack or an export.
    pub fn open(path: &Path) -> Result<Self, Stop> {
        let driver = Project::at(path)?.compile();
        let Some(build) = driver.build() else {
            let why = driver.reports().iter().find(|report| report.is_error()).map(Report::brief).unwrap_or_default();
            return Err(Stop::Content(Some(format!(
                "`{}` cannot be compared with, since it has errors: {why}",
                path.display()
            ))));
        };
        Ok(Self { identity: Identity::of(&build.program), program: build.program.clone() })
    }

    /// Nothing while the present content has errors.
    pub fn losses(&self, driver: &Driver) -> Vec<Report> {
        let Some(build) = driver.build().filter(|_| !driver.has_errors()) else { return Vec::new() };
        let mut found = lindwurm_driver::losses_since(&self.program, &build.program);
        found.extend(self.moved_folder(driver, &build.program));
        driver.reports_of(found.iter())
    }

    fn moved_folder(&self, driver: &Driver, program: &Program) -> Option<Diagnostic> {
        let (game, now) = (program.item(program.game?)?, Identity::of(program));
        if now.continues(&self.identity) {
            return None;
        }
        let field = if now.save_name.is_some() { "save_name" } else { "title" };
        let place = driver.compiler().place_within(game.anchor.at(game.object()?.span), &[field]);
        let message =
            format!("the game went by `{}`, so players' saves and settings will not be found", self.identity.name());
        let mut warning = Diagnostic::new(Code::LostInSaves, place, message);
        warning.help(format!("give the Game `save_name {}`", lindwurm_syntax::spell_kdl(self.identity.name())));
        Some(warning)
    }
}
