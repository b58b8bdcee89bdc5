//! What views do in the simulation.

use lindwurm_program::Program;
use serde::{Deserialize, Serialize};

use crate::game::Run;
use crate::natives::Table;

/// What a player does to a view, other than a click.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ViewInput {}

impl ViewInput {
    /// The script that does the same in a Test's `do`.
    pub fn as_code(&self) -> String {
        match *self {}
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ViewColumns;

impl ViewColumns {
    pub fn bind(_program: &Program) -> Self {
        Self
    }
}

pub(crate) const NATIVES: Table = &[];

impl Run<'_> {
    pub fn take_view_input(&mut self, _input: &ViewInput) {}

    /// In each tick, after input and its events.
    pub fn steer_views(&mut self) {
        let ViewColumns = self.world.columns.views;
    }

    /// After every pass over the bindings.
    pub fn update_views(&mut self) {}
}

#[allow(dead_code)]
impl Run<'_> {
    pub fn is_in_spare_row(&mut self, _id: crate::ObjectId) -> bool {
        false
    }
}

#[allow(dead_code)]
impl crate::World {
    pub(crate) fn drop_repeated_views(&mut self) {}
}
