//! The names that the compiler makes up for what content has not named. Saves hold them, so their spelling is part of
//! that format. They are put together and taken apart only here.

use std::borrow::Cow;
use std::fmt::{Display, Write};

use lindwurm_base::Name;

/// No name in content can hold either of these.
const NESTING: char = '|';
const TAG: char = '#';

/// The key of a class that is declared within the class or item `outer`.
pub fn nested(outer: Name, step: impl Display) -> Name {
    Name::new(&format!("{}{NESTING}{step}", outer.as_str()))
}

/// The same for an object, by its name or its class as written. A number tells it from others of that stem.
pub fn nested_object(outer: Name, stem: &str, number: Option<u32>) -> Name {
    let mut key = String::with_capacity(outer.as_str().len() + stem.len() + 12);
    key.push_str(outer.as_str());
    key.push(NESTING);
    key.push_str(&if stem.contains(NESTING) { Cow::Owned(stem.replace(NESTING, "¦")) } else { stem.into() });
    if let Some(number) = number {
        let _ = write!(key, "{TAG}{number}");
    }
    Name::new(&key)
}

pub fn is_nested(key: Name) -> bool {
    key.as_str().contains(NESTING)
}

/// The item that declares the class with this key.
pub fn item_of(key: Name) -> Name {
    key.as_str().split_once(NESTING).map_or(key, |(item, _)| Name::new(item))
}

/// A name that is shown as `base`, and that content cannot write: a Test's, a file's object's, an overridden method's.
pub fn tagged(base: &str, tag: impl Display) -> Name {
    Name::new(&format!("{base}{TAG}{tag}"))
}

pub fn is_tagged(key: Name) -> bool {
    key.as_str().contains(TAG)
}

pub fn untagged(key: &str) -> &str {
    key.split(TAG).next().unwrap_or(key)
}

/// The object of a class that stands for a file.
pub fn file_object(path: Name, class: Name) -> Name {
    tagged(&path.as_str().replace(NESTING, "_"), class)
}

/// The path in a [`file_object`]'s name. Any other name is itself.
pub fn path_of(object: Name) -> &'static str {
    object.bare().rsplit_once(TAG).map_or(object.bare(), |(path, _)| path)
}

/// An unnamed top-level object goes by `Class#file#number`. This gives its class and file, and its number among those.
pub fn unnamed_position(item: Name) -> Option<(&'static str, u32)> {
    let (group, number) = item.as_str().rsplit_once(TAG).filter(|(group, _)| group.contains(TAG))?;
    Some((group, number.parse().ok()?))
}

/// What messages call the class or item with this key.
pub fn title(key: Name) -> &'static str {
    untagged(key.bare().rsplit(NESTING).find(|step| !step.is_empty()).unwrap_or(""))
}

/// The name under which a library or a mod with a manifest declares something.
pub fn qualified(namespace: Name, name: &str) -> Name {
    Name::new(&format!("{namespace}::{name}"))
}

/// A name without the library or mod that declares it.
pub fn unqualified(name: Name) -> &'static str {
    name.bare().split_once("::").map_or(name.bare(), |(_, own)| own)
}

/// Whether it is the class that holds what a `from=` has read.
pub fn is_from_a_file(class: Name) -> bool {
    class.as_str().strip_suffix("#file").is_some_and(|own| !own.contains('#'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_comes_apart_as_it_was_put_together() {
        let door = nested(nested(Name::new("castle"), "hall"), "door");
        assert_eq!((item_of(door).as_str(), title(door), is_nested(door)), ("castle", "door", true));
        let picture = file_object(Name::new("art/#1|a.png"), Name::new("Texture"));
        assert_eq!((path_of(picture), is_nested(picture), unnamed_position(picture)), ("art/#1_a.png", false, None));
        assert_eq!(unnamed_position(tagged(tagged("Sound", "a.kdl").as_str(), 3)), Some(("Sound#a.kdl", 3)));
    }
}
