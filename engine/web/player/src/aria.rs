//! AccessKit has no adapter for browsers, so its nodes become elements with ARIA attributes.

use accesskit::{Live, Node, Role, Toggled};

/// Names and values in turn. `None` for a node that only holds others.
pub(crate) fn attributes(node: &Node) -> Option<Vec<String>> {
    let role = match node.role() {
        Role::Window | Role::GenericContainer => return None,
        Role::Button => "button",
        Role::CheckBox => "checkbox",
        Role::RadioButton => "radio",
        Role::Slider => "slider",
        Role::ProgressIndicator => "progressbar",
        Role::SpinButton => "spinbutton",
        Role::TextInput | Role::MultilineTextInput | Role::PasswordInput => "textbox",
        Role::ListBoxOption => "option",
        Role::Image => "img",
        _ => "paragraph",
    };
    let number = |number: Option<f64>| number.map(|number| number.to_string());
    let all = [
        ("role", Some(role.to_owned())),
        ("aria-label", node.label().filter(|_| role != "paragraph").map(str::to_owned)),
        ("aria-description", node.description().map(str::to_owned)),
        ("aria-checked", node.toggled().map(|toggled| (toggled == Toggled::True).to_string())),
        ("aria-selected", node.is_selected().map(|is_selected| is_selected.to_string())),
        ("aria-disabled", node.is_disabled().then(|| true.to_string())),
        ("aria-live", (node.live() == Some(Live::Polite)).then(|| "polite".to_owned())),
        ("aria-valuenow", number(node.numeric_value())),
        ("aria-valuemin", number(node.min_numeric_value())),
        ("aria-valuemax", number(node.max_numeric_value())),
    ];
    Some(all.into_iter().filter_map(|(name, value)| Some([name.to_owned(), value?])).flatten().collect())
}
