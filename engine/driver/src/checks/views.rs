//! Views against the game's fonts and translations.

pub(super) const ALL: &[super::Check] = &[];

#[derive(Default)]
#[allow(dead_code)]
pub(super) struct Texts(Vec<lindwurm_base::Diagnostic>);

#[allow(dead_code)]
impl Texts {
    pub fn update(&mut self, _: &lindwurm_compiler::Compiler, _: &crate::Assets, _: &[lindwurm_base::Name]) {}

    pub fn diagnostics(&self) -> std::slice::Iter<'_, lindwurm_base::Diagnostic> {
        self.0.iter()
    }
}
