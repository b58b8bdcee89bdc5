#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Error,
    Warning,
}

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

macro_rules! codes {
    ($($severity:ident { $($code:ident = $slug:literal,)* })*) => {
        /// A kind of diagnostic. Its slug is stable, and `lindwurm explain` has a page for each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code { $($($code,)*)* }

        impl Code {
            pub const ALL: &[Self] = &[$($(Self::$code,)*)*];

            pub fn slug(self) -> &'static str {
                match self { $($(Self::$code => $slug,)*)* }
            }

            pub fn severity(self) -> Severity {
                match self { $($(Self::$code => Severity::$severity,)*)* }
            }
        }
    };
}

codes! {
    Error {
        Syntax = "syntax",
        TooLarge = "too-large",
        UnreadableFile = "unreadable-file",
        NoGame = "no-game",
        UnknownClass = "unknown-class",
        UnknownField = "unknown-field",
        UnknownName = "unknown-name",
        UnknownType = "unknown-type",
        UnknownEvent = "unknown-event",
        UnknownState = "unknown-state",
        DuplicateName = "duplicate-name",
        DuplicateValue = "duplicate-value",
        BadName = "bad-name",
        BadKeyword = "bad-keyword",
        BadValue = "bad-value",
        OutOfRange = "out-of-range",
        MissingValue = "missing-value",
        Misplaced = "misplaced",
        AbstractClass = "abstract-class",
        MissingComponent = "missing-component",
        InheritanceCycle = "inheritance-cycle",
        ContainmentCycle = "containment-cycle",
        DefinitionCycle = "definition-cycle",
        BindingCycle = "binding-cycle",
        TypeMismatch = "type-mismatch",
        MaybeNone = "maybe-none",
        BadCall = "bad-call",
        BadOverride = "bad-override",
        NotAssignable = "not-assignable",
        MissingReturn = "missing-return",
        IncompleteMatch = "incomplete-match",
        SideEffect = "side-effect",
        NotConstant = "not-constant",
        BrokenRule = "broken-rule",
        MissingFile = "missing-file",
        OutsideProject = "outside-project",
        BadAsset = "bad-asset",
        BadShader = "bad-shader",
        RenderGraph = "render-graph",
        MachineOnly = "machine-only",
        BadAnimation = "bad-animation",
        BadLevel = "bad-level",
        ChunkReference = "chunk-reference",
        CannotWait = "cannot-wait",
        BadManifest = "bad-manifest",
        RunTime = "run-time",
    }
    Warning {
        Encoding = "encoding",
        PathCase = "path-case",
        HiddenName = "hidden-name",
        Unused = "unused",
        UnreachableState = "unreachable-state",
        LostWrite = "lost-write",
        NoEffect = "no-effect",
        IncompleteAsset = "incomplete-asset",
        ModConflict = "mod-conflict",
        LostInSaves = "lost-in-saves",
        MissingTranslation = "missing-translation",
        MissingGlyph = "missing-glyph",
        WrongPlaceholder = "wrong-placeholder",
        BadTag = "bad-tag",
        UnevenSheet = "uneven-sheet",
        MissingClass = "missing-class",
        MayFail = "may-fail",
    }
}

impl Code {
    pub fn from_slug(slug: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.slug() == slug)
    }
}
