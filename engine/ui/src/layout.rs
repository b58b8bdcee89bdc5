//! Gives each view its rectangle: flexbox inside a panel, and anchors on the screen.

use glam::{Vec2, vec2};
use taffy::style_helpers::{auto, length};
use taffy::{
    AlignItems, AvailableSpace, FlexDirection, JustifyContent, NodeId, Rect, Size, Style, TaffyResult, TaffyTree,
};

use crate::text::{self, Text, Texts};
use crate::view::Scale;
use crate::{Anchor, Direction, REFERENCE_HEIGHT, View};

/// Kept free along the screen's edges.
const MARGIN: f32 = 20.0;
/// Between the views that stack at one anchor.
const STACK_GAP: f32 = 6.0;
/// Deeper views are left out.
const MAX_DEPTH: usize = 32;

pub(crate) struct Placed<'a> {
    pub view: &'a View,
    pub part: Part,
    pub position: Vec2,
    pub size: Vec2,
}

pub(crate) enum Part {
    Box,
    /// `backed` says whether the view or one around it has a background.
    Text {
        text: Text,
        backed: bool,
    },
}

/// Boxes and texts in pixels, back to front.
pub(crate) fn place<'a>(views: &'a [View], screen: Vec2, texts: &mut Texts) -> Vec<Placed<'a>> {
    let scale = Scale(screen.y / REFERENCE_HEIGHT);
    let (margin, gap) = (scale.length(MARGIN), scale.length(STACK_GAP));
    let room = (screen - 2.0 * margin).max(Vec2::ONE);
    let trees: Vec<_> = views.iter().filter_map(|view| arrange(view, room.x, scale, texts).ok()).collect();

    let stacks = |view: &View| view.offset == Vec2::ZERO && view.size == Vec2::ZERO;
    let mut heights = vec![-gap; Anchor::ALL.len()];
    for root in trees.iter().map(|tree| &tree[0]).filter(|root| stacks(root.view)) {
        heights[root.view.anchor as usize] += root.size.y + gap;
    }
    let mut filled = vec![0.0; Anchor::ALL.len()];
    let mut placed = Vec::new();
    for tree in trees {
        let Placed { view, size, .. } = tree[0];
        let (anchor, fraction) = (view.anchor as usize, view.anchor.fraction());
        let (extent, below) = if stacks(view) { (vec2(size.x, heights[anchor]), filled[anchor]) } else { (size, 0.0) };
        filled[anchor] += if stacks(view) { size.y + gap } else { 0.0 };
        let inwards = Vec2::select(fraction.cmpeq(Vec2::ONE), Vec2::NEG_ONE, Vec2::ONE);
        let offset = view.offset.map(|length| scale.signed(length)) * inwards;
        let origin = (margin + (room - extent) * fraction + vec2(0.0, below) + offset).round();
        placed.extend(tree.into_iter().map(|part| Placed { position: part.position + origin, ..part }));
    }
    placed
}

/// One top-level view and all that it holds, counted from its own corner.
fn arrange<'a>(view: &'a View, width: f32, scale: Scale, texts: &mut Texts) -> TaffyResult<Vec<Placed<'a>>> {
    let mut tree = Tree { taffy: TaffyTree::new(), scale };
    let root = tree.add(view, 0, width)?;
    let space = Size { width: AvailableSpace::Definite(width), height: AvailableSpace::MaxContent };
    tree.taffy.compute_layout_with_measure(root, space, |input, _, text, style| {
        let measure = |known: Size<Option<f32>>, space: Size<AvailableSpace>| {
            let width = known.width.or(space.width.into_option());
            let extent = text.map_or(Vec2::ZERO, |text| text::extent(texts.wrapped(text, width).0));
            Size { width: extent.x, height: extent.y }
        };
        taffy::compute_leaf_layout(input, style, |_, _| 0.0, measure)
    })?;
    let mut placed = Vec::new();
    tree.collect(view, root, Vec2::ZERO, false, &mut placed)?;
    Ok(placed)
}

struct Tree {
    taffy: TaffyTree<Text>,
    scale: Scale,
}

impl Tree {
    fn add(&mut self, view: &View, depth: usize, max_width: f32) -> TaffyResult<NodeId> {
        let scale = self.scale;
        let mut children = Vec::new();
        if let Some(text) = Text::of(view, scale) {
            let style = Style { min_size: Size { width: length(0.0), height: auto() }, ..Style::default() };
            children.push(self.taffy.new_leaf_with_context(style, text)?);
        }
        for child in view.children.iter().filter(|_| depth < MAX_DEPTH) {
            children.push(self.add(child, depth + 1, max_width)?);
        }
        let (size, padding) = (view.size.map(|side| scale.length(side)), view.padding.map(|side| scale.length(side)));
        let is_row = view.direction == Direction::Row;
        let style = Style {
            flex_direction: if is_row { FlexDirection::Row } else { FlexDirection::Column },
            align_items: if is_row { AlignItems::CENTER } else { AlignItems::STRETCH },
            justify_content: if view.children.is_empty() { JustifyContent::CENTER } else { JustifyContent::START },
            size: Size { width: if size.x > 0.0 { length(size.x) } else { auto() }, height: auto() },
            min_size: Size { width: length(size.x), height: length(size.y) },
            max_size: Size { width: length(max_width), height: auto() },
            padding: Rect {
                left: length(padding.x),
                right: length(padding.x),
                top: length(padding.y),
                bottom: length(padding.y),
            },
            gap: length(scale.length(view.gap)),
            ..Style::default()
        };
        self.taffy.new_with_children(style, &children)
    }

    fn collect<'a>(
        &self,
        view: &'a View,
        node: NodeId,
        origin: Vec2,
        backed: bool,
        placed: &mut Vec<Placed<'a>>,
    ) -> TaffyResult<()> {
        let rectangle = |node| {
            self.taffy.layout(node).map(|at| (vec2(at.location.x, at.location.y), vec2(at.size.width, at.size.height)))
        };
        let (location, size) = rectangle(node)?;
        let (position, backed) = (origin + location, backed || view.background.w >= 0.5);
        placed.push(Placed { view, part: Part::Box, position, size });
        let mut children = view.children.iter();
        for node in self.taffy.children(node)? {
            if let Some(text) = self.taffy.get_node_context(node) {
                let (location, size) = rectangle(node)?;
                let part = Part::Text { text: text.clone(), backed };
                placed.push(Placed { view, part, position: position + location, size });
            } else if let Some(child) = children.next() {
                let offset = child.offset.map(|length| self.scale.signed(length));
                self.collect(child, node, position + offset, backed, placed)?;
            }
        }
        Ok(())
    }
}
