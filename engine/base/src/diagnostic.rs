use crate::{Code, Place, Severity, Span};

/// One mistake, with where it is and the way out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub message: String,
    pub place: Place,
    /// Said under the marked text.
    pub note: Option<String>,
    /// Other places that are part of the cause.
    pub labels: Vec<Label>,
    pub help: Option<String>,
    /// Edits, counted from the same anchor as `place`, that certainly mend the mistake.
    pub fix: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub place: Place,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Diagnostic {
    pub fn new(code: Code, place: Place, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), place, note: None, labels: Vec::new(), help: None, fix: Vec::new() }
    }

    pub fn is_error(&self) -> bool {
        self.code.severity() == Severity::Error
    }

    pub fn note(&mut self, text: impl Into<String>) -> &mut Self {
        self.note = Some(text.into());
        self
    }

    pub fn label(&mut self, place: Place, text: impl Into<String>) -> &mut Self {
        self.labels.push(Label { place, text: text.into() });
        self
    }

    pub fn help(&mut self, text: impl Into<String>) -> &mut Self {
        self.help = Some(text.into());
        self
    }

    pub fn edit(&mut self, span: Span, text: impl Into<String>) -> &mut Self {
        self.fix.push(Edit { span, text: text.into() });
        self
    }

    /// Says what to write in place of the marked text, and offers that as the fix.
    pub fn rewrite(&mut self, text: impl Into<String>) -> &mut Self {
        let (text, span) = (text.into(), self.place.span);
        self.help(format!("write `{}`", text.trim())).edit(span, text)
    }

    /// Adds "did you mean" if one of `known` is near `written`, the marked text. Says whether one was.
    pub fn suggest<'a>(&mut self, written: &str, known: impl IntoIterator<Item = &'a str>) -> bool {
        let Some(guess) = crate::words::nearest(written, known) else { return false };
        self.help(format!("did you mean `{}`?", guess.word));
        if guess.certain && self.place.span.range().len() == written.len() {
            self.edit(self.place.span, guess.word);
        }
        true
    }

    /// As [`Self::suggest`], but lists the choices when none is near.
    pub fn suggest_or_list<'a>(&mut self, written: &str, known: impl IntoIterator<Item = &'a str>) -> &mut Self {
        let known: Vec<_> = known.into_iter().collect();
        if !self.suggest(written, known.iter().copied()) && !known.is_empty() {
            self.help(format!("expected {}", crate::words::one_of(known)));
        }
        self
    }
}
