//! The console's `views`: where each view is, and what the interface has cost.

use lindwurm_base::native;
use lindwurm_runtime::ClickTarget;
use lindwurm_ui::Role;
use lindwurm_vm::ObjectId;
use serde_json::{Value as Json, json};

use crate::session::Session;

/// Puts the interface together for a picture of this size, as a frame does.
pub(crate) fn report(session: &mut Session, size: (u32, u32)) -> Json {
    session.compose(size);
    let (views, world) = (&session.presenter.views, session.game.world());
    let regions = views.ui.iter().flat_map(|ui| ui.regions().all());
    let placed = regions.filter(|region| region.role != Role::Bar);
    let entry = |region: &lindwurm_ui::Region| {
        let name = match session.overlay.names.get(&region.id) {
            Some(name) => name.clone(),
            None if world.store.is_a(ObjectId(region.id), native!("View")) => {
                ClickTarget::of(world, ObjectId(region.id))?.as_code()
            }
            None => return None,
        };
        Some(json!({ "view": name, "rect": region.rect.to_array() }))
    };
    let work = views.ui.as_ref().map(lindwurm_ui::Ui::work).unwrap_or_default();
    json!({
        "views": placed.filter_map(entry).collect::<Vec<_>>(),
        "layouts": work.layouts,
        "shapings": work.shapings,
        "seconds": views.took.as_secs_f64(),
    })
}
