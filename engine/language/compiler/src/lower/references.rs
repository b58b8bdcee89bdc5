//! Values in markup that name an object, a class or a file.

use lindwurm_base::words::{one_of, plain_name, shortened};
use lindwurm_base::{Code, Name};
use lindwurm_import::record_name;
use lindwurm_program::{FileUse, Reference, Relation, Value};
use lindwurm_syntax::{Reading, Scalar};

use super::Values;
use super::scalars::mismatch;
use crate::editor::{Sort, Symbol};
use crate::files::Kind;
use crate::index::{self, Definition};
use crate::interface::{Member, interface, traits};
use crate::outline::{Keeper, class_of_object, is_a, lineage, named_class};
use crate::paths::{FileLookup, find_file};

impl Values<'_, '_> {
    pub(super) fn class(&mut self, found: Scalar, base: Name, subject: &str) -> Option<Value> {
        let db = self.cx.db;
        let typed = found.is_typed().then(|| crate::outline::typed_class(db, found, self.cx.anchor)).flatten();
        let class = typed
            .or_else(|| self.cx.resolve_as(Kind::Class, Code::UnknownClass, Name::new(found.text()), found.span()))?;
        self.cx.depend(class, Relation::Refers, found.span());
        if !is_a(db, class, base) {
            mismatch(self.cx, found, subject, &format!("`{base}` or a class that extends it"));
            return None;
        }
        Some(Value::Class(class))
    }

    /// The nearest object of that name and of the right class, so `Entity cube { Model { mesh cube } }` works.
    pub(super) fn object(&mut self, found: Scalar, wanted: Name, subject: &str) -> Option<Value> {
        let (db, text) = (self.cx.db, if found.is_typed() { self.respelt(found.text(), wanted) } else { found.text() });
        if found.is_null() {
            mismatch(self.cx, found, subject, &format!("a `{wanted}`"))
                .help(format!("only an optional field, a `{wanted}?`, can be empty"));
            return None;
        }
        self.cx.read_as(found, Reading::Text);
        let may_be_part = ["Entity", "Component", "View"]
            .map(Name::native)
            .into_iter()
            .any(|part| is_a(db, wanted, part) || is_a(db, part, wanted));
        let mut candidates = if may_be_part || text == "self" { self.parts_called(text) } else { Vec::new() };
        let written = if text == "game" { index::game(db).unwrap_or(Name::new(text)) } else { Name::new(text) };
        let globals = [self.cx.peek(written), index::definition(db, Name::native(text))];
        if globals.iter().flatten().any(|global| global.kind == Kind::Broken) {
            self.cx.tainted = true;
            return None;
        }
        let objects = globals.iter().flatten().filter(|global| global.kind == Kind::Object);
        candidates
            .extend(objects.map(|global| (Reference::Global(global.name()), *class_of_object(db, global.name()))));
        if let Some((reference, class)) =
            candidates.iter().find(|(_, class)| class.is_none_or(|class| is_a(db, class, wanted)))
        {
            self.cx.tainted |= class.is_none();
            if let Reference::Global(name) = reference {
                self.cx.depend(*name, Relation::Refers, found.span());
            }
            return self.is_always_there(reference, found).then(|| Value::Object(reference.clone()));
        }
        if candidates.is_empty() && !may_be_part && text.contains(['.', '/', '\\']) {
            return self.object_in_file(found, wanted, subject);
        }
        let nearest = candidates.into_iter().chain(self.parts_called(text)).find_map(|(_, class)| class);
        self.no_such_object(found, wanted, subject, nearest, globals[0]);
        None
    }

    /// The name that a row or a node has got, where another program's file calls it by what its author typed.
    fn respelt<'t>(&mut self, text: &'t str, wanted: Name) -> &'t str {
        let classes = lineage(self.cx.db, wanted).classes.iter();
        // A row's `+` is a word of its name, and a node's is not.
        let plain = Some(plain_name(text)).filter(|name| !text.contains('+') || !self.parts_called(name).is_empty());
        let mut spellings = plain.into_iter().chain(classes.map(|class| record_name(class.bare(), text)));
        let mut is_known = |name: &str| {
            self.cx.peek(Name::new(name)).is_some_and(|found| found.kind == Kind::Object)
                || !self.parts_called(name).is_empty()
        };
        if is_known(text) {
            text
        } else {
            spellings.find(|name| is_known(name)).map_or(text, |name| Name::new(&name).as_str())
        }
    }

    /// Reports a name that reaches into a Chunk, or means a Spawner's template.
    fn is_always_there(&mut self, reference: &Reference, found: Scalar) -> bool {
        let Reference::Part { up, path } = reference else { return true };
        let mut holder = self.scope.iter().rev().nth(usize::from(up - self.depth)).copied();
        let (mut at, is_written_out) = (0, found.text().split('.').eq(path.iter().map(|name| name.as_str())));
        for (step, &name) in path.iter().enumerate() {
            let Some(class) = holder else { break };
            let Some(Member::Part(part)) = self.cx.member(class, name).own else { break };
            if is_written_out {
                let span = found.code().span(at..at + name.as_str().len());
                self.cx.mention_member(span, class, name.as_str(), &Member::Part(part));
            }
            at += name.as_str().len() + 1;
            let keeper = Keeper::of(self.cx.db, class, part.class);
            if let Some(keeper) = keeper.filter(|&keeper| step > 0 || keeper == Keeper::Templates) {
                let (message, help) = keeper.complaint(self.cx.db, name, part.class);
                self.cx.report(Code::ChunkReference, found.span(), message).help(help);
                return false;
            }
            holder = part.class;
        }
        true
    }

    /// The parts that a name, perhaps dotted, may mean, the nearest first.
    fn parts_called(&mut self, text: &str) -> Vec<(Reference, Option<Name>)> {
        let path: Vec<Name> =
            text.split('.').skip(usize::from(text == "self")).take(lindwurm_base::MAX_NESTING).map(Name::new).collect();
        let mut follow = |from: Name| {
            let (mut class, mut whole) = (Some(from), Vec::new());
            for &step in &path {
                let Some(holder) = class else {
                    whole.push(step);
                    continue;
                };
                let parts = match self.cx.member(holder, step).own.as_ref()? {
                    Member::Part(part) => vec![*part],
                    Member::Inner(inner) => self.cx.parts_along(holder, inner)?,
                    _ => return None,
                };
                whole.extend(parts.iter().filter_map(|part| part.name));
                class = parts.last()?.class;
            }
            Some((whole, class))
        };
        let outward = self.scope.iter().rev().zip(self.depth..).take(if path.is_empty() { 1 } else { usize::MAX });
        outward
            .filter_map(|(&from, up)| {
                follow(from).map(|(path, class)| (Reference::Part { up, path: path.into() }, class))
            })
            .collect()
    }

    fn no_such_object(
        &mut self,
        found: Scalar,
        wanted: Name,
        subject: &str,
        nearest: Option<Name>,
        global: Option<Definition>,
    ) {
        let (db, text, span) = (self.cx.db, shortened(found.text()), found.span());
        let global = global.filter(|global| !global.name().is_native() || global.kind == Kind::Class);
        let is_instead = nearest
            .map(|class| format!("a `{}`", named_class(db, class)))
            .or(global.map(|global| global.kind.noun().to_owned()));
        if let Some(is_instead) = is_instead {
            let place = global.filter(|global| !global.name().is_native()).map(|global| global.place(db));
            let error = self.cx.report(
                Code::TypeMismatch,
                span,
                format!("`{subject}` takes a `{wanted}`, and `{text}` is {is_instead}"),
            );
            if let Some(place) = place {
                error.label(place, "declared here");
            }
            return;
        }
        let fits = |class: Option<Name>| class.is_some_and(|class| lineage(db, class).classes.contains(&wanted));
        let mut known = Vec::new();
        if self.cx.wants_suggestions() {
            let parts = self.scope.iter().flat_map(|&class| interface(db, class).traits.parts.iter().flatten());
            known.extend(parts.filter(|part| fits(part.class)).filter_map(|part| part.name));
            known.extend(
                db.workspace()
                    .index(db)
                    .names_near(found.text(), |kind| kind == Kind::Object)
                    .into_iter()
                    .filter(|&name| fits(*class_of_object(db, name))),
            );
        }
        self.cx
            .unknown(
                Code::UnknownName,
                Name::new(found.text()),
                span,
                format!("there is no `{wanted}` called `{text}`"),
            )
            .suggest_or_list(found.text(), known.iter().map(|name| name.bare()));
    }

    /// The object that a path stands for: a `.material` or `.shader` file's own, or one made for an asset.
    fn object_in_file(&mut self, found: Scalar, wanted: Name, subject: &str) -> Option<Value> {
        let db = self.cx.db;
        if matches!(self.cx.member(wanted, lindwurm_base::name!("file")).native, Some(Member::Field(_)))
            && !traits(db, wanted).is_abstract
            && wanted.is_native()
        {
            let name = self.file(found, wanted, true)?.object_name();
            self.cx.depend(name, Relation::Refers, found.span());
            return Some(Value::Object(Reference::Global(name)));
        }
        let path = self.existing_file(found)?;
        let item = index::definition(db, Name::new(&path.as_str().replace('|', "¦")));
        let class = item.filter(|item| item.kind == Kind::Object).map(|item| *class_of_object(db, item.name()));
        match (item, class) {
            (Some(item), Some(Some(class))) if is_a(db, class, wanted) => {
                self.cx.depend(item.name(), Relation::Refers, found.span());
                return Some(Value::Object(Reference::Global(item.name())));
            }
            (Some(_), None | Some(None)) => self.cx.tainted = true,
            _ => {
                _ = self.cx.report(
                    Code::TypeMismatch,
                    found.span(),
                    format!("`{subject}` takes a `{wanted}`, and `{path}` does not hold one"),
                );
            }
        }
        None
    }

    pub(super) fn file(&mut self, found: Scalar, reader: Name, implicit: bool) -> Option<FileUse> {
        let used = FileUse { path: self.existing_file(found)?, reader, implicit, span: found.span() };
        // A Language's file is compiled, and is no asset.
        self.cx.files.extend((reader != lindwurm_base::native!("Language")).then_some(used));
        Some(used)
    }

    pub(super) fn existing_file(&mut self, found: Scalar) -> Option<Name> {
        let (written, span) = (found.text(), found.span());
        let shown = written.replace('\n', "\\n");
        let lookup = find_file(self.cx.db, self.cx.file_at(span)?, written);
        if let FileLookup::Found(path) | FileLookup::WrongCase(path) = lookup {
            self.cx.mention(span, |_| Some(Symbol::alone(Sort::File, *path)));
        }
        match lookup {
            FileLookup::Found(path) => return Some(*path),
            FileLookup::WrongCase(path) => {
                let message = format!("`{shown}` matches a file only when letter case is ignored");
                self.cx.report(Code::PathCase, span, message).rewrite(format!("\"{path}\""));
                return Some(*path);
            }
            FileLookup::Outside => {
                self.cx
                    .report(Code::OutsideProject, span, format!("`{shown}` is outside the project"))
                    .help("copy the file into the project's folder");
            }
            FileLookup::Missing(likely) => {
                let error = self.cx.report(Code::MissingFile, span, format!("there is no file `{shown}`"));
                let same_name =
                    |path: Name| lindwurm_vfs::path::file_name(path.as_str()) == lindwurm_vfs::path::file_name(written);
                match likely[..] {
                    _ if written.contains('\n') => {
                        error.help("`\\n` in a string is a line break; write paths with `/`")
                    }
                    [] => error.help("paths are looked up beside this file, then from the project's root"),
                    [moved] if same_name(moved) => {
                        error.help(format!("it seems to have moved to `{moved}`")).edit(span, format!("\"{moved}\""))
                    }
                    _ => error.help(format!("did you mean {}?", one_of(likely))),
                };
            }
        }
        None
    }
}
