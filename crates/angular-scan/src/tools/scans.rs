use std::borrow::Cow;

use anyhow::{Result, bail, ensure};
use oriel_tool::{Context, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::page::{Answer, Page, list_arguments};
use super::{scan, scan_with_live};
use crate::model::chunks::Chunk;
use crate::model::components::ComponentRow;
use crate::model::pipes::PipeRow;
use crate::model::providers::ProviderRow;
use crate::{Model, lint};

pub fn tools() -> Vec<Tool> {
    vec![
        scan("scan_components", "List components and directives", scan_components).listed(),
        scan("scan_signals", "List signals", |_, model, it: ScanSignals| {
            Ok(it.page.of("signals", model.signal_rows()))
        })
        .listed(),
        scan("scan_providers", "List providers and injections", scan_providers).listed().masks_itself(),
        scan("scan_pipes", "List pipes", scan_pipes).listed(),
        scan("scan_build", "Show versions and projects", scan_build).listed(),
        scan("ngrx_scan", "List NgRx actions and stores", |_, model, it: NgrxScan| {
            Ok(it.page.of("items", model.ngrx_rows()))
        })
        .listed(),
        scan_with_live(
            "explain_pipe",
            "Explain one pipe",
            |it: &ExplainPipe| Some(("inspect_pipes", json!({ "name": it.name, "page": it.live_page }))),
            explain_pipe,
        ),
        scan(
            "suggest_pipe_migrations",
            "Suggest signals for pipes",
            |_, model, it: SuggestPipeMigrations| {
                Ok(it.page.of("suggestions", model.pipe_migrations(it.name.as_deref())))
            },
        ),
        scan("chunk_sizes", "Measure the last build", chunk_sizes),
    ]
}

/// Components and directives from source: selector, inputs and outputs with inherited ones, the templates
/// and routes that use each, and file:line. The filter looks at class, selector and file.
#[derive(Deserialize, JsonSchema)]
struct ScanComponents {
    #[serde(flatten)]
    rows: RowsWithUses,
}

/// The project's pipes and the others that its templates use, with purity and uses.
#[derive(Deserialize, JsonSchema)]
struct ScanPipes {
    #[serde(flatten)]
    rows: RowsWithUses,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RowsWithUses {
    /// For each row.
    max_uses: Option<usize>,
    #[serde(flatten)]
    page: Page,
}

impl RowsWithUses {
    /// `cut` shortens a row's uses, and `note` says how to get the rest.
    fn answer<T, R: Serialize>(
        &self,
        context: &Context,
        key: &str,
        items: Vec<T>,
        show: impl FnOnce(Vec<T>) -> Vec<R>,
        cut: fn(&mut R, usize) -> bool,
        note: &str,
    ) -> Answer {
        let mut is_cut = false;
        let answer = self.page.cut(key, items, |shown| {
            let share = if context.is_capped() { self.page.share(shown.len()) } else { usize::MAX };
            let most = self.max_uses.unwrap_or(share);
            let mut rows = show(shown);
            rows.iter_mut().for_each(|row| is_cut |= cut(row, most));
            rows
        });
        if is_cut { answer.with("note", note) } else { answer }
    }
}

list_arguments! {
    /// Each signal, computed, effect, resource and signal input, output or query in source, with its class.
    ScanSignals
}
list_arguments! {
    /// From source: injectables, what each provider list provides and where, and who injects each token.
    ScanProviders
}
list_arguments! {
    /// Angular, TypeScript and Analog versions, SSR, when it was last built, and the workspace's projects.
    ScanBuild
}
list_arguments! {
    /// NgRx in source: actions with their types, reducers, effects, selectors, setup, and signal stores.
    NgrxScan
}
list_arguments! {
    /// The scripts and styles of the last build, largest first: initial or lazy, raw and gzip size, and the entry
    /// point if the build wrote stats.json.
    ChunkSizes
}

/// One pipe's declaration, purity, uses and lint findings. With a live page, its instances and what record_pipes saw.
#[derive(Deserialize, JsonSchema)]
struct ExplainPipe {
    /// Its name in templates, or its class.
    name: String,
    #[serde(rename = "page")]
    live_page: Option<String>,
    #[serde(flatten)]
    page: Page,
}

/// Where `toSignal()` or `computed()` could replace `async` or an impure pipe. It edits nothing.
#[derive(Deserialize, JsonSchema)]
struct SuggestPipeMigrations {
    /// Only this pipe.
    name: Option<String>,
    #[serde(flatten)]
    page: Page,
}

fn scan_components(
    context: &Context,
    model: &Model,
    ScanComponents { rows }: ScanComponents,
) -> Result<Answer> {
    let wanted = model.directives().filter(|it| {
        rows.page.wants(|| {
            vec![
                it.class.name().into(),
                model.constant(it, "selector").unwrap_or_default(),
                model.files.relative(&it.class.file.path),
            ]
        })
    });
    let note = "Some lists of uses are cut. For a whole one, filter by the class and raise maxUses.";
    Ok(rows.answer(
        context,
        "components",
        wanted.collect(),
        |it| model.component_rows(&it),
        ComponentRow::cut_uses,
        note,
    ))
}

fn scan_pipes(context: &Context, model: &Model, ScanPipes { rows }: ScanPipes) -> Result<Answer> {
    let note = "Some lists of uses are cut. explain_pipe pages through all of one pipe's.";
    Ok(rows.answer(context, "pipes", rows.page.matching(model.pipe_rows()), |it| it, PipeRow::cut_uses, note))
}

/// Each text is masked alone: under the key `token`, every class name would pass for a secret.
fn scan_providers(context: &Context, model: &Model, arguments: ScanProviders) -> Result<Answer> {
    let mut rows = model.provider_rows();
    for text in rows.iter_mut().flat_map(ProviderRow::texts) {
        if let Cow::Owned(masked) = context.masker().mask_str(text) {
            *text = masked;
        }
    }
    Ok(arguments.page.of("providers", rows))
}

fn scan_build(_: &Context, model: &Model, arguments: ScanBuild) -> Result<Answer> {
    Ok(Answer::of(&model.build()).and(arguments.page.of("projects", model.projects())))
}

fn explain_pipe(
    context: &Context,
    model: &Model,
    ExplainPipe { name, live_page, page }: ExplainPipe,
    live: Result<Value>,
) -> Result<Answer> {
    // Source is an answer by itself, unless a page was asked for.
    let live = if live_page.is_some() { Some(live?) } else { live.ok() };
    let (pipes, others): (Vec<_>, Vec<_>) = model
        .pipe_rows()
        .into_iter()
        .partition(|it| [&it.name, &it.class_name].iter().any(|it| it.as_ref() == Some(&name)));
    if pipes.is_empty() {
        let names: Vec<_> = others.into_iter().filter_map(|it| it.name).collect();
        bail!("no pipe named \"{name}\" is declared or used; these are: {}", names.join(", "));
    }
    let mut findings = context.config().section::<lint::Settings>().check(model, &[lint::Group::Pipes])?;
    findings.retain(|finding| {
        pipes.iter().any(|pipe| {
            pipe.name.iter().any(|name| finding.message.contains(&format!("`{name}`")))
                || pipe.class_name.iter().any(|class| finding.message.contains(&format!(" {class} ")))
        })
    });
    let uses = page.of("uses", pipes.iter().flat_map(|it| &it.uses));
    let declarations: Vec<_> = pipes.iter().map(|pipe| Answer::of(pipe).without("uses")).collect();
    let answer = Answer::default().with("pipes", declarations).with("findings", findings);
    Ok(live.into_iter().fold(answer, |answer, live| answer.with("live", live)).and(uses))
}

fn chunk_sizes(_: &Context, model: &Model, arguments: ChunkSizes) -> Result<Answer> {
    let mut outputs: Vec<_> = model
        .analog_apps()
        .iter()
        .filter_map(|app| Some((app.name(model), app.output(model, "client")?)))
        .collect();
    if outputs.is_empty() {
        outputs.extend(model.projects().into_iter().filter_map(|it| Some((it.name, it.output?))));
    }
    chunks_of(model, &outputs, &arguments.page)
}

/// `outputs` has each project's name and its folder of built files.
pub fn chunks_of(model: &Model, outputs: &[(&str, String)], page: &Page) -> Result<Answer> {
    ensure!(!outputs.is_empty(), "{} has no build output; build the project first", model.files.root);
    let mut chunks = Vec::new();
    for (project, folder) in outputs {
        chunks.extend(model.chunks(project, folder)?);
    }
    let total = |initial: bool| {
        let sum = |size: fn(&Chunk) -> usize| {
            chunks.iter().filter(|it| it.initial == initial).map(size).sum::<usize>()
        };
        json!({ "bytes": sum(|it| it.bytes), "gzipBytes": sum(|it| it.gzip_bytes) })
    };
    Ok(Answer::default()
        .with("initial", total(true))
        .with("lazy", total(false))
        .and(page.of("chunks", &chunks)))
}
