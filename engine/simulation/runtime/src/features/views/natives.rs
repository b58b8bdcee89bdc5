//! The methods of views, and the functions that stand in for a player's input to them.

use lindwurm_base::native;
use lindwurm_vm::{Cell, Enum, Fault, List, NativeFrame, ObjectId, Outcome, Text, Work};

use super::{dialogue, focus};
use crate::input::PointerButton;
use crate::native::{Existing, Native, native_fn};
use crate::run::Run;
use crate::{ClickTarget, Input, MenuKey, ViewInput};

pub(super) const NATIVES: &[Native] = &[
    native_fn!("View.send_change", |run, _, this: Existing| run.send(this, native!("change"), Cell::default())),
    native_fn!("List.submit", |run, _, this: Existing| run.send(this, native!("submit"), Cell::default())),
    native_fn!("View.focus", |run, frame, this: Existing| {
        spend_a_look_at_all_views(run, frame);
        if run.world.views().is_focusable(this) {
            focus::request(run.world, Some(this));
        }
    }),
    native_fn!("View.parent_view", |run, _, this: Existing| -> ObjectId {
        run.world.views().chain(this).nth(1).unwrap_or(ObjectId::NONE)
    }),
    native_fn!("View.child_views", |run, _, this: Existing| -> List<ObjectId> {
        run.world.views().views_in(this).into_iter().collect()
    }),
    native_fn!("View.in_menu", |run, _, this: Existing| -> bool { run.world.views().is_in_menu(this) }),
    native_fn!("View.current_theme", |run, _, this: Existing| -> ObjectId { run.world.views().theme_of(this) }),
    native_fn!("Repeater.item", |run, frame, this: Existing, index: i64| -> ObjectId {
        let (store, views) = (&run.world.store, run.world.views());
        let copies = views.copies_in(this);
        frame.spend(Work::Turns(4 * copies.len()));
        let copy = copies.into_iter().find(|&copy| store.get(copy, views.columns.item.index) == index);
        copy.ok_or_else(|| Fault::new(format!("`{}` shows no item with the index {index}", store.describe(this))))?
    }),
    native_fn!("format(string,list<string>)", |_, frame, text: Text, values: List<Text>| -> String {
        let filled = format(text.as_str(), &values.iter().collect::<Vec<_>>())?;
        frame.spend(Work::Turns(20 + 8 * values.len()));
        frame.spend(Work::Read(filled.len() + text.as_str().len()));
        filled
    }),
    native_fn!("engine_speaker_and_text(string,list<string>,list<int>)", |_,
                                                                          frame,
                                                                          text: Text,
                                                                          values: List<Text>,
                                                                          plural_forms: List<i64>|
     -> List<String> {
        let (values, forms): (Vec<_>, Vec<_>) = (values.iter().collect(), plural_forms.iter().collect());
        let parts = dialogue::engine_speaker_and_text(text.as_str(), &values, &|count| {
            dialogue::plural_category(count, &forms)
        })?;
        frame.spend(Work::Turns(100 + 8 * values.len() + forms.len() + text.as_str().len()));
        let filled_in: usize = values.iter().map(|value| value.as_str().len()).sum();
        frame.spend(Work::Read(parts[0].len() + parts[1].len() + filled_in * (1 + text.as_str().matches('{').count())));
        parts.into_iter().collect()
    }),
    native_fn!("simulate_navigate(MenuKey,int)", |run, _, key: Enum<MenuKey>, player: i64| {
        if !(1..=16).contains(&player) {
            return Err(Fault::new(format!("players count from 1 to 16, not {player}")));
        }
        simulate(run, ViewInput::Navigate { key: key.0, player: player as u8 })?;
    }),
    native_fn!("simulate_text(string)", |run, _, text: String| simulate(run, ViewInput::Text(text))?),
    native_fn!("simulate_slide(View,float)", |run, frame, view: Existing, share: f64| {
        simulate(run, ViewInput::slide(usable_target(run, frame, view)?, share))?;
    }),
    native_fn!("simulate_scroll(View,int)", |run, frame, view: Existing, rows: i64| {
        simulate(run, ViewInput::Scroll { view: usable_target(run, frame, view)?, rows })?;
    }),
    native_fn!("simulate_focus(View?)", |run, frame, view: ObjectId| {
        simulate(run, ViewInput::Focus(any_target(run, frame, view)))?;
    }),
    native_fn!("simulate_hover(View?)", |run, frame, view: ObjectId| {
        simulate(run, ViewInput::Hover(any_target(run, frame, view)))?;
    }),
    native_fn!(
        "simulate_pointer(View,PointerButton,bool)",
        |run, frame, view: Existing, button: Enum<PointerButton>, is_down: bool| {
            if let Some(view) = any_target(run, frame, view) {
                simulate(run, ViewInput::Pointer { view, button: button.0, is_down })?;
            }
        }
    ),
    native_fn!("simulate_link(View,string)", |run, frame, view: Existing, target: String| {
        simulate(run, ViewInput::Link { view: usable_target(run, frame, view)?, target })?;
    }),
    native_fn!("simulate_drag(View)", |run, frame, view: Existing| {
        simulate(run, ViewInput::Drag(usable_target(run, frame, view)?))?;
    }),
    native_fn!("simulate_drop(View?)", |run, frame, view: ObjectId| {
        simulate(run, ViewInput::Drop(any_target(run, frame, view)))?;
    }),
    native_fn!("simulate_text_scale(float)", |run, _, scale: f64| {
        simulate(run, ViewInput::TextScale { percent: (scale * 100.0).round() as u16 })?;
    }),
    native_fn!("original_language()", |run, _| -> ObjectId { run.world.views().original_language() }),
    native_fn!("simulate_caret(View,int,bool)", |run, frame, view: Existing, at: i64, selects: bool| {
        simulate(run, ViewInput::Caret { view: usable_target(run, frame, view)?, at: at.max(0) as usize, selects })?;
    }),
];

fn spend_a_look_at_all_views(run: &Run, frame: &NativeFrame) {
    frame.spend(Work::Turns(4 * run.world.store.row_count(native!("View"))));
}

fn any_target(run: &Run, frame: &NativeFrame, id: ObjectId) -> Option<ClickTarget> {
    spend_a_look_at_all_views(run, frame);
    if run.world.store.is_live(id) { ClickTarget::of(run.world, id) } else { None }
}

fn usable_target(run: &Run, frame: &NativeFrame, id: ObjectId) -> Outcome<ClickTarget> {
    spend_a_look_at_all_views(run, frame);
    let target = ClickTarget::of(run.world, id).filter(|_| run.world.views().can_use(id));
    target.ok_or_else(|| {
        Fault::new(format!("`{}` is hidden, disabled or behind a modal view", run.world.store.describe(id)))
    })
}

fn simulate(run: &mut Run, input: ViewInput) -> Outcome {
    run.world.state.input.simulate(Input::View(input))
}

/// Fills in `{0}`, `{1}` and so on. It does so in one pass, so that a value which holds `{1}` stays as it is.
pub(super) fn format(text: &str, values: &[impl AsRef<str>]) -> Outcome<String> {
    const LONGEST: usize = 1 << 24;
    let mut pieces = text.split('{');
    let mut filled = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        let value =
            piece.split_once('}').and_then(|(number, rest)| Some((values.get(number.parse::<usize>().ok()?)?, rest)));
        filled.extend(value.map_or(["{", piece], |(value, rest)| [value.as_ref(), rest]));
        if filled.len() > LONGEST {
            return Err(Fault::new(format!("a text that is filled in has at most {LONGEST} bytes")));
        }
    }
    Ok(filled)
}
