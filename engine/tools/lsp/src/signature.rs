//! The parameters of the call that the cursor is in.

use lindwurm_compiler::CallNote;
use lindwurm_program::{Parameter, Signature, Type};
use serde_json::{Value as Json, json};

use crate::describe;
use crate::transport::Answer;
use crate::unfinished::Typing;
use crate::workspace::Subject;

fn innermost(calls: Vec<CallNote>, at: usize) -> Option<CallNote> {
    let holds = |call: &CallNote| (call.span.start as usize) < at && at < call.span.end as usize;
    calls.into_iter().filter(holds).max_by_key(|call| call.span.start)
}

pub(crate) fn help(subject: &mut Subject, params: &Json) -> Answer {
    let (text, cursor) = (subject.text.clone(), subject.cursor(params)?);
    let Some(typing) = Typing::at(&text, subject.language, cursor) else { return Ok(Json::Null) };
    let at = typing.start;
    let as_written = innermost(subject.project.driver.compiler().notes(subject.file).calls, at);
    let Some(call) = as_written.or_else(|| typing.probe(subject, "", |probe| innermost(probe.calls, at))) else {
        return Ok(Json::Null);
    };
    let is_passed = |(_, span): &&(_, lindwurm_base::Span)| {
        text.get(span.end as usize..at).is_some_and(|between| between.contains(','))
    };
    let number = call.arguments.iter().take_while(is_passed).count();
    let label = call.arguments.get(number).and_then(|(label, _)| *label);
    let doc = describe::doc(subject.project.driver.compiler().program(), call.callee);
    let describe = |signature: &Signature| {
        let parameters = &signature.parameters[call.receivers.min(signature.parameters.len())..];
        let labels: Vec<_> = parameters.iter().map(parameter).collect();
        let result = if signature.result == Type::Unit { String::new() } else { format!(" -> {}", signature.result) };
        json!({
            "label": format!("{}({}){result}", call.callee.name, labels.join(", ")),
            "documentation": doc,
            "parameters": labels.iter().map(|label| json!({ "label": label })).collect::<Json>(),
            "activeParameter": parameters.iter().position(|parameter| Some(parameter.name) == label).unwrap_or(number),
        })
    };
    let given = call.receivers + call.arguments.len().max(number + 1);
    let active = call.signatures.iter().position(|signature| signature.parameters.len() >= given).unwrap_or(0);
    let signatures: Json = call.signatures.iter().map(|signature| describe(signature)).collect();
    Ok(
        json!({ "activeSignature": active, "activeParameter": signatures[active]["activeParameter"], "signatures": signatures }),
    )
}

fn parameter(Parameter { name, ty, inout, default }: &Parameter) -> String {
    let default = default.as_ref().map_or(String::new(), |value| format!(" = {}", value.shown(ty)));
    format!("{}{name}: {ty}{default}", if *inout { "inout " } else { "" })
}
