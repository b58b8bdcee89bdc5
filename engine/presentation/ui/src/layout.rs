//! Gives each view its size, and its place among its neighbours: flexbox and grids, by taffy.

use glam::{Vec2, vec2};
use taffy::style_helpers::{auto, evenly_sized_tracks, length, line, percent};
use taffy::{
    AlignContent, AvailableSpace, Dimension, Display, FlexDirection, FlexWrap, Line, NodeId, Overflow, Point, Rect,
    Size, Style, TaffyResult, TaffyTree,
};

use crate::text::{Lines, Scaled, Texts};
use crate::view::{Scale, pixels};
use crate::{Align, AlignItems, Direction, Justify, TextPlace, View};

/// Deeper views are left out.
const MAX_DEPTH: usize = 32;
const MAX_COLUMNS: u16 = 256;

/// A view in pixels. It has a node for each of the view's children.
#[derive(Default)]
pub(crate) struct Node {
    /// In its holder, before any offset.
    pub position: Vec2,
    pub size: Vec2,
    /// Which is more than its own if it scrolls.
    pub content_height: f32,
    pub text: Option<Lines>,
    pub children: Vec<Node>,
}

/// Lays out a view that nothing lines up, for a holder of this size with so much `room` in it.
pub(crate) fn arrange(view: &View, holder: Vec2, room: Vec2, scale: Scale, texts: &mut Texts) -> Node {
    Tree { taffy: TaffyTree::new(), scale, texts }.arrange(view, holder, room, 0).unwrap_or_default()
}

struct Tree<'a> {
    taffy: TaffyTree<Scaled>,
    scale: Scale,
    texts: &'a mut Texts,
}

fn is_row(view: &View) -> bool {
    view.layout.direction == Direction::Row && view.layout.columns == 0
}

fn lined_up(view: &View, depth: usize) -> impl Iterator<Item = &View> {
    view.children.iter().filter(move |child| !child.layout.floating && depth < MAX_DEPTH)
}

impl Tree<'_> {
    fn arrange(&mut self, view: &View, holder: Vec2, room: Vec2, depth: usize) -> TaffyResult<Node> {
        let (mut style, share) = (self.style(view, None), view.layout.share);
        style.max_size =
            Size { width: length(room.x), height: if view.layout.scrolls { length(room.y) } else { auto() } };
        if share.x > 0.0 {
            style.size.width = length(pixels(share.x * holder.x));
            style.max_size.width = auto();
        }
        if share.y > 0.0 {
            style.size.height = length(pixels(share.y * holder.y));
            style.max_size.height = auto();
        }
        let root = self.add(view, style, depth)?;
        let space = Size { width: AvailableSpace::Definite(room.x), height: AvailableSpace::MaxContent };
        let texts = &mut *self.texts;
        self.taffy.compute_layout_with_measure(root, space, |input, _, text, style| {
            let measure = |known: Size<Option<f32>>, space: Size<AvailableSpace>| {
                let width = known.width.or(space.width.into_option());
                let extent = text.map_or(Vec2::ZERO, |text| texts.measure(text, width));
                Size { width: extent.x, height: extent.y }
            };
            taffy::compute_leaf_layout(input, style, |_, _| 0.0, measure)
        })?;
        self.collect(view, root, depth)
    }

    fn style(&self, view: &View, holder: Option<&View>) -> Style {
        let (layout, scale) = (view.layout, self.scale);
        let (size, padding) =
            (layout.size.map(|side| scale.length(side)), layout.padding.map(|side| scale.length(side)));
        let side = |share: f32, fixed: f32| -> Dimension {
            match () {
                () if share > 0.0 => percent(share.min(100.0)),
                () if fixed > 0.0 => length(fixed),
                () => auto(),
            }
        };
        let in_row = holder.is_some_and(is_row);
        // A view too narrow to be stretched stands where its holder's text does.
        let like_text = holder.filter(|holder| {
            !in_row && holder.layout.columns == 0 && holder.layout.align_items == AlignItems::Auto && size.x > 0.0
        });
        let overflow = if layout.scrolls { Overflow::Hidden } else { Overflow::Visible };

        Style {
            display: if layout.columns > 0 { Display::Grid } else { Display::Flex },
            grid_template_columns: match layout.columns {
                0 => Vec::new(),
                columns => evenly_sized_tracks(columns.min(MAX_COLUMNS)),
            },
            flex_direction: if is_row(view) { FlexDirection::Row } else { FlexDirection::Column },
            flex_wrap: if layout.wraps { FlexWrap::Wrap } else { FlexWrap::NoWrap },
            align_content: if layout.wraps { AlignContent::START } else { Style::<String>::default().align_content },
            flex_grow: if layout.grow > 0.0 { layout.grow.min(1e6) } else { 0.0 },
            flex_shrink: if in_row || layout.scrolls { 1.0 } else { 0.0 },
            align_items: match layout.align_items {
                AlignItems::Auto if is_row(view) => taffy::AlignItems::CENTER,
                AlignItems::Auto | AlignItems::Stretch => taffy::AlignItems::STRETCH,
                AlignItems::Start => taffy::AlignItems::START,
                AlignItems::Center => taffy::AlignItems::CENTER,
                AlignItems::End => taffy::AlignItems::END,
            },
            align_self: like_text.map(|holder| match holder.text.typeface.align {
                Align::Left => taffy::AlignItems::START,
                Align::Center => taffy::AlignItems::CENTER,
                Align::Right => taffy::AlignItems::END,
            }),
            justify_content: match layout.justify {
                Justify::Start if !view.children.is_empty() => AlignContent::START,
                Justify::Start | Justify::Center => AlignContent::CENTER,
                Justify::End => AlignContent::END,
                Justify::Spread => AlignContent::SPACE_BETWEEN,
            },
            overflow: Point { x: overflow, y: overflow },
            size: Size {
                width: side(layout.share.x, size.x),
                height: side(layout.share.y, if layout.scrolls { size.y } else { 0.0 }),
            },
            min_size: Size { width: length(size.x), height: length(size.y) },
            padding: Rect {
                left: length(padding.x),
                right: length(padding.x),
                top: length(padding.y),
                bottom: length(padding.y),
            },
            gap: length(scale.length(layout.gap)),
            ..Style::default()
        }
    }

    fn add(&mut self, view: &View, style: Style, depth: usize) -> TaffyResult<NodeId> {
        let mut children = Vec::new();
        for child in lined_up(view, depth) {
            children.push(self.add(child, self.style(child, Some(view)), depth + 1)?);
        }
        if let Some(text) = Scaled::of(&view.text, self.scale) {
            let style = Style {
                min_size: Size { width: length(0.0), height: auto() },
                flex_grow: if is_row(view) { 1.0 } else { 0.0 },
                flex_shrink: if is_row(view) { 1.0 } else { 0.0 },
                grid_column: Line { start: line(1), end: line(-1) },
                ..Style::default()
            };
            let at = if view.text.place == TextPlace::Last { children.len() } else { 0 };
            children.insert(at, self.taffy.new_leaf_with_context(style, text)?);
        }
        self.taffy.new_with_children(style, &children)
    }

    fn rectangle(&self, id: NodeId) -> TaffyResult<(Vec2, Vec2)> {
        self.taffy.layout(id).map(|at| (vec2(at.location.x, at.location.y), vec2(at.size.width, at.size.height)))
    }

    fn collect(&mut self, view: &View, id: NodeId, depth: usize) -> TaffyResult<Node> {
        let ((position, size), mut others) = (self.rectangle(id)?, Vec::new());
        let mut node = Node { position, size, ..Node::default() };
        for inner in self.taffy.children(id)? {
            let (position, size) = self.rectangle(inner)?;
            node.content_height = node.content_height.max(position.y + size.y);
            match self.taffy.get_node_context(inner) {
                Some(text) => node.text = Some(self.texts.lines(text, position, size)),
                None => others.push(inner),
            }
        }
        node.content_height += self.scale.length(view.layout.padding.y);
        let mut others = others.into_iter();
        for child in view.children.iter().filter(|_| depth < MAX_DEPTH) {
            node.children.push(match (!child.layout.floating).then(|| others.next()).flatten() {
                Some(inner) => self.collect(child, inner, depth + 1)?,
                None => self.arrange(child, size, size.max(Vec2::splat(self.scale.length(960.0))), depth + 1)?,
            });
        }
        Ok(node)
    }
}
