use super::*;

const VERSIONING: Page = Page("Versioning and Compatibility", "basic/versioning");
const VERSIONS: Sections =
    &[(Nov2024, LIFECYCLE, "Version Negotiation"), (Jul2026, VERSIONING, "Protocol Version Negotiation")];
const UNSUPPORTED_VERSION: i64 = -32022;

pub(super) const RULE: Rule = Rule {
    id: "handshake",
    severity: Severity::Error,
    finds: "A handshake that is missing, refused, repeated or out of order, or that agrees on no revision",
    fix: "Send initialize once, wait for its result, send notifications/initialized, and only then other requests.",
    spec: &[
        (Nov2024, LIFECYCLE, "Initialization"),
        (Jul2026, VERSIONING, "Backward Compatibility with Initialization-Based Versions"),
    ],
    start,
};

#[derive(Default, Clone, Copy, PartialEq)]
enum Stage {
    #[default]
    Unopened,
    Asked,
    Answered,
    Confirmed,
}

#[derive(Default)]
struct Handshake {
    stage: Stage,
    asked_version: Option<String>,
    /// A refusal of the version that no accepted request has followed.
    refusal: Option<(crate::transcript::Spot, String)>,
    /// The first request after the result of `initialize` that `notifications/initialized` has not followed.
    unconfirmed: Option<(crate::transcript::Spot, String)>,
}

fn start() -> Check {
    let mut handshake = Handshake::default();
    Box::new(move |look, findings| handshake.see(look, findings))
}

impl Handshake {
    fn see(&mut self, look: &Look<'_>, findings: &mut Findings) {
        match look.event {
            Event::Message(message) => match message.role {
                Role::Request(call) => self.on_request(look, findings, &message, call),
                Role::Notification("notifications/initialized", _) => {
                    (self.stage, self.unconfirmed) = (Stage::Confirmed, None);
                }
                Role::Response(Some(call)) => self.on_response(look, findings, &message, call),
                _ => {}
            },
            Event::Finished(call, spot, reply) if &*call.method == "initialize" && call.has_failed() => {
                self.stage = Stage::Unopened;
                self.refusal = Some((spot, format!("The server refused initialize: {}", call.reason(reply))));
            }
            Event::End(_) => {
                if let Some((spot, message)) = self.refusal.take() {
                    let fix = "Mend the cause that the error names. If it is the version, give the client and the server a revision in common.";
                    findings.add(look, spot, without_digits(&message), || {
                        Draft::new(message.clone(), "").fix(fix).spec(VERSIONS)
                    });
                }
                if let Some((spot, request)) = self.unconfirmed.take() {
                    let message =
                        "The client went on to other requests, and never sent notifications/initialized";
                    findings.add(look, spot, message, || Draft::new(message.into(), &request));
                }
            }
            _ => {}
        }
    }

    fn on_request(&mut self, look: &Look<'_>, findings: &mut Findings, message: &Message<'_>, call: &Call) {
        // Over HTTP, one recording may hold several clients' handshakes, or start after one.
        let sees_all = look.session.is_stdio() && look.session.is_whole();
        let (severity, fault) = match (&*call.method, call.from, self.stage) {
            ("initialize", Side::Client, stage) => {
                self.asked_version = look.params().get("protocolVersion").as_str().map(String::from);
                self.stage = if stage == Stage::Confirmed { stage } else { Stage::Asked };
                if stage == Stage::Unopened {
                    return;
                }
                (Severity::Error, "a second time")
            }
            ("ping", ..) | (.., Stage::Confirmed) => return,
            _ if look.revision.is_modern() => return,
            (_, Side::Client, Stage::Unopened) => (Severity::Error, "before initialize"),
            (_, Side::Client, Stage::Asked) => (Severity::Warning, "before initialize was answered"),
            (_, Side::Client, Stage::Answered) => {
                if self.unconfirmed.is_none() && look.session.is_whole() {
                    self.unconfirmed = Some((message.spot, message.text.into()));
                }
                return;
            }
            (_, Side::Server, _) => (Severity::Warning, "before notifications/initialized"),
        };
        if sees_all {
            findings.add(look, message.spot, (call.from, fault), || {
                Draft::new(format!("{} sent {} {fault}", who(call.from), call.method), message.text)
                    .severity(severity)
            });
        }
    }

    fn on_response(&mut self, look: &Look<'_>, findings: &mut Findings, message: &Message<'_>, call: &Call) {
        if look.json.get("error").get("code").as_i64() == Some(UNSUPPORTED_VERSION) {
            let words = format!(
                "The server does not speak the client's revision: {}",
                call.reason(Some(message.text))
            );
            self.refusal = Some((message.spot, words));
        } else if look.result().is_object() && (look.revision.is_modern() || &*call.method == "initialize") {
            self.refusal = None;
        }
        if look.result_of("initialize").is_none() {
            return;
        }
        if self.stage == Stage::Asked {
            self.stage = Stage::Answered;
        }
        let Some(version) = look.result().get("protocolVersion").as_str() else { return };
        // The official SDKs also take the draft that came before the first revision.
        let has_handshake = |it: &crate::revision::Revision| it.name() == version && !it.is_modern();
        if version != "2024-10-07" && !crate::revision::Revision::ALL.iter().any(has_handshake) {
            let is_agreed = self.asked_version.as_deref() == Some(version);
            findings.add(look, message.spot, version, || {
                Draft::new(format!("The server answered initialize with the version {version:?}, which is no revision with a handshake"), message.text)
                    .severity(if is_agreed { Severity::Warning } else { Severity::Error })
                    .fix("Answer with the client's version if the server speaks it, and otherwise with a published one, such as 2025-11-25.")
                    .spec(VERSIONS)
            });
        }
    }
}
