//! The compiler by itself. Each diagnostic has an example in the repository's `tests/errors`.

use std::sync::Arc;

use lindwurm_base::{Code, Name};
use lindwurm_program::{ItemKind, Value};

use crate::Compiler;

#[test]
fn a_constant_is_worked_out_across_files() {
    let compiler = Compiler::of_texts(&[("a.wurm", "const A = B * 2"), ("b.wurm", "const B = max(3, 4)")]);
    assert!(matches!(compiler.program().item(Name::new("A")).unwrap().kind, ItemKind::Const(_, Value::Int(8))));
}

#[test]
fn a_mistake_gives_one_error_however_often_its_result_is_used() {
    let compiler = Compiler::of_texts(&[("a.wurm", "fn f() -> int { let x = missing\nreturn x + x.y * f() }")]);
    assert_eq!(compiler.diagnostics().map(|found| found.code).collect::<Vec<_>>(), [Code::UnknownName]);
}

#[test]
fn an_edit_leaves_the_other_items_of_its_file_as_they_are() {
    let mut compiler = Compiler::of_texts(&[("a.wurm", "const A = 1\nconst B = 2")]);
    let before = compiler.program().clone();
    compiler.update(vec![(Name::new("a.wurm"), Some(Arc::from("const A = 100\n\nconst B = 2")))], None);
    assert_eq!(compiler.program().differences(&before), [Name::new("A")]);
}
