use glam::{Vec4, vec2};
use lindwurm_frame::Fill;

use super::*;

fn label(id: u64, text: &str) -> View {
    View::label(id, text, Font::Regular, 26.0)
}

fn button(id: u64, text: &str) -> View {
    View { role: Role::Button, layout: Layout { padding: vec2(28.0, 10.0), ..Layout::default() }, ..label(id, text) }
}

fn menu() -> View {
    View {
        role: Role::Backing,
        layout: Layout { padding: Vec2::splat(24.0), gap: 12.0, ..Layout::default() },
        place: Place { anchor: Anchor::Center.fraction(), ..Place::default() },
        children: vec![button(2, "Play"), button(3, "Leave the game")],
        ..label(1, "Menu")
    }
}

fn drawn(ui: &mut Ui, views: impl IntoIterator<Item = View>, screen: Vec2) -> Interface {
    let (roots, mut interface): (Vec<_>, _) =
        (views.into_iter().map(|view| Root::new(view, screen)).collect(), Interface::default());
    ui.draw(&roots, Pointer::default(), screen, &mut interface);
    interface
}

fn rect_of(ui: &Ui, id: u64) -> Vec4 {
    ui.regions().of(id).unwrap().rect
}

const SCREEN: Vec2 = vec2(1280.0, 720.0);

#[test]
fn clicks_find_the_same_views_at_any_size() {
    for height in [360, 1080] {
        let mut ui = Ui::new(&[]);
        drawn(&mut ui, [menu()], vec2(2.0, 1.0) * height as f32);
        let hit = |y| ui.regions().hit(vec2(height as f32, y as f32)).map(|region| region.id);
        let mut hits: Vec<_> = (0..height).map(hit).collect();
        hits.dedup();
        assert_eq!(hits, [None, Some(1), Some(2), Some(1), Some(3), Some(1), None]);
    }
}

#[test]
fn only_a_root_whose_shape_changed_is_laid_out_and_only_new_text_is_shaped() {
    let mut ui = Ui::new(&[]);
    drawn(&mut ui, [menu(), label(4, "1")], SCREEN);
    assert_eq!(ui.work(), Work { layouts: 2, shapings: 4 });
    let mut faded = menu();
    faded.look.transparency = 0.5;
    faded.children[0].place.offset = Vec2::ONE;
    drawn(&mut ui, [faded, label(4, "1")], SCREEN);
    assert_eq!(ui.work(), Work { layouts: 2, shapings: 4 });
    drawn(&mut ui, [menu(), label(4, "2")], SCREEN);
    assert_eq!(ui.work(), Work { layouts: 3, shapings: 5 });
}

#[test]
fn grids_shares_and_floating_views_divide_their_holder() {
    let cell = |id| View { id, layout: Layout { size: vec2(0.0, 50.0), ..Layout::default() }, ..View::default() };
    let badge = View {
        id: 9,
        layout: Layout { floating: true, share: vec2(0.25, 0.5), ..Layout::default() },
        place: Place { anchor: Vec2::ONE, offset: vec2(10.0, 0.0), ..Place::default() },
        ..View::default()
    };
    let layout = Layout { share: vec2(0.5, 0.0), columns: 2, gap: 40.0, ..Layout::default() };
    let mut ui = Ui::new(&[]);
    drawn(
        &mut ui,
        [View { id: 1, layout, children: vec![cell(2), badge, cell(3), cell(4)], ..View::default() }],
        SCREEN,
    );
    assert_eq!(rect_of(&ui, 1), vec4(0.0, 20.0, 640.0, 140.0));
    assert_eq!(rect_of(&ui, 3), vec4(340.0, 20.0, 300.0, 50.0));
    assert_eq!(rect_of(&ui, 4), vec4(0.0, 110.0, 300.0, 50.0));
    assert_eq!(rect_of(&ui, 9), vec4(470.0, 90.0, 160.0, 70.0));
}

#[test]
fn what_scrolls_is_clipped_and_follows_the_focus() {
    let layout = Layout { size: vec2(200.0, 100.0), scrolls: true, ..Layout::default() };
    let mut pane = View { id: 1, layout, children: (2..12).map(|id| button(id, "Row")).collect(), ..View::default() };
    let mut ui = Ui::new(&[]);
    drawn(&mut ui, [pane.clone()], SCREEN);
    assert!(ui.regions().hit(vec2(50.0, 130.0)).is_none());
    pane.children[9].look.focus = Some(Vec4::ONE);
    drawn(&mut ui, [pane.clone()], SCREEN);
    assert_eq!(ui.regions().hit(vec2(50.0, 110.0)).unwrap().id, 11);
    assert!(ui.scroll_to(1, 0.0));
    drawn(&mut ui, [pane], SCREEN);
    assert_eq!(ui.regions().hit(vec2(50.0, 30.0)).unwrap().id, 2);
}

#[test]
fn labels_stack_and_wrap_inside_the_screen() {
    let mut ui = Ui::new(&[]);
    let quads = drawn(&mut ui, [label(1, &"word ".repeat(60)), label(2, "x")], SCREEN / 2.0).quads;
    assert!(quads.iter().all(|quad| quad.rect.x + quad.rect.z < 640.0));
    assert!(quads[quads.len() - 1].rect.y > 50.0);
    assert!(ui.regions().hit(vec2(15.0, 15.0)).is_none());
}

#[test]
fn a_field_finds_its_bytes_in_either_direction() {
    for (text, leftmost, rightmost) in [("añb", 0, 4), ("אבג", 6, 0)] {
        let (mut ui, mut field) = (Ui::new(&[]), View { role: Role::Field, ..label(1, text) });
        field.text.one_line = true;
        field.text.edited_lines = Some(1);
        drawn(&mut ui, [field], SCREEN);
        let region = ui.regions().of(1).unwrap();
        assert_eq!((region.byte_at(Vec2::ZERO), region.byte_at(SCREEN)), (leftmost, rightmost));
    }
}

#[test]
fn a_games_font_is_used_though_its_family_is_built_in() {
    let files = [dejavu::sans_mono::bold(), b"no font"];
    let mut ui = Ui::new(&files.map(|bytes| FontFile { bytes: std::sync::Arc::new(bytes), weight: 400 }));
    let fonts = [Font::Regular, Font::Own(0), Font::Own(1)];
    drawn(&mut ui, fonts.into_iter().zip(1..).map(|(font, id)| View::label(id, "iiii", font, 26.0)), SCREEN);
    assert!(rect_of(&ui, 2).z > 2.0 * rect_of(&ui, 1).z);
    assert_eq!(rect_of(&ui, 3).z, rect_of(&ui, 1).z);
}

#[test]
fn the_atlas_grows_for_large_text() {
    let mut letters = View::label(1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ", Font::Regular, 200.0);
    letters.look.background = Vec4::W;
    let quads = drawn(&mut Ui::new(&[]), [letters], vec2(4000.0, 720.0)).quads;
    assert_eq!(quads.iter().filter(|quad| matches!(quad.fill, Fill::Glyph { .. })).count(), 26);
}

#[test]
fn lettering_has_a_line_of_64_pixels_for_each_line() {
    let mut lettering = Lettering::default();
    let typeface = Typeface { font: Font::Bold, align: Align::Center, ..Typeface::default() };
    let [color, accent, muted] = [[255; 4]; 3];
    let style = SignStyle { typeface, wraps_at: None, color, accent, muted, revealed: None };
    let mut picture_of = |text, style| lettering.picture(text, style, |_| None);
    let picture = picture_of("One\nand two", style).unwrap();
    assert!(picture.height() == 128 && picture.pixels().iter().any(|pixel| pixel[3] == 255));
    assert_eq!(picture_of("One and two", SignStyle { wraps_at: Some(150), ..style }).unwrap().height(), 192);
    assert!(picture_of("", style).is_none());
}

#[test]
fn senseless_values_give_finite_quads() {
    let mut ui = Ui::new(&[]);
    for number in [f32::NAN, f32::INFINITY, f32::MIN, f32::MAX, 0.0] {
        let (pair, color) = (Vec2::splat(number), Vec4::splat(number));
        let mut odd = View::label(1, "שלום\u{1c}a\u{2029}\0\t🐉 ".repeat(300), Font::Bold, number);
        odd.layout = Layout { size: pair, share: pair, padding: pair, gap: number, grow: number, ..odd.layout };
        odd.place = Place { offset: pair, share: pair, ..odd.place };
        odd.look =
            Look { color, background: color, corner_radius: number, elevation: number, bar: Some(pair), ..odd.look };
        for screen in [Vec2::ZERO, SCREEN / 2.0] {
            let quads = drawn(&mut ui, [View { children: vec![odd.clone()], ..odd.clone() }], screen).quads;
            assert!(quads.iter().all(|quad| quad.rect.is_finite() && quad.color.is_finite()), "{number}");
        }
    }
}
