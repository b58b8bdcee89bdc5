//! Takes edited content into the game.

use std::sync::Arc;

use lindwurm_base::Name;
use lindwurm_base::words::all_of;
use lindwurm_driver::{Build, Report};
use lindwurm_program::keys;
use lindwurm_runtime::Applied;

use super::{Session, assets_of};
use crate::Edit;
use crate::terminal::{note, show, tally};

impl Session<'_> {
    /// Takes a build into the game.
    pub(super) fn apply(&mut self, build: &Build) -> Applied {
        self.game.set_assets(build.simulated_assets());
        let (applied, time) = (self.game.apply(&build.program), self.time_now());
        if let Some(history) = &mut self.history {
            history.note_edit(time, build, self.game.world());
        }
        applied
    }

    fn show_build(&mut self, build: Build) {
        self.assets = assets_of(self.driver, &build);
        self.fetching.take_in(&build.program);
        self.build = build;
    }

    /// The shared game has taken in the host's edit.
    pub(super) fn take_shared_build(&mut self, build: Build) {
        self.show_build(build);
        self.reloads += 1;
        note("took in the host's edit");
    }

    /// After an online game, with the edits that were saved here meanwhile.
    pub(super) fn return_to_own_build(&mut self) {
        if let Some(build) = self.driver.build().cloned() {
            self.apply(&build);
            self.show_build(build);
        }
    }

    /// Takes the driver's newest version into the game, or shows why it cannot be.
    pub(crate) fn take_in(&mut self, edit: &Edit) {
        let Some(build) = self.driver.build().filter(|_| !self.driver.has_errors()).cloned() else {
            let errors: Vec<_> = self.driver.reports().into_iter().filter(Report::is_error).collect();
            if errors != self.errors {
                show(&errors);
                note(&format!("{}; the last good version runs on", tally(&errors)));
            }
            self.errors = errors;
            return;
        };
        if self.is_online() {
            self.errors.clear();
            return self.share_edit(&build);
        }
        if !Arc::ptr_eq(&build.assets, &self.build.assets) {
            self.assets = assets_of(self.driver, &build);
        }
        self.fetching.take_in(&build.program);
        self.supervisor.iter().for_each(|supervisor| supervisor.follow(self.driver));
        let Applied { items, lost } = self.apply(&build);
        self.build = build;
        let was_broken = !std::mem::take(&mut self.errors).is_empty();
        let changed: Vec<_> =
            items.iter().map(|&item| keys::title(item)).chain(edit.assets.iter().copied().map(Name::as_str)).collect();
        if !changed.is_empty() {
            self.reloads += 1;
            let lost = if lost.is_empty() { String::new() } else { format!("; not kept: {}", lost.join("; ")) };
            note(&format!(
                "reloaded {} in {:.1} ms{lost}",
                all_of(changed),
                edit.began.elapsed().as_secs_f64() * 1000.0
            ));
        } else if self.driver.is_decoding() {
            note("decoding assets; the game runs on");
        } else if was_broken {
            note("no errors; nothing has changed");
        }
        self.deal_with_outbox();
    }
}
