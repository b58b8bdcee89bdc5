//! Running a project's Tests.

use lindwurm_base::Anchor;
use lindwurm_base::{Code, Diagnostic, Name, native};
use lindwurm_driver::{Driver, OutputKind, Report, SnippetKind};
use lindwurm_program::TestStep;
use lindwurm_program::{Blueprint, Item, ItemKind, TICKS_PER_SECOND, Test, TestAction, Value};
use lindwurm_runtime::Input;

use lindwurm_decode::{decode_image, encode_png};
use lindwurm_player::{Graphics, Session, Stop, pressing, write_file};

/// The size of a reference picture that is written for the first time.
const NEW_PICTURE: (u32, u32) = (320, 180);
/// Adapters differ at edges and in rounding. A pixel differs if a channel does by more than this.
const CHANNEL_TOLERANCE: u8 = 16;
const MOST_DIFFERING_SHARE: f64 = 0.005;

pub struct TestResult {
    pub name: String,
    /// Why it failed, at the step or the code that did.
    pub failure: Option<Report>,
    pub online_cost: Option<lindwurm_player::OnlineCost>,
}

#[derive(Default)]
pub struct TestRun<'a> {
    /// Only the Tests with this in their name.
    pub filter: &'a str,
    /// With the project's folder, reference pictures are written instead of compared.
    pub bless: Option<&'a std::path::Path>,
    pub graphics: Graphics,
    /// The link over which each is played again on several peers.
    pub online: Option<lindwurm_player::Conditions>,
    pub supervisor: Option<std::rc::Rc<dyn lindwurm_player::Supervisor>>,
}

/// Runs Tests in order of name.
pub fn run_tests(driver: &mut Driver, run: &TestRun, mut tell: impl FnMut(TestResult)) -> Result<(), Stop> {
    let &TestRun { filter, bless, graphics, .. } = run;
    let program = driver.build().ok_or(Stop::Content(None))?.program.clone();
    if run.online.is_some() && lindwurm_player::online_players(&program).is_none() {
        return Err(Stop::Machine("`--online` needs a Game with `online_players`".to_owned()));
    }
    for item in program.items() {
        if let ItemKind::Test(test) = &item.kind
            && test.title.contains(filter)
            && !test.is_abstract
        {
            let object = Blueprint::of_part(&program, &test.object).ok_or(Stop::Content(None))?;
            let whole = |field| if let Value::Int(value) = object.value(field) { Some(value as u64) } else { None };
            let (scene, seed) = (object.value(native!("scene")).as_global(), whole(native!("seed")).unwrap_or(0));
            let mut session =
                Session::isolated(driver, scene, seed, whole(native!("script_budget")), run.supervisor.clone())?;
            session.quiet = true;
            session.code_file = item.anchor.file();
            session.painter.graphics = graphics;
            session.trace = run.online.map(|_| Default::default());
            let (mut failure, mut online_cost) = (run_test(&mut session, item, test, bless)?, None);
            if run.supervisor.as_ref().is_some_and(|it| it.is_ending()) {
                return Err(Stop::Content(None));
            }
            match run
                .online
                .filter(|_| failure.is_none())
                .map(|link| session.rehearse_online(link, whole(native!("script_budget"))))
            {
                Some(Err(why)) => {
                    failure = Some(
                        session
                            .driver
                            .report_on_build(&Diagnostic::new(Code::RunTime, item.anchor.at(item.span), why), ""),
                    );
                }
                rehearsed => online_cost = rehearsed.and_then(Result::ok),
            }
            tell(TestResult { name: test.title.clone(), failure, online_cost });
        }
    }
    Ok(())
}

fn run_test(
    session: &mut Session,
    item: &Item,
    test: &Test,
    bless: Option<&std::path::Path>,
) -> Result<Option<Report>, Stop> {
    session.deal_with_outbox();
    match take_steps(session, item.anchor, &test.steps, bless)?.filter(|_| session.failures.is_empty()) {
        Some(failure) => Ok(Some(session.driver.report_on_build(&failure, ""))),
        None => Ok(session.failures.first().cloned()),
    }
}

/// Gives why a step has failed, if one has. `anchor` is that of their spans.
fn take_steps(
    session: &mut Session,
    anchor: Anchor,
    steps: &[TestStep],
    bless: Option<&std::path::Path>,
) -> Result<Option<Diagnostic>, Stop> {
    for step in steps {
        if !session.failures.is_empty() {
            break;
        }
        let (place, written) = (anchor.at(step.span), step.shared.unwrap_or(anchor.at(step.span)));
        let failed = |why| Some(Diagnostic::new(Code::RunTime, written, why));
        let failure = match &step.action {
            TestAction::LooksLike(path) => looks_like(session, *path, bless)?.err().and_then(failed),
            TestAction::If { holds, steps } => match is_true(session, holds) {
                Ok(true) => take_steps(session, written.anchor, steps, bless)?,
                other => other.err().and_then(failed),
            },
            TestAction::While { holds, seconds, steps } => {
                let (end, scene) = (session.steps + ticks_in(*seconds), session.world().store.scene());
                loop {
                    let began = session.steps;
                    match is_true(session, holds) {
                        Ok(true) if session.wants_to_quit => break failed(has_quit(session)),
                        Ok(true) if began >= end => break failed(format!("this still holds after {seconds} s")),
                        Ok(true) if session.failures.is_empty() => {}
                        // The scene that it asks about has been left.
                        Err(_)
                            if session.world().store.scene() != scene
                                && session.compile(holds, SnippetKind::Expectation).is_err() =>
                        {
                            break None;
                        }
                        other => break other.err().and_then(failed),
                    }
                    match take_steps(session, written.anchor, steps, bless)? {
                        // Time must pass, or the limit would never be reached.
                        None if session.steps == began => session.step_by(1),
                        None => {}
                        failure => break failure,
                    }
                }
            }
            action => act(session, action).err().and_then(failed),
        };
        if let Some(mut failure) = failure {
            if step.shared.is_some() {
                let inner = std::mem::replace(&mut failure.place, place);
                failure.label(inner, "this step fails");
            }
            return Ok(Some(failure));
        }
    }
    Ok(None)
}

fn ticks_in(seconds: f64) -> u64 {
    (seconds * f64::from(TICKS_PER_SECOND)).round() as u64
}

fn is_true(session: &mut Session, code: &str) -> Result<bool, String> {
    let function = session.compile(code, SnippetKind::Expectation)?;
    Ok(session.call(&function, code)?.as_str().is_none_or(str::is_empty))
}

fn act(session: &mut Session, action: &TestAction) -> Result<(), String> {
    match *action {
        TestAction::Step(ticks) => {
            let end = session.steps + ticks;
            session.step_by(ticks);
            if session.steps < end {
                return Err(has_quit(session));
            }
        }
        TestAction::Do(ref code) => session.perform(code)?,
        TestAction::Expect(ref code) => {
            until(session, code, 0).map_err(|why| {
                if session.world().input().has_coming_input() {
                    format!("{why}; input is still waiting for a `step`")
                } else {
                    why
                }
            })?;
        }
        TestAction::Until { ref holds, seconds } => {
            until(session, holds, ticks_in(seconds)).map_err(|why| format!("within {seconds} s: {why}"))?;
        }
        TestAction::Press { action, player } => pressing::press(session, action, player),
        TestAction::Hold { action, player } => pressing::hold(session, action, player),
        TestAction::Release { action, player } => pressing::release(session, action, player),
        TestAction::Tilt { axis, value, player } => session.give(Input::tilt(axis, player, value)),
        TestAction::Click(ref code) => session.click(code)?,
        TestAction::Point(at) => session.point(at),
        TestAction::Drag { ref from, ref to } => session.drag(from, to)?,
        TestAction::PointAt(ref code) => session.point_at(code)?,
        TestAction::ClickAtPointer => session.click_at_pointer(),
        TestAction::LooksLike(_) | TestAction::If { .. } | TestAction::While { .. } => {}
    }
    Ok(())
}

fn has_quit(session: &Session) -> String {
    format!("the game quit in tick {}", session.world().tick())
}

/// Steps until a condition holds, `ticks` times at most. One that names what only a later scene has may wait for it.
fn until(session: &mut Session, code: &str, ticks: u64) -> Result<(), String> {
    let mut compiled = (session.world().store.scene(), session.compile(code, SnippetKind::Expectation));
    for left in (0..=ticks).rev() {
        if compiled.0 != session.world().store.scene() {
            compiled = (session.world().store.scene(), session.compile(code, SnippetKind::Expectation));
        }
        let why_not = match &compiled.1 {
            Ok(function) => session.call(function, code)?.as_str().unwrap_or("").to_owned(),
            Err(why) => why.clone(),
        };
        if why_not.is_empty() {
            break;
        } else if left == 0 || !session.failures.is_empty() {
            return Err(why_not);
        } else if session.wants_to_quit {
            return Err(format!("{}; {why_not}", has_quit(session)));
        }
        session.step_by(1);
    }
    Ok(())
}

fn looks_like(session: &mut Session, path: Name, bless: Option<&std::path::Path>) -> Result<Result<(), String>, Stop> {
    if cfg!(target_arch = "wasm32") {
        return Ok(Err("a web page cannot compare pictures; download the game, and run `lindwurm test`".to_owned()));
    }
    let reference = session
        .driver
        .read(path.as_str())
        .map_err(|error| error.to_string())
        .and_then(|bytes| decode_image(&bytes).map_err(|error| error.to_string()));
    let picture =
        session.picture(reference.as_ref().map_or(NEW_PICTURE, |reference| (reference.width(), reference.height())))?;
    let compared = reference.map_err(|why| format!("`{path}` cannot be read: {why}")).and_then(|reference| {
        let differs =
            |(a, b): &(&[u8; 4], &[u8; 4])| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > CHANNEL_TOLERANCE);
        let share = picture.pixels().iter().zip(reference.pixels()).filter(differs).count() as f64
            / picture.pixels().len() as f64;
        if share <= MOST_DIFFERING_SHARE {
            Ok(())
        } else {
            Err(format!("{:.1}% of the picture differs from `{path}`", share * 100.0))
        }
    });
    let Some(root) = bless.filter(|_| compared.is_err()) else {
        return Ok(compared.map_err(|why| format!("{why}; `lindwurm test --bless` writes it anew")));
    };
    let file = root.join(path.as_str());
    // A link among its folders could lead out of the project.
    if !file
        .ancestors()
        .find_map(|nearest| dunce::canonicalize(nearest).ok())
        .is_some_and(|real| real.starts_with(root))
    {
        return Ok(Err(format!("`{path}` is a link to outside the project")));
    }
    if let Err(why) = session.driver.check_output(&file, OutputKind::Reference) {
        return Ok(Err(why));
    }
    let _ = file.parent().map(std::fs::create_dir_all);
    encode_png(&picture)
        .map_err(|error| error.to_string())
        .and_then(|png| write_file(&file, &png))
        .map_err(Stop::Machine)
        .map(Ok)
}
