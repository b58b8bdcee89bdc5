//! Running a project's Tests.

use lindwurm_assets::Image;
use lindwurm_base::{Code, Diagnostic, Name, native};
use lindwurm_driver::{Driver, OutputKind, Report, SnippetKind};
use lindwurm_program::{Blueprint, Item, ItemKind, TICKS_PER_SECOND, Test, TestAction, Value};
use lindwurm_runtime::Input;

use crate::session::Session;
use crate::sound::Output;
use crate::storage::{Storage, write_file};
use crate::{Recording, Stop};

/// The size of a reference picture that is written for the first time.
const NEW_PICTURE: (u32, u32) = (320, 180);
/// Adapters differ at edges and in rounding. A pixel differs if a channel does by more than this.
const CHANNEL_TOLERANCE: u8 = 16;
const MOST_DIFFERING_SHARE: f64 = 0.005;

pub struct TestResult {
    pub name: String,
    /// Why it failed, at the step or the code that did.
    pub failure: Option<Report>,
}

/// Runs the Tests whose names hold `filter`, in order of name. With `bless`, the project's folder, reference pictures
/// are written instead of compared.
pub fn run_tests(
    driver: &mut Driver,
    filter: &str,
    bless: Option<&std::path::Path>,
    graphics: crate::Graphics,
    mut tell: impl FnMut(TestResult),
) -> Result<(), Stop> {
    let program = driver.build().ok_or(Stop::Content(None))?.program.clone();
    for item in program.items() {
        if let ItemKind::Test(test) = &item.kind
            && test.title.contains(filter)
            && !test.is_abstract
        {
            let object = Blueprint::of_part(&program, &test.object).ok_or(Stop::Content(None))?;
            let whole = |field| if let Value::Int(value) = object.value(field) { Some(value as u64) } else { None };
            let recording =
                Recording::begin(object.value(native!("scene")).as_global(), whole(native!("seed")).unwrap_or(0));
            let mut session = Session::start(
                driver,
                recording,
                whole(native!("script_budget")),
                Storage::in_memory(),
                Output::Nowhere,
            )?;
            (session.quiet, session.painter.graphics) = (true, graphics);
            tell(TestResult { name: test.title.clone(), failure: session.run_test(item, test, bless)? });
        }
    }
    Ok(())
}

impl Session<'_> {
    fn run_test(&mut self, item: &Item, test: &Test, bless: Option<&std::path::Path>) -> Result<Option<Report>, Stop> {
        self.deal_with_outbox();
        for step in &test.steps {
            if !self.failures.is_empty() {
                break;
            }
            let outcome = match &step.action {
                TestAction::LooksLike(path) => self.looks_like(*path, bless)?,
                action => self.act(action),
            };
            if let Some(why) = outcome.err().filter(|_| self.failures.is_empty()) {
                return Ok(Some(
                    self.driver.report_on_build(&Diagnostic::new(Code::RunTime, item.anchor.at(step.span), why), ""),
                ));
            }
        }
        Ok(self.failures.first().cloned())
    }

    fn act(&mut self, action: &TestAction) -> Result<(), String> {
        match *action {
            TestAction::Step(ticks) => {
                let end = self.steps + ticks;
                self.step_by(ticks);
                if self.steps < end {
                    return Err(self.has_quit());
                }
            }
            TestAction::Do(ref code) => self.perform(code)?,
            TestAction::Expect(ref code) => {
                self.until(code, 0).map_err(|why| match self.world().has_coming_input() {
                    true => format!("{why}; input is still waiting for a `step`"),
                    false => why,
                })?
            }
            TestAction::Until { ref holds, seconds } => {
                let ticks = (seconds * f64::from(TICKS_PER_SECOND)).round() as u64;
                self.until(holds, ticks).map_err(|why| format!("within {seconds} s: {why}"))?;
            }
            TestAction::Press { action, player } => self.press(action, player),
            TestAction::Hold { action, player } => self.give(Input::Hold { action, player }),
            TestAction::Release { action, player } => self.give(Input::Release { action, player }),
            TestAction::Tilt { axis, value, player } => self.give(Input::tilt(axis, player, value)),
            TestAction::Click(ref code) => self.click(code)?,
            TestAction::Point(at) => self.give(Input::point(at)),
            TestAction::PointAt(ref code) => self.point_at(code)?,
            TestAction::ClickAtPointer => self.click_at_pointer(),
            TestAction::LooksLike(_) => {}
        }
        Ok(())
    }

    fn has_quit(&self) -> String {
        format!("the game quit in tick {}", self.world().tick())
    }

    /// Steps until a condition holds, `ticks` times at most. One that names what only a later scene has may wait for it.
    fn until(&mut self, code: &str, ticks: u64) -> Result<(), String> {
        let mut compiled = (self.world().scene(), self.compile(code, SnippetKind::Expectation));
        for left in (0..=ticks).rev() {
            if compiled.0 != self.world().scene() {
                compiled = (self.world().scene(), self.compile(code, SnippetKind::Expectation));
            }
            let why_not = match &compiled.1 {
                Ok(function) => self.call(function, code)?.as_str().unwrap_or("").to_owned(),
                Err(why) => why.clone(),
            };
            if why_not.is_empty() {
                break;
            } else if left == 0 || !self.failures.is_empty() {
                return Err(why_not);
            } else if self.wants_to_quit {
                return Err(format!("{}; {why_not}", self.has_quit()));
            }
            self.step();
        }
        Ok(())
    }

    fn looks_like(&mut self, path: Name, bless: Option<&std::path::Path>) -> Result<Result<(), String>, Stop> {
        let reference = self
            .driver
            .read(path.as_str())
            .map_err(|error| error.to_string())
            .and_then(|bytes| Image::decode(&bytes).map_err(|error| error.to_string()));
        let picture =
            self.picture(reference.as_ref().map_or(NEW_PICTURE, |reference| (reference.width(), reference.height())))?;
        let compared = reference.map_err(|why| format!("`{path}` cannot be read: {why}")).and_then(|reference| {
            let differs = |(a, b): &(&[u8; 4], &[u8; 4])| {
                (0..3).any(|channel| a[channel].abs_diff(b[channel]) > CHANNEL_TOLERANCE)
            };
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
        if !file.ancestors().find_map(|nearest| nearest.canonicalize().ok()).is_some_and(|real| real.starts_with(root))
        {
            return Ok(Err(format!("`{path}` is a link to outside the project")));
        }
        if let Err(why) = self.driver.check_output(&file, OutputKind::Reference) {
            return Ok(Err(why));
        }
        let _ = file.parent().map(std::fs::create_dir_all);
        picture
            .to_png()
            .map_err(|error| error.to_string())
            .and_then(|png| write_file(&file, &png))
            .map_err(Stop::Machine)
            .map(Ok)
    }
}
