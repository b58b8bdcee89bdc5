//! Objects, and the parts of classes and objects.

use lindwurm_base::words::{all_of, one_of, shortened};
use lindwurm_base::{Code, Name, Span, native};
use lindwurm_program::{Part, Relation, keys};
use lindwurm_syntax::{Form, Node, Reading};

use super::Lowering;
use super::settings::Draft;
use crate::editor::{Symbol, Wanted};
use crate::files::Kind;
use crate::former::former_names;
use crate::interface::{Member, interface, member_place, traits};
use crate::keyword::{self, ATTRIBUTES, IN_CLASS, Keyword, SCHEMA_ONLY};
use crate::outline::{Head, Nature, is_a, lineage, named_class, nature_of, objects_in, real_class, removed_by};

impl Lowering<'_, '_> {
    pub fn top_level_object(&mut self, node: Node) -> Option<Part> {
        let head = Head::of(self.cx.db, self.cx.anchor, node, None, &[]);
        let nested = nature_of(node).map(|nature| (keys::nested(self.item, ""), nature));
        let base = ["Entity", "Component", "View"]
            .into_iter()
            .find(|base| head.written.is_some_and(|class| self.is_surely(class, Name::native(base))));
        let is_gui_file =
            self.cx.anchor.file().is_some_and(|file| lindwurm_vfs::path::extension(file.as_str()) == "gui");
        if let Some((base, class)) = base
            .filter(|&base| base != "View" || !is_gui_file)
            .zip(node.object_class().filter(|class| class.form() != Form::Made))
        {
            let holder = if base == "Component" { "an Entity" } else { "a Scene" };
            self.cx
                .report(Code::Misplaced, class.span(), format!("a `{}` cannot stand at the top level", class.text()))
                .help(format!("put it inside {holder}"));
        }
        let part = self.object(node, &head, nested)?.finish_part();
        Some(Part { name: Some(self.item), was: super::with_plain_name(self.cx, self.item, &part.was), ..part })
    }

    fn is_surely(&self, class: Name, base: Name) -> bool {
        lineage(self.cx.db, class).classes.contains(&base)
    }

    pub fn object(&mut self, node: Node, head: &Head, nested: Option<(Name, Nature)>) -> Option<Draft> {
        let db = self.cx.db;
        let Some(written) = node.object_class() else {
            self.cx
                .report_unless(node.is_broken(), Code::BadKeyword, node.name().span(), "`Object` needs a class")
                .help("write it as `Object(\"Entity\")`");
            return None;
        };
        let span = written.span();
        self.cx.move_to(span);
        self.cx.want(written.text(), || {
            self.scope.last().map_or(Wanted::Items(Kind::Class), |&holder| Wanted::Parts(holder))
        });
        let class = head.written.or_else(|| self.unknown_class(node, written))?;
        self.check_head(node, head, class, span);
        self.check_typed_class(written);
        let base = head.base()?;
        let depth = self.scope.len() as u32;
        self.objects = (self.objects.0 + 1, self.objects.1.max(depth));
        self.cx.depend(class, Relation::Contains { count: u32::from(head.refines.is_none()), depth }, span);

        let (key, errors) = (nested.map_or(base, |(key, _)| key), self.cx.diagnostics.len());
        self.scope.push(key);
        let mut draft = self.template(node.children(), node, key, Some(base));
        if nested.is_some() {
            self.cx.looked_into.insert(base);
            self.class(key, Default::default());
        }
        self.scope.pop();
        let misspelt = self.cx.diagnostics[errors..].iter().any(|error| error.code == Code::UnknownField);
        if !misspelt && !node.is_broken() {
            self.check_required(key, base, head, &draft, span);
        }
        draft.head = Some(Part {
            refines: head.refines.is_some(),
            was: former_names(self.cx, node),
            span,
            ..Part::plain(head.name, real_class(db, key))
        });
        Some(draft)
    }

    fn unknown_class(&mut self, node: Node, written: lindwurm_syntax::Scalar) -> Option<Name> {
        if written.form() == Form::Made {
            // The line that names the file has the error.
            self.cx.tainted = true;
            return None;
        }
        let holder = self.scope.last().copied().filter(|_| self.cx.peek(Name::new(written.text())).is_none());
        let canonical = lindwurm_base::words::snake_case(written.text());
        let is_keyword = IN_CLASS.contains(&canonical.as_str());
        if node.dialect() == lindwurm_syntax::Dialect::Kdl
            && holder.is_some_and(|holder| {
                is_keyword || matches!(self.cx.markup_member(holder, written.text()), Some(Member::Field(_)))
            })
        {
            let message = format!("in KDL a capitalised node is an object, and there is no class `{}`", written.text());
            self.cx.report(Code::UnknownClass, written.span(), message).rewrite(canonical);
            return None;
        }
        self.cx.resolve_as(Kind::Class, Code::UnknownClass, Name::new(written.text()), written.span())
    }

    fn check_head(&mut self, node: Node, head: &Head, class: Name, span: Span) {
        let db = self.cx.db;
        let names = node.arguments().skip(usize::from(node.dialect() == lindwurm_syntax::Dialect::Xlml));
        let mut names = names.chain(keyword::children_called(node, "id").flat_map(Node::arguments));
        match (names.next(), names.next()) {
            _ if node.is_broken() => self.cx.tainted = true,
            (_, Some(extra)) => {
                let error = self.cx.report(Code::BadKeyword, extra.span(), "an object takes only its name by position");
                error.help("give its fields in a block, or as `field=value`");
            }
            (Some(name), _) if class != native!("Test") => {
                self.cx.read_as(name, Reading::Text);
                self.cx.check_name(name);
            }
            _ => {}
        }
        match head.refines.and_then(|part| part.class.zip(part.name)) {
            Some((inherited, name)) if !is_a(db, inherited, class) => {
                let message =
                    format!("the inherited part `{name}` is a `{}`, not a `{class}`", named_class(db, inherited));
                self.cx
                    .report(Code::DuplicateName, span, message)
                    .help(format!("choose another name, or `remove {name}` first"));
            }
            None if traits(db, class).is_abstract => {
                let all = db.workspace().index(db).names_near(class.bare(), |kind| kind == Kind::Class).into_iter();
                let concrete = all.filter(|&other| self.is_surely(other, class) && !traits(db, other).is_abstract);
                let choices = one_of(concrete.collect::<Vec<_>>());
                let help = if choices.is_empty() {
                    "declare a class that extends it".to_owned()
                } else {
                    format!("use {choices}")
                };
                self.cx
                    .report(Code::AbstractClass, span, format!("`{class}` is abstract, so no object can be just that"))
                    .help(help);
            }
            _ => {}
        }
    }

    fn check_required(&mut self, key: Name, base: Name, head: &Head, draft: &Draft, span: Span) {
        let db = self.cx.db;
        let own_class = if real_class(db, key) == key { key } else { base };
        let already_reported = |owner: Name| head.refines.is_some() && owner != key;
        let unset = traits(db, own_class)
            .unset
            .iter()
            .filter(|(field, owner)| !draft.sets(*field) && !already_reported(*owner));
        let unset: Vec<_> = unset.collect();
        if let Some(&&(first, owner)) = unset.first() {
            let place = member_place(db, owner, "field", first);
            let message = format!(
                "this `{}` needs a value for {}",
                named_class(db, key),
                all_of(unset.iter().map(|(field, _)| field))
            );
            let error = self.cx.report(Code::MissingValue, span, message);
            error.help(format!("add `{first} …` to it"));
            if let Some(place) = place {
                _ = error.label(place, "required here; a `default=` or a `?` would make it optional");
            }
        }
    }

    /// The values and parts among `members`, which are children of `node`, the declaration of `class`.
    pub fn template<'t>(
        &mut self,
        members: impl Iterator<Item = Node<'t>>,
        node: Node<'t>,
        class: Name,
        base: Option<Name>,
    ) -> Draft {
        let mut draft = Draft::new(class);
        let is_plain = Some(class) == base;
        let removed = if is_plain { Vec::new() } else { removed_by(node) };
        if !is_plain {
            for &(object, nested) in objects_in(self.cx.db, node, class).iter() {
                let object = node.in_same_tree(object);
                let lower = |own: &mut Self| {
                    let head = Head::of(own.cx.db, own.cx.anchor, object, base, &removed);
                    own.check_holder(class, object, &head);
                    own.object(object, &head, nested)
                };
                draft.parts.extend(if removed.is_empty() { self.reusing(object, base, lower) } else { lower(self) });
            }
            let own_parts = draft.parts.len();
            self.removals(node, base, &mut draft);
            self.check_components(node, (class, base), &draft, own_parts);
        }
        let is_class = !node.is_object();
        for member in members.filter(|member| !member.is_object()) {
            let attributes = if is_class { &[][..] } else { &ATTRIBUTES[..3] };
            let schema_only = if self.cx.in_schema { &SCHEMA_ONLY[..] } else { &[] };
            if [attributes, schema_only].iter().all(|keywords| keyword::which(member, keywords).is_none())
                && (is_plain || keyword::which(member, &IN_CLASS).is_none())
                && !(member.name().is_typed() && self.passes_over(node, class, member))
            {
                self.setting(&mut draft, member, 0);
            }
        }
        self.device_settings(node, class, &mut draft);
        if draft.sets(native!("file")) {
            self.translations(node, class, &mut draft);
        }
        draft
    }

    fn removals(&mut self, node: Node, base: Option<Name>, draft: &mut Draft) {
        for remove in keyword::children_called(node, "remove") {
            let written = Keyword::read(self.cx, remove, &["name"], &[])
                .and_then(|keyword| keyword.need_one(self.cx, "name", "remove model"));
            let Some((written, inherited)) = written.zip(base.map(|base| interface(self.cx.db, base))) else {
                continue;
            };
            let (name, base) = (Name::new(written.text()), base.unwrap_or(self.item));
            self.cx.want(written.text(), || Wanted::Removable(base));
            match inherited.members.get(&name) {
                Some(member) => self.cx.mention_member(written.span(), base, written.text(), member),
                None => self.cx.mention(written.span(), |db| Some(Symbol::of_handler(db, base, name))),
            };
            if matches!(inherited.members.get(&name), Some(Member::Part(_))) {
                draft.removed.push(name);
            } else if let Some(Member::Inner(path)) = inherited.members.get(&name) {
                let (way, removed) = (&path[..path.len() - 1], removed_by(node));
                let is_there = way.iter().all(|holder| !removed.contains(holder));
                let Some(holders) = self.cx.parts_along(base, way).filter(|_| is_there) else { continue };
                let holder = holders
                    .iter()
                    .try_fold(&mut *draft, |draft, &part| draft.of_part(self.cx.db, part, written.span()));
                if let Some(holder) = holder {
                    holder.removed.push(name);
                }
            } else if !inherited.named_handlers.contains(&name)
                && self.cx.patched().is_none_or(|patched| !patched.spent.contains(&written.span()))
            {
                let parts = inherited.traits.parts.iter().flatten().filter_map(|part| part.name);
                let message =
                    format!("there is no inherited part or named handler `{}` to remove", shortened(written.text()));
                self.cx
                    .report_unless(inherited.traits.is_open, Code::UnknownName, written.span(), message)
                    .suggest_or_list(
                        written.text(),
                        parts.chain(inherited.named_handlers.iter().copied()).map(Name::as_str),
                    );
            }
        }
    }

    fn check_holder(&mut self, holder: Name, object: Node, head: &Head) {
        let db = self.cx.db;
        let Some((class, written)) = head.written.zip(object.object_class()) else { return };
        // Asking the base spares a view's interface.
        let holds = &traits(db, named_class(db, holder)).holds;
        if lineage(db, holder).flaw.is_none() && !holds.iter().any(|&allowed| is_a(db, class, allowed)) {
            let holder = named_class(db, holder);
            let help = match () {
                () if self.is_surely(class, native!("Component")) => "a component belongs to an Entity".to_owned(),
                () if ["Entity", "View"].iter().any(|base| self.is_surely(class, Name::native(base))) => {
                    "put it inside a Scene".to_owned()
                }
                () => format!("a `{class}` stands at the top level, and is used by its name"),
            };
            self.cx.report(Code::Misplaced, written.span(), format!("a `{holder}` cannot hold a `{class}`")).help(help);
        }
    }

    /// Checks `requires`. What an abstract class leaves open is for its subclasses to supply.
    fn check_components(&mut self, node: Node, (class, base): (Name, Option<Name>), draft: &Draft, own_parts: usize) {
        let db = self.cx.db;
        let inherited = base.map(|base| traits(db, base));
        let kept = inherited
            .iter()
            .flat_map(|base| base.parts.iter().flatten())
            .filter(|part| part.name.is_none_or(|name| !draft.removed.contains(&name)));
        let own = draft
            .parts
            .iter()
            .filter_map(|part| part.head.as_ref().filter(|head| !head.refines))
            .map(|head| (head.class, Some(head.span)));
        let all: Vec<(Name, Option<Span>)> = kept.filter_map(|part| Some((part.class?, None))).chain(own).collect();
        let is_abstract = !node.is_object() && traits(db, class).is_abstract;
        let is_complete = node.children().filter(|child| child.is_object()).count() == own_parts;
        let recheck_inherited = !draft.removed.is_empty() || inherited.is_some_and(|base| base.is_abstract);
        let classes: rustc_hash::FxHashSet<Name> = all.iter().map(|&(class, _)| class).collect();
        let first_missing = |&part: &Name| {
            let mut required = traits(db, part).requires.iter();
            Some((part, required.find(|&&required| !classes.iter().any(|&other| is_a(db, other, required)))?))
        };
        let lacking: rustc_hash::FxHashMap<_, _> = classes.iter().filter_map(first_missing).collect();
        for &(part, span) in
            all.iter().filter(|(_, span)| is_complete && !is_abstract && (span.is_some() || recheck_inherited))
        {
            let missing = lacking.get(&part);
            if let Some(missing) = missing {
                let removal = keyword::children_called(node, "remove").next().map(Node::head_span);
                let message = format!("a `{}` requires a `{missing}` on the same entity", named_class(db, part));
                self.cx
                    .report_unless(
                        inherited.is_some_and(|base| base.is_open),
                        Code::MissingComponent,
                        span.or(removal).unwrap_or(node.head_span()),
                        message,
                    )
                    .help(format!("add a `{missing}` beside it"));
            }
        }
    }
}
