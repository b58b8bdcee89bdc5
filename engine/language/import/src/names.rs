//! Turns what things are called in other programs into names of content.

use lindwurm_base::words::{fold, plain_name};
use lindwurm_syntax::script;
use rustc_hash::{FxHashMap, FxHashSet};

/// What an Entity has already, or may be given by a reader.
const MEMBERS: [&str; 20] = [
    "position",
    "rotation",
    "scale",
    "visible",
    "paused",
    "runs_paused",
    "parent",
    "world_position",
    "world_rotation",
    "model",
    "collider",
    "body",
    "character",
    "animator",
    "animated_node",
    "sprite",
    "outline",
    "parallax",
    "text",
    "game",
];

/// The class that holds what a file says. The class that names the file extends it, and so can refine all of that.
pub fn hidden_class(class: &str) -> String {
    format!("{class}#file")
}

/// The name of a row with this id. One that starts with a digit follows its class, as in `card_12`. `Strike+` is `strike_plus`.
pub fn record_name(class: &str, id: &str) -> String {
    let name = plain_name(&id.replace('+', " plus "));
    if name.starts_with(char::is_numeric) {
        format!("{}_{name}", plain_name(class.rsplit([':', '.']).next().unwrap_or(class)))
    } else {
        name
    }
}

/// A heading or a property's name as markup would spell it. `None` for a note, which starts with `_` or `#`.
pub(crate) fn field_name(written: &str) -> Option<String> {
    let name = written.split_whitespace().collect::<Vec<_>>().join("_");
    (!name.is_empty() && !name.starts_with(['_', '#'])).then_some(name)
}

/// Gives a scene's parts names that differ throughout the file.
pub(crate) struct PartNames {
    /// Folded, as markup tells names apart.
    taken: FxHashSet<String>,
    repeats: FxHashMap<String, usize>,
}

impl PartNames {
    pub fn new(keywords: &[&str]) -> Self {
        Self { taken: MEMBERS.iter().chain(keywords).map(|word| fold(word)).collect(), repeats: FxHashMap::default() }
    }

    /// A name for each, in order. Those that are the first of their spelling are served first, so that no number
    /// which is made up takes a name that is written.
    pub fn of<'a>(self, written: impl Iterator<Item = &'a str>) -> Vec<String> {
        self.of_tree(written.map(|written| (written, None)))
    }

    /// The same for nodes that each come after their parent. A name that several have follows the parent's, so that it
    /// does not depend on the order of the file.
    pub fn of_tree<'a>(mut self, nodes: impl Iterator<Item = (&'a str, Option<usize>)>) -> Vec<String> {
        let usable = |written: &str| match plain_name(written) {
            name if name.is_empty() => "node".to_owned(),
            name if name.starts_with(char::is_numeric) => format!("node_{name}"),
            name if script::is_reserved(&name) || self.taken.contains(&fold(&name)) => format!("{name}_node"),
            name => name,
        };
        let wanted: Vec<_> =
            nodes.map(|(written, parent)| (usable(written), parent.filter(|_| !written.is_empty()))).collect();
        let mut counts = FxHashMap::<String, usize>::default();
        for (name, _) in &wanted {
            *counts.entry(fold(name)).or_default() += 1;
        }
        let stems: Vec<_> =
            wanted.into_iter().map(|(name, parent)| (parent.filter(|_| counts[&fold(&name)] > 1), name)).collect();
        let are_served: Vec<_> =
            stems.iter().map(|(parent, name)| parent.is_none() && self.taken.insert(fold(name))).collect();
        let mut names = Vec::<String>::new();
        for ((parent, name), is_served) in stems.into_iter().zip(are_served) {
            let name = parent.map_or(name.clone(), |parent| format!("{}_{name}", names[parent]));
            names.push(if is_served || self.taken.insert(fold(&name)) { name } else { self.numbered(name) });
        }
        names
    }

    fn numbered(&mut self, stem: String) -> String {
        let number = self.repeats.entry(stem.clone()).or_insert(1);
        loop {
            *number += 1;
            let name = format!("{stem}_{number}");
            if self.taken.insert(fold(&name)) {
                return name;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_usable_and_differ() {
        let written = ["Wall", "wall", "Wall 2", "Wall.001", "1H_Sword", "", "Scale", "if", "Épée"];
        assert_eq!(
            PartNames::new(&[]).of(written.into_iter()),
            ["wall", "wall_3", "wall_2", "wall_001", "node_1h_sword", "node", "scale_node", "if_node", "épée"]
        );
    }
}
