//! Linderdaum's `Coords`.

use lindwurm_program::Value;
use lindwurm_ui::View;

/// Places a view by x, y, width and height in 0..1. A word in place of a number centres it, or fits it to its title.
pub(super) fn place(coords: &[Value], view: &mut View) {
    let [x, y, width, height] = coords else { return };
    let number = |value: &Value| value.as_str()?.parse::<f32>().ok();
    for (axis, (at, extent)) in [(x, width), (y, height)].into_iter().enumerate() {
        view.place.anchor[axis] = if number(at).is_some() { 0.0 } else { 0.5 };
        view.place.share[axis] = number(at).unwrap_or(0.0);
        view.layout.share[axis] = number(extent).unwrap_or(0.0);
        view.layout.size[axis] = 0.0;
    }
    if number(height).is_some() {
        view.layout.padding.y = view.layout.padding.y.min(8.0);
    }
    view.layout.floating = true;
}
