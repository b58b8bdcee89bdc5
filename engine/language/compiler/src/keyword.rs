//! A keyword's arguments, which KDL mostly gives by position and XLML by name.

use lindwurm_base::words::{one_of, same_word, shortened};
use lindwurm_base::{Code, Span};
use lindwurm_syntax::{Dialect, Node, Reading, Scalar, Text};

use crate::context::Context;
use crate::editor::Wanted;

/// The keywords that give a class or object fields or code of its own.
pub(crate) const IN_CLASS: [&str; 12] =
    ["field", "on", "every", "after", "bind", "link", "state", "goto", "script", "rule", "requires", "remove"];
/// What a class or object says of itself.
pub(crate) const ATTRIBUTES: [&str; 5] = ["id", "was", "doc", "extends", "abstract"];
pub(crate) const SCHEMA_ONLY: [&str; 3] = ["alias", "holds", "inert"];

/// The words that no field may have as its name.
pub fn reserved_in_markup() -> impl Iterator<Item = &'static str> {
    IN_CLASS.into_iter().filter(|&word| word != "link").chain(ATTRIBUTES).chain(["object"])
}

/// Which of these keywords the node is.
pub(crate) fn which<'k>(node: Node, keywords: &[&'k str]) -> Option<&'k str> {
    let name = node.name().text();
    keywords
        .iter()
        .copied()
        .find(|keyword| same_word(name, keyword))
        .filter(|&keyword| !node.is_object() && (keyword != "link" || is_link(node)))
}

/// `link` is too good a name for a field to reserve, so it is the keyword only with a field and a place.
fn is_link(node: Node) -> bool {
    let has_two_words = node.arguments().len() == 2 && node.arguments().all(|word| word.as_number().is_none());
    // Another program's file holds no code.
    !matches!(node.name().form(), lindwurm_syntax::Form::Typed(_))
        && (has_two_words || node.children().any(|child| child.is("to")))
}

pub(crate) fn children_called<'t>(node: Node<'t>, keyword: &'static str) -> impl Iterator<Item = Node<'t>> {
    node.children().filter(move |child| child.is(keyword) && !child.is_object())
}

pub(crate) fn first_argument<'t>(node: Node<'t>, parameter: &'static str) -> Option<Scalar<'t>> {
    node.arguments().next().or_else(|| children_called(node, parameter).next()?.arguments().next())
}

pub(crate) fn name_of(node: Node) -> Option<Scalar> {
    first_argument(node, "name")
}

pub(crate) fn code_of(node: Node) -> Option<Scalar> {
    first_argument(node, "do").filter(|_| node.arguments().len() + node.children().count() == 1)
}

/// A value as written: the words on its line, and the children in its block.
#[derive(Clone)]
pub(crate) struct Given<'t> {
    pub arguments: Vec<Scalar<'t>>,
    /// The node that it is the value of, unless it was given by position.
    pub node: Option<Node<'t>>,
}

impl<'t> Given<'t> {
    pub fn of(node: Node<'t>) -> Self {
        Self { arguments: node.arguments().collect(), node: Some(node) }
    }

    pub fn single(scalar: Scalar<'t>) -> Self {
        Self { arguments: vec![scalar], node: None }
    }

    pub fn children(&self) -> impl Iterator<Item = Node<'t>> + use<'t> {
        self.node.into_iter().flat_map(Node::children)
    }

    pub fn span(&self) -> Span {
        let of_arguments = self.arguments.iter().map(|argument| argument.span()).reduce(Span::to);
        of_arguments.or(self.node.map(|node| node.name().span())).unwrap_or_default()
    }

    /// All its words as one text, since KDL cuts `map<string, int>` in two.
    pub fn joined(&self) -> Text {
        Text::joined(self.arguments.iter().map(|argument| argument.code()))
    }
}

pub(crate) struct Keyword<'t> {
    pub node: Node<'t>,
    given: Vec<(&'static str, Given<'t>)>,
    /// The children that are not among its arguments.
    pub others: Vec<Node<'t>>,
}

impl<'t> Keyword<'t> {
    /// The last of `positional` takes all further words. `None` if the node has a syntax error.
    pub fn read_open(
        cx: &mut Context,
        node: Node<'t>,
        positional: &[&'static str],
        named: &[&'static str],
    ) -> Option<Self> {
        if node.is_broken() {
            cx.tainted = true;
            return None;
        }
        cx.move_to(node.name().span());
        cx.mention_keyword(node.name().span(), node.name().text());
        let mut keyword = Self { node, given: Vec::new(), others: Vec::new() };
        for (number, argument) in node.arguments().enumerate() {
            match (positional.get(number), keyword.given.last_mut()) {
                (Some(name), _) => keyword.given.push((name, Given::single(argument))),
                (None, Some((_, last))) => last.arguments.push(argument),
                (None, None) => {
                    cx.report(
                        Code::BadKeyword,
                        argument.span(),
                        format!("`{}` takes no value here", node.name().text()),
                    );
                    break;
                }
            }
        }
        for child in node.children() {
            // Once given by position, a name is free to be a field's: a class may have a field `name`.
            let free = &positional[node.arguments().len().min(positional.len())..];
            cx.want(child.name().text(), || {
                let by_position = if node.dialect() == Dialect::Xlml { free } else { &[] };
                let names = by_position.iter().chain(named).copied();
                let fits = child.is_property() || !node.is("class") || node.dialect() == Dialect::Xlml;
                let is_open = |name: &&str| fits && node.children().all(|other| !other.is(name));
                Wanted::Arguments(names.filter(is_open).collect(), child.is_property())
            });
            match which(child, free).or_else(|| which(child, named)) {
                Some(name) if keyword.get(name).is_some() => {
                    cx.report(Code::DuplicateValue, child.name().span(), format!("`{name}` is given twice"));
                }
                Some(name) => {
                    cx.mention_keyword(child.name().span(), name);
                    keyword.given.push((name, Given::of(child)));
                }
                None => keyword.others.push(child),
            }
        }
        Some(keyword)
    }

    /// For a keyword that has no children but its arguments.
    pub fn read(cx: &mut Context, node: Node<'t>, positional: &[&'static str], named: &[&'static str]) -> Option<Self> {
        let keyword = Self::read_open(cx, node, positional, named)?;
        for other in &keyword.others {
            let (written, known) = (other.name().text(), positional.iter().chain(named).copied());
            let error = cx.report(
                Code::BadKeyword,
                other.name().span(),
                format!("`{}` takes no `{}`", node.name().text(), shortened(written)),
            );
            if !error.suggest(written, known.clone()) {
                error.help(format!("it takes {}", one_of(known)));
            }
        }
        Some(keyword)
    }

    /// In `field at vec3 default=1 2 3` KDL gives the property one value, and the node the others.
    pub fn continue_default(&mut self) {
        let find = |name| self.given.iter().position(|(given, _)| *given == name);
        if let Some((ty, default)) = find("type").zip(find("default")) {
            let words = &mut self.given[ty].1.arguments;
            let mut depths = words.iter().scan(0, |open, word| {
                *open += word.text().matches('<').count() as isize
                    - word.text().replace("->", "").matches('>').count() as isize;
                Some(*open)
            });
            let more = depths.position(|open| open == 0).map(|last| words.split_off(last + 1));
            self.given[default].1.arguments.extend(more.unwrap_or_default());
        }
    }

    pub fn get(&self, name: &str) -> Option<&Given<'t>> {
        self.given.iter().find(|(given, _)| *given == name).map(|(_, given)| given)
    }

    /// An argument that must be there; `example` shows the keyword well written.
    pub fn need(&self, cx: &mut Context, name: &str, example: &str) -> Option<&Given<'t>> {
        let given = self.get(name).filter(|given| !given.arguments.is_empty());
        if given.is_none() {
            let what = if matches!(name, "do" | "to" | "holds") { "code" } else { name };
            let message = format!("this `{}` lacks its {what}", self.node.name().text());
            let misspelt =
                self.others.iter().any(|other| lindwurm_base::words::nearest(other.name().text(), [name]).is_some());
            cx.report_unless(misspelt, Code::BadKeyword, self.node.head_span(), message).help(
                match self.node.dialect() {
                    Dialect::Kdl => format!("write it as in `{example}`"),
                    Dialect::Xlml => format!("add the parameter `{}{} …`", name[..1].to_uppercase(), &name[1..]),
                },
            );
        }
        given
    }

    pub fn need_one(&self, cx: &mut Context, name: &str, example: &str) -> Option<Scalar<'t>> {
        self.need(cx, name, example)?;
        self.one(cx, name)
    }

    /// An argument of one word or string, if it is there.
    pub fn one(&self, cx: &mut Context, name: &str) -> Option<Scalar<'t>> {
        let given = self.get(name)?;
        if given.node.is_some_and(Node::is_broken) {
            cx.tainted = true;
            return None;
        }
        if let [only] = given.arguments[..] {
            return Some(only);
        }
        let what = if name == "do" { "the code".to_owned() } else { format!("`{name}`") };
        cx.report(Code::BadKeyword, given.span(), format!("{what} must be one word or string")).help(
            if self.node.is("on") {
                "put code in quotes, and name a filter's parameter, as in `on press action=fire \"…\"`"
            } else {
                "put code and text with spaces in quotes"
            },
        );
        None
    }

    pub fn text(&self, cx: &mut Context, name: &str) -> Option<&'t str> {
        let scalar = self.one(cx, name)?;
        cx.read_as(scalar, Reading::Text);
        Some(scalar.text())
    }

    pub fn code(&self, cx: &mut Context, name: &str, example: &str) -> Option<Text> {
        let scalar = self.need_one(cx, name, example)?;
        cx.read_as(scalar, Reading::Code);
        Some(scalar.code())
    }

    pub fn flag(&self, cx: &mut Context, name: &str) -> bool {
        self.get(name).is_some_and(|given| crate::lower::read_bool(cx, given, name).unwrap_or(false))
    }

    pub fn number(&self, cx: &mut Context, name: &str) -> Option<f64> {
        let scalar = self.one(cx, name)?;
        crate::lower::read_float(cx, scalar, name)
    }
}
