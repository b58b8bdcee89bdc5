//! A Test's code. It runs in whichever scene is current, so here it is only checked.

use lindwurm_base::{Code, Name, native};
use lindwurm_program::{Relation, Snippet, Type, keys};
use lindwurm_syntax::{Text, script};

use super::Whereabouts;
use super::running::Variable;
use crate::check::{Checker, SnippetKind};
use crate::context::Context;
use crate::index::objects_of;
use crate::lower::Lowering;
use crate::outline::class_of_object;

impl Lowering<'_, '_> {
    /// The code, after the variables that it may use; and the type that it gives, if that is known.
    pub(super) fn snippet(&mut self, code: &Text, kind: SnippetKind, whereabouts: &mut Whereabouts) -> (Snippet, Type) {
        let is_used = |variable: &&Variable| script::words(code.as_str()).any(|word| word == variable.name.as_str());
        let lets: String = whereabouts.variables.iter().filter(is_used).map(Variable::declaration).collect();
        let code = if lets.is_empty() { code.clone() } else { code.between(&lets, "") };
        let before = self.cx.diagnostics.len();
        let is_own = whereabouts.running.len() == 1;
        let ty = is_own.then(|| self.check_snippet(&code, kind, whereabouts)).flatten();
        // The word may have been a member's name, and not the variable's.
        self.cx.diagnostics.extract_if(before.., |found| !lets.is_empty() && found.code == Code::Unused).for_each(drop);
        (code.as_str().into(), ty.unwrap_or(Type::Error))
    }

    /// Once time has passed the game may be in any scene, so code is wrong only if it is wrong in all of them.
    fn check_snippet(&mut self, code: &Text, kind: SnippetKind, whereabouts: &mut Whereabouts) -> Option<Type> {
        let (db, anchor) = (self.cx.db, self.cx.anchor);
        let takes_notes = self.cx.notes.is_some();
        let attempt = |scene: Name| {
            let (mut cx, scope) =
                (Context::new(db, anchor), [class_of_object(db, scene).unwrap_or(keys::nested(scene, ""))]);
            cx.notes = takes_notes.then(Box::default);
            let ty = Checker::new(&mut cx, &scope).snippet(code, kind).result.clone();
            (scene, cx, ty)
        };
        let Some(mut outcome) = whereabouts.scene.map(attempt) else {
            self.cx.tainted = true;
            return None;
        };
        if outcome.1.error_count() > 0 && whereabouts.time_has_passed {
            let others = objects_of(db, native!("Scene")).iter().copied().map(attempt);
            self.cx.share_lookups(&outcome.1);
            outcome = others
                .inspect(|(_, cx, _)| self.cx.share_lookups(cx))
                .find(|(_, cx, _)| cx.error_count() == 0)
                .unwrap_or(outcome);
        }
        let (scene, mut checked, ty) = outcome;
        whereabouts.scene = Some(scene);
        self.cx.share_lookups(&checked);
        for (notes, more) in self.cx.notes.iter_mut().zip(checked.notes.take()) {
            notes.absorb(*more, Some);
        }
        let is_sound = checked.error_count() == 0;
        self.cx.diagnostics.append(&mut checked.diagnostics);
        for used in checked.take_uses() {
            self.cx.depend(used.item, Relation::Refers, used.span);
        }
        is_sound.then_some(ty)
    }
}
