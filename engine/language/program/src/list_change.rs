//! `items.add` and `items.remove` in markup, which change a list or a set that is inherited or patched.

use std::sync::Arc;

use lindwurm_base::{Name, name};

use crate::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum ListChange {
    Add,
    Remove,
}

impl ListChange {
    /// What stands for it at the end of a [`Setting`](crate::Setting)'s members.
    pub fn member(self) -> Name {
        match self {
            Self::Add => name!("#add"),
            Self::Remove => name!("#remove"),
        }
    }

    pub fn of(members: &[Name]) -> Option<Self> {
        [Self::Add, Self::Remove].into_iter().find(|change| members.last() == Some(&change.member()))
    }

    pub(crate) fn apply(self, whole: &mut Value, given: &Value) {
        match (whole, given) {
            (Value::List(items), Value::List(given)) => {
                let kept = items.iter().filter(|item| self == Self::Add || !given.contains(item));
                *items = kept.chain(given.iter().filter(|_| self == Self::Add)).cloned().collect();
            }
            (Value::Map(items), Value::Map(given)) => {
                let kept = items.iter().filter(|item| self == Self::Add || !given.contains(item));
                *items = kept
                    .chain(given.iter().filter(|item| self == Self::Add && !items.contains(item)))
                    .cloned()
                    .collect();
            }
            (Value::Struct(set), Value::Struct(given)) => {
                for ((_, items), (_, given)) in Arc::make_mut(set).iter_mut().zip(given.iter()) {
                    self.apply(items, given);
                }
            }
            _ => {}
        }
    }
}
