//! A replay as JUnit XML, which CI systems show as test results.

use super::{Case, Outcome, Report};

impl Report {
    /// A whole XML document: one suite, named for the server, with a test for each case.
    pub fn to_junit(&self) -> String {
        let seconds: f64 = self.cases.iter().map(seconds_of).sum();
        let (server, tests) = (escaped(&self.server), self.cases.len());
        let counts = format!(
            r#"tests="{tests}" failures="{}" errors="0" skipped="{}" time="{seconds:.3}""#,
            self.failed, self.skipped
        );
        let cases: String = self.cases.iter().map(|case| test_case(&server, case)).collect();
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"oriel replay\" {counts}>\n  \
             <testsuite name=\"{server}\" {counts}>\n{cases}  </testsuite>\n</testsuites>\n"
        )
    }
}

fn test_case(server: &str, case: &Case) -> String {
    let name = escaped(&format!(
        "{} (frame {})",
        format!("{} {}", case.name(), case.preview).trim_end(),
        case.frame
    ));
    let reason = escaped(case.reason.as_deref().unwrap_or("the result differs from the recorded one"));
    let changes = case.difference.changes.iter().map(|it| {
        let [left, right] = [&it.left, &it.right].map(|it| it.as_deref().unwrap_or("absent"));
        escaped(&format!("{}: recorded {left}, now {right}", it.path)) + "\n"
    });
    let mut inside = match case.outcome {
        Outcome::Passed => String::new(),
        Outcome::Skipped => format!(r#"<skipped message="{reason}"/>"#),
        Outcome::Failed => {
            format!(r#"<failure message="{reason}">{}</failure>"#, changes.collect::<String>())
        }
    };
    if !case.difference.not_compared.is_empty() {
        inside += &format!(
            "<system-out>Masked, so not compared: {}</system-out>",
            escaped(&case.difference.not_compared.join(", "))
        );
    }
    format!(
        "    <testcase classname=\"{server}\" name=\"{name}\" time=\"{:.3}\">{inside}</testcase>\n",
        seconds_of(case)
    )
}

fn seconds_of(case: &Case) -> f64 {
    case.duration_ms.unwrap_or(0.0) / 1000.0
}

/// XML 1.0 has no way to write most control characters.
fn escaped(text: &str) -> String {
    let escape = |it: char| match it {
        '&' | '<' | '>' | '"' => format!("&#{};", u32::from(it)),
        _ if it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}') => it.escape_default().to_string(),
        _ => it.to_string(),
    };
    text.chars().map(escape).collect()
}
