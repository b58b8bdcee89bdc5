use lindwurm_base::Name;
use lindwurm_frame::{Schedule, TargetSize};

/// The graph in Graphviz's language: passes are boxes, numbered as they run, and targets are ellipses.
pub fn to_dot(graph: &Schedule) -> String {
    let target_id = |name: Option<Name>| name.map_or("screen".to_owned(), |name| quoted(&format!("target {name}")));
    let mut lines = vec!["rankdir=LR".to_owned(), "screen [shape=doublecircle]".to_owned()];
    for target in &graph.targets {
        let size = match target.size {
            TargetSize::Scaled(scale) => format!("{scale} × screen"),
            TargetSize::Fixed(width, height) => format!("{width} × {height}"),
        };
        let format = format!("{:?}", target.format).to_lowercase();
        let levels = if target.levels > 1 { format!(", {} levels", target.levels) } else { String::new() };
        let size = format!(
            "{size}{}{levels}{}",
            if target.is_cube { ", cube" } else { "" },
            if target.is_kept { ", kept" } else { "" }
        );
        let shares = if target.storage == target.name { String::new() } else { format!("\nshares {}", target.storage) };
        let label = quoted(&format!("{}\n{format}, {size}{shares}", target.name));
        lines.push(format!("{} [label={label}]", target_id(Some(target.name))));
    }
    for (number, pass) in (1..).zip(&graph.passes) {
        let id = quoted(&format!("pass {}", pass.name));
        let when = pass.when.map_or(String::new(), |parameter| format!("\nwhen {parameter}"));
        let label = quoted(&format!("{number}. {}\n{}{when}", pass.name, pass.program.path()));
        lines.push(format!("{id} [shape=box, label={label}]"));
        lines.extend(pass.reads().iter().map(|&read| format!("{} -> {id}", target_id(Some(read)))));
        for (target, keeps) in pass.outputs() {
            lines.push(format!("{id} -> {}{}", target_id(target), if keeps { " [dir=both]" } else { "" }));
        }
    }
    format!("digraph render {{\n    {};\n}}\n", lines.join(";\n    "))
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
