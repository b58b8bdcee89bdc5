//! Matching a call's arguments to a signature, or to the best of a library function's several.

use std::sync::Arc;

use lindwurm_base::words::{all_of, counted};
use lindwurm_base::{Code, Span};
use lindwurm_program::{Signature, Type, TypeVariable, Vector};
use lindwurm_syntax::script::ast::{self};

use super::Checker;
use super::calls::Call;
use crate::db::Db;
use crate::interface::Access;
use crate::typed::{Argument, Kind, Typed};
use crate::types::{class_variable, common_type, converts};

pub(super) enum Supplied<'e> {
    /// A receiver or an operand. It is `inout` without saying so.
    Checked(Typed),
    Written(&'e ast::Argument),
}

impl<'e> Supplied<'e> {
    pub fn written(arguments: &'e [ast::Argument]) -> Vec<Self> {
        arguments.iter().map(Self::Written).collect()
    }

    fn as_written(&self) -> Option<&'e ast::Argument> {
        if let Self::Written(argument) = self { Some(argument) } else { None }
    }
}

pub(super) struct Matched {
    pub chosen: usize,
    /// In the order of the parameters, defaults included.
    pub arguments: Vec<Argument>,
    pub result: Type,
    /// To be evaluated first.
    pub before: Vec<Typed>,
    /// What a generic function's or struct's type parameters stand for.
    pub types: Vec<Type>,
    /// Of the first argument, before it was converted.
    pub first_type: Option<Type>,
}

struct Candidate<'s> {
    number: usize,
    signature: &'s Signature,
    /// The parameter that each argument goes to.
    places: Vec<usize>,
    variables: Variables,
    /// How many ints it would widen.
    cost: usize,
}

impl Candidate<'_> {
    /// Binds or widens its variables so that the result is of the expected type, if the arguments allow.
    fn aim_at(&mut self, db: &dyn Db, expected: &Type, values: &[Typed]) {
        let (signature, mut aimed) = (self.signature, self.variables.clone());
        aimed.learn(db, &signature.result, expected);
        let gives = |variables: &Variables| variables.apply(&signature.result).map(|ty| converts(db, &ty, expected));
        let fits = |(&place, value): (&usize, &Typed)| {
            let parameter = &signature.parameters[place];
            !parameter.inout && aimed.apply(&parameter.ty).is_some_and(|wanted| converts(db, &value.ty, &wanted))
        };
        let is_better =
            |was_good: bool| !was_good && gives(&aimed) == Some(true) && self.places.iter().zip(values).all(fits);
        if gives(&self.variables).is_none_or(is_better) {
            self.variables = aimed;
        }
    }
}

/// When a call's arguments are evaluated.
#[derive(Clone, Copy)]
enum Order {
    /// Straight into the callee's frame.
    InPlace,
    /// One by one into temporaries.
    Beforehand,
}

#[derive(Clone, Default)]
struct Variables(Vec<(TypeVariable, Type)>);

impl Variables {
    /// `None` if the type has a variable that is not bound yet.
    fn apply(&self, ty: &Type) -> Option<Type> {
        Some(self.apply_known(ty)).filter(|ty| !has_variables(ty))
    }

    fn apply_known(&self, ty: &Type) -> Type {
        if !has_variables(ty) && !matches!(ty, Type::Each(_)) {
            return ty.clone();
        }
        let bound = |wanted| self.0.iter().find(|(variable, _)| *variable == wanted).map(|(_, ty)| ty.clone());
        ty.replaced(&mut |ty| match ty {
            Type::Variable(variable) => bound(*variable),
            Type::Class(class) if *class == class_variable() => match bound(TypeVariable::T)? {
                Type::Object(class) => Some(Type::Class(class)),
                _ => None,
            },
            Type::Each(item) => Some(Type::list(self.apply_known(item))),
            _ => None,
        })
    }

    /// Binds the variables in `pattern` to the matching parts of `found`, widening those that are bound already.
    fn learn(&mut self, db: &dyn Db, pattern: &Type, found: &Type) {
        match (pattern, found) {
            (Type::Variable(variable), _) if admits(*variable, found) => {
                match self.0.iter_mut().find(|(known, _)| known == variable) {
                    Some((_, bound)) => *bound = common_type(db, bound, found).unwrap_or_else(|| bound.clone()),
                    None if matches!(variable, TypeVariable::Own(_)) => {
                        self.0.push((*variable, crate::types::widened(db, found)));
                    }
                    None => self.0.push((*variable, if *found == Type::Path { Type::String } else { found.clone() })),
                }
            }
            (Type::Class(class), Type::Class(found)) if *class == class_variable() => {
                self.learn(db, &Type::Variable(TypeVariable::T), &Type::Object(*found));
            }
            (Type::Optional(inner), _) => self.learn(db, inner, found.without_optional()),
            (Type::List(item) | Type::Each(item), Type::List(found)) => self.learn(db, item, found),
            (Type::Struct(shape), Type::Struct(found)) if shape.name == found.name => {
                for (pattern, found) in shape.arguments.iter().zip(&found.arguments) {
                    self.learn(db, pattern, found);
                }
            }
            (Type::Function(function), Type::Function(found)) => {
                let found = found.parameters.iter().chain([&found.result]);
                for (pattern, found) in function.parameters.iter().chain([&function.result]).zip(found) {
                    self.learn(db, pattern, found);
                }
            }
            (Type::Map(pair), Type::Map(found)) => {
                self.learn(db, &pair.0, &found.0);
                self.learn(db, &pair.1, &found.1);
            }
            _ => {}
        }
    }
}

/// Whether a type is still to be worked out in part.
pub(super) fn has_variables(ty: &Type) -> bool {
    ty.mentions(&mut |ty| matches!(ty, Type::Variable(_)) || *ty == Type::Class(class_variable()))
}

/// A generic signature with variables for its type parameters, which a call then binds.
fn opened(signature: &Arc<Signature>) -> Arc<Signature> {
    if signature.generics.is_empty() {
        return signature.clone();
    }
    let variables: Vec<_> =
        (0..=u8::MAX).zip(&signature.generics).map(|(at, _)| Type::Variable(TypeVariable::Own(at))).collect();
    Arc::new(Signature { generics: variables.clone(), ..signature.instance(&variables) })
}

fn admits(variable: TypeVariable, ty: &Type) -> bool {
    match variable {
        TypeVariable::T | TypeVariable::K | TypeVariable::Own(_) => true,
        TypeVariable::Vec => matches!(ty, Type::Vector(Vector::Vec2 | Vector::Vec3 | Vector::Vec4)),
        TypeVariable::IVec => matches!(ty, Type::Vector(Vector::IVec2 | Vector::IVec3)),
        TypeVariable::Ordered => ty.is_ordered(),
        TypeVariable::Enum => matches!(ty, Type::Enum(_)),
    }
}

/// What is wrong with the number or the names of a call's arguments.
struct Misfit(Span, String);

fn place_arguments(signature: &Signature, supplied: &[Supplied], call: Call) -> Result<Vec<usize>, Misfit> {
    let (name, parameters) = (call.name.name, &signature.parameters);
    let receivers = supplied.iter().filter(|argument| argument.as_written().is_none()).count();
    let mut places = Vec::new();
    for (number, argument) in supplied.iter().enumerate() {
        let span = argument
            .as_written()
            .map_or(call.span, |written| written.name.map_or(written.value.span, |name| name.span));
        let place = match argument.as_written().and_then(|written| written.name) {
            Some(label) => parameters
                .iter()
                .position(|parameter| parameter.name == label.name)
                .ok_or_else(|| format!("`{name}` has no parameter `{}`", label.name)),
            None if number < parameters.len() => Ok(number),
            None => Err(format!(
                "`{name}` takes {}, not {}",
                counted(parameters.len().saturating_sub(receivers), "argument"),
                supplied.len() - receivers
            )),
        };
        match place.map_err(|message| Misfit(span, message))? {
            place if places.contains(&place) => {
                return Err(Misfit(span, format!("`{}` is given twice", parameters[place].name)));
            }
            place => places.push(place),
        }
    }
    let missing = parameters
        .iter()
        .enumerate()
        .filter(|(place, parameter)| parameter.default.is_none() && !places.contains(place));
    match all_of(missing.map(|(_, parameter)| parameter.name)) {
        none if none.is_empty() => Ok(places),
        missing => Err(Misfit(call.span, format!("`{name}` needs a value for {missing}"))),
    }
}

pub(crate) fn takes_first(db: &dyn Db, signature: &Arc<Signature>, ty: &Type) -> bool {
    opened(signature).parameters.first().is_some_and(|first| {
        let mut variables = Variables::default();
        variables.learn(db, &first.ty, ty);
        variables.apply(&first.ty).is_some_and(|wanted| converts(db, ty, &wanted))
    })
}

impl Checker<'_, '_> {
    /// Reports why nothing fits, if nothing does.
    pub(super) fn match_call(
        &mut self,
        signatures: &[&Arc<Signature>],
        supplied: Vec<Supplied>,
        call: Call,
    ) -> Option<Matched> {
        let matched = self.best_match(signatures, supplied, call)?;
        let generics = &signatures[matched.chosen].generics;
        let is_sound = generics.is_empty()
            || crate::structs::meets_bounds(self.cx, generics, &matched.types, call.span)
                && crate::structs::has_good_keys(self.cx, &matched.result, call.span);
        is_sound.then_some(matched)
    }

    fn best_match(&mut self, signatures: &[&Arc<Signature>], supplied: Vec<Supplied>, call: Call) -> Option<Matched> {
        let listed = || {
            let all: Vec<_> = signatures.iter().map(|signature| format!("`{}{signature}`", call.name.name)).collect();
            format!("it is {}", all.join(", or "))
        };
        let (mut candidates, mut misfit) = (Vec::new(), None);
        let open: Vec<_> = signatures.iter().copied().map(opened).collect();
        for (number, signature) in open.iter().enumerate() {
            match place_arguments(signature, &supplied, call) {
                Ok(places) => {
                    candidates.push(Candidate { number, signature, places, variables: Variables::default(), cost: 0 });
                }
                Err(this) => misfit = misfit.or(Some(this)),
            }
        }
        if let Some(Misfit(span, message)) = misfit.filter(|_| candidates.is_empty()) {
            let message = if signatures.len() == 1 {
                message
            } else {
                format!("no form of `{}` takes these arguments", call.name.name)
            };
            self.cx.report(Code::BadCall, span, message).help(listed());
            self.abandon(call);
            return None;
        }
        let written: Vec<_> = supplied.iter().map(Supplied::as_written).collect();
        let (mut values, mut before, writes) = (Vec::<Typed>::new(), Vec::new(), self.locals.writes);
        for (number, argument) in supplied.into_iter().enumerate() {
            let value = match argument {
                Supplied::Checked(value) => value,
                Supplied::Written(argument) => {
                    self.argument(argument, number, &candidates, call, (&mut values, &mut before))
                }
            };
            values.push(value);
            let only = (candidates.len() == 1).then(|| {
                candidates[0].variables.apply(&candidates[0].signature.parameters[candidates[0].places[number]].ty)
            });
            candidates.retain_mut(|candidate| self.still_fits(candidate, &values));
            if candidates.is_empty() || values[number].ty.is_broken() {
                let value = values.swap_remove(number);
                match only.flatten().filter(|wanted| !converts(self.cx.db, &value.ty, wanted)) {
                    _ if value.ty.is_broken() => {}
                    Some(wanted) => {
                        _ = self.convert_or_report(value, &wanted, written[number].map(|argument| &argument.value));
                    }
                    None if value.ty.is_optional() => {
                        _ = self.may_be_none(written[number].map(|argument| &argument.value), value.span);
                    }
                    None => {
                        _ = self.error(
                            Code::BadCall,
                            value.span,
                            format!("`{}` cannot take a `{}` here", call.name.name, value.ty),
                            listed(),
                        );
                    }
                }
                let unchecked = written[number + 1..].iter().flatten().count();
                self.abandon(Call { arguments: &call.arguments[call.arguments.len() - unchecked..], ..call });
                return None;
            }
        }
        let best = candidates.into_iter().min_by_key(|candidate| candidate.cost)?;
        // Arguments are evaluated as they are written, whatever the order of the parameters and whatever they change.
        let lent = best.signature.parameters.iter().filter(|parameter| parameter.inout).count();
        let order = if best.places.is_sorted() && self.locals.writes == writes && lent < 2 {
            Order::InPlace
        } else {
            Order::Beforehand
        };
        self.complete(best, values, &written, (before, order), call)
    }

    /// Checks an argument, expecting its parameter's type if the candidates agree on that.
    fn argument(
        &mut self,
        argument: &ast::Argument,
        number: usize,
        candidates: &[Candidate],
        call: Call,
        (values, before): (&mut [Typed], &mut Vec<Typed>),
    ) -> Typed {
        let db = self.cx.db;
        let parameter = |candidate: &Candidate| candidate.signature.parameters[candidate.places[number]].ty.clone();
        let mut wanted = candidates.iter().map(|candidate| {
            candidate.variables.apply(&parameter(candidate)).or_else(|| {
                let mut hints = Variables::default();
                hints.learn(db, &candidate.signature.result, call.expected?);
                hints.apply(&parameter(candidate))
            })
        });
        let expected = wanted.next().flatten().filter(|first| wanted.all(|other| other.as_ref() == Some(first)));
        // A lambda needs only the types of its parameters, and tells that of its result.
        let in_part = || match candidates {
            [only] => Some(only.variables.apply_known(&parameter(only))).filter(|ty| matches!(ty, Type::Function(_))),
            _ => None,
        };
        let expected = expected.or_else(in_part);
        let each = candidates.iter().find(|candidate| matches!(parameter(candidate), Type::Each(_)));
        let scope = self.locals.open_scope();
        let lambda = each.and_then(|_| super::lambdas::of_one_item(self, &argument.value, before));
        let value = match (each, values.first_mut()) {
            (Some(candidate), Some(list)) if let Some(lambda) = lambda => {
                *list = if candidate.signature.parameters[0].inout {
                    self.steadied(list.clone(), true, before)
                } else {
                    self.hold(list.clone(), before)
                };
                let is_test = parameter(candidate) == Type::Each(Type::Bool.into());
                let settles = match call.name.name.bare() {
                    "find" | "find_index" | "any" => Some(true),
                    "all" => Some(false),
                    _ => None,
                };
                self.each(list, &lambda.parameters[0], &lambda.body, (is_test.then_some(&Type::Bool), settles))
            }
            (Some(_), Some(_)) => self.error(
                Code::BadCall,
                argument.value.span,
                format!("`{}` takes a `|item| …`", call.name.name),
                format!("write it as in `.{}(|item| item > 0)`", call.name.name),
            ),
            _ => self.value(&argument.value, expected.as_ref()),
        };
        self.close_scope(scope);
        value
    }

    fn still_fits(&self, candidate: &mut Candidate, values: &[Typed]) -> bool {
        let (db, parameters, newest) = (self.cx.db, &candidate.signature.parameters, values.len() - 1);
        let (parameter, value) = (&parameters[candidate.places[newest]], &values[newest]);
        let unwidened = candidate.variables.clone();
        candidate.variables.learn(db, &parameter.ty, &value.ty);
        let all_fit = |variables: &Variables| {
            candidate.places.iter().zip(values).skip(if variables.0.is_empty() { newest } else { 0 }).all(
                |(&place, value)| {
                    let fits = |wanted: Type| {
                        converts(db, &value.ty, &wanted)
                            && (!parameters[place].inout || converts(db, &wanted, &value.ty))
                    };
                    variables.apply(&parameters[place].ty).is_some_and(fits)
                },
            )
        };
        candidate.cost += usize::from(value.ty == Type::Int && parameter.ty == Type::Float);
        all_fit(&candidate.variables) || {
            candidate.variables = unwidened;
            all_fit(&candidate.variables)
        }
    }

    fn complete(
        &mut self,
        mut best: Candidate,
        values: Vec<Typed>,
        written: &[Option<&ast::Argument>],
        (mut before, order): (Vec<Typed>, Order),
        call: Call,
    ) -> Option<Matched> {
        let parameters = &best.signature.parameters;
        if let Some(expected) = call.expected {
            best.aim_at(self.cx.db, expected, &values);
        }
        let types: Option<Vec<_>> =
            best.signature.generics.iter().map(|generic| best.variables.apply(generic)).collect();
        let types = types.filter(|types| !types.iter().any(|ty| *ty == Type::Never || crate::types::is_vague(ty)));
        let Some((result, types)) = best.variables.apply(&best.signature.result).zip(types) else {
            let help = match best.signature.generics[..] {
                [] => format!("write it as in `let x: float? = {}(…)`", call.name.name),
                _ => "give an argument or the result a type, with `let name: Type = …`".to_owned(),
            };
            self.error(
                Code::TypeMismatch,
                call.span,
                format!("nothing here tells what type `{}` is to give", call.name.name),
                help,
            );
            return None;
        };
        let mut given: Vec<Option<Argument>> = vec![None; parameters.len()];
        let mut lent = Vec::new();
        let first_type =
            values.iter().zip(&best.places).find(|(_, place)| **place == 0).map(|(value, _)| value.ty.clone());
        for ((value, &place), written) in values.into_iter().zip(&best.places).zip(written) {
            let (parameter, span) = (&parameters[place], value.span);
            if written.is_some_and(|written| written.inout != parameter.inout) {
                let error = self.cx.report(
                    Code::BadCall,
                    span,
                    format!("`{}` is {} `inout` parameter", parameter.name, if parameter.inout { "an" } else { "no" }),
                );
                if parameter.inout {
                    error
                        .help("write `inout` before the argument, to show that it may change")
                        .edit(span.at_start(), "inout ")
                } else {
                    error.help("remove `inout`")
                };
                return None;
            }
            if parameter.inout
                && !(self.may_change(&value, span) && self.may_lend(&value, result != Type::Unit, &mut lent))
            {
                return None;
            }
            // A caller may want only some of several results.
            if parameter.inout
                && parameters.iter().filter(|it| it.inout).count() > 1
                && let Kind::Local(id) = value.kind
            {
                self.locals.read(id, span);
            }
            let value =
                if parameter.inout { value } else { self.convert(value, &best.variables.apply(&parameter.ty)?) };
            let value = match order {
                Order::InPlace => value,
                Order::Beforehand if parameter.inout => self.steadied(value, true, &mut before),
                Order::Beforehand => self.hold(value, &mut before),
            };
            given[place] = Some(Argument { value, inout: parameter.inout });
        }
        let arguments = given.into_iter().zip(parameters).map(|(given, parameter)| {
            given.or_else(|| {
                Some(Argument {
                    value: Kind::Literal(parameter.default.clone()?)
                        .of(best.variables.apply(&parameter.ty)?, call.span),
                    inout: false,
                })
            })
        });
        Some(Matched {
            chosen: best.number,
            arguments: arguments.collect::<Option<_>>()?,
            result,
            before,
            types,
            first_type,
        })
    }

    /// Whether a place can be an `inout` argument, beside those already `lent`.
    fn may_lend(&mut self, place: &Typed, gives_result: bool, lent: &mut Vec<Typed>) -> bool {
        let overlaps = |other: &Typed| place.lies_within(other) || other.lies_within(place);
        let problem = match (&place.kind, &place.root().kind) {
            _ if lent.iter().any(overlaps) => "this is `inout` twice in one call",
            (Kind::Lane { .. } | Kind::Swizzle { .. }, _) => "a part of a vector cannot be `inout`",
            (Kind::Unboxed(_), _) => "an optional that leads back to its struct cannot be `inout`",
            (_, Kind::Field { field, .. }) if field.computed || field.access == Access::State => {
                "this field cannot be `inout`"
            }
            (_, root) => {
                // A call such as `pop()` may be made for its result, with no need to read the variable again.
                if let Kind::Local(id) = root
                    && gives_result
                {
                    self.locals.read(*id, place.span);
                }
                lent.push(place.clone());
                return true;
            }
        };
        self.error(
            Code::BadCall,
            place.span,
            problem.to_owned(),
            "copy it into a `var`, and assign it back afterwards",
        );
        false
    }
}
