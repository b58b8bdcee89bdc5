//! Holds the schema and the engine together, both ways.

use std::collections::BTreeSet;
use std::path::Path;

use lindwurm_program::{Callee, ItemKind, Storage};

use crate::harness::{MINIMAL_GAME, compile, in_repository};

#[test]
fn every_native_function_is_both_declared_and_supplied() {
    let driver = compile([("game.kdl", MINIMAL_GAME)]);
    assert_eq!(driver.reports(), []);
    let mut declared = BTreeSet::new();
    for item in driver.build().unwrap().program.items() {
        let functions = if let ItemKind::Function(overloads) = &item.kind { &overloads[..] } else { &[] };
        let methods = item.classes.iter().flat_map(|class| &class.behaviour.methods).map(|method| &method.callee);
        for callee in functions.iter().map(|(_, callee, _)| callee).chain(methods) {
            declared.extend(if let Callee::Native { key, .. } = callee { Some(key.to_string()) } else { None });
        }
        for field in
            item.classes.iter().flat_map(|class| &class.fields).filter(|field| field.storage == Storage::Computed)
        {
            declared.insert(format!("{}.{}", item.name, field.key));
            declared.extend((!field.read_only).then(|| format!("{}.{}=", item.name, field.key)));
        }
    }
    // The checker makes these, and all whose key starts with `#`, by itself.
    for own in ["spawn(class)", "until(bool)", "first_of(T)", "all_of(T)"] {
        assert!(declared.remove(own));
    }
    let supplied = lindwurm_runtime::native_keys().chain(lindwurm_vm::library_keys()).map(|key| key.to_string());
    assert_eq!(supplied.filter(|key| !key.starts_with('#')).collect::<BTreeSet<_>>(), declared);
}

fn sources(folder: &Path) -> String {
    let read = |path: &Path| if path.is_dir() { sources(path) } else { std::fs::read_to_string(path).unwrap() };
    folder.read_dir().unwrap().map(|entry| read(&entry.unwrap().path())).collect()
}

/// A field in `columns!` is bound when a game starts, and the lints refuse one that is then never read.
/// Other fields are read by the schema's own scripts, or go to a shader program by name.
#[test]
fn every_native_field_is_read_by_the_engine() {
    let code = [
        "engine/assets/store",
        "engine/language/driver",
        "engine/simulation",
        "engine/presentation/present",
        "engine/player",
        "engine/tools/export",
        "engine/tools/studio",
        "validators",
    ]
    .map(|folder| sources(&in_repository(folder)))
    .concat();
    let driver = compile([("game.kdl", MINIMAL_GAME)]);
    let (program, shaders) = (&driver.build().unwrap().program, sources(&in_repository("schema/shaders")));
    let scripts = ["schema/classes", "schema/library"].map(|folder| sources(&in_repository(folder))).concat();
    let scripts: String =
        scripts.lines().filter(|line| !line.contains("doc=") && !line.trim().starts_with("//")).collect();
    // It binds the same columns for two classes.
    let clock =
        std::fs::read_to_string(in_repository("engine/simulation/runtime/src/features/animation/clock.rs")).unwrap();
    let pipeline = std::fs::read_to_string(in_repository("schema/pipeline.kdl")).unwrap();
    let mentions =
        |text: &str, word: &str| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|found| found == word);
    for class in program.items().into_iter().flat_map(|item| &item.classes) {
        let feeds_programs = ["Material", "PostEffects", "RenderPass"]
            .iter()
            .any(|base| program.is_a(class.key, lindwurm_base::Name::native(base)));
        let bound: String = code
            .split(&format!("Columns for {} {{", class.key))
            .skip(1)
            .filter_map(|rest| rest.split('}').next())
            .collect();
        for field in class.fields.iter().filter(|field| field.storage == Storage::Column) {
            let is_read = bound.contains(&format!(" {}:", field.key))
                || code.contains(&format!("native!(\"{}\")", field.key))
                || clock.contains(&format!("\"{}\"", field.key)) && class.key.bare().starts_with("Animat")
                || pipeline.contains(&format!("when {}", field.key))
                || mentions(&scripts, field.key.bare())
                || feeds_programs && mentions(&shaders, field.key.bare());
            assert!(
                is_read && !field.doc.is_empty() || field.key.bare() == "state",
                "{}.{} is not read, or has no doc",
                class.key,
                field.key
            );
        }
    }
}
