//! Handlers, timers and rules.

use std::sync::Arc;

use lindwurm_base::words::{one_of, same_word, shortened, snake_case};
use lindwurm_base::{Code, Name, Span, native};
use lindwurm_program::code::Function;
use lindwurm_program::{Class, Handler, Relation, Rule, Seconds, Storage, StructType, Timer, Type, Vector, keys};
use lindwurm_syntax::{Form, Node, Reading, Scalar, Text};
use xxhash_rust::xxh3::xxh3_64;

use super::class::hidden_field;
use super::{Lowering, Values, read_float};
use crate::check::{Checker, Filter};
use crate::definitions::{receivers, type_of_item};
use crate::editor::{Sort, Wanted};
use crate::files::Kind;
use crate::interface::Interface;
use crate::keyword::{self, Given, IN_CLASS, Keyword};
use crate::outline::{is_a, lineage, named_class, removed_by};

impl Lowering<'_, '_> {
    pub fn behaviour(&mut self, class: &mut Class, node: Node, known: &Interface) {
        let is_record = lineage(self.cx.db, class.key).classes.contains(&native!("Record"));
        for member in node.children() {
            match keyword::which(member, &IN_CLASS) {
                Some(word @ ("on" | "every" | "after" | "bind" | "state" | "goto")) if is_record => {
                    self.cx.report(
                        Code::Misplaced,
                        member.name().span(),
                        format!("a Record is read-only data, and has no `{word}`"),
                    );
                }
                Some("bind") => _ = self.binding(class, member),
                Some("link") => _ = self.link(class, member),
                Some("rule") => _ = self.rule(class, member),
                Some("state") => self.state(class, member, known),
                Some(word @ ("on" | "every" | "after" | "goto")) => self.reaction(class, word, member, None),
                _ => {}
            }
        }
        class.behaviour.removed = removed_by(node);
    }

    /// What may stand both in a class and in a state.
    pub fn reaction(&mut self, class: &mut Class, word: &str, node: Node, state: Option<Name>) {
        match word {
            "on" => self.handler(class, node, state),
            "goto" => self.goto(class, node, state),
            _ => self.timer(class, node, state),
        };
    }

    /// What a call stack calls a piece of a class's code.
    pub fn title(&self, class: &Class, state: Option<Name>, what: &str) -> Name {
        let state = state.map_or(String::new(), |state| format!(" in state {state}"));
        Name::new(&format!("`{what}` of {}{state}", keys::title(class.key)))
    }

    pub fn expression(&mut self, name: Name, code: &Text, ty: &Type) -> Arc<Function> {
        Checker::new(self.cx, &self.scope).expression_function(name, code, ty)
    }

    pub fn statements(&mut self, name: Name, code: &Text) -> Arc<Function> {
        Checker::new(self.cx, &self.scope).handler(name, &[], Vec::new(), code)
    }

    fn event(&mut self, written: Scalar, class: Name, in_state: bool) -> Option<(Name, Option<Arc<StructType>>)> {
        let (db, span) = (self.cx.db, written.span());
        self.cx.want(written.text(), || Wanted::Events { class, in_state });
        let spellings = [
            Name::new(written.text()),
            Name::new(&snake_case(written.text())),
            Name::native(&snake_case(written.text())),
        ];
        let name =
            spellings.into_iter().find(|&name| self.cx.peek(name).is_some_and(|found| found.kind == Kind::Event));
        let habit = match spellings[1].as_str() {
            "update" | "process" | "frame" => Some("tick"),
            "ready" | "init" | "create" | "spawn" => Some("start"),
            "collide" | "collision" => Some("touch"),
            _ => None,
        };
        if let Some(meant) =
            habit.filter(|_| self.cx.peek(spellings[0]).is_none_or(|found| found.name().is_native()) && name.is_none())
        {
            self.cx
                .unknown(Code::UnknownEvent, spellings[0], span, format!("there is no event `{}`", written.text()))
                .help(format!("did you mean `{meant}`?"));
            return None;
        }
        let event = self.cx.resolve_as(Kind::Event, Code::UnknownEvent, name.unwrap_or(spellings[0]), span)?;
        self.cx.depend(event, Relation::Refers, span);
        let receivers = receivers(db, event);
        if [native!("enter"), native!("exit")].contains(&event) && !in_state {
            self.cx.report(Code::Misplaced, span, format!("`on {event}` belongs inside a `state`"));
        } else if !receivers.is_empty() && !receivers.iter().any(|&receiver| is_a(db, class, receiver)) {
            let message = format!("a `{}` is never sent `{event}`", named_class(db, class));
            self.cx.report(Code::Misplaced, span, message).help(format!("it goes to {}", one_of(receivers)));
        }
        Some((event, if let Type::Struct(shape) = type_of_item(db, event) { Some(shape.clone()) } else { None }))
    }

    fn handler(&mut self, class: &mut Class, node: Node, state: Option<Name>) -> Option<()> {
        const EXAMPLE: &str = "on tick \"position.x += dt\"";
        let keyword = Keyword::read_open(self.cx, node, &["event", "do"], &["name"])?;
        let written = keyword.need_one(self.cx, "event", EXAMPLE)?;
        let (event, shape) = self.event(written, class.key, state.is_some())?;
        // A filter is typed before its handler has any code.
        let is_at_cursor =
            |filter: &&Node| filter.arguments().chain([filter.name()]).any(|word| self.cx.is_at_cursor(word.text()));
        if let Some((&filter, shape)) = keyword.others.iter().find(is_at_cursor).zip(shape.as_ref()) {
            self.want_filter(filter, shape);
            return None;
        }
        if keyword.get("do").is_none() && node.has_block() && node.dialect() == lindwurm_syntax::Dialect::Kdl {
            self.cx
                .report(Code::BadKeyword, node.head_span(), "a handler's code is a string, not a block")
                .help(format!("write it as in `{EXAMPLE}`, or between `\"\"\"` lines"));
            return None;
        }
        let (code, shape) = (keyword.code(self.cx, "do", EXAMPLE)?, shape?);
        let filters: Vec<_> = keyword.others.iter().map(|&filter| self.filter(filter, &shape)).collect();
        let narrows_to = filters.iter().find_map(|filter| match filter {
            Some((0, _, Filter::Class(written))) => self.cx.peek(*written).map(|found| found.name()),
            _ => None,
        });
        let title = self.title(class, state, &format!("on {event}"));
        let function = Checker::new(self.cx, &self.scope).of_event(event).in_state(state).handler(
            title,
            shape.fields(),
            filters.into_iter().collect::<Option<_>>()?,
            &code,
        );
        let name = keyword.text(self.cx, "name").map(Name::new);
        class.behaviour.handlers.push(Handler { event, state, name, narrows_to, function });
        Some(())
    }

    fn want_filter(&mut self, node: Node, event: &Arc<StructType>) {
        self.cx.want(node.name().text(), || Wanted::Members(Type::Struct(event.clone()), node.is_property()));
        let parameter = event.fields().iter().find(|field| node.is(field.name.as_str()));
        let Some((parameter, written)) = parameter.zip(node.arguments().next()) else { return };
        let ty = parameter.ty.without_optional();
        self.cx.want(written.text(), || Wanted::Value { ty: ty.clone(), scope: self.scope.clone(), reader: None });
        if let Type::Object(class) = *ty
            && crate::outline::is_in_scene(self.cx.db, class)
        {
            self.cx.want(written.text(), || Wanted::Subclasses(class));
        }
    }

    /// `parameter=Class` narrows; `parameter=x` compares with a field, an object or a value.
    fn filter(&mut self, node: Node, event: &StructType) -> Option<(usize, Span, Filter)> {
        let (word, given) = (node.name().text(), Given::of(node));
        let Some(at) = event.fields().iter().position(|field| same_word(field.name.as_str(), word)) else {
            self.cx
                .report(
                    Code::UnknownField,
                    node.name().span(),
                    format!("the event `{}` has no parameter `{}`", event.name, shortened(word)),
                )
                .suggest_or_list(word, event.fields().iter().map(|field| field.name.as_str()));
            return None;
        };
        let (ty, span) = (&event.fields()[at].ty, given.span());
        self.cx.mention_within(node.name().span(), Sort::Member, event.name, event.fields()[at].name, Some(ty));
        if let [only] = given.arguments[..] {
            let (name, first) = (Name::new(only.text()), Name::new(only.text().split('.').next().unwrap_or("")));
            let is_object = matches!(ty.without_optional(), Type::Object(_)) && !only.is_null();
            let is_own_word = matches!(ty.without_optional(), Type::Enum(shape) if shape.words.iter().any(|word| same_word(word.as_str(), only.text())));
            let in_scope = self.scope.clone().into_iter().any(|class| self.cx.member(class, first).value().is_some());
            let global = self.cx.peek(first).map(|found| found.kind);
            if is_object
                && !in_scope
                && (global == Some(Kind::Class) || global.is_none() && only.text().starts_with(char::is_uppercase))
            {
                return Some((at, span, Filter::Class(name)));
            }
            let is_named = in_scope || first.as_str() == "game" || matches!(global, Some(Kind::Const | Kind::Object));
            if is_object || only.form() == Form::Bare && is_named && !is_own_word {
                self.cx.read_as(only, Reading::Text);
                return Some((at, span, Filter::Code(only.code())));
            }
        }
        Some((at, span, Filter::Value(Values::top_level(self.cx).read(&given, ty, word)?)))
    }

    /// A duration: a number, or an expression in quotes.
    pub fn seconds(&mut self, title: Name, written: Scalar) -> Option<Seconds> {
        if written.as_number().is_none() && !written.text().contains(',') || written.text().contains('(') {
            self.cx.read_as(written, Reading::Code);
            return Some(Seconds::Computed(self.expression(title, &written.code(), &Type::Float)));
        }
        let seconds = read_float(self.cx, written, "a duration")?;
        if seconds < 0.0 {
            self.cx.report(Code::OutOfRange, written.span(), "a duration cannot be negative");
        }
        Some(Seconds::Fixed(seconds))
    }

    /// Adds the hidden field that counts for a timer, a timed `goto` or a `steps`. `describe` says when it is due and
    /// what it does, given a name of its state. Saves hold the hashes of those texts.
    pub fn clock(
        &self,
        class: &mut Class,
        state: Option<Name>,
        describe: impl Fn(Option<Name>) -> [String; 2],
    ) -> Name {
        let key = Name::new(&format!("clock {} of {}", class.fields.len(), class.key.as_str()));
        let known_as = |state| {
            let [when, what] = describe(state).map(|text| xxh3_64(text.as_bytes()));
            Storage::Clock { when, what }
        };
        for &(former, _) in class.former_states.iter().filter(|(_, present)| Some(*present) == state) {
            class.behaviour.former_clocks.push((key, known_as(Some(former))));
        }
        let storage = known_as(state);
        class.fields.push(hidden_field(key, Type::Vector(Vector::IVec3), storage));
        key
    }

    fn timer(&mut self, class: &mut Class, node: Node, state: Option<Name>) -> Option<()> {
        let repeats = node.is("every");
        let word = if repeats { "every" } else { "after" };
        let example = format!("{word} 0.5 \"count += 1\"");
        let keyword = Keyword::read(self.cx, node, &["seconds", "do"], &["name"])?;
        let (written, code) = (keyword.need_one(self.cx, "seconds", &example)?, keyword.code(self.cx, "do", &example)?);
        let title = self.title(class, state, word);
        let (seconds, function) = (
            self.seconds(title, written),
            Checker::new(self.cx, &self.scope).in_state(state).may_wait().handler(title, &[], Vec::new(), &code),
        );
        let name = keyword.text(self.cx, "name").map(Name::new);
        let what = name.map_or(code.as_str(), |name| name.as_str());
        let clock =
            self.clock(class, state, |state| [written.text(), what].map(|text| format!("{word} {state:?} {text}")));
        class.behaviour.timers.push(Timer { clock, state, name, repeats, seconds: seconds?, function });
        Some(())
    }

    fn rule(&mut self, class: &mut Class, node: Node) -> Option<()> {
        let keyword = Keyword::read(self.cx, node, &["holds"], &["message"])?;
        let code = keyword.code(self.cx, "holds", "rule \"sell <= buy\" message=\"…\"")?;
        let holds = self.expression(self.title(class, None, "rule"), &code, &Type::Bool);
        let message = keyword
            .text(self.cx, "message")
            .map_or_else(|| format!("`{}` does not hold", code.as_str()), str::to_owned);
        class.behaviour.rules.push(Rule { holds, message, span: code.whole_span() });
        Some(())
    }
}
