//! How finely the player wants the scene drawn.

use crate::Quality;

lindwurm_base::schema_enum! { pub enum AntiAliasing { Automatic, Off, Fast, Best } }

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fidelity {
    /// With none, the adapter's strength decides.
    pub quality: Option<Quality>,
    /// Multiplies the size of the targets that follow the window's.
    pub render_scale: f32,
    pub anti_aliasing: AntiAliasing,
}

impl Default for Fidelity {
    fn default() -> Self {
        Self { quality: None, render_scale: 1.0, anti_aliasing: AntiAliasing::Automatic }
    }
}
