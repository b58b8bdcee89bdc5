//! Reads `was=`, which lists former names, the latest first.

use lindwurm_base::words::snake_case;
use lindwurm_base::{Code, Name, Span};
use lindwurm_program::migration::FormerNames;
use lindwurm_syntax::script::ast;
use lindwurm_syntax::{Node, Reading};

use crate::context::Context;
use crate::keyword::children_called;

/// One string may hold several names, since a KDL property has only one value.
pub(crate) fn words<'t>(node: Node<'t>) -> impl Iterator<Item = (&'t str, lindwurm_syntax::Scalar<'t>)> {
    let arguments = children_called(node, "was").flat_map(Node::arguments);
    arguments.flat_map(|argument| {
        argument.text().split([' ', ',']).filter(|word| !word.is_empty()).map(move |word| (word, argument))
    })
}

fn written<'t>(cx: &mut Context, node: Node<'t>) -> Vec<(&'t str, Span)> {
    for argument in children_called(node, "was").flat_map(Node::arguments) {
        cx.read_as(argument, Reading::Text);
    }
    words(node).map(|(word, argument)| (word, argument.span())).collect()
}

/// Of a class or an object, whose names are spelt exactly.
pub(crate) fn former_names(cx: &mut Context, node: Node) -> FormerNames {
    written(cx, node).into_iter().map(|(name, _)| Name::new(name)).collect()
}

/// Of a field, a state or an enum's word, which match in any letter case.
pub(crate) fn former_words(cx: &mut Context, node: Node) -> Vec<(Name, Span)> {
    written(cx, node).into_iter().map(|(word, span)| (Name::new(&snake_case(word)), span)).collect()
}

/// Refuses a former name that is in use, since stored values would then have two places to go. Says whether it is free.
pub(crate) fn check_free(cx: &mut Context, former: Name, span: Span, mut in_use: impl Iterator<Item = Name>) -> bool {
    let is_taken = in_use.any(|name| name == former);
    if is_taken {
        cx.report(Code::DuplicateName, span, format!("`{former}` is in use here, so it cannot be a former name too"))
            .help("old saves could not tell the two apart; give the other one a new name");
    }
    !is_taken
}

pub(crate) fn of_function(item: &ast::Item) -> FormerNames {
    let ast::ItemKind::Function(function) = &item.kind else { return FormerNames::default() };
    function.was.iter().map(|former| former.name).collect()
}
