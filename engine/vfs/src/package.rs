//! A `manifest.kdl`: what a folder is, and which libraries and mods it needs.

use lindwurm_base::words::{is_identifier, shortened};
use lindwurm_base::{Anchor, Code, Diagnostic, Name, Span};
use lindwurm_syntax::{Dialect, Node, Scalar};
use semver::{Version, VersionReq};

use crate::{Encoding, MAX_TEXT_BYTES, Vfs};

pub const MANIFESTS: [&str; 2] = ["manifest.kdl", "manifest.xlml"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    /// It does not say, as a game does not.
    #[default]
    Unnamed,
    Library,
    Mod,
}

/// A library or a mod that a manifest names.
#[derive(Clone, Debug)]
pub(crate) struct Need {
    pub name: String,
    pub path: String,
    pub versions: VersionReq,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Package {
    pub role: Role,
    pub name: String,
    pub title: String,
    pub doc: String,
    pub version: Option<Version>,
    pub(crate) file: &'static str,
    pub(crate) span: Span,
    pub(crate) libraries: Vec<Need>,
    pub(crate) needs: Vec<Need>,
    pub(crate) after: Vec<Need>,
    pub(crate) before: Vec<Need>,
    /// They count from no file yet.
    pub(crate) problems: Vec<Diagnostic>,
}

pub(crate) fn problem(span: Span, message: String) -> Diagnostic {
    Diagnostic::new(Code::BadManifest, Anchor::Nowhere.at(span), message)
}

pub(crate) fn in_file(mut problem: Diagnostic, file: &str) -> Diagnostic {
    problem.place.anchor = Anchor::File(Name::new(file));
    problem
}

impl Need {
    /// Why a package will not do, if it will not.
    pub fn refuses(&self, found: &Package) -> Option<Diagnostic> {
        let has = match &found.version {
            Some(version) if self.versions.matches(version) => return None,
            _ if self.versions == VersionReq::STAR => return None,
            Some(version) => format!("is version {version}"),
            None => "states no version".to_owned(),
        };
        Some(problem(self.span, format!("this needs `{}` in version {}, and it {has}", self.name, self.versions)))
    }
}

impl Package {
    /// The default if there is no manifest. The compiler reports one that cannot be read or parsed.
    pub fn of(files: &dyn Vfs) -> Self {
        let Some((file, bytes)) =
            MANIFESTS.into_iter().find_map(|file| Some((file, files.read(file, MAX_TEXT_BYTES).ok()?)))
        else {
            return Self::default();
        };
        let dialect = if file == MANIFESTS[0] { Dialect::Kdl } else { Dialect::Xlml };
        let mut package = Self { file, ..Self::default() };
        for item in lindwurm_syntax::parse(dialect, &Encoding::decode(&bytes).0, Anchor::Nowhere).items {
            let (mut reader, node) = (Reader { package: &mut package, offset: item.offset }, item.tree.root());
            match [("library", Role::Library), ("mod", Role::Mod)].into_iter().find(|(word, _)| node.is(word)) {
                _ if node.is_broken() || node.is_object() => {}
                Some((_, role)) => reader.identity(node, role),
                None if node.is("use") => {
                    let library = reader.need(node, 2, "use cards \"../libraries/cards\"");
                    package.libraries.extend(library);
                }
                None => {}
            }
        }
        package
    }
}

struct Reader<'p> {
    package: &'p mut Package,
    offset: u32,
}

impl Reader<'_> {
    fn report(&mut self, span: Span, message: String) -> &mut Diagnostic {
        self.package.problems.push_mut(problem(span.moved(self.offset), message))
    }

    fn name(&mut self, written: Scalar) -> Option<String> {
        let text = written.text();
        if is_identifier(text) && text.starts_with(char::is_lowercase) && !lindwurm_syntax::script::is_reserved(text) {
            return Some(text.to_owned());
        }
        self.report(written.span(), format!("`{}` cannot be the name of a library or a mod", shortened(text))).help(
            "it is written before `::` in code, so it starts with a small letter and has only letters, digits and `_`",
        );
        None
    }

    fn text<'t>(&mut self, node: Node<'t>) -> Option<Scalar<'t>> {
        if node.arguments().len() != 1 {
            self.report(node.head_span(), format!("`{}` takes one string", node.name().text()));
        }
        node.arguments().next()
    }

    fn identity(&mut self, node: Node, role: Role) {
        if self.package.role != Role::Unnamed {
            self.report(node.head_span(), format!("this folder is `{}` already", self.package.name));
            return;
        }
        let Some(name) = self.text(node).and_then(|name| self.name(name)) else { return };
        (self.package.role, self.package.name, self.package.span) = (role, name, node.head_span().moved(self.offset));
        let known = &["version", "title", "doc", "needs", "after", "before"][..if role == Role::Mod { 6 } else { 3 }];
        for child in node.children() {
            match known.iter().copied().find(|word| child.is(word)) {
                Some("version") => self.package.version = self.text(child).and_then(|written| self.version(written)),
                Some("title") => self.package.title = self.text(child).map_or("", Scalar::text).to_owned(),
                Some("doc") => self.package.doc = self.text(child).map_or("", Scalar::text).to_owned(),
                Some(word) => {
                    let need = self.need(child, 1, &format!("{word} other_mod"));
                    match word {
                        "needs" => self.package.needs.extend(need),
                        "after" => self.package.after.extend(need),
                        _ => self.package.before.extend(need),
                    }
                }
                None => {
                    let written = child.name();
                    self.report(
                        written.span(),
                        format!("a {} has no `{}`", node.name().text(), shortened(written.text())),
                    )
                    .suggest_or_list(written.text(), known.iter().copied());
                }
            }
        }
    }

    fn version(&mut self, written: Scalar) -> Option<Version> {
        let mut endings = ["", ".0", ".0.0"].into_iter();
        let version = endings.find_map(|ending| Version::parse(&format!("{}{ending}", written.text())).ok());
        if version.is_none() {
            self.report(written.span(), format!("`{}` is no version", shortened(written.text())))
                .help("write it as in \"1.2.0\"");
        }
        version
    }

    /// A name, with `count` 2 a path too, and perhaps a `version=`.
    fn need(&mut self, node: Node, count: usize, example: &str) -> Option<Need> {
        let arguments: Vec<_> = node.arguments().collect();
        let takes_version = node.is("use") || node.is("needs");
        if arguments.len() != count || node.children().any(|child| !(child.is("version") && takes_version)) {
            let version = if takes_version { ", and perhaps add `version=\"1.2\"`" } else { "" };
            self.report(node.head_span(), format!("`{}` is not written like this", node.name().text()))
                .help(format!("write it as in `{example}`{version}"));
            return None;
        }
        let versions = match node.children().next().and_then(|child| self.text(child)) {
            None => VersionReq::STAR,
            Some(written) => VersionReq::parse(written.text())
                .map_err(|why| {
                    self.report(written.span(), format!("this names no versions: {why}"))
                        .help("\"1.2\" takes 1.2 and all later 1.x; there are also \"=1.2.3\" and \">=1, <3\"");
                })
                .ok()?,
        };
        let path = arguments.get(1).map_or("", |path| path.text()).replace('\\', "/");
        Some(Need { name: self.name(arguments[0])?, path, versions, span: node.head_span().moved(self.offset) })
    }
}
