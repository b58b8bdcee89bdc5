//! Finding a function value's code, and the `await` at which a task stands, after an edit.

use std::sync::Arc;

use lindwurm_base::{Name, name, native};
use rustc_hash::FxHashMap;

use super::{Converter, Referents, Renames};
use crate::code::{Function, WaitPoint};
use crate::site::Wait;
use crate::{Capture, Program, Site, Type, Value, Variable, keys};

/// What each site's function is now, by the site's address and the class of its `self`. The site is held for its address.
#[derive(Default)]
pub(super) struct Found(FxHashMap<(usize, Option<Name>), Successor>);

type Successor = (Arc<Site>, Option<Arc<Function>>);

/// A line that is cut gives way to the next, since a node that began again would give its rewards again.
fn gives_dialogue(site: &Site) -> bool {
    matches!(&site.ty.result, Type::List(item) if matches!(&**item, Type::Struct(line) if line.name == native!("DialogueLine")))
}

/// The function that `old` has become, among those of an item whose `self` is of this class.
pub fn match_function<'p>(
    program: &'p Program,
    renames: &Renames,
    old: &Site,
    item: Name,
    class: Option<Name>,
) -> Option<&'p Arc<Function>> {
    let (code, mut all) = (&old.code, program.functions_of(item, class));
    if all.iter().any(|new| new.entry.code.role == code.role) {
        all.retain(|new| new.entry.code.role == code.role);
    } else {
        all.retain(|new| renames.is_reworded(code.role, new.entry.code.role));
    }
    let alike = || all.iter().map(|&new| (&new.entry.code.mark, new));
    code.mark.find(alike()).or_else(|| code.mark.find_next(alike()).filter(|_| gives_dialogue(old)))
}

/// The `await` of the function that `old` has become.
pub fn match_wait<'f>(function: &'f Function, renames: &Renames, old: &Wait) -> Option<&'f WaitPoint> {
    let alike = function.waits.iter().filter_map(|point| {
        let new = point
            .site
            .wait
            .as_ref()
            .filter(|new| new.callee == old.callee || renames.is_reworded(old.callee, new.callee))?;
        Some((&new.mark, point))
    });
    let next_line = old.mark.find_next(alike.clone()).filter(|_| old.callee == native!("show"));
    old.mark.find(alike).or(next_line)
}

impl<R: Referents> Converter<R> {
    fn successor(&mut self, capture: &Capture) -> Option<Arc<Function>> {
        let (referents, code) = (&self.referents, &capture.site.code);
        let class = match capture.variable(name!("self")) {
            Some(Value::Object(this)) => referents.class_of(this),
            _ => None,
        };
        let find = || {
            let (program, renames) = (referents.program(), referents.renames());
            let item = renames.item(program, code.item);
            let homes = match (code.class, class) {
                // The key of an object's own class changes with its place, so the object tells what it is now.
                (Some(old), Some(class)) if keys::is_nested(old) => {
                    let own = program.ancestry(class).filter(|base| !base.is_named());
                    own.map(|base| (base.item, Some(base.key))).chain([(item, Some(old))]).collect()
                }
                (old, _) => vec![(item, old.map(|old| renames.item(program, old)))],
            };
            homes
                .into_iter()
                .find_map(|(item, class)| match_function(program, renames, &capture.site, item, class))
                .cloned()
        };
        let key = (Arc::as_ptr(&capture.site).addr(), class);
        self.code.0.entry(key).or_insert_with(|| (capture.site.clone(), find())).1.clone()
    }

    /// The value of the old variable of this name, if all of it fits. Of several, the same one counting from the last.
    fn carried(&mut self, old: &Capture, variable: &Variable, later_namesakes: usize) -> Option<Value> {
        let all = old.site.variables.iter().zip(&old.values).rev();
        let (earlier, value) = all.filter(|(earlier, _)| earlier.name == variable.name).nth(later_namesakes)?;
        // A variable that is declared and has no value yet is all zero.
        if *value == earlier.ty.blank() {
            return Some(if earlier.ty.is_called_like(&variable.ty) {
                variable.ty.blank()
            } else {
                self.convert(value, Some(&earlier.ty), &variable.ty).whole()?
            });
        }
        self.convert(value, Some(&earlier.ty), &variable.ty).whole()
    }

    fn all_carried(&mut self, old: &Capture, variables: &[Variable]) -> Vec<Option<Value>> {
        let later = |at: usize| variables[at + 1..].iter().filter(|other| other.name == variables[at].name).count();
        let has = |among: &[Variable], name: Name| among.iter().any(|variable| variable.name == name);
        // One that stands where another of its type stood, whose name is gone, has been renamed.
        let renames = self.referents.renames();
        let earlier = |at: usize| {
            let own = &variables[at];
            let is_renamed = |earlier: &&Variable| {
                // One that the compiler has made is named after its type.
                (earlier.ty.is_called_like(&own.ty)
                    || own.name.as_str().starts_with('#') && renames.is_reworded(earlier.name, own.name))
                    && !has(variables, earlier.name)
                    && !has(&old.site.variables, own.name)
                    && variables.len() == old.site.variables.len()
            };
            Variable { name: old.site.variables.get(at).filter(is_renamed).unwrap_or(own).name, ty: own.ty.clone() }
        };
        let earlier: Vec<_> = (0..variables.len()).map(earlier).collect();
        earlier.iter().enumerate().map(|(at, variable)| self.carried(old, variable, later(at))).collect()
    }

    pub(super) fn function(&mut self, old: &Capture, to: &Type) -> Option<Value> {
        let site = self.successor(old).filter(|_| old.site.wait.is_none())?.entry.clone();
        Type::Function(site.ty.clone()).is_called_like(to).then_some(())?;
        let values = self.all_carried(old, &site.variables).into_iter().collect::<Option<_>>()?;
        Some(Value::Function(Arc::new(Capture { site, values })))
    }

    /// `None` if the frame's `await` is gone, or needs a value that it lacks.
    pub fn frame(&mut self, old: &Capture) -> Option<Capture> {
        let (function, wait) = (self.successor(old)?, old.site.wait.as_ref()?);
        self.at(old, match_wait(&function, self.referents.renames(), wait)?)
    }

    /// The name that an event has now.
    pub fn event(&self, event: Name) -> Name {
        self.referents.renames().item(self.referents.program(), event)
    }

    fn at(&mut self, old: &Capture, point: &WaitPoint) -> Option<Capture> {
        let values = self.all_carried(old, &point.site.variables).into_iter().zip(&point.slots);
        let values = values.map(|(value, slot)| value.or_else(|| slot.stand_in.clone())).collect::<Option<_>>()?;
        Some(Capture { site: point.site.clone(), values })
    }

    /// A frame that has yet to run: its site has no wait, and its variables are the function's parameters and its own.
    pub fn restart(&mut self, old: &Capture) -> Option<Capture> {
        let function = self.successor(old)?;
        let site = Site { variables: function.given_variables().cloned().collect(), ..Site::clone(&function.entry) };
        let mut values = Vec::new();
        for variable in &site.variables {
            // Parameters come first, so of several namesakes it is the earliest.
            let namesakes = old.site.variables.iter().filter(|other| other.name == variable.name).count();
            values.push(self.carried(old, variable, namesakes.checked_sub(1)?)?);
        }
        Some(Capture { site: site.into(), values })
    }
}
