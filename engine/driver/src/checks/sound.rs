//! Generated meshes and sounds.

use lindwurm_base::{Code, native};

use super::Site;

pub(super) const ALL: &[super::Check] = &[("GeneratedMesh", generated_mesh)];

fn generated_mesh(site: &mut Site) {
    for field in [native!("file"), native!("shape")] {
        if site.object.own_settings().any(|setting| setting.field == field) {
            site.report(Code::NoEffect, &[field.bare()], format!("a generated mesh has no use for a `{field}`"));
        }
    }
    if let Some(flaw) = site.assets.flaw(site.item.name) {
        let item = flaw.item.map(|item| item.to_string());
        let path: Vec<_> = [flaw.field].into_iter().chain(item.as_deref()).collect();
        site.report(Code::BadValue, &path, flaw.message.clone());
    }
}
