//! Playing with no window, as fast as it goes.

use std::path::PathBuf;
use std::time::Duration;

use lindwurm_audio::Mixer;
use lindwurm_driver::OutputKind;

use crate::clock::TICK;
use crate::session::Session;
use crate::storage::{Memory, PlayerFiles, write_file};
use crate::{DEFAULT_SIZE, Options, Project, Stop, Tools, terminal};
use lindwurm_present::Output;

/// What a headless run does, and leaves behind.
#[derive(Default)]
pub struct Outputs {
    pub ticks: u64,
    pub screenshot: Option<PathBuf>,
    pub audio: Option<PathBuf>,
    pub prints: Vec<String>,
}

pub fn run_headless(project: &Project, options: &Options, outputs: &Outputs, mut tools: Tools) -> Result<(), Stop> {
    // The process ends soon after this, and freeing a large project piece by piece would only delay that.
    let mut driver = std::mem::ManuallyDrop::new(project.compile());
    Project::require_no_errors(&driver)?;
    for (path, kind) in [(&outputs.screenshot, OutputKind::Picture), (&outputs.audio, OutputKind::Sound)] {
        path.iter().try_for_each(|path| driver.check_output(path, kind)).map_err(Stop::Machine)?;
    }
    let output = if outputs.audio.is_some() { Output::Recorder(Mixer::recorder().into()) } else { Output::Nowhere };
    let files: Box<dyn PlayerFiles> =
        if options.player_data { project.player_files(&driver) } else { Box::<Memory>::default() };
    let mut session = Session::for_run(&mut driver, files, options, 0, &mut tools, output)?;
    let size = options.size.unwrap_or(DEFAULT_SIZE);
    if session.is_online() && !options.console {
        run_online(&mut session, &mut tools.inbox, size, Some(outputs.ticks).filter(|&ticks| ticks > 0));
        if !session.is_online() {
            return Err(Stop::Machine(session.world().connection().notice.clone()));
        }
    } else if tools.supervisor.is_some() {
        run_supervised(&mut session, &mut tools.inbox, outputs.ticks);
    } else if !session.is_online() {
        session.step_by(outputs.ticks);
    }
    if options.console {
        let mut inbox = tools.inbox;
        inbox.read_standard_input();
        while !session.wants_to_quit {
            if session.is_online() {
                run_online(&mut session, &mut inbox, size, None);
                continue;
            }
            let mail = inbox.collect(session.driver, Duration::from_secs(3600));
            if let Some(edit) = &mail.edit {
                session.take_in(edit);
            }
            for line in &mail.lines {
                session.answer(line, size);
            }
            session.wants_to_quit |= mail.input_ended;
        }
    }
    let finished = session.finish(options);
    outputs.screenshot.iter().try_for_each(|path| session.write_screenshot(path, size))?;
    if let Some((path, wav)) = outputs.audio.as_ref().zip(session.sounds.recorded()) {
        write_file(path, &wav).map_err(Stop::Machine)?;
    }
    for code in &outputs.prints {
        let value = session
            .evaluate_to_json(code)
            .map_err(|why| Stop::Content(Some(format!("`{code}` cannot be printed: {why}"))))?;
        terminal::out(&format!("{value}\n"));
    }
    finished.and(if session.failures.is_empty() { Ok(()) } else { Err(Stop::Content(None)) })
}

/// Under a debugger edits are taken in, and a run of no stated length goes on by the clock until it is ended.
fn run_supervised(session: &mut Session, inbox: &mut crate::Inbox, ticks: u64) {
    loop {
        let may_tick = session.may_tick(TICK);
        if session.wants_to_quit || may_tick && ticks > 0 && session.steps >= ticks {
            return;
        }
        let patience = if may_tick && ticks == 0 { TICK } else { Duration::ZERO };
        if let Some(edit) = inbox.collect(session.driver, patience).edit {
            session.take_in(&edit);
        }
        if may_tick {
            session.step();
        }
    }
}

/// By the clock, as the other players' games go: until so many ticks are confirmed, or it is offline or ended.
fn run_online(session: &mut Session, inbox: &mut crate::Inbox, size: (u32, u32), ticks: Option<u64>) {
    let last = ticks.unwrap_or(u64::MAX);
    session.online.iter_mut().for_each(|online| online.peer.last_tick = last);
    let mut clock = crate::clock::TickClock::new(web_time::Instant::now());
    while !session.wants_to_quit && session.online_status().is_some_and(|status| status.confirmed < last) {
        let mail = inbox.collect(session.driver, TICK / 4);
        mail.edit.iter().for_each(|edit| session.take_in(edit));
        mail.lines.iter().for_each(|line| session.answer(line, size));
        session.wants_to_quit |= mail.input_ended;
        clock.advance(web_time::Instant::now(), 1.0);
        while clock.take_tick() {
            session.step();
        }
    }
    session.face_the_confirmed();
}
