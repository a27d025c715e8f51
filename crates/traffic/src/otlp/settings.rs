//! Where spans go and what they hold: from flags, then `OTEL_*` variables, then project config.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use oriel_net::{AddedHeader, Http, Upstream};
use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::sampler::Sampler;

const DEFAULT_ENDPOINT: &str = "http://localhost:4318";
const TRACES_PATH: &str = "/v1/traces";

/// Where `--otlp` and the send_spans tool send calls as OpenTelemetry spans.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OtlpConfig {
    /// An OTLP/HTTP collector, such as http://localhost:4318. OTEL_EXPORTER_OTLP_ENDPOINT comes before it.
    endpoint: Option<String>,
    /// Also send arguments and results, masked.
    payloads: bool,
}

/// What a person asked for on the command line.
#[derive(Default)]
pub struct Asked {
    pub endpoint: Option<String>,
    pub payloads: bool,
}

/// How spans are exported, once flags, variables and config are put together.
pub struct Settings {
    /// Without credentials, for messages.
    pub endpoint: String,
    /// Nothing names a collector, so it is the standard local one.
    pub is_default_endpoint: bool,
    pub payloads: bool,
    pub switched_off_by: Option<&'static str>,
    pub(super) http: Http,
    pub(super) is_json: bool,
    pub(super) is_gzip: bool,
    pub(super) timeout: Duration,
    pub(super) delay: Duration,
    pub(super) batch_spans: usize,
    pub(super) value_length: usize,
    pub(super) resource: Vec<(String, String)>,
    pub(super) sampler: Sampler,
}

/// One that is set, with its name for messages.
struct Variable {
    name: String,
    value: String,
}

impl Settings {
    /// Reads the `OTEL_*` variables too, and fails for a value that cannot be used. Their headers never go to a
    /// collector at another origin than the one that they name.
    pub fn new(asked: &Asked, config: &OtlpConfig) -> Result<Self> {
        let of_environment = exporter_variable("ENDPOINT").map(|it| it.endpoint()).transpose();
        let is_default_endpoint =
            asked.endpoint.is_none() && config.endpoint.is_none() && matches!(of_environment, Ok(None));
        let (url, is_described) = match (&asked.endpoint, of_environment) {
            // The variables may describe the wrapped server's collector, whose key this one must not get.
            (Some(given), other) => {
                let url = traces_url(given).context("--otlp")?;
                let is_same = other.is_ok_and(|other| other.is_none_or(|it| it.origin() == url.origin()));
                (url, is_same)
            }
            (None, url) => {
                let configured = || traces_url(config.endpoint.as_deref().unwrap_or(DEFAULT_ENDPOINT));
                (url?.map_or_else(|| configured().context("otlp.endpoint"), Ok)?, true)
            }
        };
        let setting = |name| exporter_variable(name).filter(|_| is_described);
        let choice = |name, choices| setting(name).map_or(Ok(0), |it| it.choice(choices));
        let headers = setting("HEADERS").map(|it| it.headers()).transpose()?.unwrap_or_default();
        let upstream =
            Upstream::new(url.as_str(), headers)?.trusting(setting("CERTIFICATE").map(|it| it.value.into()));

        let number = |variable: Option<Variable>, default| variable.map_or(Ok(default), |it| it.number());
        let millis = |variable, default| number(variable, default).map(|ms| Duration::from_millis(ms as u64));
        let value_length = variable("OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT")
            .or_else(|| variable("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"));
        let mut resource =
            variable("OTEL_RESOURCE_ATTRIBUTES").map(|it| it.pairs()).transpose()?.unwrap_or_default();
        resource.extend(variable("OTEL_SERVICE_NAME").map(|it| ("service.name".into(), it.value)));
        let text = |name| variable(name).map(|it| it.value);
        let is_set = |setting: &&str| {
            let (name, value) = setting.split_once('=').unwrap_or_default();
            variable(name).is_some_and(|it| it.value.eq_ignore_ascii_case(value))
        };
        Ok(Self {
            endpoint: oriel_mask::scrub_url(&(upstream.origin() + url.path())).into_owned(),
            is_default_endpoint,
            payloads: asked.payloads || config.payloads,
            switched_off_by: ["OTEL_SDK_DISABLED=true", "OTEL_TRACES_EXPORTER=none"].into_iter().find(is_set),
            http: Http::new(&upstream)?,
            is_json: choice("PROTOCOL", ["http/protobuf", "http/json"])? == 1,
            is_gzip: choice("COMPRESSION", ["none", "gzip"])? == 1,
            // Zero stands for no limit.
            timeout: Some(millis(setting("TIMEOUT"), 10_000)?)
                .filter(|it| !it.is_zero())
                .unwrap_or(Duration::from_hours(24)),
            delay: millis(variable("OTEL_BSP_SCHEDULE_DELAY"), 1000)?.max(Duration::from_millis(10)),
            batch_spans: number(variable("OTEL_BSP_MAX_EXPORT_BATCH_SIZE"), 512)?.max(1),
            value_length: number(value_length, 65_536)?,
            resource,
            sampler: Sampler::new(
                text("OTEL_TRACES_SAMPLER").as_deref(),
                text("OTEL_TRACES_SAMPLER_ARG").as_deref(),
            )?,
        })
    }
}

impl Variable {
    /// The one for traces alone is a whole URL, and the general one a base.
    fn endpoint(&self) -> Result<Url> {
        let url = if self.name.contains("TRACES") { http_url(&self.value) } else { traces_url(&self.value) };
        url.with_context(|| self.name.clone())
    }

    fn choice(&self, choices: [&str; 2]) -> Result<usize> {
        let found = choices.iter().position(|it| it.eq_ignore_ascii_case(&self.value));
        found.with_context(|| format!("{} is {}; Oriel has {}", self.name, self.value, choices.join(" and ")))
    }

    fn number(&self) -> Result<usize> {
        let number = self.value.parse::<u32>().ok().map(|it| it as usize);
        number.with_context(|| format!("{} is {}, which is not a whole number", self.name, self.value))
    }

    /// No message repeats a value, which may be secret.
    fn pairs(&self) -> Result<Vec<(String, String)>> {
        let decode = |text: &str| percent_decode_str(text.trim()).decode_utf8_lossy().into_owned();
        let pair = |pair: &str| match pair.split_once('=') {
            Some((key, value)) => Ok((decode(key), decode(value))),
            None => bail!("{} must be a list such as name=value,name=value", self.name),
        };
        self.value.split(',').filter(|pair| !pair.trim().is_empty()).map(pair).collect()
    }

    fn headers(&self) -> Result<Vec<AddedHeader>> {
        let header = |(name, value)| format!("{name}: {value}").parse().with_context(|| self.name.clone());
        self.pairs()?.into_iter().map(header).collect()
    }
}

fn variable(name: &str) -> Option<Variable> {
    let value = std::env::var(name).ok()?.trim().to_owned();
    (!value.is_empty()).then(|| Variable { name: name.into(), value })
}

fn exporter_variable(name: &str) -> Option<Variable> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}"))
        .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

fn http_url(text: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    url.with_context(|| format!("it must be a collector's URL, such as {DEFAULT_ENDPOINT}"))
}

fn traces_url(base: &str) -> Result<Url> {
    let mut url = http_url(base)?;
    let path = format!("{}{TRACES_PATH}", url.path().trim_end_matches('/').trim_end_matches(TRACES_PATH));
    url.set_path(&path);
    Ok(url)
}
