//! W3C trace context, and which traces are sent.

use anyhow::{Context, Result, bail};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Parent {
    pub trace: u128,
    pub span: u64,
    is_sampled: bool,
}

#[derive(Clone, Copy)]
pub struct Sampler {
    follows_parent: bool,
    ratio: f64,
}

impl Parent {
    /// `None` for a `traceparent` that is not valid, which then starts a trace of its own.
    pub fn parse(text: &str) -> Option<Self> {
        let mut fields = text.trim().split('-');
        let mut hex = |digits| {
            let is_hex = |field: &&str| field.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
            u128::from_str_radix(fields.next().filter(|it| it.len() == digits).filter(is_hex)?, 16).ok()
        };
        let (version, trace, span, flags) = (hex(2)?, hex(32)?, hex(16)?, hex(2)?);
        // Later versions may add fields.
        let is_valid = version != 0xff && trace != 0 && span != 0 && (version > 0 || fields.next().is_none());
        is_valid.then_some(Self { trace, span: span as u64, is_sampled: flags & 1 == 1 })
    }
}

impl Sampler {
    /// From `OTEL_TRACES_SAMPLER` and `OTEL_TRACES_SAMPLER_ARG`.
    pub fn new(name: Option<&str>, argument: Option<&str>) -> Result<Self> {
        let name = name.unwrap_or("parentbased_always_on").to_lowercase();
        let ratio = match name.trim_start_matches("parentbased_") {
            "always_on" => 1.0,
            "always_off" => 0.0,
            "traceidratio" => (argument.unwrap_or("1").parse().ok())
                .filter(|ratio| (0.0..=1.0).contains(ratio))
                .context("OTEL_TRACES_SAMPLER_ARG must be a number from 0 to 1")?,
            _ => bail!(
                "OTEL_TRACES_SAMPLER is {name}; Oriel has always_on, always_off and traceidratio, each also after parentbased_"
            ),
        };
        Ok(Self { follows_parent: name.starts_with("parentbased_"), ratio })
    }

    pub fn takes(self, trace: u128, parent: Option<Parent>) -> bool {
        // The last seven bytes of an id are its random ones.
        const RANGE: u64 = 1 << 56;
        match parent.filter(|_| self.follows_parent) {
            Some(parent) => parent.is_sampled,
            None => trace as u64 % RANGE >= ((1.0 - self.ratio) * RANGE as f64) as u64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_only_valid_traceparents() {
        let (trace, span) = ("0123456789abcdef0123456789abcdef", "00000000000000ff");
        let parent = Parent { trace: 0x0123456789abcdef0123456789abcdef, span: 255, is_sampled: true };
        assert_eq!(Parent::parse(&format!("00-{trace}-{span}-03")), Some(parent));
        assert_eq!(Parent::parse(&format!("01-{trace}-{span}-01-more")), Some(parent));
        for invalid in [
            format!("00-{trace}-{span}-01-more"),
            format!("ff-{trace}-{span}-01"),
            format!("00-{}-{span}-01", "0".repeat(32)),
            format!("00-{trace}-+0000000000000ff-01"),
            format!("00-{}-{span}-01", trace.to_uppercase()),
            format!("00-{trace}-{span}"),
        ] {
            assert_eq!(Parent::parse(&invalid), None, "{invalid}");
        }
    }
}
