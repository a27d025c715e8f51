//! One render: it carries messages between a stage and the host, runs the steps, and reports.

mod seen;
mod settling;

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use oriel_browser::{Act, Input, Miss};
use oriel_mask::{Echoes, KnownSecrets, Masker};
use oriel_net::Server;
use oriel_tool::Context;
use serde_json::{Value, json};

pub(crate) use self::seen::{Halt, Seen};
use crate::findings::{self, Facts};
use crate::host::{Effect, Event, Host, Push};
use crate::report::{FailedStep, Report, StepState};
use crate::request::{Interaction, Mode};
use crate::runner::{Order, Sighting, Sightings, Snapshot, Spares, Stage};
use crate::scene::LiveTool;
use crate::step::{self, Deed, Planned};
use crate::{Asker, Live, Scene};

/// How much longer than it should a stage may take to answer, before its panel counts as stuck.
const GRACE: Duration = Duration::from_secs(8);

/// Shows the panel and runs the steps. A fault of the panel or a failed step is in the report, and is no `Err`.
pub async fn render(context: &Context, interaction: Interaction, asker: Asker) -> Result<Report> {
    render_with(context, interaction, asker, None).await
}

/// As [`render`], with the panel, result and answers of a server's tool.
pub async fn render_from_server(
    context: &Context,
    interaction: Interaction,
    asker: Asker,
    (server, tool): (&Server, &str),
) -> Result<Report> {
    let live = Live::connect(server, context.masker()).await?;
    let report = render_with(context, interaction, asker, Some((&live, tool))).await;
    live.close().await;
    report
}

async fn render_with(
    context: &Context,
    interaction: Interaction,
    asker: Asker,
    live: LiveTool<'_>,
) -> Result<Report> {
    let steps = step::plan(interaction.steps)?;
    let scene = Scene::gather(context, interaction.request, asker, live).await?;
    let operates = |step: &Planned| matches!(&step.deed, Deed::Act(Act::Input { input, .. }) if !matches!(input, Input::Wait(_) | Input::Hover));
    ensure!(
        asker == Asker::Person
            || context.may_act()
            || !scene.csp.lets_connect()
            || !steps.iter().any(operates),
        "Oriel is read-only, and this panel can reach a real back end, so it may be looked at but not operated; \
         to use it, render its file with a csp that has no connectDomains or frameDomains"
    );
    let host = Host::new(scene.setup.clone());
    let (stage, sightings) = Stage::open(context, &scene, &host).await?;
    let session = Session {
        stage: &stage,
        scene: &scene,
        server: live.map(|(live, _)| live),
        sightings,
        host,
        forwards: FuturesUnordered::new(),
        // The stage was opened with a layout and the panel. Only the latter came after its inspector.
        delivered: 1,
        received: 0,
        seen: Seen::default(),
        masker: context.masker(),
        secrets: BTreeSet::new(),
        passwords: Echoes::default(),
    };
    let report = session.play(steps).await;
    // A person's command renders once.
    if let (Some(page), Asker::Agent) = (stage.page(), asker) {
        Spares::of(context)?.restock(scene.csp.reach(), page.browser().clone());
    }
    Ok(report)
}

struct Session<'a> {
    stage: &'a Stage,
    scene: &'a Scene,
    server: Option<&'a Live>,
    sightings: Sightings,
    host: Host,
    forwards: FuturesUnordered<BoxFuture<'a, Event>>,
    /// Orders given to the stage, and messages had from the view.
    delivered: u64,
    received: u64,
    seen: Seen,
    masker: &'a Masker,
    /// Those that the panel was given or sent under their names, and may show without them.
    secrets: BTreeSet<Vec<u8>>,
    /// What was typed into its password fields.
    passwords: Echoes,
}

impl Session<'_> {
    async fn play(mut self, steps: Vec<Planned>) -> Report {
        self.settle().await;
        let (mut states, mut failed_step) = (Vec::new(), None);
        for (step, planned) in (1..).zip(steps) {
            let Planned { name: action, deed, responses, wants_text, wants_screenshot } = planned;
            self.apply(Event::Queue(responses));
            if let Some(miss) = self.perform(deed).await {
                failed_step = Some(FailedStep::new(step, action, miss));
                break;
            }
            self.settle().await;
            if wants_text || wants_screenshot {
                let (snapshot, screenshot) = self.capture(wants_screenshot).await;
                let text = snapshot.filter(|_| wants_text).map(|snapshot| snapshot.text);
                states.push(StepState { step, action, text, screenshot });
            }
        }
        let (snapshot, screenshot) = self.capture(self.scene.mode != Mode::Dom).await;
        self.apply(Event::Push(Push::Teardown));
        self.flush().await;

        let has_layout = self.stage.page().is_some();
        let Self { scene, host, seen, secrets, passwords, .. } = self;
        let findings = findings::all(&Facts {
            scene,
            host: &host,
            seen: &seen,
            snapshot: snapshot.as_ref(),
            has_layout,
        });
        let Snapshot { dom, text, .. } = snapshot.unwrap_or_default();
        let frames = dom.contains("<iframe").then(|| "What is inside the panel's own frames is only in the screenshot: it is not read, checked or reached by steps.".into());
        let report = Report {
            ok: false,
            findings,
            failed_step,
            settled: seen.busy.is_empty() && seen.halt.is_none(),
            notes: scene.notes.iter().cloned().chain(seen.notes(has_layout)).chain(frames).collect(),
            busy: seen.busy,
            text,
            steps: states,
            unused_mocks: host.unused_mocks(),
            activity: host.activity,
            dom: (scene.mode != Mode::Screenshot).then_some(dom),
            screenshot,
            secrets: KnownSecrets::exactly(secrets.iter().map(Vec::as_slice).chain(passwords.values())),
        };
        report.judged()
    }

    async fn perform(&mut self, deed: Deed) -> Option<Miss> {
        let stage = self.stage;
        let miss = |reason: &str| Some(Miss { reason: reason.into(), near_matches: Vec::new() });
        match deed {
            _ if self.seen.halt.is_some() => {}
            Deed::Act(Act::Input { selector, input, patience }) => {
                if let Some(miss) =
                    self.ask(patience, stage.input(selector.as_deref(), &input, patience)).await
                {
                    return miss;
                }
            }
            Deed::Act(Act::Pause(time)) => drop(self.serve_while(time, std::future::pending::<()>()).await),
            Deed::Push(push) => match self.host.objection(&push) {
                Some(objection) => return miss(objection),
                None => self.apply(Event::Push(push)),
            },
        }
        self.seen.halt.as_ref().and_then(|halt| miss(&halt.to_string()))
    }

    async fn capture(&mut self, wants_screenshot: bool) -> (Option<Snapshot>, Option<String>) {
        let stage = self.stage;
        if stage.page().is_none() && self.seen.halt.is_some() {
            return (None, None);
        }
        let screenshot = async { stage.page().filter(|_| wants_screenshot)?.screenshot().await.ok() };
        let both = async { Ok(tokio::join!(screenshot, stage.inspect("snapshot", json!([])))) };
        match self.ask(GRACE, both).await {
            Some((screenshot, snapshot)) => (snapshot.ok(), screenshot),
            None => (None, None),
        }
    }

    /// Waits until all that has happened so far is known here.
    async fn flush(&mut self) {
        let stage = self.stage;
        if self.seen.halt.is_none()
            && self.ask(Duration::ZERO, stage.inspect::<()>("flush", json!([]))).await.is_some()
        {
            while !self.seen.is_flushed
                && let Ok(Some(sighting)) = tokio::time::timeout(GRACE, self.sightings.recv()).await
            {
                self.sight(sighting);
            }
        }
    }

    /// The stage's answer, which should take `expected` at most. `None` if the panel has come to a halt.
    async fn ask<T>(&mut self, expected: Duration, answer: impl Future<Output = Result<T>>) -> Option<T> {
        let halt = match self.serve_while(expected + GRACE, answer).await {
            Some(Ok(answer)) => return Some(answer),
            Some(Err(error)) => Halt::of(&error),
            None => {
                self.stage.page().inspect(|page| page.stop_scripts());
                Halt::Stuck
            }
        };
        self.seen.halt.get_or_insert(halt);
        None
    }

    /// Plays the host until `work` is done, or for `limit`.
    async fn serve_while<T>(&mut self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        let (mut work, mut deadline) = (std::pin::pin!(work), std::pin::pin!(tokio::time::sleep(limit)));
        loop {
            tokio::select! {
                biased;
                () = &mut deadline => return None,
                Some(answer) = self.forwards.next() => self.apply(answer),
                Some(sighting) = self.sightings.recv() => self.sight(sighting),
                outcome = &mut work => return Some(outcome),
            }
        }
    }

    fn sight(&mut self, sighting: Sighting) {
        match sighting {
            Sighting::Message { message } => {
                self.received += 1;
                self.learn_secrets(&message);
                self.apply(Event::FromView(message));
            }
            Sighting::Password { value } if !self.masker.is_off() => self.passwords.add(value.as_bytes()),
            _ => self.seen.note(sighting, &self.scene.csp, &mut self.host.activity),
        }
    }

    fn learn_secrets(&mut self, message: &Value) {
        self.secrets.extend(self.masker.secrets_in(&message.to_string()).values().map(Vec::from));
    }

    fn apply(&mut self, event: Event) {
        for effect in self.host.apply(event) {
            match effect {
                Effect::Post(message) => {
                    self.order(&Order::Post { message: &message });
                    self.learn_secrets(&message);
                }
                Effect::Lay(layout) => self.order(&Order::Layout(&layout)),
                Effect::Forward { id, method, params } => {
                    let Some(server) = self.server else { continue };
                    let answer =
                        async move { Event::Answered { id, outcome: server.forward(&method, params).await } };
                    self.forwards.push(Box::pin(answer));
                }
            }
        }
    }

    fn order(&mut self, order: &Order<'_>) {
        self.delivered += 1;
        self.stage.order(order);
    }
}
