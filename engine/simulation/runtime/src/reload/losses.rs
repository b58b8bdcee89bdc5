//! The list of what could not be kept.

use lindwurm_program::keys;
use lindwurm_program::migration::Dropped;
use lindwurm_world::Layout;
use rustc_hash::FxHashSet;

/// Each loss once, in the order in which they were found.
#[derive(Default)]
pub(crate) struct Losses {
    all: Vec<String>,
    seen: FxHashSet<String>,
}

impl Losses {
    pub fn add(&mut self, what: String) {
        if self.seen.insert(what.clone()) {
            self.all.push(what);
        }
    }

    pub fn add_field(&mut self, layout: &Layout, column: usize, why: &str) {
        self.add(format!("the values of `{}`: {why}", field_title(layout, column)));
    }

    pub fn add_dropped(&mut self, layout: &Layout, column: usize, dropped: &[Dropped]) {
        let field = field_title(layout, column);
        let name = |why: &Dropped| if let Dropped::Object(name) = why { name.map(keys::title) } else { None };
        let names: Vec<_> = dropped.iter().filter_map(name).collect();
        if !names.is_empty() {
            self.add(format!(
                "some of what `{field}` referred to: {}, gone or of another class now",
                lindwurm_base::words::all_of(&names)
            ));
        }
        for why in dropped.iter().filter(|why| name(why).is_none()) {
            self.add(match why {
                Dropped::Object(_) => format!("some of what `{field}` referred to: {why}"),
                _ => format!("some values of `{field}`: {why}"),
            });
        }
    }

    pub fn into_vec(self) -> Vec<String> {
        self.all
    }
}

fn field_title(layout: &Layout, column: usize) -> String {
    format!("{}.{}", keys::title(layout.class.key), layout.columns[column].field.key)
}
