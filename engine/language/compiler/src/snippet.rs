//! Code that is in no file: a line of the console, or a step of a Test.

use std::cell::RefCell;
use std::sync::Arc;

use lindwurm_base::{Anchor, Diagnostic, Name, native, with_deep_stack};
use lindwurm_program::Variable;
use lindwurm_program::code::Function;
use lindwurm_program::keys;
use lindwurm_syntax::Text;
use rustc_hash::FxHashMap;

use crate::Compiler;
use crate::check::{Checker, SnippetKind};
use crate::context::Context;
use crate::index::definition;
use crate::interface::Found;
use crate::outline::class_of_object;
use crate::outline::declaration;
use crate::viewpoint::Viewpoint;

const MOST_LOOKUPS: usize = 512;

/// The members that snippets have looked up, each with the file of its class. After any edit, asking salsa again would
/// cost a check of all that the class has read, and a scene may have read the whole project.
#[derive(Default)]
pub(crate) struct Lookups(RefCell<FxHashMap<(Name, Name), (Name, Found)>>);

impl Lookups {
    pub fn forget(&mut self, is_stale: impl Fn(Name) -> bool) {
        self.0.get_mut().retain(|_, (file, _)| !is_stale(*file));
    }
}

/// Where code is taken to stand that is in no file.
#[derive(Clone, Default)]
pub struct Whereabouts {
    /// The scene that is its `self`, unless `class` says otherwise.
    pub scene: Option<Name>,
    pub class: Option<Name>,
    /// The file whose names it sees.
    pub file: Option<Name>,
    /// Its function takes these, after its `self`.
    pub variables: Vec<Variable>,
}

impl Whereabouts {
    pub fn of_scene(scene: Name) -> Self {
        Self { scene: Some(scene), ..Self::default() }
    }
}

impl Compiler {
    /// Its spans count from its start.
    pub fn snippet(
        &self,
        around: &Whereabouts,
        code: &str,
        kind: SnippetKind,
    ) -> Result<Arc<Function>, Vec<Diagnostic>> {
        with_deep_stack(|| {
            let mut known = self.snippet_lookups.0.borrow_mut();
            if known.len() > MOST_LOOKUPS {
                known.clear();
            }
            let mut cx = Context::new(&self.db, Anchor::Nowhere);
            cx.presume(known.iter().map(|(&asked, (_, found))| (asked, found)));
            cx.viewpoint = Viewpoint::of_file(&self.db, around.file);
            let of_scene = around.scene.map(|scene| class_of_object(&self.db, scene).unwrap_or(native!("Scene")));
            let mut scope: Vec<_> = std::iter::successors(around.class.or(of_scene), |&inner| {
                Some(inner).filter(|_| around.class.is_some()).and_then(|inner| declaration(&self.db, inner)?.outer)
            })
            .collect();
            scope.reverse();
            let function =
                Checker::new(&mut cx, &scope).with_variables(&around.variables).snippet(&Text::plain(code), kind);
            let with_file = |(asked, found): ((Name, Name), &Found)| {
                Some((asked, (definition(&self.db, keys::item_of(asked.0))?.id.file, found.clone())))
            };
            let new: Vec<_> =
                cx.lookups().filter(|(asked, _)| !known.contains_key(asked)).filter_map(with_file).collect();
            let Context { mut diagnostics, tainted, .. } = cx;
            known.extend(new);
            diagnostics.retain(Diagnostic::is_error);
            if diagnostics.is_empty() && !tainted { Ok(function) } else { Err(diagnostics) }
        })
    }
}
