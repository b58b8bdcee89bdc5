//! `check`, with `--fix` and `--watch`.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use lindwurm_base::words::{counted, printable, shortened};
use lindwurm_base::{Code, Name};
use lindwurm_driver::{Driver, Fix, NOT_WRITTEN_BACK};
use lindwurm_player::terminal::{note, out, show, tally};
use lindwurm_player::{Project, Stop};

use crate::arguments::{Check, Format};
use crate::since::Shipped;

/// Mending one mistake can bring another to light.
const MOST_ROUNDS: usize = 10;

pub(crate) fn check(options: &Check) -> Result<(), Stop> {
    let (project, began) = (options.content.project()?, Instant::now());
    let inbox = options.watch.then(|| lindwurm_studio::watch(&project, lindwurm_studio::Removals::Taken));
    // The process ends soon after this, and freeing a large project piece by piece would only delay that.
    let mut driver = std::mem::ManuallyDrop::new(project.compile());
    if options.fix {
        fix(&project, &mut driver)?;
    }
    let shipped = options.since.as_deref().map(Shipped::open).transpose()?;
    let outcome = tell(&driver, shipped.as_ref(), options, began);
    let Some(mut inbox) = inbox else { return outcome };
    loop {
        if let Some(edit) = inbox.collect(&mut driver, Duration::from_secs(3600)).edit {
            let _ = tell(&driver, shipped.as_ref(), options, edit.began);
        }
    }
}

fn tell(driver: &Driver, shipped: Option<&Shipped>, options: &Check, began: Instant) -> Result<(), Stop> {
    let mut reports = driver.reports();
    reports.extend(shipped.into_iter().flat_map(|shipped| shipped.losses(driver)));
    match (options.format, &reports[..]) {
        (Format::Json, _) => out(&reports
            .iter()
            .filter_map(|report| serde_json::to_string(report).ok())
            .map(|line| line + "\n")
            .collect::<String>()),
        (Format::Text, [only]) if only.code == Code::NoGame && !options.watch => {
            return Project::require_no_errors(driver);
        }
        (Format::Text, _) => show(&reports),
    }
    if options.format == Format::Text || options.watch {
        let fixable = reports.iter().filter(|report| !report.fix.is_empty()).count();
        let fixable = if fixable == 0 { String::new() } else { format!("; `lindwurm check --fix` mends {fixable}") };
        note(&format!("checked in {:.1} ms: {}{fixable}", began.elapsed().as_secs_f64() * 1000.0, tally(&reports)));
    }
    let fails = driver.has_errors() || driver.build().is_none() || options.deny_warnings && !reports.is_empty();
    if fails { Err(Stop::Content(None)) } else { Ok(()) }
}

fn fix(project: &Project, driver: &mut Driver) -> Result<(), Stop> {
    for _ in 0..MOST_ROUNDS {
        let mut by_file = BTreeMap::<Name, Vec<Fix>>::new();
        for fix in driver.reports().into_iter().flat_map(|report| report.fix) {
            if let Some(file) = fix.location.file {
                by_file.entry(file).or_default().push(fix.clone());
            }
        }
        by_file.retain(|&file, _| {
            let is_whole = driver.text(file).is_some_and(|text| text.encoding.is_some());
            if !is_whole {
                note(&format!("warning: `{file}` is not mended: {NOT_WRITTEN_BACK}"));
            }
            is_whole && project.mounts().on_disk(file.as_str()).is_some()
        });
        for (&file, fixes) in &mut by_file {
            let Some(original) = driver.text(file) else { continue };
            fixes.sort_by_key(|fix| fix.location.bytes.start);
            fixes
                .dedup_by(|later, earlier| later.location.bytes.start < earlier.location.bytes.end || later == earlier);
            let (mut text, mut copied) = (String::new(), 0);
            for fix in fixes.iter() {
                text += &original.text[copied..fix.location.bytes.start];
                text += &fix.text;
                copied = fix.location.bytes.end;
                let [old, new] = [&original.text[fix.location.bytes.clone()], &fix.text].map(shortened);
                note(&printable(&format!("{file}:{}: `{old}` becomes `{new}`", fix.location.line)));
            }
            driver
                .write_text(file, &(text + &original.text[copied..]))
                .map_err(|error| Stop::Machine(format!("`{file}` cannot be written: {error}")))?;
            note(&format!("{file}: made {}", counted(fixes.len(), "correction")));
        }
        if by_file.is_empty() {
            break;
        }
        driver.refresh(&by_file.keys().map(|file| file.as_str()).collect::<Vec<_>>());
    }
    Ok(())
}
