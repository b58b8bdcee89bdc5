//! From what is wanted at the cursor to the names that would do.

use std::collections::BTreeSet;

use lindwurm_base::words::{camel_case, fold};
use lindwurm_base::{Name, native};
use lindwurm_program::{Type, Vector, keys};
use lindwurm_syntax::script;
use lindwurm_vfs::path;
use rustc_hash::FxHashSet;

use super::{CURSOR, Position, Sort, Symbol, Wanted};
use crate::check::takes_first;
use crate::db::Db;
use crate::definitions::{overloads, receivers};
use crate::files::Kind;
use crate::index::objects_of;
use crate::interface::{Access, Member, interface, traits};
use crate::keyword::IN_CLASS;
use crate::outline::{class_of_object, is_in_scene, lineage, named_class};

/// Past this many of the project's names, only those that start as the typed word does are given.
const MOST_NAMES: usize = 200;
/// And then only this many of those.
const FEW_NAMES: usize = 40;

#[derive(Clone, Debug)]
pub struct Candidate {
    pub symbol: Symbol,
    /// What to write; for a file, its whole path.
    pub label: String,
    /// Its type or signature.
    pub detail: String,
    /// What follows the name: `=`, `: ` or nothing.
    pub suffix: &'static str,
    /// It begins a line of markup, where XLML spells it in its own way.
    pub is_node: bool,
}

#[derive(Default)]
pub struct Candidates {
    /// The likeliest first.
    pub all: Vec<Candidate>,
    /// Typing on may bring others.
    pub is_incomplete: bool,
    pub is_script: bool,
}

pub(super) fn gather(db: &dyn Db, file: Name, is_in_mod: bool, wanted: &[Wanted], typed: &str) -> Candidates {
    let mut list = List { db, file, typed: typed.to_owned(), found: Candidates::default(), suffix: "", is_node: false };
    for wanted in wanted {
        list.suffix = "";
        list.is_node = false;
        list.wanted(wanted, is_in_mod);
    }
    let mut seen = FxHashSet::default();
    list.found.all.retain(|found| !found.label.contains(CURSOR) && seen.insert((found.label.clone(), found.suffix)));
    list.found
}

struct List<'db> {
    db: &'db dyn Db,
    file: Name,
    typed: String,
    found: Candidates,
    suffix: &'static str,
    is_node: bool,
}

impl List<'_> {
    fn add(&mut self, symbol: Symbol, detail: impl ToString) -> &mut Candidate {
        let (label, detail) = (symbol.name.to_string(), detail.to_string());
        self.found.all.push_mut(Candidate { symbol, label, detail, suffix: self.suffix, is_node: self.is_node })
    }

    fn plain(&mut self, sort: Sort, words: impl IntoIterator<Item = impl AsRef<str>>) {
        for word in words {
            self.add(Symbol::alone(sort, Name::new(word.as_ref())), "");
        }
    }

    fn is(&self, class: Name, base: Name) -> bool {
        lineage(self.db, class).classes.contains(&base)
    }

    fn narrowed<T>(&mut self, mut all: Vec<T>, name: impl Fn(&T) -> Name) -> Vec<T> {
        if all.iter().filter(|one| !name(one).is_native()).count() > MOST_NAMES {
            let typed = fold(&self.typed);
            let starts_alike = |text: &str| fold(text).starts_with(&typed);
            let mut room = 0..FEW_NAMES;
            all.retain(|one| name(one).is_native() || starts_alike(name(one).as_str()) && room.next().is_some());
            self.found.is_incomplete = true;
        }
        all
    }

    fn items(&mut self, kinds: &[Kind], fits: impl Fn(&Self, Name) -> bool) {
        let (native, own) = self.db.workspace().index(self.db).sorted();
        let is_wanted = |(_, kind): &&(Name, Kind)| kinds.contains(kind);
        let own: Vec<_> = if own.len() <= MOST_NAMES {
            own.iter().filter(is_wanted).collect()
        } else {
            self.found.is_incomplete = true;
            let starting = |start: String| {
                let from = own.partition_point(|(name, _)| *name.as_str() < *start);
                let count = own[from..].partition_point(|(name, _)| name.as_str().starts_with(&start));
                own[from..from + count].iter().filter(is_wanted).take(FEW_NAMES)
            };
            let spellings =
                [self.typed.clone(), camel_case(&self.typed), self.typed.to_lowercase(), self.typed.to_uppercase()];
            spellings.into_iter().collect::<BTreeSet<_>>().into_iter().flat_map(starting).collect()
        };
        for &(name, kind) in own.into_iter().chain(native.iter().filter(is_wanted)) {
            // Linderdaum's names are read, but not offered.
            let is_alias = || {
                name.is_native() && crate::index::definition(self.db, name).is_some_and(|found| found.name() != name)
            };
            let Some(symbol) =
                Symbol::of_item(kind, name).filter(|_| !name.bare().contains('.') && !is_alias() && fits(self, name))
            else {
                continue;
            };
            let detail = match kind {
                Kind::Function => overloads(self.db, name).first().map(|first| first.signature.to_string()),
                Kind::Object => class_of_object(self.db, name).map(|class| named_class(self.db, class).to_string()),
                _ => None,
            };
            if let Some(label) = crate::viewpoint::Viewpoint::of_file(self.db, Some(self.file)).spelling(name) {
                label.clone_into(&mut self.add(symbol, detail.unwrap_or_default()).label);
            }
        }
    }

    fn members(&mut self, class: Name, fits: impl Fn(&Member) -> bool) {
        // The nearest class's come first.
        let fitting = interface(self.db, class).members.iter().rev().filter(|(_, member)| fits(member)).collect();
        for (&key, member) in self.narrowed(fitting, |&(&key, _)| key) {
            let detail = match member {
                Member::Field(field) if field.key != key => continue,
                Member::Field(field) => field.ty.to_string(),
                Member::Part(part) => part.class.map_or(String::new(), |class| named_class(self.db, class).to_string()),
                Member::Const(ty, _) => ty.to_string(),
                _ => String::new(),
            };
            if let Some(symbol) = Symbol::of_member(self.db, class, key, member) {
                self.add(symbol, &detail);
            }
        }
    }

    fn methods(&mut self, class: Name) {
        for method in interface(self.db, class).methods.values().rev().filter(|method| !keys::is_tagged(method.key)) {
            self.add(
                Symbol::of_method(self.db, method),
                method.signature.as_ref().map_or(String::new(), ToString::to_string),
            );
        }
    }

    fn held_by(&mut self, holder: Name) {
        let holds = &traits(self.db, named_class(self.db, holder)).holds;
        if !holds.is_empty() {
            self.items(&[Kind::Class], |list, class| {
                holds.iter().any(|&base| list.is(class, base)) && !traits(list.db, class).is_abstract
            });
        }
    }

    fn within(&mut self, ty: &Type) {
        match ty.without_optional() {
            Type::Enum(shape) => {
                for &word in &shape.words {
                    self.add(Symbol::within(Sort::Word, shape.name, word), shape.name);
                }
            }
            Type::Struct(shape) if let Some(words) = shape.words() => self.within(&Type::Enum(words.clone())),
            Type::Struct(shape) => {
                for field in shape.members() {
                    self.add(Symbol::within(Sort::Member, shape.name, field.name), &field.ty);
                }
            }
            Type::Vector(vector) if *vector != Vector::Quat => self.plain(Sort::Member, vector.lanes()),
            _ => {}
        }
    }

    fn wanted(&mut self, wanted: &Wanted, is_in_mod: bool) {
        let db = self.db;
        match wanted {
            Wanted::TopLevel => {
                self.is_node = true;
                self.plain(
                    Sort::Keyword,
                    ["class", "enum", "event", "script", "records"]
                        .into_iter()
                        .chain(["patch", "replace"].into_iter().filter(|_| is_in_mod)),
                );
                self.items(&[Kind::Class], |list, class| {
                    !is_in_scene(db, class) && !traits(list.db, class).is_abstract
                });
            }
            Wanted::Items(kind) => self.items(&[*kind], |_, _| true),
            Wanted::Patchable => {
                self.items(&[Kind::Class, Kind::Object], |_, name| !name.is_native());
                self.plain(Sort::Object, ["game"]);
            }
            Wanted::Subclasses(base) => self.items(&[Kind::Class], |list, class| list.is(class, *base)),
            Wanted::Parts(holder) => self.held_by(*holder),
            Wanted::Events { class, in_state } => self.items(&[Kind::Event], |list, event| {
                let to = receivers(db, event);
                (*in_state || ![native!("enter"), native!("exit")].contains(&event))
                    && (to.is_empty() || to.iter().any(|&receiver| list.is(*class, receiver)))
            }),
            &Wanted::Setting(class, position) => {
                self.suffix = if position == Position::Property { "=" } else { "" };
                self.is_node = position == Position::Line;
                self.members(class, |member| match member {
                    Member::Field(field) if position == Position::Bound => {
                        !field.computed && !matches!(field.access, Access::ReadOnly | Access::Authored | Access::State)
                    }
                    Member::Field(field) => {
                        !field.computed
                            && matches!(field.access, Access::Free | Access::Authored | Access::PartlyBound(_))
                    }
                    Member::Part(_) | Member::Inner(_) => position != Position::Property,
                    _ => false,
                });
                if position == Position::Line && class != native!("Test") {
                    self.plain(Sort::Keyword, IN_CLASS);
                    self.held_by(class);
                }
            }
            Wanted::Removable(base) => {
                self.members(*base, |member| matches!(member, Member::Part(_) | Member::Inner(_)));
                self.plain(Sort::Handler, interface(db, *base).named_handlers.iter().map(|name| name.as_str()));
            }
            Wanted::Keywords(words) => {
                self.is_node = true;
                self.plain(Sort::Keyword, words);
            }
            Wanted::Arguments(words, is_property) => {
                self.suffix = if *is_property { "=" } else { "" };
                self.is_node = true;
                self.plain(Sort::Keyword, words);
            }
            Wanted::Members(ty, is_property) => {
                self.suffix = if *is_property { "=" } else { "" };
                self.is_node = true;
                self.within(ty);
            }
            Wanted::Value { ty, scope, reader } => self.value(ty, scope, *reader),
            Wanted::Awaited => self.items(&[Kind::Event], |_, _| true),
            Wanted::Null => self.plain(Sort::Primitive, ["#null"]),
            Wanted::Types(own) => {
                self.plain(
                    Sort::Primitive,
                    ["bool", "int", "float", "string", "list", "map", "set", "priority_queue", "task", "class"]
                        .into_iter()
                        .chain(Vector::ALL.map(Vector::word)),
                );
                for ty in own {
                    if let Type::Struct(shape) = ty {
                        _ = self.add(Symbol::of_struct(shape), "");
                    }
                }
                self.items(&[Kind::Class, Kind::Enum, Kind::Struct], |_, _| true);
            }
            Wanted::Name { scope, locals, expected } => self.name(scope, locals, expected.as_ref()),
            Wanted::Reach(ty) => self.reach(ty),
            Wanted::Methods(class) => {
                if let Some(class) = *class {
                    self.methods(class);
                }
            }
            Wanted::Words(ty) => self.within(ty),
            Wanted::Labels(labels) => {
                self.suffix = ": ";
                for (symbol, ty) in labels {
                    self.add(*symbol, ty);
                }
            }
        }
    }

    fn value(&mut self, ty: &Type, scope: &[Name], reader: Option<Name>) {
        let db = self.db;
        match *ty {
            Type::Bool => self.plain(Sort::Primitive, ["#true", "#false"]),
            Type::Enum(_) => self.within(ty),
            Type::Class(base) => self.items(&[Kind::Class], |list, class| list.is(class, base)),
            Type::Path => self.files(reader),
            Type::Object(wanted) => {
                let fits = |member: &Member| matches!(member, Member::Part(part) if part.class.is_some_and(|class| lineage(db, class).classes.contains(&wanted)));
                for &class in scope.iter().rev() {
                    self.members(class, fits);
                }
                let named =
                    objects_of(db, wanted).iter().copied().filter(|name| !name.bare().contains(['#', '.'])).collect();
                for name in self.narrowed(named, |&name| name) {
                    self.add(
                        Symbol::alone(Sort::Object, name),
                        class_of_object(db, name).map_or(wanted, |class| named_class(db, class)),
                    );
                }
                if !extensions(wanted).is_empty() {
                    self.files(Some(wanted));
                }
            }
            _ => {}
        }
    }

    fn files(&mut self, reader: Option<Name>) {
        let (wanted, folder) = (reader.map_or(&[][..], extensions), path::folder(self.file.as_str()));
        let fits = |file: &Name| wanted.is_empty() || wanted.contains(&path::extension(file.as_str()).as_str());
        let mut files: Vec<_> = self.db.workspace().paths(self.db).own().filter(fits).collect();
        files.sort_unstable();
        for file in files {
            let beside = file.as_str().strip_prefix(folder).and_then(|rest| rest.strip_prefix('/'));
            self.add(Symbol::alone(Sort::File, file), "").label = beside.unwrap_or(file.as_str()).to_owned();
        }
    }

    fn name(&mut self, scope: &[Name], locals: &[(Name, Type)], expected: Option<&Type>) {
        self.found.is_script = true;
        if let Some(ty @ Type::Enum(_)) = expected.map(Type::without_optional) {
            let before = self.found.all.len();
            self.within(ty);
            for word in &mut self.found.all[before..] {
                word.label.insert(0, '.');
            }
        }
        for (name, ty) in locals {
            self.add(Symbol::alone(Sort::Local(0), *name), ty);
        }
        for &class in scope.iter().rev() {
            self.members(class, |_| true);
            self.methods(class);
        }
        self.plain(Sort::Object, ["game"]);
        self.items(&[Kind::Object, Kind::Const, Kind::Function, Kind::Struct, Kind::Class, Kind::Enum], |_, _| true);
        self.plain(Sort::Keyword, script::KEYWORDS.iter().chain(&["start"]));
    }

    fn reach(&mut self, ty: &Type) {
        match *ty {
            Type::Object(class) => {
                self.members(class, |member| !matches!(member, Member::Struct(_)));
                self.methods(class);
            }
            Type::Class(class) => {
                self.members(class, |member| matches!(member, Member::Const(..)));
                self.plain(Sort::Member, ["name"]);
            }
            Type::Enum(_) => {}
            Type::Struct(ref shape) if shape.words().is_some() => {}
            _ => self.within(ty),
        }
        // A function of anything at all, such as `print`, is not what a dot is typed for.
        self.items(&[Kind::Function], |list, function| {
            overloads(list.db, function).iter().any(|overload| {
                let first = overload.signature.parameters.first().map(|first| &first.ty);
                first != Some(&Type::Variable(lindwurm_program::TypeVariable::T))
                    && takes_first(list.db, &overload.signature, ty)
            })
        });
    }
}

/// The files that an object of a native class is made from.
fn extensions(class: Name) -> &'static [&'static str] {
    match class.as_str() {
        "builtin.Mesh" => &["gltf", "glb", "obj", "stl", "ase", "md3"],
        "builtin.Texture" => &["png", "jpg", "jpeg", "bmp", "tga", "hdr", "dds"],
        "builtin.Sound" => &["wav", "ogg", "oga", "flac", "mp3"],
        "builtin.Font" => &["ttf", "otf"],
        "builtin.Material" => &["material", "shader"],
        _ => &[],
    }
}
