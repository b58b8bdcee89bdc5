use glam::{Vec4, vec2};

use super::*;

fn menu() -> Vec<View> {
    let buttons = vec![View::new(ViewKind::Button, 2, "Play"), View::new(ViewKind::Button, 3, "Leave the game")];
    vec![View { anchor: Anchor::Center, children: buttons, ..View::new(ViewKind::Panel, 1, "Menu") }]
}

fn drawn(ui: &Ui, pointer: Option<Vec2>) -> Interface {
    let mut interface = Interface::default();
    ui.draw(pointer, &mut interface);
    interface
}

#[test]
fn clicks_find_the_same_views_at_any_size() {
    for height in [360, 1080] {
        let mut ui = Ui::default();
        ui.update(&menu(), 2 * height, height);
        let mut hits: Vec<_> = (0..height).map(|y| ui.hit(vec2(height as f32, y as f32))).collect();
        hits.dedup();
        let panel = Some(Hit::Panel(1));
        assert_eq!(hits, [None, panel, Some(Hit::Button(2)), panel, Some(Hit::Button(3)), panel, None]);
    }
}

#[test]
fn unchanged_views_cost_nothing_and_hovering_needs_no_layout() {
    let mut ui = Ui::default();
    assert!(ui.update(&menu(), 640, 360));
    assert!(!ui.update(&menu(), 640, 360));
    assert_eq!(ui.hit(vec2(320.0, 180.0)), Some(Hit::Button(2)));
    assert_ne!(drawn(&ui, Some(vec2(320.0, 180.0))).quads, drawn(&ui, None).quads);
}

#[test]
fn labels_stack_and_wrap_inside_the_screen() {
    let mut ui = Ui::default();
    let views = [View::new(ViewKind::Label, 1, "word ".repeat(60)), View::new(ViewKind::Label, 2, "x")];
    ui.update(&views, 640, 360);
    let quads = drawn(&ui, None).quads;
    assert!(quads.iter().all(|quad| quad.rect.x + quad.rect.z < 640.0));
    assert!(quads[quads.len() - 1].rect.y > 50.0);
    assert_eq!(ui.hit(vec2(15.0, 15.0)), None);
}

#[test]
fn the_atlas_grows_for_large_text() {
    let mut ui = Ui::default();
    ui.update(&[View { font_size: 200.0, ..View::new(ViewKind::Button, 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") }], 4000, 720);
    assert_eq!(
        drawn(&ui, None).quads.iter().filter(|quad| matches!(quad.fill, lindwurm_frame::Fill::Glyph(_))).count(),
        26
    );
}

#[test]
fn senseless_values_give_finite_quads() {
    let mut ui = Ui::default();
    for number in [f32::NAN, f32::INFINITY, f32::MIN, f32::MAX, 0.0] {
        let (pair, color) = (Vec2::splat(number), Vec4::splat(number));
        let odd = View {
            offset: pair,
            size: pair,
            padding: pair,
            font_size: number,
            gap: number,
            corner_radius: number,
            color,
            ..View::new(ViewKind::Panel, 1, "שלום\u{1c}a\u{2029}\0\t🐉 ".repeat(3000))
        };
        for (width, height) in [(0, 0), (640, 360)] {
            ui.update(&[View { children: vec![odd.clone()], ..odd.clone() }], width, height);
            assert!(drawn(&ui, None).quads.iter().all(|quad| quad.rect.is_finite() && quad.color.is_finite()));
        }
    }
}
