//! What every pass over an item carries: where it is, what it has found wrong, and what it has used.

use indexmap::IndexMap;
use lindwurm_base::words::{is_identifier, shortened, snake_case};
use lindwurm_base::{Anchor, Code, Diagnostic, Name, Span};
use lindwurm_program::Type;
use lindwurm_program::{FileUse, Relation, Use, keys};
use lindwurm_syntax::{Reading, Scalar, script};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::db::Db;
use crate::editor::{Notes, Wanted};
use crate::files::{Kind, is_native_file};
use crate::index::{self, Definition};
use crate::inner_code::InnerCode;
use crate::interface::{self, Found};
use crate::viewpoint::Viewpoint;

/// Searching for the nearest name costs a look at every name, so an item full of errors stops doing it.
const MOST_SUGGESTIONS: usize = 50;

pub(crate) type Uses = IndexMap<(Name, std::mem::Discriminant<Relation>), Use, FxBuildHasher>;

pub(crate) struct Context<'db> {
    pub db: &'db dyn Db,
    pub anchor: Anchor,
    pub in_schema: bool,
    /// Of the text that is being read. It changes on the way through a patched item.
    pub viewpoint: Viewpoint,
    pub is_patched: bool,
    pub diagnostics: Vec<Diagnostic>,
    uses: Uses,
    pub files: Vec<FileUse>,
    pub code: InnerCode,
    pub records: crate::lower::Records,
    /// What the type parameters that are in scope stand for.
    pub generics: Vec<(Name, Type)>,
    /// The structs whose fields are being read, outermost first: each as it is written, and its full name.
    pub expanding: Vec<(Name, Name)>,
    /// Gathered only for `convert`.
    pub readings: Option<Vec<(u32, Reading)>>,
    /// Taken only for an editor.
    pub notes: Option<Box<Notes>>,
    /// It met something broken, here or elsewhere, and put a placeholder in its stead.
    pub tainted: bool,
    members: FxHashMap<(Name, Name), &'db Found>,
    /// The classes whose members it has looked up, or that its objects add to.
    pub looked_into: FxHashSet<Name>,
    /// Only for a very large item.
    pub reused: Option<crate::lower::LoweredParts>,
    /// Takes what is said of an error that is not to be reported.
    discarded: Diagnostic,
}

impl<'db> Context<'db> {
    pub fn new(db: &'db dyn Db, anchor: Anchor) -> Self {
        Self {
            db,
            anchor,
            in_schema: anchor.file().is_some_and(is_native_file),
            viewpoint: Viewpoint::of_file(db, anchor.file()),
            is_patched: matches!(anchor, Anchor::Item(id) if crate::patch::patched_item(db, id).is_some()),
            diagnostics: Vec::new(),
            uses: IndexMap::default(),
            files: Vec::new(),
            code: InnerCode::of_item(if let Anchor::Item(id) = anchor { Some(id.name) } else { None }),
            records: Default::default(),
            generics: Vec::new(),
            expanding: Vec::new(),
            readings: None,
            notes: None,
            tainted: false,
            members: FxHashMap::default(),
            looked_into: FxHashSet::default(),
            reused: None,
            discarded: Diagnostic::new(Code::Syntax, anchor.at(Span::default()), ""),
        }
    }

    pub fn report(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.diagnostics.push(Diagnostic::new(code, self.anchor.at(span), message));
        let last = self.diagnostics.len() - 1;
        &mut self.diagnostics[last]
    }

    /// Reports, unless the error only follows from another.
    pub fn report_unless(
        &mut self,
        follows: bool,
        code: Code,
        span: Span,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        self.tainted |= follows;
        if follows { &mut self.discarded } else { self.report(code, span, message) }
    }

    pub fn error_count(&self) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count()
    }

    pub fn read_as(&mut self, scalar: Scalar, reading: Reading) {
        for notes in self.notes.iter_mut().filter(|_| reading == Reading::Code) {
            notes.code.push(scalar.span());
        }
        if let Some(readings) = &mut self.readings {
            readings.push((scalar.span().start, reading));
        }
    }

    /// Notes an edge of the dependency graph to the item that declares `key`.
    pub fn depend(&mut self, key: Name, relation: Relation, span: Span) {
        self.mention_item(span, keys::item_of(key));
        self.depend_unmentioned(key, relation, span);
    }

    /// The same, where the item's name is not written.
    pub fn depend_unmentioned(&mut self, key: Name, relation: Relation, span: Span) {
        self.add_use(Use { item: keys::item_of(key), relation, span });
    }

    pub fn add_use(&mut self, used: Use) {
        let (count, relation) = (self.uses.len(), used.relation);
        let entry = self.uses.entry((used.item, std::mem::discriminant(&relation)));
        let (is_new, known) = (entry.index() == count, entry.or_insert(used));
        if let (Relation::Contains { count, depth }, Relation::Contains { count: more, depth: other }, false) =
            (&mut known.relation, relation, is_new)
        {
            *count = count.saturating_add(more);
            *depth = other.max(*depth);
        }
    }

    pub fn take_uses(&mut self) -> Vec<Use> {
        std::mem::take(&mut self.uses).into_values().collect()
    }

    pub fn restore_uses(&mut self, uses: Vec<Use>) {
        self.uses = uses.into_iter().map(|used| ((used.item, std::mem::discriminant(&used.relation)), used)).collect();
    }

    /// As the two above, for a moment in which what is used is gathered apart.
    pub fn swap_uses(&mut self, uses: Uses) -> Uses {
        std::mem::replace(&mut self.uses, uses)
    }

    /// What a top-level name stands for, without counting it as used.
    pub fn peek(&self, written: Name) -> Option<Definition> {
        self.viewpoint.find(self.db, written)
    }

    /// Says where the text is that is read next.
    pub fn move_to(&mut self, span: Span) {
        if self.is_patched {
            self.viewpoint = Viewpoint::at(self.db, self.anchor, span);
        }
    }

    pub fn resolve(&mut self, written: Name, span: Span) -> Option<Definition> {
        self.move_to(span);
        let found = self.peek(written)?;
        self.tainted |= found.kind == Kind::Broken;
        self.depend(found.name(), Relation::Refers, span);
        Some(found)
    }

    /// The item of this kind that `written` names; anything else is reported under `code`.
    pub fn resolve_as(&mut self, kind: Kind, code: Code, written: Name, span: Span) -> Option<Name> {
        self.move_to(span);
        let noun = kind.noun();
        self.want_at_least(written.as_str(), || Wanted::Items(kind));
        match self.peek(written) {
            Some(found) if found.kind == kind => {
                self.mention_item(span, found.name());
                return Some(found.name());
            }
            Some(found) => {
                let (place, message) =
                    (found.place(self.db), format!("`{written}` is {}, not {noun}", found.kind.noun()));
                let error = self.report_unless(found.kind == Kind::Broken, code, span, message);
                if !found.name().is_native() {
                    error.label(place, "declared here");
                }
            }
            None => {
                let known = self.known_names(written.bare(), |known| known == kind);
                let noun = noun.split(' ').next_back().unwrap_or(noun);
                let error =
                    self.unknown(code, written, span, format!("there is no {noun} `{}`", shortened(written.bare())));
                if error.help.is_none() && !error.suggest(written.bare(), known) {
                    error.help(format!("declare it at the top of a file, with `{noun} {}`", shortened(written.bare())));
                }
            }
        }
        None
    }

    /// Reports an unknown top-level name, unless a syntax error may be hiding it.
    pub fn unknown(&mut self, code: Code, written: Name, span: Span, message: String) -> &mut Diagnostic {
        let (elsewhere, qualified) = (self.elsewhere(written), self.qualified_namesake(written));
        let error = self.report_unless(index::may_be_lost(self.db, written), code, span, message);
        (error.note, error.help) = (elsewhere, qualified.map(|name| format!("write `{name}`")));
        error
    }

    /// What a library or a mod declares under this name.
    pub fn qualified_namesake(&self, written: Name) -> Option<Name> {
        self.db.workspace().index(self.db).qualified.get(keys::unqualified(written)).copied()
    }

    /// Says where there is something of this name that cannot be seen so from here.
    pub fn elsewhere(&self, written: Name) -> Option<String> {
        match self.qualified_namesake(written) {
            Some(name) => Some(format!("there is a `{name}`")),
            None => {
                index::definition(self.db, written).map(|_| "a library cannot use what the game declares".to_owned())
            }
        }
    }

    pub fn wants_suggestions(&self) -> bool {
        self.diagnostics.len() < MOST_SUGGESTIONS
    }

    pub fn known_names(&self, near: &str, wanted: impl Fn(Kind) -> bool) -> Vec<&'static str> {
        if !self.wants_suggestions() {
            return Vec::new();
        }
        self.db
            .workspace()
            .index(self.db)
            .names_near(near, wanted)
            .into_iter()
            .filter_map(|name| self.viewpoint.spelling(name))
            .collect()
    }

    pub fn member(&mut self, class: Name, name: Name) -> &'db Found {
        self.looked_into.insert(class);
        self.members.entry((class, name)).or_insert_with(|| interface::member(self.db, class, name))
    }

    pub fn lookups(&self) -> impl Iterator<Item = ((Name, Name), &'db Found)> {
        self.members.iter().map(|(&asked, &found)| (asked, found))
    }

    /// Takes these answers in place of asking for them.
    pub fn presume(&mut self, lookups: impl Iterator<Item = ((Name, Name), &'db Found)>) {
        self.members.extend(lookups);
    }

    /// Takes over what another pass over the same item has looked up.
    pub fn share_lookups(&mut self, other: &Self) {
        self.members.extend(&other.members);
        self.looked_into.extend(&other.looked_into);
    }

    /// The key under which a member that is declared here goes.
    pub fn member_key(&self, name: &str) -> Name {
        if self.in_schema { Name::native(name) } else { Name::new(name) }
    }

    /// Checks the name of a class, object, enum or event.
    pub fn check_name(&mut self, name: Scalar) {
        let text = name.text();
        if name.form() != lindwurm_syntax::Form::Made && !is_identifier(&text.replace('-', "_")) {
            let error = self.report(Code::BadName, name.span(), format!("`{}` cannot be a name", shortened(text)));
            error.help("a name has letters, digits and `_`, and starts with a letter");
        } else if script::is_reserved(text)
            || text == "game" && !matches!(self.anchor, Anchor::Item(id) if Some(id.name) == index::game(self.db))
        {
            self.report(Code::BadName, name.span(), format!("`{text}` is a reserved word")).help("choose another name");
        }
    }

    /// The canonical spelling of a field's, state's or enum value's name.
    pub fn word(&mut self, written: Scalar) -> Name {
        self.read_as(written, Reading::Text);
        Name::new(&snake_case(written.text()))
    }
}
