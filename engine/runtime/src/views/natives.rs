use lindwurm_base::{Name, native};
use lindwurm_program::Size;
use lindwurm_vm::{Cell, Fault, NativeFrame, Outcome, Ref, Work};

use super::{MenuKey, ViewInput};
use crate::game::Run;
use crate::natives::{Table, getter, object_list};
use crate::{ClickTarget, Input, Word, World};

pub(crate) const NATIVES: Table = &[
    ("View.send_change", |run, frame| send(run, frame, native!("change"))),
    ("List.submit", |run, frame| send(run, frame, native!("submit"))),
    ("View.focus", |run, frame| {
        let id = run.receiver(frame)?;
        look_at_all_views(run, frame);
        if run.world.is_focusable(id) {
            run.world.ask_for_focus(Some(id));
        }
        Ok(())
    }),
    ("View.parent_view", |run, frame| getter(run, frame, |world, id| world.view_chain(id).nth(1).unwrap_or_default())),
    ("View.child_views", |run, frame| getter(run, frame, |world, id| object_list(world.views_in(id)))),
    ("View.in_menu", |run, frame| getter(run, frame, World::is_in_menu)),
    ("View.current_theme", |run, frame| getter(run, frame, World::theme_of)),
    ("Repeater.item", |run, frame| {
        let (id, wanted, world) = (run.receiver(frame)?, run.argument::<i64>(frame, 1), &*run.world);
        let copies = world.copies_in(id);
        frame.spend(Work::Turns(4 * copies.len()));
        let copy = copies.into_iter().find(|&copy| world.get(copy, world.columns.views.repeated.index) == wanted);
        let missing = || Fault::new(format!("`{}` shows no item with the index {wanted}", world.describe(id)));
        run.machine.arguments(frame).give(copy.ok_or_else(missing)?)
    }),
    ("format(string,list<string>)", |run, frame| {
        let mut arguments = run.machine.arguments(frame);
        let values: Vec<String> = arguments.get::<Ref>(1).items(Size { words: 0, refs: 1 }).map(String::read).collect();
        let filled = format(arguments.text(0), &values)?;
        arguments.spend(Work::Turns(20 + 8 * values.len()));
        arguments.spend(Work::Read(filled.len() + arguments.text(0).len()));
        arguments.give(filled)
    }),
    ("in_preview()", |run, frame| run.machine.arguments(frame).give(run.world.is_preview())),
    ("simulate_navigate(MenuKey,int)", |run, frame| {
        let (word, player) = (run.argument::<Option<Name>>(frame, 0), run.argument::<i64>(frame, 1));
        let key = MenuKey::ALL.iter().copied().find(|key| Some(key.word()) == word.map(Name::as_str));
        let input = key.zip(u8::try_from(player).ok().filter(|player| (1..=16).contains(player)));
        let (key, player) = input.ok_or_else(|| Fault::new(format!("players count from 1 to 16, not {player}")))?;
        queue(run, ViewInput::Navigate { key, player })
    }),
    ("simulate_text(string)", |run, frame| {
        let text = run.argument(frame, 0);
        queue(run, ViewInput::Text(text))
    }),
    ("simulate_slide(View,float)", |run, frame| {
        let input = ViewInput::slide(target(run, frame)?, run.argument(frame, 1));
        queue(run, input)
    }),
    ("simulate_scroll(View,int)", |run, frame| {
        let input = ViewInput::Scroll { view: target(run, frame)?, rows: run.argument(frame, 1) };
        queue(run, input)
    }),
    ("simulate_focus(View?)", |run, frame| {
        let id = run.argument(frame, 0);
        let view = run.world.is_live(id).then(|| run.world.click_target(id)).flatten();
        queue(run, ViewInput::Focus(view))
    }),
    ("simulate_caret(View,int,bool)", |run, frame| {
        let (view, at) = (target(run, frame)?, run.argument::<i64>(frame, 1).max(0) as usize);
        let selects = run.argument(frame, 2);
        queue(run, ViewInput::Caret { view, at, selects })
    }),
];

fn send(run: &mut Run, frame: &NativeFrame, event: Name) -> Outcome {
    let id = run.receiver(frame)?;
    run.send(id, event, Cell::default());
    Ok(())
}

/// Counts a look at every view against the budget.
fn look_at_all_views(run: &Run, frame: &NativeFrame) {
    frame.spend(Work::Turns(4 * run.world.rows_of(native!("View"))));
}

fn target(run: &mut Run, frame: &NativeFrame) -> Outcome<ClickTarget> {
    look_at_all_views(run, frame);
    let (id, world) = (run.receiver(frame)?, &*run.world);
    let target = world.click_target(id).filter(|_| world.can_use_view(id));
    target.ok_or_else(|| Fault::new(format!("`{}` is hidden, disabled or behind a modal view", world.describe(id))))
}

fn queue(run: &mut Run, input: ViewInput) -> Outcome {
    run.world.input.simulate(Input::View(input))
}

/// In one pass, so that a value which holds `{1}` stays as it is.
fn format(text: &str, values: &[String]) -> Outcome<String> {
    const LONGEST: usize = 1 << 24;
    let mut pieces = text.split('{');
    let mut filled = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        let value =
            piece.split_once('}').and_then(|(number, rest)| Some((values.get(number.parse::<usize>().ok()?)?, rest)));
        filled.extend(value.map_or(["{", piece], |(value, rest)| [value, rest]));
        if filled.len() > LONGEST {
            return Err(Fault::new(format!("a text that is filled in has at most {LONGEST} bytes")));
        }
    }
    Ok(filled)
}
