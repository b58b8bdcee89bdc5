//! A session's part in an online game.
//!
//! The session's `game` is always the one that takes the player's input and whose views show: the shown copy of the shared
//! game, or the machine's own while that has a menu up. The other waits in the table.

use lindwurm_base::native;
use lindwurm_base::words::printable;
use lindwurm_peer::{Entry, Invitation, Peer, Phase, Status, Terms};
use lindwurm_runtime::features::online::{Connection, OnlineState, Seats, Wish};
use lindwurm_runtime::{Game, Input, Setup, Transition, World};
use lindwurm_transport::Address;

use super::Session;
use crate::online::{Edition, Happening, Origin, Playing, Table, online_players, relay_of};
use crate::terminal::note;

/// None of these is mistaken for another, or spells a word.
const LETTERS: &[u8] = b"BCDFGHJKMNPQRSTVWXZ23456789";
const CODE_LENGTH: usize = 6;
const LONGEST_CODE: usize = 64;
/// The host's newest slots go to all players, so that the shared game can restore them.
const SHARED_SLOTS: usize = 4;
const ASPECT: f32 = 16.0 / 9.0;

pub(crate) struct Online {
    pub peer: Peer,
    table: Table,
    status: Status,
    has_told_of_a_mismatch: bool,
}

impl Online {
    /// Unless that is the session's `game` just now.
    pub fn shared_world(&self) -> Option<&World> {
        self.table.shown.as_ref().map(Game::world).filter(|world| world.is_shared())
    }
}

impl Session<'_> {
    pub fn is_online(&self) -> bool {
        self.online.is_some()
    }

    pub(crate) fn online_status(&self) -> Option<&Status> {
        self.online.as_ref().map(|online| &online.status)
    }

    fn other_game(&self) -> Option<&Game> {
        self.online.as_ref()?.table.shown.as_ref()
    }

    /// The one that has the player's settings and devices.
    pub(crate) fn local_world(&self) -> &World {
        self.other_game().filter(|_| self.world().is_shared()).unwrap_or(&self.game).world()
    }

    /// The shared game, while a menu of this machine's is over it.
    pub(crate) fn world_behind(&self) -> Option<&World> {
        self.online.as_ref()?.shared_world()
    }

    /// Before a tick, for the pictures up to the next.
    pub(crate) fn remember_motion(&mut self) {
        let world = self.online.as_ref().and_then(Online::shared_world).unwrap_or(self.game.world());
        self.presenter.motion().remember(&world.store);
    }

    /// The player that a device of this machine counts for.
    pub(crate) fn player(&self, of_the_device: u8) -> u8 {
        if self.world().is_shared() { self.world().own_player() } else { of_the_device }
    }

    /// Gives the shared game what is the player's doing, and the machine's own game the rest.
    pub(super) fn give_online(&mut self, input: Input) {
        let (is_shared, window) = (self.world().is_shared(), self.local_world().input().devices.aspect());
        let viewport = self.world().own_sight().camera.map(|(_, viewport)| viewport);
        let Some(Online { table, status, .. }) = &mut self.online else { return };
        let Some(local) = table.shown.as_mut().filter(|_| is_shared) else { return self.game.give(input) };
        if !input.is_shared() || matches!(input, Input::Hold { .. } | Input::Release { .. }) {
            local.give(input.clone());
        }
        if input.is_shared() && status.seat.is_some() {
            table.give(if let Input::Point(at) = input { shared_point(at, window, viewport) } else { input });
        }
    }

    pub(crate) fn meet_wish(&mut self, wish: Wish) {
        let entered = match wish {
            Wish::Host if !self.is_online() => self.go_online(
                &(0..CODE_LENGTH)
                    .filter_map(|_| fastrand::choice(LETTERS).map(|&letter| char::from(letter)))
                    .collect::<String>(),
                Entry::Open,
                false,
            ),
            Wish::Join { code, watches } if !self.is_online() => self.go_online(&code, Entry::Join, watches),
            Wish::Begin => {
                self.online.iter_mut().for_each(|online| online.peer.begin());
                Ok(())
            }
            Wish::Leave => {
                self.go_offline(String::new());
                Ok(())
            }
            Wish::Host | Wish::Join { .. } => Ok(()),
        };
        if let Err(why) = entered {
            self.go_offline(why);
        }
    }

    pub(crate) fn go_online(&mut self, code: &str, entry: Entry, watches: bool) -> Result<(), String> {
        let (program, room) = (&self.build.program, code.trim().to_uppercase());
        let (fewest, most) = online_players(program).ok_or("the Game has no `online_players`")?;
        let relay = self
            .online_options
            .as_ref()
            .ok_or("no relay can be reached from here")?
            .relay
            .clone()
            .unwrap_or_else(|| relay_of(program));
        let address = Address::parse(
            Some(relay.as_str())
                .filter(|relay| !relay.is_empty())
                .ok_or("no relay is named; give the Game a `relay`, or run it with `--relay`")?,
        )?;
        if room.is_empty() || room.len() > LONGEST_CODE {
            return Err(format!("a room's code has 1 to {LONGEST_CODE} letters"));
        }
        let title = xxhash_rust::xxh3::xxh3_64(crate::Identity::of(program).name().as_bytes());
        let mut edition = Edition::of(self.driver, self.build.clone(), self.online_asset_bytes);
        let slots: Vec<_> = self.storage.slots().iter().take(SHARED_SLOTS).cloned().collect();
        let slots = slots.into_iter().filter_map(|slot| {
            let (save, _) = self.storage.files.read_slot(&slot).ok()?;
            Some((slot, std::sync::Arc::new(save.into())))
        });
        let origin = Origin {
            seed: self.recording.seed,
            scene: self.first_scene,
            persisted: self.game.world().persisted(),
            slots: slots.collect(),
        };
        let terms = Terms { content: edition.content_hash(), fewest, most, origin: origin.to_bytes().into() };
        let takes_edits = self.online_options.as_ref().is_some_and(|options| options.takes_edits);
        let invitation = Invitation { room: format!("{title:x}/{room}"), entry, terms, watches, takes_edits, seat: 1 };
        let peer = Peer::new(Box::new(move || lindwurm_transport::connect(&address)), invitation);
        edition.takes_edits = takes_edits;
        let mut table = Table::new(edition, Setup::default());
        table.connection.room = room;
        // What comes from the network is in no recording of this machine's own game.
        (self.history, self.keeping) = (None, super::Keeping::Nothing);
        self.online = Some(Online { status: peer.status(), peer, table, has_told_of_a_mismatch: false });
        Ok(())
    }

    fn go_offline(&mut self, notice: String) {
        self.face(false);
        let table = self.online.take().map(|online| online.table);
        if let Some(recording) = table.as_ref().and_then(Table::recording) {
            self.shared_recording = Some(recording.clone());
        }
        if table.is_some() {
            self.return_to_own_build();
        }
        if !notice.is_empty() && !self.hides_prints {
            note(&format!("warning: not online: {}", printable(&notice)));
        }
        self.game.tell_connection(&Connection { notice, ..Connection::default() }, Some(Seats::default()));
        if table.is_some() && self.game.world().store.is_a(self.game.world().store.scene(), native!("OnlineMenu")) {
            self.load_local(native!("start"));
        }
    }

    /// Loads the scene that a field of the Game names, in the machine's own game.
    pub(crate) fn load_local(&mut self, field: lindwurm_base::Name) {
        // The session's build may be the shared game's.
        let program = self.game.world().store.program();
        if let Some(scene) = program.game.and_then(|game| program.object(game)?.value(field).as_global()) {
            self.game.load(scene, Transition::Load);
        }
    }

    /// Makes the shared game, or else the machine's own, the session's `game`.
    pub(crate) fn face(&mut self, shared: bool) {
        if let Some(other) = self.online.as_mut().and_then(|online| online.table.shown.as_mut())
            && other.world().is_shared() == shared
            && self.game.world().is_shared() != shared
        {
            std::mem::swap(&mut self.game, other);
        }
    }

    /// A sixtieth of a second of both games.
    pub(super) fn step_online(&mut self) {
        let was_shared = self.world().is_shared();
        self.face(false);
        let had_begun = self.other_game().is_some();
        self.game.tick();
        self.steps += 1;
        let mut outbox = self.game.take_outbox();
        outbox.sounds.retain(|_| !had_begun);
        self.deal_with(outbox);
        self.meet_requests(false);
        let Some(Online { peer, table, status, .. }) = &mut self.online else { return };
        let preferences: Vec<_> = self.game.world().preferences().into_iter().filter(|it| !it.is_progress()).collect();
        if preferences != table.preferences {
            table.shown.iter_mut().for_each(|shown| shown.take_preferences(&preferences));
            table.preferences = preferences;
        }
        peer.turn(&mut Playing { table, local: Some(self.game.world()) });
        *status = peer.status();
        let state = match status.phase {
            Phase::Connecting | Phase::Ended => OnlineState::Connecting,
            Phase::Gathering => OnlineState::Gathering,
            Phase::Playing => OnlineState::Playing,
            Phase::Stalled => OnlineState::Stalled,
            Phase::Reconnecting => OnlineState::Reconnecting,
        };
        // One who is on the way back still sees through its own camera.
        let player = status.seat.or(table.connection.player.filter(|_| status.phase == Phase::Reconnecting));
        (table.connection.state, table.connection.player, table.connection.leads) = (state, player, status.leads);
        self.game.tell_connection(&table.connection, Some(Seats::of(status.seats.iter().copied())));
        if let Some(shown) = &mut table.shown {
            shown.tell_connection(&table.connection, None);
            shown.take_devices(self.game.world());
        }
        if let Some(confirmed) = table.confirmed().filter(|_| status.is_founder && self.steps.is_multiple_of(30)) {
            self.game.take_preferences(confirmed.preferences().iter().filter(|it| it.is_progress()));
        }
        let (happenings, failure, has_begun) =
            (std::mem::take(&mut table.happenings), status.failure.clone(), table.shown.is_some());
        if has_begun && !had_begun {
            self.load_local(native!("online_menu"));
            self.game.take_outbox();
        }
        self.face(true);
        for happening in happenings {
            self.see_to(happening);
        }
        self.sounds.set_sight(self.game.world().own_sight());
        self.play_sounds();
        if self.steps.is_multiple_of(60) {
            self.keep_settings();
        }
        match failure {
            Some(why) => self.go_offline(why),
            None => self.face_what_is_in_front(was_shared),
        }
    }

    fn face_what_is_in_front(&mut self, was_shared: bool) {
        let local = self.local_world();
        let has_a_menu_up = local
            .views()
            .roots()
            .into_iter()
            .any(|view| local.store.ancestors(view).any(|above| above == local.store.scene()));
        if has_a_menu_up && was_shared {
            let own = self.world().own_player();
            let held = self
                .world()
                .input()
                .letting_go()
                .into_iter()
                .filter(|input| input.clone().player_mut().is_some_and(|player| *player == own));
            held.collect::<Vec<_>>().into_iter().for_each(|input| self.give_online(input));
        }
        self.face(!has_a_menu_up);
    }

    fn see_to(&mut self, happening: Happening) {
        let Some(online) = &mut self.online else { return };
        // Another's game never writes over this player's saves.
        let keeps_saves = online.status.is_founder;
        let stored = match happening {
            Happening::Saved(slot, save) if keeps_saves => self.storage.write_slot(&slot, *save),
            Happening::Deleted(slot) if keeps_saves => self.storage.delete_slot(&slot),
            Happening::Mismatch(how, recording) => {
                note(&format!(
                    "warning: the game has gone otherwise here than on the host, and goes on as it is there: {}",
                    printable(&how)
                ));
                let is_first =
                    !std::mem::replace(&mut online.has_told_of_a_mismatch, true) && !cfg!(target_arch = "wasm32");
                let file = is_first.then(|| {
                    std::env::temp_dir().join(format!("lindwurm-mismatch-{:08x}.recording", fastrand::u32(..)))
                });
                file.iter()
                    .filter(|file| recording.write(file).is_ok())
                    .for_each(|file| note(&format!("all that led to it is in `{}`", file.display())));
                Ok(())
            }
            happening => return self.see_to_the_rest(happening),
        };
        stored.unwrap_or_else(|why| note(&format!("warning: {why}")));
    }

    fn see_to_the_rest(&mut self, happening: Happening) {
        let local = self.online.as_mut().and_then(|online| online.table.shown.as_mut());
        match (happening, local) {
            (Happening::Told(outbox), _) => self.deal_with(outbox),
            (Happening::Sound(request), _) => self.sounds.play(&self.game.world().store, &self.assets, &request),
            (Happening::HitStop(seconds), _) => self.hit_stop = self.hit_stop.max(seconds),
            (Happening::Preferred(preferences), Some(local)) => local.take_preferences(&preferences),
            // This machine's own game, which can write its files, never runs another's code.
            (Happening::Edited(build), _) => self.take_shared_build(build),
            (Happening::Quit, _) => self.wants_to_quit = true,
            (Happening::Leave, _) => self.go_offline(String::new()),
            _ => {}
        }
    }

    /// Sends the driver's newest version to all players.
    pub(super) fn share_edit(&mut self, build: &lindwurm_driver::Build) {
        let Some(Online { peer, table: Table { edition, .. }, .. }) = &mut self.online else { return };
        let Some(changes) = edition.changes_to(self.driver, build) else { return };
        let shared = peer.may_share_edits().map_err(str::to_owned).and_then(|()| {
            let proposal = edition.propose(changes)?;
            peer.share_edit(proposal.content_hash(), proposal.message.clone())?;
            edition.proposals.push(proposal);
            Ok(())
        });
        shared.unwrap_or_else(|why| note(&format!("warning: the edit is not taken in: {}", printable(&why))));
    }

    /// Makes `game` a copy of the confirmed one, if there is one.
    pub(crate) fn face_the_confirmed(&mut self) {
        self.face(true);
        let Some(confirmed) = self.online.as_ref().and_then(|online| online.table.confirmed()) else { return };
        let connection = self.game.world().connection().clone();
        self.game.copy(confirmed);
        self.game.tell_connection(&connection, None);
    }

    pub(super) fn recording_to_keep(&self) -> &crate::Recording {
        self.online
            .as_ref()
            .and_then(|online| online.table.recording())
            .or(self.shared_recording.as_ref())
            .unwrap_or(&self.recording)
    }
}

/// The shared game has a window of 16 by 9, in which the player's camera may have only a part. Gives the point there that
/// shows what this one does here.
fn shared_point(at: [u16; 2], aspect: f32, viewport: Option<glam::Vec4>) -> Input {
    let ([x, y], [left, top, width, height]) =
        (at.map(|parts| Input::share(parts) as f32), viewport.map_or([0.0, 0.0, 1.0, 1.0], Into::into));
    Input::point([left + width / 2.0 + (x - 0.5) * aspect / ASPECT * height, top + y * height])
}
