//! The console: one command a line, one JSON answer a line.

mod views;

use crate::pressing;
use std::path::Path;

use lindwurm_base::words::one_of;
use lindwurm_base::{Name, native};
use lindwurm_driver::OutputKind;
use lindwurm_runtime::Input;
use lindwurm_vm::ObjectId;
use serde_json::{Value as Json, json};

use crate::session::Session;
use crate::storage::write_file;
use crate::{Stop, terminal, to_json};

pub const COMMANDS: [&str; 19] = [
    "eval",
    "do",
    "step",
    "time",
    "press",
    "hold",
    "release",
    "tilt",
    "click",
    "point",
    "status",
    "views",
    "frame",
    "screenshot",
    "save",
    "restore",
    "restart",
    "rewind",
    "test",
];

fn number<T: std::str::FromStr + PartialOrd + std::fmt::Display>(text: &str, least: T, most: T) -> Result<T, String> {
    text.parse()
        .ok()
        .filter(|value| *value >= least && *value <= most)
        .ok_or_else(|| format!("expected a number from {least} to {most}, not `{text}`"))
}

impl Session<'_> {
    /// `size` is that of a screenshot.
    pub fn answer(&mut self, line: &str, size: (u32, u32)) {
        let line = line.trim().trim_start_matches('\u{feff}');
        if line.is_empty() {
            return;
        }
        let (command, rest) =
            line.split_once(char::is_whitespace).map_or((line, ""), |(command, rest)| (command, rest.trim()));
        let mut answer = json!({ "ok": true });
        match (self.obey(command, rest, size), &mut answer) {
            (Ok(Json::Object(fields)), Json::Object(answer)) => answer.extend(fields),
            (Err(error), _) => answer = json!({ "ok": false, "error": error }),
            _ => {}
        }
        terminal::out(&format!("{answer}\n"));
    }

    pub fn evaluate_to_json(&mut self, code: &str) -> Result<Json, String> {
        let (value, ty) = self.evaluate(code)?;
        Ok(to_json(&value, &ty, &|number| self.world().store.describe(ObjectId(number))))
    }

    pub fn write_screenshot(&mut self, path: &Path, size: (u32, u32)) -> Result<(), Stop> {
        self.driver.check_output(path, OutputKind::Picture).map_err(Stop::Machine)?;
        let png = lindwurm_decode::encode_png(&self.picture(size)?).map_err(|error| error.to_string());
        png.and_then(|png| write_file(path, &png)).map_err(Stop::Machine)
    }

    pub fn obey(&mut self, command: &str, rest: &str, size: (u32, u32)) -> Result<Json, String> {
        if rest.is_empty()
            && COMMANDS.contains(&command)
            && !matches!(command, "status" | "restart" | "views" | "frame" | "click")
        {
            return Err(format!("`{command}` needs something after it"));
        }
        match command {
            "eval" => return Ok(json!({ "value": self.evaluate_to_json(rest)? })),
            "do" => self.perform(rest)?,
            "restart" if self.is_online() => {
                return Err("an online game cannot be restarted from one machine".to_owned());
            }
            "step" if self.is_online() => return Err("an online game goes by the clock".to_owned()),
            "step" => self.step_by(number(rest, 0, u64::from(u32::MAX))?),
            "press" | "hold" | "release" | "tilt" => self.input(command, rest)?,
            "time" => return Ok(json!({ "ms": self.time(number(rest, 0, 1_000_000)?) })),
            "click" if rest.is_empty() => self.click_at_pointer(),
            "click" => self.click(rest)?,
            "point" if rest.starts_with(|first: char| first.is_alphabetic() || "_(".contains(first)) => {
                self.point_at(rest)?;
            }
            "point" => {
                let (x, y) = rest.split_once(' ').unwrap_or((rest, ""));
                self.point([number(x, 0.0, 1.0)?, number(y.trim(), 0.0, 1.0)?]);
            }
            "views" => return Ok(views::report(self, size)),
            "status" => {
                let (world, diagnostics) = (self.world(), self.driver.reports());
                return Ok(
                    json!({ "tick": world.tick(), "reloads": self.reloads, "diagnostics": diagnostics, "hash": format!("{:016x}", world.hash()) }),
                );
            }
            "screenshot" => self
                .write_screenshot(Path::new(rest), size)
                .map_err(|stop| if let Stop::Machine(why) = stop { why } else { String::new() })?,
            "save" => {
                self.driver.check_output(Path::new(rest), OutputKind::Save)?;
                write_file(
                    Path::new(rest),
                    &self.world().to_save().map_err(|why| format!("`{rest}` cannot be written: {why}"))?,
                )?;
            }
            "restore" => {
                let save = std::fs::read(rest).map_err(|error| format!("`{rest}` cannot be restored: {error}"))?;
                return Ok(json!({ "lost": self.restore(save, rest)? }));
            }
            "frame" => return crate::measure::frame(self, size),
            "restart" => self.restart(),
            "rewind" => {
                let now = self.steps;
                self.rewind(number(rest, 0.0, 1e6)?)?;
                let from = self.world().tick();
                self.step_by(now - self.steps);
                return Ok(json!({ "from": from, "tick": self.world().tick() }));
            }
            "test" => return Ok(json!({ "value": self.recording.to_test(rest)? })),
            _ => return Err(format!("there is no command `{command}`; expected {}", COMMANDS.join(", "))),
        }
        Ok(Json::Null)
    }

    /// Runs ticks and gives the milliseconds of each. Copying the world for a rewind waits until after them.
    fn time(&mut self, ticks: usize) -> Vec<f64> {
        if let Some(history) = &mut self.history {
            history.set_resting(true);
        }
        let tick = |_| {
            let began = web_time::Instant::now();
            self.step_by(1);
            began.elapsed().as_secs_f64() * 1000.0
        };
        let times = (0..ticks).map(tick).collect();
        if let Some(history) = &mut self.history {
            history.set_resting(false);
        }
        times
    }

    fn input(&mut self, command: &str, rest: &str) -> Result<(), String> {
        let (players, words): (Vec<_>, Vec<_>) = rest.split_whitespace().partition(|word| word.starts_with("player="));
        let player = players.first().map_or(Ok(1), |word| number(&word["player=".len()..], 1, 16))?;
        let (class, world) = (if command == "tilt" { native!("Axis") } else { native!("Action") }, self.world());
        let known: Vec<Name> = world.store.all(class).into_iter().filter_map(|id| world.store.name(id)).collect();
        let written = words.first().copied().unwrap_or("");
        let choices = if known.is_empty() { String::new() } else { format!("; expected {}", one_of(&known)) };
        let action = *known
            .iter()
            .find(|name| name.as_str() == written)
            .ok_or_else(|| format!("there is no {class} `{written}`{choices}"))?;
        match (command, &words[1..]) {
            ("press", []) => pressing::press(self, action, player),
            ("hold", []) => pressing::hold(self, action, player),
            ("release", []) => pressing::release(self, action, player),
            ("tilt", [value]) => self.give(Input::tilt(action, player, number(value, -1.0, 1.0)?)),
            _ => {
                return Err(format!(
                    "write it as in `{command} {written}{}`",
                    if command == "tilt" { " 1" } else { "" }
                ));
            }
        }
        Ok(())
    }
}
