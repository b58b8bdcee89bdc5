//! Works out a class's interface from its base's and its own declaration.

use std::sync::Arc;

use lindwurm_base::words::{fold, is_identifier, nearest};
use lindwurm_base::{Code, Name, Span, name};
use lindwurm_program::{EnumType, Signature, Type, keys};
use lindwurm_syntax::Node;
use lindwurm_syntax::script::{self, ast};
use rustc_hash::FxHashMap;

use super::{
    Access, FieldDeclaration, FieldSignature, Interface, Member, MethodSignature, PartSignature, interface,
    member_place, overridden_key,
};
use crate::constant::evaluate;
use crate::context::Context;
use crate::definitions::read_signature;
use crate::editor::Symbol;
use crate::files::Kind;
use crate::former::{check_free, former_words};
use crate::keyword::{self, Given, Keyword, children_called};
use crate::outline::{
    Declaration, Head, Nature, is_a, lineage, objects_in, outlives_its_object, removed_by, with_parts,
};
use crate::reuse::LARGE_NODE;
use crate::types::resolve_type;

/// An interface, with the syntax of what the class itself adds.
pub(crate) struct Built<'t, I = Arc<Interface>> {
    pub interface: I,
    pub fields: Vec<(Arc<FieldSignature>, FieldDeclaration<'t>)>,
    pub methods: Vec<(Name, Arc<Signature>, ast::Item)>,
}

pub(crate) fn build<'t>(cx: &mut Context, class: Name, declared: &'t Declaration) -> Built<'t> {
    build_with(cx, class, declared, None)
}

/// As [`build`], for what that reports. Very many parts are not gone through again if there is nothing to say of them.
pub(crate) fn build_again<'t>(cx: &mut Context, class: Name, declared: &'t Declaration) -> Built<'t> {
    let known = (declared.node().size() > LARGE_NODE && cx.notes.is_none()).then(|| interface(cx.db, class));
    build_with(cx, class, declared, known.filter(|known| known.has_sound_parts))
}

fn build_with<'t>(
    cx: &mut Context,
    class: Name,
    declared: &'t Declaration,
    known: Option<&Arc<Interface>>,
) -> Built<'t> {
    let lineage = lineage(cx.db, class);
    let mut inherited = lineage.base().map(|base| Interface::clone(interface(cx.db, base))).unwrap_or_default();
    inherited.traits.is_open |= lineage.flaw.is_some();
    let own_members =
        inherited.members.iter().filter(|(key, member)| !key.is_native() && !matches!(member, Member::Inner(_)));
    let folded = own_members.map(|(&key, _)| (fold(key.as_str()), (key, None))).collect();
    let built = Built { interface: inherited, fields: Vec::new(), methods: Vec::new() };
    if let Some(notes) = &mut cx.notes {
        notes.class = Some(class);
    }
    let mut builder = Builder { cx, class, node: declared.node(), built, folded };
    builder.attributes(declared.nature);
    let functions = builder.scripts();
    builder.fields();
    builder.states();
    for function in functions {
        builder.method(function);
    }
    if known.is_none() {
        builder.parts(declared, lineage.base());
        builder.inner_parts();
        builder.values();
    }
    let Built { interface, fields, methods } = builder.built;
    Built { interface: known.cloned().unwrap_or_else(|| interface.into()), fields, methods }
}

struct Builder<'c, 'db, 't> {
    cx: &'c mut Context<'db>,
    class: Name,
    node: Node<'t>,
    built: Built<'t, Interface>,
    /// Content's members as markup tells them apart, with the span of each that is declared here.
    folded: FxHashMap<String, (Name, Option<Span>)>,
}

impl<'t> Builder<'_, '_, 't> {
    fn attributes(&mut self, nature: Nature) {
        let (cx, interface) = (&mut *self.cx, &mut self.built.interface);
        let is_abstract = children_called(self.node, "abstract").next().filter(|_| nature == Nature::Named);
        interface.traits.is_abstract =
            is_abstract.and_then(|node| crate::lower::read_bool(cx, &Given::of(node), "abstract")).unwrap_or(false);
        if cx.in_schema {
            let words = |keyword| children_called(self.node, keyword).flat_map(Node::arguments).map(|word| word.text());
            interface.traits.holds.extend(words("holds").map(Name::native));
            let inert = words("inert").map(|word| Name::native(&lindwurm_base::words::snake_case(word)));
            interface.members.extend(inert.map(|key| (key, Member::Inert)));
        }
        for node in children_called(self.node, "requires") {
            let written = Keyword::read(cx, node, &["class"], &[])
                .and_then(|keyword| keyword.need_one(cx, "class", "requires Collider"));
            let Some(written) = written else { continue };
            let Some(required) =
                cx.resolve_as(Kind::Class, Code::UnknownClass, Name::new(written.text()), written.span())
            else {
                continue;
            };
            cx.depend(required, lindwurm_program::Relation::Refers, written.span());
            match [self.class, required]
                .into_iter()
                .find(|&class| !is_a(cx.db, class, lindwurm_base::native!("Component")))
            {
                Some(other) => {
                    _ = cx.report(
                        Code::Misplaced,
                        node.head_span(),
                        format!("`requires` joins two components, and `{}` is not one", keys::title(other)),
                    );
                }
                None => interface.traits.requires.push(required),
            }
        }
    }

    /// Adds a member unless its name is taken.
    fn declare(&mut self, key: Name, span: Span, member: Member) -> bool {
        let folded = fold(key.as_str());
        if let Some(&(taken, here)) = self.folded.get(&folded) {
            let (db, title) = (self.cx.db, keys::title(self.class));
            let inherited = match self.built.interface.members.get(&taken) {
                Some(Member::Broken) => None,
                Some(Member::Field(field)) => member_place(db, field.owner, "field", taken),
                _ => None,
            };
            let is_patched = here.is_some() && self.cx.is_patched;
            let earlier = here.map(|span| self.cx.anchor.at(span)).or(inherited);
            let error = self.cx.report(Code::DuplicateName, span, format!("`{title}` already has a member `{taken}`"));
            if let Some(place) = earlier {
                error.label(place, "declared here");
            }
            match member {
                _ if is_patched => _ = error.help("what a patch adds has no namespace; rename one of them"),
                Member::Field(_) if here.is_none() => {
                    _ = error.help(format!("to give an inherited field another value, write `{taken} VALUE`"));
                }
                Member::Part(_) => _ = error.help("give each of them a name of its own"),
                _ => {}
            }
            return false;
        }
        if !self.cx.in_schema
            && matches!(Name::existing_native(key.as_str()).and_then(|native| self.built.interface.members.get(&native)), Some(Member::Field(field)) if field.key.bare() == key.as_str())
        {
            let message = format!("`{key}` hides the native field of that name");
            self.cx
                .report(Code::HiddenName, span, message)
                .help(format!("the engine still uses its own, which is `builtin.{key}` here"));
        }
        if !matches!(member, Member::Part(_)) {
            Context::declared(self.cx.mention_member(span, self.class, key.as_str(), &member));
        }
        self.folded.insert(folded, (key, Some(span)));
        self.built.interface.members.insert(key, member);
        true
    }

    /// Declares constants and structs, in order, and gives the functions.
    fn scripts(&mut self) -> Vec<ast::Item> {
        let mut functions = Vec::new();
        for node in children_called(self.node, "script") {
            let code = Keyword::read(self.cx, node, &["do"], &[])
                .and_then(|keyword| keyword.code(self.cx, "do", "script \"fn f() { }\""));
            self.built.interface.traits.is_open |= code.is_none();
            for item in code
                .map(|code| script::parse_items(&code, self.cx.anchor, &mut self.cx.diagnostics))
                .unwrap_or_default()
            {
                let (name, scope) = (item.name, [&self.built.interface.members]);
                let member = match &item.kind {
                    ast::ItemKind::Function(_) => {
                        functions.push(item);
                        continue;
                    }
                    ast::ItemKind::Struct { .. } | ast::ItemKind::Enum { .. } => {
                        let full_name = Name::new(&format!("{}.{}", keys::title(self.class), name.name));
                        Member::Struct(crate::structs::read_declared_type(self.cx, full_name, &item, &scope))
                    }
                    ast::ItemKind::Const { ty, value } => {
                        let ty = ty.as_ref().map(|ty| resolve_type(self.cx, ty, &scope));
                        evaluate(self.cx, value, ty.as_ref(), &scope)
                            .map_or(Member::Broken, |(ty, value)| Member::Const(ty, value))
                    }
                    ast::ItemKind::Broken => {
                        let broken = MethodSignature {
                            key: name.name,
                            owner: self.class,
                            layer: 0,
                            signature: None,
                            generic: None,
                        };
                        self.built.interface.methods.insert(name.name, broken);
                        self.built.interface.members.entry(name.name).or_insert(Member::Broken);
                        continue;
                    }
                };
                self.declare(name.name, name.span, member);
            }
        }
        functions
    }

    fn fields(&mut self) {
        const IN_CONTENT: usize = 7;
        const NAMED: [&str; 11] =
            ["default", "min", "max", "required", "persist", "doc", "was", "alias", "computed", "read_only", "fixed"];
        for node in self.node.children().filter(|node| !node.is_object()) {
            let (word, named) =
                (node.name().text(), &NAMED[..if self.cx.in_schema { NAMED.len() } else { IN_CONTENT }]);
            let is_field = node.is("field");
            let declared = if is_field {
                FieldDeclaration::read(self.cx, node, &[&self.built.interface.members], named)
            } else {
                None
            };
            let misspelt = || {
                node.arguments().len() > 1
                    && nearest(word, ["field"]).is_some()
                    && self.built.interface.loosely(word).is_none()
            };
            match declared {
                Some(declared) => self.field(declared),
                None if is_field || misspelt() => {
                    if let Some(name) = keyword::name_of(node).map(|name| self.cx.word(name)) {
                        self.built.interface.members.entry(name).or_insert(Member::Broken);
                    }
                }
                None => {}
            }
        }
    }

    fn field(&mut self, declared: FieldDeclaration<'t>) {
        let (cx, keyword) = (&mut *self.cx, &declared.keyword);
        let range = (keyword.number(cx, "min"), keyword.number(cx, "max"));
        let is_numeric =
            declared.ty.any(&mut |ty| matches!(ty, Type::Int | Type::Float | Type::Vector(_) | Type::Error));
        match (range, keyword.get("max").or(keyword.get("min"))) {
            (_, Some(given)) if !is_numeric => {
                _ = cx.report(Code::BadKeyword, given.span(), format!("a `{}` has no `min` or `max`", declared.ty));
            }
            ((Some(min), Some(max)), Some(given)) if min > max => {
                _ = cx.report(Code::OutOfRange, given.span(), format!("`max` is below the `min` of {min}"));
            }
            _ => {}
        }
        let access = match (keyword.flag(cx, "read_only"), keyword.flag(cx, "fixed")) {
            (true, _) => Access::ReadOnly,
            (_, true) => Access::Authored,
            _ => Access::Free,
        };
        let (key, computed) = (cx.member_key(declared.name.as_str()), keyword.flag(cx, "computed"));
        let range = if range.0.zip(range.1).is_some_and(|(min, max)| min > max) { (None, None) } else { range };
        let signature =
            Arc::new(FieldSignature { key, owner: self.class, ty: declared.ty.clone(), access, computed, range });
        let required = keyword.flag(cx, "required") || signature.needs_a_value();
        let is_refused = outlives_its_object(cx.db, self.class, &declared.ty);
        if required && !computed && !is_refused && keyword.get("default").is_none() {
            self.built.interface.traits.unset.push((key, self.class));
        }
        for alias in keyword.get("alias").iter().flat_map(|given| &given.arguments) {
            let alias = Name::native(cx.word(*alias).as_str());
            self.built.interface.members.insert(alias, Member::Field(signature.clone()));
        }
        if self.declare(key, declared.span, Member::Field(signature.clone())) {
            self.built.fields.push((signature, declared));
        }
    }

    fn states(&mut self) {
        let interface = &mut self.built.interface;
        let (mut handlers, mut renamed) = (vec![self.node], Vec::new());
        for node in children_called(self.node, "state") {
            let Some(state) =
                keyword::name_of(node).map(|name| self.cx.word(name)).filter(|name| is_identifier(name.as_str()))
            else {
                continue;
            };
            if !interface.states.contains(&state) {
                interface.states.push(state);
            }
            for (former, span) in former_words(self.cx, node) {
                renamed.push((former, span, state));
            }
            if children_called(node, "steps").next().is_some() {
                interface.stepped.push(state);
            }
            handlers.push(node);
        }
        for (former, span, state) in renamed {
            let other_formers = interface.former_states.iter().map(|&(former, _)| former);
            if check_free(self.cx, former, span, interface.states.iter().copied().chain(other_formers)) {
                interface.former_states.push((former, state));
            }
        }
        let removed = removed_by(self.node);
        interface.named_handlers.retain(|name| !removed.contains(name));
        let handlers = handlers
            .into_iter()
            .flat_map(Node::children)
            .filter(|node| keyword::which(*node, &["on", "every", "after"]).is_some());
        let names = handlers.flat_map(|node| children_called(node, "name")).flat_map(Node::arguments);
        for written in names {
            let name = *interface.named_handlers.push_mut(Name::new(written.text()));
            Context::declared(self.cx.mention(written.span(), |db| Some(Symbol::of_handler(db, self.class, name))));
        }
        if interface.states.is_empty() {
            return;
        }
        let owner = match interface.members.get(&name!("state")) {
            Some(Member::Field(inherited)) => inherited.owner,
            _ => self.class,
        };
        let ty = Type::Enum(Arc::new(EnumType {
            name: Name::new(&format!("{}.state", keys::title(owner))),
            words: interface.states.clone(),
            former_words: interface.former_states.clone(),
            patched: 0,
        }));
        let field = FieldSignature {
            key: name!("state"),
            owner,
            ty,
            access: Access::State,
            computed: false,
            range: (None, None),
        };
        interface.members.insert(name!("state"), Member::Field(Arc::new(field)));
        self.folded.insert("state".to_owned(), (name!("state"), None));
    }

    fn method(&mut self, item: ast::Item) {
        let ast::ItemKind::Function(function) = &item.kind else { return };
        let (cx, interface, name) = (&mut *self.cx, &mut self.built.interface, item.name);
        let signature = Arc::new(read_signature(cx, function, &[&interface.members]));
        let inherited =
            interface.methods.get(&name.name).or_else(|| interface.methods.get(&Name::native(name.name.as_str())));
        let (mut key, layer) = (cx.member_key(name.name.as_str()), cx.layer_at(name.span));
        let place = |cx: &Context, method: &MethodSignature| member_place(cx.db, method.owner, "script", method.key);
        match (inherited, function.overrides) {
            (Some(earlier), _) if earlier.owner == self.class && earlier.layer == layer => {
                let place = place(cx, earlier);
                let error =
                    cx.report(Code::DuplicateName, name.span, format!("the method `{}` is declared twice", name.name));
                if let Some(place) = place {
                    error.label(place, "first declared here");
                }
                return;
            }
            (Some(base), Some(keyword)) if base.generic.is_some() || !signature.generics.is_empty() => {
                key = base.key;
                cx.report(Code::BadOverride, keyword, "a generic method cannot override, or be overridden")
                    .help("let it call a plain method, and override that");
            }
            (Some(base), Some(_)) => {
                key = base.key;
                if let Some(wanted) = base.signature.as_ref().filter(|wanted| !same_types(wanted, &signature)) {
                    let (place, owner) = (place(cx, base), keys::title(base.owner));
                    let error = cx.report(
                        Code::BadOverride,
                        name.span,
                        format!("`{0}{signature}` does not match `{0}{wanted}` of `{owner}`", name.name),
                    );
                    error.help(match (wanted.is_async, signature.is_async) {
                        (true, false) => "what it overrides may wait, so write `override async fn`",
                        (false, true) => {
                            "its callers do not wait for it; keep it a plain `fn`, and `start` the part that waits"
                        }
                        _ => "an override takes and gives the same types as what it overrides",
                    });
                    if let Some(place) = place {
                        error.label(place, "overridden here");
                    }
                }
            }
            (Some(base), None) if base.key.is_native() && !cx.in_schema => {
                let message = format!("`{}` hides the native method of that name", name.name);
                cx.report(Code::HiddenName, name.span, message)
                    .help("write `override fn` if the engine's calls should reach it");
            }
            (Some(base), None) => {
                let (place, owner) = (place(cx, base), keys::title(base.owner));
                key = base.key;
                let error =
                    cx.report(Code::BadOverride, name.span, format!("`{owner}` already has a method `{}`", name.name));
                error.help("write `override fn` to replace it").edit(function.keyword.at_start(), "override ");
                if let Some(place) = place {
                    error.label(place, "declared here");
                }
            }
            (None, Some(_)) => {
                let message =
                    format!("no base of `{}` has a method `{}` to override", keys::title(self.class), name.name);
                let error = cx.report_unless(interface.traits.is_open, Code::BadOverride, name.span, message);
                if !error.suggest(name.name.as_str(), interface.methods.keys().map(|key| key.bare())) {
                    error.help("remove `override` to declare a new method");
                }
            }
            (None, None) => {}
        }
        if let Some((own_key, _, earlier)) = self.built.methods.iter_mut().find(|(own, ..)| *own == key) {
            cx.note_rivals(earlier.name.span, name.span, &format!("declare the method `{}`", name.name));
            *own_key = overridden_key(key, cx.layer_at(earlier.name.span));
            let hidden = MethodSignature { key: *own_key, ..interface.methods[&key].clone() };
            interface.methods.insert(*own_key, hidden);
        }
        let method = MethodSignature {
            key,
            owner: self.class,
            layer,
            signature: Some(signature.clone()),
            generic: crate::definitions::Generic::of(cx.anchor, &item),
        };
        if let Some(mention) = cx.mention(name.span, |db| Some(Symbol::of_method(db, &method))) {
            mention.declares = function.overrides.is_none();
        }
        interface.methods.insert(key, method);
        self.built.methods.push((key, signature, item));
    }

    fn parts(&mut self, declared: &Declaration, base: Option<Name>) {
        let removed = removed_by(self.node);
        if !removed.is_empty() {
            let is_gone = |member: &Member| matches!(member, Member::Inner(path) if path.iter().any(|step| removed.contains(step)));
            self.built.interface.members.retain(|_, member| !is_gone(member));
        }
        for name in &removed {
            if let Some(&Member::Part(part)) = self.built.interface.members.get(name) {
                self.built.interface.members.shift_remove(name);
                self.built.interface.traits.parts[part.index as usize] = None;
                self.folded.remove(&fold(name.as_str()));
            }
        }
        let (db, errors) = (self.cx.db, self.cx.diagnostics.len());
        let (objects, base, mut last) = (objects_in(db, self.node, self.class), with_parts(db, base), None);
        self.folded.reserve(objects.len());
        self.built.interface.members.reserve(objects.len());
        for &(object, nested) in objects.iter() {
            let object = self.node.in_same_tree(object);
            // Many that follow each other are of one class. In a patch, a name may mean another.
            let spelling = object.object_class().map(|class| class.text()).filter(|_| !self.cx.is_patched);
            last.take_if(|&mut (known, _)| spelling.is_none() || known != spelling);
            let (_, written) = *last.get_or_insert_with(|| (spelling, Head::class_of(db, declared.anchor, object)));
            let head = Head::of_class(db, written, object, base, &removed);
            let parts = &mut self.built.interface.traits.parts;
            let index = head.refines.map_or(parts.len() as u32, |part| part.index);
            let part = PartSignature {
                name: head.name,
                index,
                class: head
                    .base()
                    .filter(|&base| head.written.is_some_and(|written| is_a(self.cx.db, base, written)))
                    .map(|base| nested.map_or(base, |(key, _)| key)),
            };
            if head.refines.is_none() {
                parts.push(None);
            }
            parts[index as usize] = Some(part);
            let span = object.object_name().or(object.object_class()).unwrap_or(object.name()).span();
            if let Some(mention) = self.cx.mention_member(span, self.class, "", &Member::Part(part)) {
                mention.declares = head.refines.is_none();
                mention.is_implied = object.object_name().is_none();
            }
            // A misspelt component would have gone by a name that is now missing.
            self.built.interface.traits.is_open |= head.written.is_none() && head.name.is_none();
            match head.name {
                Some(name)
                    if head.refines.is_some()
                        && self.folded.get(&fold(name.as_str())).is_some_and(|(_, here)| here.is_none()) =>
                {
                    self.built.interface.members.insert(name, Member::Part(part));
                    self.folded.insert(fold(name.as_str()), (name, Some(span)));
                }
                Some(name) if let Some(Member::Inner(path)) = self.built.interface.members.get(&name) => {
                    let nested = path
                        .iter()
                        .rev()
                        .fold("…".to_owned(), |inside, step| format!("Entity {step} {{ {inside} }}"));
                    self.cx
                        .report(Code::DuplicateName, span, format!("the part `{name}` lies within `{}`", path[0]))
                        .help(format!(
                            "to give it values, write `{name}.FIELD VALUE`; to add parts or code, `{nested}`"
                        ));
                }
                Some(name) => _ = self.declare(name, span, Member::Part(part)),
                None => {}
            }
        }
        self.built.interface.has_sound_parts = self.cx.diagnostics.len() == errors;
    }

    /// Lets the parts of an imported scene be reached however deep they lie. Their names all differ.
    fn inner_parts(&mut self) {
        if self.node.name().form() != lindwurm_syntax::Form::Made || self.node.is_object() {
            return;
        }
        let mut waiting = vec![(self.node, Vec::new())];
        while let Some((holder, way)) = waiting.pop() {
            for (part, name) in
                holder.children().filter(|child| child.is_object()).filter_map(|part| Some((part, part.object_name()?)))
            {
                let name = Name::new(name.text());
                let path: Vec<Name> = way.iter().copied().chain([name]).collect();
                if !way.is_empty() {
                    self.built.interface.members.entry(name).or_insert_with(|| Member::Inner(path.as_slice().into()));
                }
                waiting.push((part, path));
            }
        }
    }

    /// Notes which fields it gives a value or binds.
    fn values(&mut self) {
        let interface = &mut self.built.interface;
        for node in self.node.children().filter(|node| !node.is_object()) {
            let is_binding = node.is("bind");
            if !is_binding && interface.traits.unset.is_empty() {
                continue;
            }
            let written = if is_binding { keyword::first_argument(node, "field") } else { Some(node.name()) };
            let Some(written) = written.map(|written| written.text()) else { continue };
            let key = interface.loosely(written.split('.').next().unwrap_or(written));
            if let Some(Member::Field(field)) = key.and_then(|key| interface.members.get_mut(&key)) {
                interface.traits.unset.retain(|(key, _)| *key != field.key);
                if is_binding && matches!(field.access, Access::Free | Access::Bound(_) | Access::PartlyBound(_)) {
                    let bound = if written.contains('.') { Access::PartlyBound } else { Access::Bound };
                    Arc::make_mut(field).access = bound(self.class);
                }
            }
        }
    }
}

fn same_types(a: &Signature, b: &Signature) -> bool {
    let same = |a: &Type, b: &Type| a == b || a.is_broken() || b.is_broken();
    a.is_async == b.is_async
        && same(&a.result, &b.result)
        && a.parameters.len() == b.parameters.len()
        && a.parameters.iter().zip(&b.parameters).all(|(a, b)| a.inout == b.inout && same(&a.ty, &b.ty))
}
