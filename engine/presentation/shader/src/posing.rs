//! Hands a vertex function its `Vertex` already posed, so that any Surface works on an animated model.

use naga::{
    Binding, Block, BuiltIn, Expression, Function, FunctionArgument, Handle, Module, Scalar, ShaderStage, Span,
    Statement, Type, TypeInner,
};

const VERTEX_INDEX: Option<Binding> = Some(Binding::BuiltIn(BuiltIn::VertexIndex));

/// Puts a function before the entry point that calls `engine_posed`. `None` if the program takes no `Vertex`.
pub(crate) fn pose_vertices(module: &mut Module) -> Option<()> {
    let (pose, function) =
        module.functions.iter().find(|(_, function)| function.name.as_deref() == Some("engine_posed"))?;
    let vertex = function.arguments.first()?.ty;
    let entry = module.entry_points.iter().position(|entry| entry.stage == ShaderStage::Vertex)?;
    let own = &module.entry_points[entry].function;
    let taken = own.arguments.iter().position(|argument| argument.ty == vertex)?;

    let mut outer = Function {
        name: own.name.clone(),
        arguments: own.arguments.clone(),
        result: own.result.clone(),
        ..Function::default()
    };
    let mut given: Vec<_> = (0..outer.arguments.len()).map(|number| argument(&mut outer, number)).collect();
    let index = vertex_index(module, &mut outer);

    let mut inner = std::mem::take(&mut module.entry_points[entry].function);
    inner.arguments.iter_mut().for_each(|argument| argument.binding = None);
    inner.result.as_mut()?.binding = None;
    let inner = module.functions.append(inner, Span::UNDEFINED);

    given[taken] = call(&mut outer, pose, vec![given[taken], index]);
    let value = Some(call(&mut outer, inner, given));
    outer.body.extend_block(Block::from_vec(vec![Statement::Return { value }]));
    module.entry_points[entry].function = outer;
    Some(())
}

fn argument(function: &mut Function, number: usize) -> Handle<Expression> {
    function.expressions.append(Expression::FunctionArgument(number as u32), Span::UNDEFINED)
}

fn call(caller: &mut Function, function: Handle<Function>, arguments: Vec<Handle<Expression>>) -> Handle<Expression> {
    let result = caller.expressions.append(Expression::CallResult(function), Span::UNDEFINED);
    caller.body.push(Statement::Call { function, arguments, result: Some(result) }, Span::UNDEFINED);
    result
}

/// A function may take each built-in value once, so one that it has is used.
fn vertex_index(module: &mut Module, function: &mut Function) -> Handle<Expression> {
    for (number, FunctionArgument { ty, binding, .. }) in function.arguments.clone().into_iter().enumerate() {
        if binding == VERTEX_INDEX {
            return argument(function, number);
        }
        if let TypeInner::Struct { members, .. } = &module.types[ty].inner
            && let Some(index) = members.iter().position(|member| member.binding == VERTEX_INDEX)
        {
            let (base, first) = (argument(function, number), function.expressions.len());
            let member =
                function.expressions.append(Expression::AccessIndex { base, index: index as u32 }, Span::UNDEFINED);
            function.body.push(Statement::Emit(function.expressions.range_from(first)), Span::UNDEFINED);
            return member;
        }
    }
    let ty = module.types.insert(Type { name: None, inner: TypeInner::Scalar(Scalar::U32) }, Span::UNDEFINED);
    function.arguments.push(FunctionArgument { name: Some("engine_index".to_owned()), ty, binding: VERTEX_INDEX });
    argument(function, function.arguments.len() - 1)
}
