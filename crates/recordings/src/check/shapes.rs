//! Holds a message against the shape that its revision gives it. Members that a revision does not know are
//! allowed, as in the published schemas, and so are methods that none knows.

mod methods;
mod types;

use oriel_mask::MASK;
use oriel_tool::Problem;
use oriel_tool::json::{Path, Step};
use oriel_wire::{Marks, Side};

use self::methods::{ERROR, INPUT_REQUIRED, METHODS, Method, RESULT, TASK_CREATED};
use crate::json::{self, Json};
use crate::revision::Revision::{self, *};
use crate::transcript::{Message, Role};

#[derive(Clone, Copy)]
enum Shape {
    Any,
    Text,
    Base64,
    Flag,
    Number,
    Integer,
    /// An integer that is not negative.
    Count,
    /// From 0 to 1.
    Fraction,
    Null,
    Word(&'static [&'static str]),
    List(&'static Shape),
    /// An object with any keys.
    Map(&'static Shape),
    Object(&'static [Field]),
    All(&'static [Shape]),
    Either(&'static [Shape]),
    /// An object whose member of this name picks one of the fields' shapes.
    Tagged(&'static str, &'static [Field]),
}

#[derive(Clone, Copy)]
struct Field {
    name: &'static str,
    shape: Shape,
    is_required: bool,
    since: Revision,
    until: Revision,
}

const fn must(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, is_required: true, since: Nov2024, until: Jul2026 }
}

const fn may(name: &'static str, shape: Shape) -> Field {
    Field { is_required: false, ..must(name, shape) }
}

impl Field {
    const fn since(self, since: Revision) -> Self {
        Self { since, ..self }
    }

    const fn until(self, until: Revision) -> Self {
        Self { until, ..self }
    }

    fn is_in(&self, revision: Revision) -> bool {
        (self.since..=self.until).contains(&revision)
    }
}

/// The path is innermost first, since it is built on the way out.
struct Fault(Vec<Step>, String);

type Fit = Result<(), Fault>;

/// The first thing that is wrong with the message.
pub(super) fn problem_of(message: &Message<'_>, json: &Json<'_>, revision: Revision) -> Option<Problem> {
    let Fault(steps, why) = fit_message(message, json, revision).err()?;
    Some(Problem { path: steps.into_iter().rev().collect::<Path>(), why })
}

fn fit_message(message: &Message<'_>, json: &Json<'_>, revision: Revision) -> Fit {
    let fit = |field: Field| fit_field(&field, json, revision);
    fit(must("jsonrpc", Shape::Word(&["2.0"])))?;
    let find = |name: &str| METHODS.iter().find(|it| it.name == name);
    let (name, is_request) = match message.role {
        Role::Request(call) => (&*call.method, true),
        Role::Notification(method, _) => (method, false),
        Role::Response(_) | Role::Unmatched if json::member(json, "error").is_some() => {
            if json::member(json, "result").is_some() {
                return fault("it has both a result and an error".into());
            }
            return fit(must("error", ERROR));
        }
        Role::Response(None) | Role::Unmatched => return fit(must("result", Shape::Object(&[]))),
        Role::Response(Some(call)) => {
            let own = find(&call.method).filter(|it| it.is_in(revision)).and_then(|it| it.result);
            let shape = match json.get("result").get("resultType").as_str() {
                Some("input_required") if revision.is_modern() => INPUT_REQUIRED,
                // An extension's own kind of result.
                Some(kind) if kind != "complete" && revision.is_modern() => Shape::Any,
                _ if call.state.marks.contains(Marks::TASK) => TASK_CREATED,
                _ => own.unwrap_or(Shape::Any),
            };
            return fit(must("result", shape)).and_then(|()| fit(must("result", RESULT)));
        }
    };
    fit(may("id", types::ID))?;
    fit(may("params", methods::PARAMS))?;
    if is_request && message.from == Side::Server && revision.is_modern() {
        return fault("a server sends no requests in this revision; it returns input_required".into());
    }
    let Some(method) = find(name) else { return Ok(()) };
    match method {
        // The tasks extension has these methods too, with shapes of its own.
        _ if revision.is_modern() && name.contains("tasks/") => Ok(()),
        // Any peer may try a method of another revision, and be refused.
        _ if !method.is_in(revision) && is_request && message.from == Side::Client => Ok(()),
        _ if !method.is_in(revision) => fault("this revision has no such method".into()),
        Method { from: Some(side), .. } if *side != message.from => {
            fault("only its peer may send this method".into())
        }
        Method { result: Some(_), .. } if !is_request => fault("it is a request, and needs an id".into()),
        Method { result: None, .. } if is_request => {
            fault("it is a notification, and must have no id".into())
        }
        _ => {
            let absent = Json::Object(Default::default());
            method
                .params
                .fit(json::member(json, "params").unwrap_or(&absent), revision)
                .map_err(within("params"))
        }
    }
}

fn fit_field(field: &Field, object: &Json<'_>, revision: Revision) -> Fit {
    match json::member(object, field.name) {
        _ if !field.is_in(revision) => Ok(()),
        Some(value) => field.shape.fit(value, revision),
        None if field.is_required => fault("is missing".into()),
        None => Ok(()),
    }
    .map_err(within(field.name))
}

impl Shape {
    fn fit(&self, value: &Json<'_>, revision: Revision) -> Fit {
        let fits = match (*self, value) {
            (Self::Any, _) | (Self::Text, Json::Str(_)) | (Self::Flag, Json::Bool(_)) => true,
            (Self::Number, Json::Number(_)) | (Self::Null, Json::Null) => true,
            (Self::Word(words), Json::Str(text)) => words.contains(&&**text),
            (Self::Base64, Json::Str(text)) => text
                .bytes()
                .all(|it| it.is_ascii_alphanumeric() || matches!(it, b'+' | b'/' | b'=' | b'\r' | b'\n')),
            (Self::Integer, _) => matches!(json::number(value), Some(Ok(_))),
            (Self::Count, _) => matches!(json::number(value), Some(Ok(0..))),
            (Self::Fraction, _) => value.as_f64().is_some_and(|it| (0.0..=1.0).contains(&it)),
            (Self::List(shape), Json::Array(items)) => {
                return items.iter().enumerate().try_for_each(|(index, item)| {
                    shape.fit(item, revision).map_err(|fault| fault.inside(Step::Index(index)))
                });
            }
            (Self::Map(shape), Json::Object(members)) => {
                return members
                    .iter()
                    .try_for_each(|(key, item)| shape.fit(item, revision).map_err(within(key)));
            }
            (Self::Object(fields), Json::Object(_)) => {
                return fields.iter().try_for_each(|field| fit_field(field, value, revision));
            }
            (Self::All(shapes), _) => return shapes.iter().try_for_each(|it| it.fit(value, revision)),
            (Self::Either(shapes), _) => {
                let mut deepest: Option<Fault> = None;
                for shape in shapes {
                    let Err(fault) = shape.fit(value, revision) else { return Ok(()) };
                    if fault.0.len() > deepest.as_ref().map_or(0, |it| it.0.len()) {
                        deepest = Some(fault);
                    }
                }
                deepest.map_or(Ok(false), Err)?
            }
            (Self::Tagged(key, forms), Json::Object(_)) => {
                let forms = forms.iter().filter(|form| form.is_in(revision));
                if let Some(form) = forms.clone().find(|form| value.get(key).as_str() == Some(form.name)) {
                    return form.shape.fit(value, revision);
                }
                let wanted = one_of(forms.map(|form| form.name));
                return fault(format!("must be {wanted}, not {}", brief(value.get(key))))
                    .map_err(within(key));
            }
            _ => false,
        };
        // What a mask hides may well fit.
        if fits || value.as_str().is_some_and(|it| it.contains(MASK)) {
            return Ok(());
        }
        fault(format!("must be {}, not {}", self.in_words(), brief(value)))
    }

    fn in_words(&self) -> String {
        match self {
            Self::Any | Self::Map(_) | Self::Object(_) | Self::All(_) | Self::Tagged(..) => "an object",
            Self::Text => "a string",
            Self::Base64 => "plain base64",
            Self::Flag => "true or false",
            Self::Number => "a number",
            Self::Integer => "an integer",
            Self::Count => "an integer from 0",
            Self::Fraction => "a number from 0 to 1",
            Self::Null => "null",
            Self::List(_) => "an array",
            Self::Word(words) => return one_of(words.iter().copied()),
            Self::Either(shapes) => {
                let words: indexmap::IndexSet<String> = shapes.iter().map(Self::in_words).collect();
                return Vec::from_iter(words).join(" or ");
            }
        }
        .into()
    }
}

impl Fault {
    fn inside(mut self, step: Step) -> Self {
        self.0.push(step);
        self
    }
}

fn fault(why: String) -> Fit {
    Err(Fault(Vec::new(), why))
}

fn within(key: &str) -> impl FnOnce(Fault) -> Fault {
    move |fault| fault.inside(Step::Key(key.into()))
}

fn one_of<'a>(words: impl Iterator<Item = &'a str>) -> String {
    words.map(|word| format!("{word:?}")).collect::<Vec<_>>().join(" or ")
}

fn brief(value: &Json<'_>) -> String {
    match value {
        Json::Object(_) => "an object".into(),
        Json::Array(_) => "an array".into(),
        Json::Str(text) => format!("{:?}", json::shortened(text, 40)),
        _ => serde_json::Value::from(value).to_string(),
    }
}
