//! Going on from a save.

use lindwurm_base::{Name, native, with_deep_stack};
use lindwurm_program::Value;

use super::SaveError;
use crate::bindings::Errors;
use crate::game::Run;
use crate::lifecycle::{Batch, authored};
use crate::reload::Occasion;
use crate::{Game, World};

/// A top-level object, a field of it, and its value.
type DisplaySetting = (Name, Name, Value);

impl World {
    /// How the player has the windows, and their language if they have chosen one.
    fn display_settings(&self) -> Vec<DisplaySetting> {
        let of_windows =
            self.each(native!("Window")).flat_map(|id| [(id, native!("size")), (id, native!("fullscreen"))]);
        let setting = |(id, field)| {
            let (name, column) = (self.name(id)?, self.layout(id).column(field)?);
            let value = self.portable(&self.read(id, column), &self.layout(id).columns[column].field.ty);
            let is_chosen = id != self.game || value != authored(&self.program.object(name)?, self.layout(id), column);
            (is_chosen && !self.is_bound(id, column)).then_some((name, field, value))
        };
        of_windows.chain([(self.game, native!("language"))]).filter_map(setting).collect()
    }

    fn take_display_settings(&mut self, settings: &[DisplaySetting]) {
        for (name, field, value) in settings {
            if let Some((id, column)) = self.global(*name).and_then(|id| Some((id, self.layout(id).column(*field)?))) {
                self.write(id, column, value.clone(), &mut Batch::default());
            }
        }
    }
}

impl Game {
    /// Goes on from a save, and gives what of it could not be kept. If it cannot be read, nothing changes.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<Vec<String>, SaveError> {
        let (saved, is_same_content) = with_deep_stack(|| World::from_save(bytes, &self.world))?;
        let present = self.replace_world(saved);
        // The saved world has no `script_budget` of the present content yet, and nothing here runs code.
        let mut run = Run { world: &mut self.world, machine: &mut self.machine };
        let first_new = run.world.next_serial;
        let mut outcome = with_deep_stack(|| run.take_in(&present.program, Occasion::Restore));
        let world = &mut self.world;
        if !is_same_content {
            with_deep_stack(|| {
                outcome.created.extend(world.lay_out_restored(&mut outcome.lost));
                world.bring_back(std::mem::take(&mut outcome.set_aside), first_new, &mut outcome.created);
            });
        }
        world.complete_physics();

        // These are the player's, and not the save's.
        let (mut persisted, display) = (present.persisted(), present.display_settings());
        world.adopt_newly_persisted(&outcome.newly_persisted, &mut persisted, &mut outcome.lost);
        let before = (world.values_of_settings(), world.display_settings());
        world.take_persisted(persisted);
        world.take_display_settings(&display);
        let settings_differ = before != (world.values_of_settings(), world.display_settings());

        world.outbox = present.outbox;
        world.requests = present.requests;
        world.timing = present.timing;
        world.failed_at = present.failed_at;
        world.complaints = present.complaints;
        let lost = std::mem::take(&mut outcome.lost).into_vec();
        if !is_same_content {
            self.run(|run| run.settle(outcome));
        } else if settings_differ {
            self.run(|run| run.evaluate_bindings(Errors::Report));
        }
        Ok(lost)
    }
}
