//! Where a signal can replace a pipe. Where that is in doubt, nothing is suggested.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::pipes::Use;
use super::{Location, Model};
use crate::eval::ClassRef;
use crate::syntax::Kind;
use crate::template::is_name_byte;

/// `async` takes a promise, but `toSignal` does not.
const PROMISE_MARKS: [&str; 5] = ["Promise", "ValueFrom(", ".then(", "fetch(", "import("];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Migration {
    pipe: String,
    class_name: String,
    expression: String,
    suggestion: String,
    #[serde(flatten)]
    location: Location,
}

/// By a member's name, the classes that assign to it on `this`. `None` stands for any other object.
type Writers = FxHashMap<String, Vec<Option<usize>>>;

impl<'p> Model<'p> {
    pub(crate) fn pipe_migrations(&self, name: Option<&str>) -> Vec<Migration> {
        let uses = self.pipe_uses().into_iter().filter(|it| name.is_none_or(|name| name == it.name));
        let (writers, heirs) = (self.writers(), self.heirs());
        let migrations = uses.filter_map(|it| {
            let (component, input) = (self.component_of(it.view).class, it.input());
            let field = input.strip_suffix("()").unwrap_or(input);
            let suggestion = if it.name == "async" && field == input {
                let heirs = heirs.get(&component.id()).map_or(&[][..], Vec::as_slice);
                let family = [&self.eval.lineage(component), heirs].concat();
                let is_in_family = |id: usize| family.iter().any(|class| class.id() == id);
                let mut writers = writers.get(field).into_iter().flatten();
                if !self.is_initialized_stream(&it, component)
                    || writers.any(|writer| writer.is_none_or(is_in_family))
                    || heirs.iter().any(|heir| heir.member(field).is_some())
                {
                    return None;
                }
                let signal = free_name(field, &family, &it.view.template().text)?;
                format!("Add `{signal} = toSignal(this.{field})` below `{field}`, and read `{signal}()`.")
            } else if it.declaration.is_some_and(|pipe| !self.is_pure(pipe)) && self.is_signal_field(component, field) {
                format!("Move the work into a `computed()` that reads `this.{input}`, so that it runs only on a change.")
            } else {
                return None;
            };
            Some(Migration {
                pipe: it.name.into(),
                class_name: component.name().into(),
                expression: format!("{input} | {}", it.name),
                suggestion,
                location: self.locate_in(it.view, it.site.name.start),
            })
        });
        migrations.collect()
    }

    /// `toSignal` subscribes once, to what the initializer gives, so neither a binding nor the template may set it.
    fn is_initialized_stream(&self, piped: &Use<'_, 'p>, component: ClassRef<'p>) -> bool {
        let field = piped.input();
        let Some((owner, member)) = self.inherited(component, field) else { return false };
        let Some(value) = member.value.as_ref().filter(|_| !member.is_static) else { return false };
        let is_assignment = |(_, after): (&str, &str)| after.starts_with('=') && !after.starts_with("==");
        !matches!(value.kind, Kind::Null | Kind::Undefined)
            && !PROMISE_MARKS.iter().any(|mark| owner.file.slice(value.span).contains(mark))
            && !self.ports(component).iter().any(|port| port.is_input && port.property == field)
            && !around(&piped.view.template().text, field).any(is_assignment)
    }

    fn writers(&self) -> Writers {
        let mut writers = Writers::default();
        for file in self.files.scripts().filter(|file| !file.is_test()) {
            for (name, class) in &file.module().assigned {
                let class = class.map(|index| ClassRef { file, class: &file.module().classes[index] }.id());
                writers.entry(name.to_string()).or_default().push(class);
            }
        }
        writers
    }

    /// By class, the decorated classes that extend it.
    fn heirs(&self) -> FxHashMap<usize, Vec<ClassRef<'p>>> {
        let mut heirs: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for heir in self.directives().map(|it| it.class) {
            self.eval.lineage(heir)[1..]
                .iter()
                .for_each(|base| heirs.entry(base.id()).or_default().push(heir));
        }
        heirs
    }
}

/// One that no member, constructor parameter or template variable has.
fn free_name(field: &str, family: &[ClassRef], template: &str) -> Option<String> {
    let is_free = |name: &String| {
        let has = |it: &ClassRef| {
            it.member(name).is_some() || it.class.parameters.iter().any(|it| it.name == *name)
        };
        let declares = |(before, after): (&str, &str)| {
            ["#", " as", "let", "let-"].iter().any(|it| before.ends_with(it)) || after.starts_with("of ")
        };
        !name.is_empty() && !family.iter().any(has) && !around(template, name).any(declares)
    };
    let stem = field.strip_suffix('$').unwrap_or(field);
    let endings = if stem == field { &["Value", "State"][..] } else { &["", "Signal"] };
    let numbered = (2..10).map(|number| format!("{stem}{}{number}", endings[1]));
    endings.iter().map(|end| format!("{stem}{end}")).chain(numbered).find(is_free)
}

/// The text before and after each place where `word` stands alone, without the space next to it.
fn around<'t>(text: &'t str, word: &str) -> impl Iterator<Item = (&'t str, &'t str)> {
    text.match_indices(word).filter_map(|(at, word)| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let is_alone =
            ![before.bytes().next_back(), after.bytes().next()].into_iter().flatten().any(is_name_byte);
        is_alone.then(|| (before.trim_end(), after.trim_start()))
    })
}
