//! What is removed before storing. In a case, `«…»` marks a secret; every other byte has to stay.

mod common;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use common::{PEM_LINE, RANDOM, split};
use oriel_mask::{
    KnownSecrets, StderrScrubber, is_secret_name, scrub_command, scrub_header, scrub_oauth_body, scrub_url,
};

#[track_caller]
fn check(cases: &[&str], scrub: impl Fn(&str) -> String) {
    let mut faults = Vec::new();
    for (input, expected) in cases.iter().map(|case| split(case)) {
        for scrubbed in [scrub(&input), scrub(&expected)] {
            if scrubbed != expected {
                faults.push(format!("want {expected}\n got {scrubbed}"));
            }
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

fn arguments(line: &str) -> Vec<String> {
    line.split('|').map(str::to_owned).collect()
}

#[test]
fn headers() {
    let wrapped = |text: &str| format!("=?base64?{}?=", STANDARD.encode(text));
    let cases: &[&str] = &[
        "Authorization: Bearer «abc»",
        "authorization: «abc def»",
        "Proxy-Authorization: Basic «YTpi»",
        "Cookie: «a=b; c=d»",
        "Set-Cookie: «a=b; Path=/»",
        "Mcp-Session-Id: «1»",
        "DPoP: «abc»",
        "X-API-KEY: «abc»",
        "x-functions-key: «abc»",
        "X-Auth: «abc»",
        "Mcp-Param-Password: «abc»",
        &format!("Mcp-Param-ApiKey: «{}»", wrapped("пароль")),
        &format!("Mcp-Param-City: {}", wrapped("Zürich")),
        "Mcp-Param-Region: us-west1",
        "Mcp-Name: https://a.test/?token=«abc»",
        "Location: /cb?code=«abc»&state=1",
        "Referer: https://«ann:pw»@a.test/",
        r#"WWW-Authenticate: Bearer error="invalid_token", resource_metadata="https://a.test/.well-known/x""#,
        "Access-Control-Allow-Headers: Authorization, Mcp-Session-Id",
        "Access-Control-Allow-Credentials: true",
        "Content-Type: application/json",
    ];
    check(cases, |line| {
        let (name, value) = line.split_once(": ").unwrap();
        format!("{name}: {}", scrub_header(name, value))
    });
    assert_eq!(scrub_header("Mcp-Param-Note", &wrapped("é password=abc1")), wrapped("é password=[redacted]"));
}

#[test]
fn urls() {
    let cases: &[&str] = &[
        "https://«ann:p@ss»@a.test/mcp",
        "https://«abc»@a.test",
        "«ann:pw»@a.test/mcp",
        "https://a.test/mcp?key=«1»&profile=x&api_key=«a b'c»&code=«x»#access_token=«y»",
        "https://a.test/mcp?token=«abc.)»",
        "/messages/?session_id=«abc»",
        "/a;jsessionid=«abc»;v=1/b?sessionId=«x»",
        "https://a.test/?redirect=https%3A%2F%2Fb.test%2F%3Fkey%3D«abc»",
        &format!("https://a.test/api/mcp/s/«{RANDOM}==»/mcp"),
        &format!("/api/mcp/s/«{RANDOM}»/mcp"),
        "https://a.test/«0f8fad5b-d9cb-469f-a165-70867728950e»/sse",
        &format!("https://a.test/mcp?config=«{}»", STANDARD.encode(r#"{"apiKey":"abc"}"#)),
        "http://127.0.0.1:3000/v1/2025-06-18/servers/my-long-server-name-v2/mcp?page=2",
        "https://a.test/.well-known/oauth-protected-resource/mcp",
        "https://a.test/@owner/server/mcp?code_challenge_method=S256&response_type=code",
        "",
    ];
    check(cases, |url| scrub_url(url).into_owned());
}

#[test]
fn oauth_bodies() {
    let cases = [
        "code=«a»&grant_type=authorization_code&code_verifier=«b»&client_id=app&client_secret=«c%20d»\n",
        "refresh_token=«a»&client_assertion=«b»&client_assertion_type=urn%3Ajwt&assertion=«c»&token=«d»",
        r#"{"access_token":"«a»","token_type":"Bearer","expires_in":3600,"id_token":"«b»","scope":"a=b"}"#,
        r#"{"client_secret":"«a»","client_secret_expires_at":0,"registration_access_token":"«b»","code":"«c»"}"#,
        r#"{"grant_types":["authorization_code","refresh_token"],"response_types":["code","id_token"]}"#,
        r#"{"error":"invalid_grant","error_description":"The code has expired","code":400}"#,
    ];
    check(&cases, |body| String::from_utf8(scrub_oauth_body(body.as_bytes()).into_owned()).unwrap());
}

#[test]
fn commands() {
    let cases: &[&str] = &[
        "server|--token|«abc»|--api-key=«a b»|--port|80|--max-tokens|5|--password|«-x»",
        "server|--credentials|keys/service-account.json|--private-key|app.2027.pem|--token|«a.b+c.json»",
        "server|--token|--verbose|--token-file|/run/t|--credentials|./sa.json|--no-auth|x",
        "docker|run|-e|API_KEY=«a b»|-e|GITHUB_TOKEN|--env=DB_PASS=«x»|-e|MODE=a|-u|1000:1000|image",
        "mcp-remote|--header|Authorization: Bearer «x»|--header|X-Api-Key:«y»|--header|Authorization:${AUTH}",
        "mcp-proxy|--headers|Authorization|Bearer «x»|https://a.test/sse?key=«k»",
        "server|postgres://ann:«pw»@db/app|host=db password=«pw» user=ann",
        r#"server|--config|{"apiKey":"«x»","n":1}"#,
        "sh|-c|TOKEN=«abc» exec server --secret '«a b»' && echo done",
        &format!("server|«ghp_{RANDOM}»|--key|«{RANDOM}»|--key|name|-k|x"),
        &format!("mcp-remote|https://a.test/s/«{RANDOM}»/mcp"),
        "curl|-u|ann:«pw»",
        "/usr/bin/sshpass|-p|«pw»|ssh|-p|22|host",
        "docker|exec|db|mysql|-p«pw»|shop",
        &format!(
            "npx|server|«{RANDOM}»|--project|{RANDOM}|0f8fad5b-d9cb-469f-a165-70867728950e|s3-to-gcs-v2"
        ),
        "npx|-y|@scope/server-token|/srv/secret|token|list",
    ];
    check(cases, |line| scrub_command(&arguments(line)).join("|"));
}

#[test]
fn known_secrets_leave_stderr() {
    let pem = format!("first-line\n{PEM_LINE}");
    let env = [
        ("API_KEY", "a/b \"c\"é"),
        ("AUTH_HEADER", "Bearer tok-en"),
        ("DATABASE_URL", "postgres://ann:p%40ssword@db/app"),
        ("PRIVATE_KEY", &pem),
        ("GH_PAT", "ZZ61pw"),
        ("WORK_PAT", "ZZ64pw"),
        ("API_KEYS", "ZZ62a,ZZ63b"),
        ("OPENAI_KEYS", r#"["ZZ65aa", "ZZ66bb"]"#),
        ("DB_PASS", "wolf"),
        ("USE_TOKEN", "true"),
        ("SECRET", "1"),
        ("PWD", "/srv/app"),
        ("OLDPWD", "/srv/old"),
        ("SSH_AUTH_SOCK", "/tmp/agent.1"),
        ("TOKEN_FILE", "/run/token1"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/sa.json"),
    ];
    let env = env.map(|(name, value)| (name.to_owned(), value.to_owned()));
    let known = KnownSecrets::from_process(env, &arguments("server|--token|from-args|--name|visible"));
    let cases: &[&str] = &[
        "«ZZ61pw» «ZZ64pw» «ZZ62a» «ZZ63b» «ZZ66bb» «ZZ62a,ZZ63b»",
        "raw «a/b \"c\"é» end",
        r#"{"k":"«a\/b \"c\"\u00e9»","j":"\"«a/b \\\"c\\\"é»\""}"#,
        "?k=«a%2Fb%20%22c%22%C3%A9»&j=«a%2fb+%22c%22%c3%a9»",
        "«tok-en» «p@ssword» «p%40ssword» x«from-args»x «wolf» wolfram",
        &format!("  «{PEM_LINE}»"),
        "true 1 /srv/app /srv/old /tmp/agent.1 /run/token1 /etc/sa.json visible ann 100% \\",
    ];
    check(cases, |line| String::from_utf8(known.scrub(line.as_bytes()).into_owned()).unwrap());
    assert!(!format!("{known:?}").contains("wolf"));
}

#[test]
fn a_secret_that_is_wrapped_over_lines_leaves_stderr() {
    let known = || KnownSecrets::from_process([("API_KEY".to_owned(), PEM_LINE.to_owned())], &[]);
    for width in [16, 22, 27] {
        let mut stderr = StderrScrubber::new(known());
        for (at, part) in PEM_LINE.as_bytes().chunks(width).enumerate() {
            let (start, end): (&[u8], &[u8]) = (if at == 0 { b"  key=" } else { b"  " }, b"   a.py:1\n");
            assert_eq!(*stderr.scrub(&[start, part, end].concat()), [start, b"[redacted]", end].concat());
        }
    }
}

#[test]
fn private_keys_leave_stderr() {
    let armour = |edge| format!("-----{edge} RSA PRIVATE {}-----", "KEY");
    let (begin, end, body) = (armour("BEGIN"), armour("END"), format!("«{PEM_LINE}»"));
    let scrub = |text: &str| {
        let mut scrubber = StderrScrubber::new(KnownSecrets::default());
        let lines: Vec<_> = text.split_inclusive('\n').map(|line| scrubber.scrub(line.as_bytes())).collect();
        String::from_utf8(lines.concat()).unwrap()
    };
    for (before, after) in
        [("", ""), ("\x1b[31m", "\x1b[0m"), ("12:00:01 [info] ", "\r"), (r#"{"msg":""#, r#"","n":1}"#)]
    {
        let lines = [&begin, &body, &body, "«AB==»", &end, PEM_LINE];
        check(&[&lines.map(|line| format!("{before}{line}{after}\n")).concat()], scrub);
    }
    let cases: &[&str] = &[
        &format!("{begin}\\n«{PEM_LINE}\\nAB==\\n»{end}\n{PEM_LINE}"),
        &format!("expected {begin}\n{}{PEM_LINE}", "still here\n".repeat(20)),
        &format!("{begin}\n{}{PEM_LINE}", format!("{body}\n").repeat(200) + &end + "\n"),
        &format!("-----BEGIN CERTIFICATE-----\n{PEM_LINE}\n"),
    ];
    check(cases, scrub);
}

#[test]
fn names() {
    for name in "password APIKey x-api-key AWS_SECRET_ACCESS_KEY STRIPE_KEY GITHUB_PAT sessionId --token API_KEY_OPENAI".split(' ') {
        assert!(is_secret_name(name), "{name}");
    }
    for name in
        "author auth key max_tokens progressToken PWD OLDPWD TOKEN_FILE PUBLIC_KEY bypass compass monkey"
            .split(' ')
    {
        assert!(!is_secret_name(name), "{name}");
    }
}
