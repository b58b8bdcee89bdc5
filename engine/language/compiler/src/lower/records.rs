//! Records that are written where they are used. Each becomes a top-level object, named after where it stands.

use std::sync::Arc;

use lindwurm_base::{Anchor, Code, Name, native};
use lindwurm_program::keys;
use lindwurm_program::{Item, ItemKind, Part, Reference, Relation, Type, Value};
use lindwurm_syntax::Node;

use super::{Lowering, Values};
use crate::keyword::Given;
use crate::outline::{Head, Nature, is_a, nature_of};

fn is_record(values: &Values, class: Name) -> bool {
    crate::outline::lineage(values.cx.db, class).classes.contains(&native!("Record"))
}

/// `None` unless the list has a record written in it.
pub(super) fn list(values: &mut Values, given: &Given, item: &Type, subject: &str) -> Option<Option<Value>> {
    let &Type::Object(class) = item.without_optional() else { return None };
    (is_record(values, class) && given.arguments.is_empty() && given.children().any(Node::is_object)).then_some(())?;
    let read = |child: Node| match child.name().text() {
        _ if child.is_object() => record(values, child, class, subject),
        "-" => values.read(&Given::of(child), item, subject),
        other => {
            let message = format!("`{other}` is neither a record nor an item of the list");
            values
                .cx
                .report(Code::BadValue, child.name().span(), message)
                .help(format!("write `- {other}` to name a record"));
            None
        }
    };
    Some(given.children().map(read).collect::<Vec<_>>().into_iter().collect::<Option<_>>().map(Value::List))
}

/// `None` unless the value's block holds one record and nothing else.
pub(super) fn only(values: &mut Values, given: &Given, class: Name, subject: &str) -> Option<Option<Value>> {
    let first = given
        .children()
        .next()
        .filter(|first| first.is_object() && given.arguments.is_empty() && is_record(values, class))?;
    if let Some(second) = given.children().nth(1) {
        values
            .cx
            .report(Code::BadValue, second.name().span(), format!("`{subject}` takes one `{class}`"))
            .help(format!("for several, declare it as a `list<{class}>`"));
        return Some(None);
    }
    Some(record(values, first, class, subject))
}

fn record(values: &mut Values, node: Node, wanted: Name, subject: &str) -> Option<Value> {
    let cx = &mut *values.cx;
    let Anchor::Item(holder) = cx.anchor else { return None };
    let head = Head::of(cx.db, cx.anchor, node, None, &[]);
    if let Some((class, written)) =
        head.written.zip(node.object_class()).filter(|&(class, _)| !is_a(cx.db, class, wanted))
    {
        cx.report(
            Code::TypeMismatch,
            written.span(),
            format!("`{subject}` takes a `{wanted}`, and a `{class}` is not one"),
        );
        return None;
    } else if let Some(nature) = nature_of(node) {
        let what = if nature == Nature::View { "parts" } else { "fields or code of its own" };
        cx.report(Code::Misplaced, node.head_span(), format!("a record inside another cannot have {what}"))
            .help(format!("declare a class that extends `{wanted}`, or give it values only"));
        return None;
    }
    let stem = format!("{}.{subject}", holder.name.as_str());
    let number = cx.records.next_number(&stem, head.name);
    // With no name it is known by what is said of it, as other such objects are, and so can move in its list.
    let unnamed = || keys::tagged(keys::tagged(head.written.unwrap_or(wanted).bare(), &stem).as_str(), number);
    let name = head.name.map_or_else(unnamed, |own| Name::new(&format!("{stem}.{own}")));
    cx.read_as(node.name(), lindwurm_syntax::Reading::Object);
    if head.name.is_some() && number > 1 {
        cx.report(Code::DuplicateName, node.head_span(), format!("there is a `{name}` already"));
        return None;
    }

    let (outer_uses, outer_files) = (cx.take_uses(), cx.files.len());
    let mut lowering = Lowering::new(cx, name);
    let part = lowering.object(node, &head, None).map(|draft| Part { name: Some(name), ..draft.finish_part() });
    let (objects, sets) = (lowering.objects, lowering.sets.into_iter().collect());
    let (uses, files) = (cx.take_uses(), cx.files.split_off(outer_files));
    cx.restore_uses(outer_uses);
    let (span, item) = (part.as_ref()?.span, Item::bare(name, ItemKind::Object(part?)));
    cx.records.items.push(Arc::new(Item { anchor: cx.anchor, span, uses, files, sets, objects, ..item }));
    cx.depend_unmentioned(name, Relation::Refers, span);
    Some(Value::Object(Reference::Global(name)))
}

/// The records that are written inside one item.
#[derive(Default)]
pub(crate) struct Records {
    pub items: Vec<Arc<Item>>,
    counts: rustc_hash::FxHashMap<(String, Option<Name>), u32>,
}

impl Records {
    /// From 1, among those with the same stem and name.
    fn next_number(&mut self, stem: &str, name: Option<Name>) -> u32 {
        let count = self.counts.entry((stem.to_owned(), name)).or_default();
        *count += 1;
        *count
    }
}
