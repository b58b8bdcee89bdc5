//! Colour swatches, and how a picked colour is written.

use lsp_types::{Color, ColorInformation, Range, TextEdit};
use serde_json::{Value as Json, from_value, json};

use crate::transport::Answer;
use crate::workspace::Subject;

pub(crate) fn swatches(subject: &mut Subject, _: &Json) -> Answer {
    let lines = subject.lines();
    let swatch = |(span, channels): (_, [f32; 4])| {
        let [red, green, blue, alpha] = channels.map(|channel| channel.clamp(0.0, 1.0));
        json!(ColorInformation { range: lines.range(span), color: Color { red, green, blue, alpha } })
    };
    Ok(subject.project.driver.compiler().notes(subject.file).colors.into_iter().map(swatch).collect())
}

/// The form that the colour has now comes first.
pub(crate) fn spellings(subject: &mut Subject, params: &Json) -> Answer {
    let (range, color): (Range, Color) = (from_value(params["range"].clone())?, from_value(params["color"].clone())?);
    let span = subject.lines().span(range).range();
    let (before, written) = (&subject.text[..span.start], &subject.text[span]);
    let channels = [color.red, color.green, color.blue, color.alpha];
    let channels = channels[..if color.alpha < 1.0 { 4 } else { 3 }].iter().map(|channel| channel.clamp(0.0, 1.0));
    let numbers: Vec<_> = channels.clone().map(|channel| ((channel * 1000.0).round() / 1000.0).to_string()).collect();
    let hex: String = channels.map(|channel| format!("{:02x}", (channel * 255.0).round() as u8)).collect();
    let mut forms = if written.contains('(') {
        vec![format!("color({})", numbers.join(", ")), format!("color('#{hex}')")]
    } else {
        vec![numbers.join(" "), format!("\"#{hex}\"")]
    };
    if written.contains('#') || before.ends_with('=') && !written.contains(' ') {
        forms.reverse();
    }
    // A property holds one value.
    forms.truncate(if before.ends_with('=') && !written.contains([' ', '(']) { 1 } else { 2 });
    Ok(forms.into_iter().map(|form| json!({ "label": form, "textEdit": TextEdit::new(range, form.clone()) })).collect())
}
