//! What is masked in payloads. In a case, `«…»` marks a secret; every other byte has to stay.

mod common;

use std::borrow::Cow;

use common::{JWT, PEM_LINE, RANDOM, split};
use oriel_mask::{Entropy, MASK, Masker, Rules};

/// Checks each case as it is, and as a JSON string three levels deep.
#[track_caller]
fn check_with(masker: &Masker, cases: &[&str]) {
    let mut faults = Vec::new();
    for case in cases {
        let (mut input, mut expected) = split(case);
        for _ in 0..4 {
            let masked = masker.mask_str(&input);
            if masked != expected || matches!(masked, Cow::Borrowed(_)) != (input == expected) {
                faults.push(format!("want {expected}\n got {masked}"));
                break;
            }
            [input, expected] = [input, expected].map(|text| serde_json::json!({ "text": text }).to_string());
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[track_caller]
fn check(cases: &[&str]) {
    check_with(&Masker::default(), cases);
}

#[test]
fn secret_names_in_json() {
    check(&[
        r#"{"password":"«hunter2»","user":"ann"}"#,
        "{\n  \"apiKey\" :\n \"«a b \\\" c»\"\r\n}",
        r#"{"x-api-key":"«k»","client_secret":"«s»","PGPASSWORD":"«p»","authtoken":"«t»"}"#,
        r#"{"password_confirmation":"«p»","API_KEY_2":"«k»","OPENAI_KEY":"«abc123def456»"}"#,
        r#"{"token":"«abcdef»","refreshToken":"«r»","sessionId":"«0f8fad5b-d9cb-469f-a165-70867728950e»"}"#,
        r#"{"Authorization":"Bearer «abc»","Cookie":"«a=b; c=d»"}"#,
        r#"{"pass\u0077ord":"«\u0041\/\ud83d\ude00»"}"#,
        r#"{"pin":‹1234›,"password":‹-1.5e+3›,"cvv": ‹123›}"#,
        r#"{"password":"","token":null,"secret":true}"#,
        r#"{"accessToken":"[undefined]","credentials":{"pass":"[undefined]"},"pwd":"«undefined]»"}"#,
        r#"{"pass":"«hunter2»","pwd":"«hunter2»","signature":"«sha256=9f86d081884c7d65»"}"#,
        r#"{"password":"«пароль»"}"#,
        "\u{feff}{\"password\":\"«x»\"}",
    ]);
}

#[test]
fn what_is_typed_into_a_secret_field() {
    check(&[
        r#"{"element":"Password field","target":"e3","text":"«hunter»"}"#,
        r#"[{"selector":"input[type=\"password\"]","value":"«a b»"},{"selector":"input","value":"ann"}]"#,
        r##"{"selector":"#password-error","text":"Short"}"##,
        r#"{"selector":"app-password","text":"Choose a password"}"#,
        "await page.locator('#password').fill('«hunter»');\nawait page.locator('#name').fill('ann');",
        "page.getByRole('textbox', { name: 'API key' }).pressSequentially(\"«abc»\")",
        "getByLabel('Password').fill(password); new Array(token).fill('abcd')",
        "- textbox \"Password *\" [active] [ref=e3]: «a b»\n- textbox \"Name\" [ref=e4]: ann",
        "- textbox \"Password\": «hunter»\n- textbox \"Password\" [ref=e3]:\n  - /placeholder: Yours",
        "- textbox \"Password\" [",
    ]);
}

#[test]
fn defaults_and_settings_of_programs() {
    check(&[
        r#"process.env.API_KEY || "«abc»", process.env.DB_PASSWORD ?? '«x»', process.env.HOST || "local""#,
        "aws configure set aws_secret_access_key «wJalr/K7MDENG»\naws configure set region eu-west-1",
        "    client-key-data: «LS0tLS1CRUdJTiBSU0EgUFJJVkFURQ==»\n    client-certificate-data: LS0tLS1CRUdJTiBD",
        "jdbc:oracle:thin:scott/«tiger»@db:1521/app jdbc:oracle:thin:@db:1521/app ann/x@db",
    ]);
}

#[test]
fn groups_and_pairs() {
    check(&[
        r#"{"credentials":{"user":"«ann»","pass":"«x»","n":[‹1›,"«y»",true],"type":"basic"},"next":"z"}"#,
        r#"{"api_keys":["«a»","«b»"],"tags":["c"]}"#,
        r#"{"cookies":[{"name":"theme","value":"«dark»","domain":"a.test"}]}"#,
        r#"{"token":{"kind":"ident","text":"foo","start":1}}"#,
        r#"{"properties":{"password":{"type":"string","description":"Your password","minLength":8,"default":"«x»"},"user":{"default":"ann"}},"required":["password","user"]}"#,
        r#"{"properties":{"token":{"anyOf":[{"type":"string"},{"type":["string","null"]}],"title":"Token"}}}"#,
        r#"{"secrets":{"type":"object","properties":{"a":{"type":"string","enum":["x"]}},"required":["a"]}}"#,
        r#"[{"name":"Authorization","value":"«x»"},{"name":"Accept","value":"y"},{"value":"z"}]"#,
        r#"[{"value":"«x»","name":"DB_PASSWORD"},{"key":"colour","value":"red"}]"#,
        r#"["Authorization","«abc»"]"#,
        r#"[["password","«abc»"],["user","ann"]]"#,
        r#"["Host","a.test","Authorization","Basic «abc»","Accept","*/*"]"#,
        r#"["-y","server","--api-key","«abc»","--port","80","--token","--verbose"]"#,
        r#"["Authorization","Content-Type"] ["password","username"] ["token","user","id2"]"#,
        "env:\n  - name: DB_PASSWORD\n    value: \"«x»\"\n  - name: MODE\n    value: \"fast\"\n",
    ]);
}

#[test]
fn a_pair_lies_within_one_tag() {
    check(&[
        r#"<input name="api_key"><input id=ro readonly value=keep><input id=n type=number>"#,
        r#"<input type="password" name="password"><input type="submit" value="Sign in">"#,
        r#"<input name="password" onclick=f('a')><input onclick=f('b') value="keep">"#,
        "<input name=password value=«abc1»><input value=keep><p data-token=«abc123»><b>a</b>",
        r#"<input type="password" value="«x»"><INPUT VALUE='«a>b»' TYPE=Password><input value="«y»" name="secret"/>"#,
        r#"<input type="password" value=""><input type="password" value="«cut»"#,
        r#"<add key="ApiKey" value="«x»"/> <Login password: «hunter2» >"#,
    ]);
}

#[test]
fn objects_of_tokens() {
    check(&[
        r#"{"tokens":{"access":"«ZZ03abcdef»","refresh":{"value":"«abcd»"},"type":"Bearer"},"id":"abcd"}"#,
        &format!(r#"{{"tokens":{{"work":"«{RANDOM}»"}}}}"#),
        r#"{"tokens":{"input":12,"output":5,"session":1200000,"model":"gpt-4o-mini"}}"#,
        r#"{"tokens":512} {"tokens":["the","cat"]} {"tokens":[{"id":"word1"}]}"#,
    ]);
}

#[test]
fn sql_passwords() {
    check(&[
        "CREATE USER a WITH PASSWORD '«ZZ15k»'; alter role b encrypted password E'«it''s»' login",
        "CREATE USER 'a'@'%' IDENTIFIED BY '«x»', b IDENTIFIED WITH caching_sha2_password BY \"«y»\";",
        "ALTER USER a IDENTIFIED BY «tiger»; SELECT PASSWORD('«x»')",
        "rows are identified by 'id'. SELECT password FROM users; ALTER USER a PASSWORD NULL",
    ]);
}

#[test]
fn broken_frames() {
    check(&[
        r#"{"a":1,"password":"«hunt»"#,
        r#"{"text":"{\"password\":\"«hunt»"#,
        r#"rd.","password":"«x»"}"#,
        r#"rd\",\"password\":\"«x»\"}"}"#,
        r#"INFO it's a 5" disk {"password":"«x»"}"#,
        r#"said " {"password":"«x»"}"#,
        "\x1b[32mpassword\x1b[0m=«hunter2» \x1b[1mtoken=«abc123»\x1b[0m",
        "{ password: \x1b[32m'«hunter»'\x1b[39m }",
    ]);
    assert_eq!(
        *Masker::default().mask(b"\xff{\"password\":\"\xfe\"}\x80"),
        *b"\xff{\"password\":\"[redacted]\"}\x80"
    );
}

#[test]
fn configuration_and_logs() {
    check(&[
        "HOME=/root\nAPI_KEY=«abc»\nDB_PASSWORD=«correct horse battery»\r\nPWD=/srv\nTOKEN=\nA=b",
        "export GITHUB_TOKEN=\"«abc»\" # mine",
        "DB_PASSWORD=«p&ss=w;rd(1)»\n",
        "DB_PASSWORD=«(x9!k»\nAPI_TOKEN=«!abc»\nSECRET=«@bc[d]»",
        "db:\n  user: ann\n  password: «swordfish»\n  token: «abc123»\n  port: 5432",
        "password: |\n  «one\n  two»\nuser: ann",
        "[db]\npassword = \"«x»\"\napi_key = '«y»'\nsecret = «swordfish»\n",
        "> Authorization: Bearer «abc»\r\n> Cookie: «a=b; c=d»\r\n> Accept: */*",
        "Authorization: Digest «username=\"a\", response=\"b\"»\nX-Api-Key: «abcdef»",
        "{'password': '«it\\'s»', 'token': b'«abcd»', 'n': 1}",
        "Config(user='ann', password='«x»')",
        r#"'A=1\npassword=«abc»\nB=2'"#,
        "{ apiKey: '«x»', credentials: { user: '«ann»' } }",
        "headers[\"Authorization\"] = \"«x»\"",
        "password: str = \"«x»\"",
        "const apiKey = `«abc123»`;",
        "server --token «abc» --api-key=«def» --port 80",
        "curl -u ann:«pw» -H 'X-Api-Key: «abc123»' -H \"Authorization: Bearer «x»\" a.test",
        "level=info password=«hunter» user=ann",
        "login failed, password: «hunter2», user: ann",
        "Server=db;User Id=ann;Password=«hunter2»;Encrypt=true",
        "grant_type=password&password=«abc»&user=ann",
        "//registry.test/:_authToken=«abc»",
        "<user>ann</user><password>«abc»</password>",
        "Error: DB_PASSWORD: «hunter2»",
        "PASSWORD=«abc(def)x»\nspring.datasource.password = «hunter»",
        "12\tdb_password: «hunter»\n+password: «hunter»",
        "Using API key: «abc123def» **Password:** «hunter2» and your password is «hunter2»",
        "password = \"\"\"«a\nb»\"\"\"\nuser = 'ann'",
        "ann:«pw»@tcp(db:3306)/app [(b'authorization', b'Bearer «abc»')]",
        r#"{"password":"«$WORD»","secret":"«basic instinct»","name":"token","label":"Yours","value":"«abcd»"}"#,
    ]);
}

#[test]
fn urls() {
    check(&[
        "postgres://ann:«p@ss»@db:5432/app redis://:«pw»@cache mysql://ann:«a/b#c»@db/app",
        "postgres://ann:«12#ab»@db/app",
        "see https://a.test/x?page=2&access_token=«abc»&q=1#id_token=«def».",
        "https://a.test/?q=Oslo&appid=«4f9a8b7c6d0e1f2a3b4c» https://a.test/?appid=440",
        "https://a.test/cb?code=«4f9a8b7c6d»&state=1 https://a.test/?code=US&key=name",
        "/messages?sessionId=«abc»",
        "https://a.test/a;jsessionid=«1A2B3C4D5E6F»/b",
        "https://a.test/?next=https%3A%2F%2Fb.test%2F%3Ftoken%3D«abc»%26a%3D1&b=2",
        "https://a.test/?next=https://b.test/?token=«abc»&user%5Bpassword%5D=«x»",
        &format!("https://a.test/api/mcp/s/«{RANDOM}»/mcp https://docs.test/d/{RANDOM}/edit"),
        &format!("https://hooks.slack.com/services/T01/B02/«{RANDOM}»"),
        "https://«0123456789abcdef0123456789abcdef»@o1.ingest.test/2",
        "ssh://git@a.test/x http://localhost:3000/@scope/pkg http://[::1]:80/a@b",
    ]);
    let escaped = r#""https:\/\/ann:pw@a.test\/?a=1\u0026token=abc""#;
    assert_eq!(
        Masker::default().mask_str(escaped),
        r#""https:\/\/ann:[redacted]@a.test\/?a=1\u0026token=[redacted]""#
    );
}

#[test]
fn shapes() {
    for prefix in
        ["sk-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "glpat-", "xoxb-", "AIza", "hf_", "SG."]
    {
        check(&[
            &format!("use «{prefix}{RANDOM}»."),
            &format!(r#"{{"«{prefix}{RANDOM}»":"«{prefix}{RANDOM}»"}}"#),
        ]);
    }
    let armour = |edge| format!("-----{edge} RSA PRIVATE {}-----", "KEY");
    let (begin, end) = (armour("BEGIN"), armour("END"));
    check(&[
        &format!("id «{}{}» ok", "AKIA", "ABCDEFGH23456789"),
        &format!("got «{}» back", JWT.join(".")),
        &format!("sent Bearer «{RANDOM}», Basic «YW5uOnB3» and Token «{RANDOM}»"),
        &format!("a\n«{begin}\n{PEM_LINE}\nAB==\n{end}»\nb"),
        &format!("KEY=\"«{begin}\r\n{PEM_LINE}\r\n{end}»\"\nA=b"),
        &format!("PRIVATE_KEY=«{begin}\\n{PEM_LINE}\\n{end}»"),
        &format!(
            "«{begin}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0123456789ABCDEF0123456789ABCDEF\n\n{PEM_LINE}\n{end}»"
        ),
        &format!("«{begin}\n{PEM_LINE}\nMII»"),
        &format!("starts with {begin} and so on."),
        &format!("-----BEGIN CERTIFICATE-----\n{PEM_LINE}\n-----END CERTIFICATE-----"),
    ]);
}

#[test]
fn ordinary_data_stays() {
    check(&[
        r#"{"max_tokens":5,"maxTokens":5,"progressToken":"abc1","nextPageToken":"abc1","nextCursor":"eyJwYWdlIjoyfQ=="}"#,
        r#"{"author":"Ann","token_count":3,"token_type":"Bearer","tokenizer":"bpe","input_tokens":9,"tokens":["a"]}"#,
        r#"{"key":"colour","value":"red","signature":"fn add(a: i32) -> i32","pass":12,"code":-32601,"pin":13}"#,
        r#"{"auth":"oauth2","credentials":"include","cookie":"^0.7.1","API_KEY":"${API_KEY}","hasPassword":"yes"}"#,
        r#"{"token_endpoint":"https://a.test/token","secretName":"db","PWD":"/srv","src/token":"dir","salt":"1 tsp"}"#,
        r#"{"sha":"9fceb02d0ae598e95dc970b74767f19372d61af8","id":"0f8fad5b-d9cb-469f-a165-70867728950e"}"#,
        r#"{"signature":"toBase64","io.modelcontextprotocol/progressToken":"abc1"}"#,
        &format!(r#"{{"type":"image","data":"{}"}}"#, format!("{PEM_LINE}/AIza{RANDOM}+").repeat(9)),
        "the token is invalid. Basic usage, Basic authentication and Bearer authentication",
        "Invalid token: expected a name. Unexpected token: }",
        "token: the token to use\npassword: The user's password\nPass the --token flag or --token <TOKEN>",
        "token = get_token()\nself.password = password\nlet token = tokens[0];\nconnect(password=password)",
        "password: string\ntoken: Option<String>,\nsecret: &str,\napiKey: process.env.API_KEY,\npassword: SecretString",
        "if token == \"abc\" { Token::new() } x ? \"password\" : \"text\"",
        "API_KEY=$API_KEY TOKEN=$(cat f) Authorization: Bearer ${token}",
        "sk-learn-pipeline-for-beginners npm_config_user_agent_and_other_things task-0123456789abcdef0123456789",
        "docker run -u 1000:1000 --password-stdin",
        "def f(token: str, password=None):\nsend(token: CancellationToken): Result<R>;\npub secret: Key256,",
        "const AUTH_TOKEN: TokenId = 2i32;\nPreSharedKey => 0x0029,\nconst cookies = this.#list.cookies",
        r##"{"token":"#ff0000","credit_card":"Card number"} "passwd:gid" unexpected token: "else""##,
        "the secret is base64-encoded, the token is invalid. --key certs/rsa-2048/end.key",
        "Credentials => { let n = f(a, 0); g(a, \"b\") }",
        "permissions:\n  id-token: write\njwt: /^[a-z0-9]+$/,",
    ]);
}

#[test]
fn minified_scripts_stay() {
    check(&[
        "var a={month:!0,password:!0,range:!0,search:!0,tel:!0,text:!0,time:!0,url:!0,week:!0};function b(e){}",
        "f(e){let t=Kr(r,e.subarray(0,Ur));if(r.password=null,t.at(-1)!=r.passwordVerification)throw Error(i)}",
        "i(null,{privateKey:t,publicKey:c.setRsaPublicKey(t.n,t.e)})}}));if(A(1))return",
        "};c.setRsaPrivateKey=c.rsa.setPrivateKey=function(e,t,r,a,i,s,o,u){var l={n:e}}",
        "{ZodIPv6:Wt,ZodJWT:t2,ZodKSUID:Kt,apiKey:openKey,n:1,ZodLazy:Rr,ZodLiteral:$r,ZodMAC:rr}",
        "set(e){this.#token=e,this.#password=e.p2;r.cookie=e,r;if(!i.within(h.url,e))throw r}",
        "if(t.stencilZFail===s.stencilZFail&&t.stencilZPass===s.stencilZPass&&t.mask)",
        "x=E.createToken=E.LexerDefinitionErrorType=E.Lexer=E.EMPTY_ALT=E.ParserDefinitionErrorType=void 0",
        "a,$ZodJWT:du,$ZodKSUID:Gc,$ZodLazy:Qu,$ZodLiteral:Eu,$ZodMAC:ru,$ZodMap:Pu,$ZodNaN:x",
        r#"{jwt:"JWT",messages:{pass:"Element has an explicit label"},apiKey:"«k7Qx2»"}"#,
        "{a:1,password:«hunter2»,b:2} Open{Server=db;Password=«hunter»;Encrypt=true}",
    ]);
}

#[test]
fn a_page_still_runs() {
    let minified = "function f(e){return e};".repeat(30);
    let page = |code: &str| {
        format!("<p>password: «hunter2»</p><script type=module>{minified}{code}</script>token=«ab12cd»")
    };
    let scripts = [
        r#"T.EOF_TOKEN=void 0,f.token=a,"number of classes";this.setNodeLocationFromToken=this.setFull"#,
        r#"n.currentPass="opaque",i.type=this.data.password?"password":"text",a=b?c.secret:"none""#,
        r#"r=[{token:"markup.heading.1",regex:/"/},{token:"keyword.operator"}],s="password: "+e.p2+"!""#,
        r#"f({token:e(t),jwt:"JWT",credentials:"same-origin",password:"Passwort",apiKey:"x-api-key"})"#,
        r#"a.credentials="anonymous"===this.crossOrigin?"omit":"include",b={pin:"2026-07-28"}"#,
        r#"const password = '«swordfish»', o = {"apiKey":"«k7Qx2»",token:"«ab12cd34»"};"#,
        r#"JSON.parse("{\"secret\":\"«hunter»\"}");h.set("X-Api-Key","«ab12cd34»");h["Authorization"]="Bearer «abc1»""#,
        "fetch(`https://ann:«hunter2»@a.test/?q=${q}&token=«ab12cd»&key=${k}`) // Bearer «ab12cd34»",
        &format!("use(`a «ghp_{RANDOM}»`, '/a?api_key=«ab12cd»')"),
    ];
    check(&scripts.map(page).each_ref().map(String::as_str));
    check(&[
        r#"<script type="application/json">{"pin":‹1234›}</script>"#,
        "a <script> tag, and password=«hunter2»",
        "<script>\nif (a) { password = '«correct horse»' } // token: «hunter22»\n</script>",
        &format!(r#"<script>S={{"a":"{}","tokens":{{"access":"«abc1xyz99»"}}}}</script>"#, "a ".repeat(300)),
        "T.EOF_TOKEN=void 0; this.setLocationFromToken=this.setLocationFull2",
    ]);
}

#[test]
fn other_layouts_of_a_name_and_its_value() {
    check(&[
        "+token: |\n+  «abc\n+  def»\n other: 1",
        "     9\tpassword: >-\n    10\t  «abc»\n    11\tother: 1",
        "FROM a\nENV DB_PASSWORD «hunter»\nENV DB_USER ann\nENV API_TOKEN $MY_TOKEN",
        "machine a.test login ann password «hunter»\nmachine b.test\n  login bob\n  password «wolf»",
        "the login and password fields; set the NODE_ENV secret before start; auth('admin', 'editor')",
        "db:\n  password: |\n    «abc»\n - item one\n12 things",
        "INSERT INTO t (tags, b, password) VALUES (ARRAY['a','b'], old_values, '«hunter»')",
        "get(url, auth=('ann', '«hunter»'), params=('a', 'b')); HTTPBasicAuth(\"ann\",\"«wolf»\"); auth('a')",
        "INSERT INTO u(id, \"password\",api_key, note) VALUES(f(1, 2),'«it''s»','«k»', 'a'), (2, md5('«x»'), NULL, 'b');",
        "insert into u (name, token_count) values ('ann', '12'); select ('a', 'b')",
        "postgres://app:«p@ss#w1»@db/app redis://:«p@s?s»@db https://a:«b»@c.test?to=d@e.test",
        "input_value={'user': 'ann.smith@examp...sword': '«sun shine»'}, {'a': 'b...name': 'ann'}",
    ]);
}

#[test]
fn source_and_manifests_stay() {
    check(&[
        "enum A {\n  PASSWORD = 'PASSWORD',\n  BackupCode = 'backupCode'\n}",
        "f({\n  apiKey: routerApiKey\n});\ng({\n  secret: entity?.profile?.deviceSecret,\n  a: 1\n})",
        r#"{"js-cookie":"3.0.8","password":"«password»","secret":"«10.20.30.40»","pass":"«correct horse battery»"}"#,
    ]);
}

#[test]
fn matrix_parameters_end_at_the_query() {
    check(&[
        "/orders;token=«abc1»?tab=all#top",
        r#"{"url":"/a;x=1/b;password=«abc»;y=2/c?q=1"}"#,
        "see https://a.test/a;x=1/b;token=«abc1»?q=1",
        "Server=db/main;Password=«ab?c/d1»;Encrypt=true",
    ]);
}

#[test]
fn one_letter_flags_and_web_keys() {
    check(&[
        "mysql -u ann -p«hunter» shop; mysql -u ann -p shop; mysql -p'«a b»'; mysql -p$DB_PASS",
        "sshpass -p «hunter» ssh -p 22 a; redis-cli -h a -a \"«x»\" ping; mkdir -p src",
        &format!(r#"{{"d":"«{RANDOM}»","kty":"EC","x":"{RANDOM}"}}"#),
        &format!(r#"{{"d":"{RANDOM}","k":"{RANDOM}"}}"#),
    ]);
}

#[test]
fn project_rules() {
    let names = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
    let rules =
        Rules { secret_names: names(&["tenant_id", ""]), unmask: names(&["designSecret"]), entropy: None };
    check_with(
        &Masker::new(rules),
        &[
            r#"{"tenantId":"«a»","X-Tenant-ID":"«a»","lieutenant_id":"a","design_secret":"a","secret":"«a»"}"#,
            &format!(r#"{{"designSecret":"«ghp_{RANDOM}»"}}"#),
        ],
    );
    let masker = Masker::new(Rules { entropy: Some(Entropy::default()), ..Rules::default() });
    check_with(&masker, &[&format!("a «{RANDOM}» 9fceb02d0ae598e95dc970b74767f19372d61af8")]);
    check_with(&Masker::off(), &[r#"{"password":"x"}"#]);
}

#[test]
fn marks_are_the_masks_that_were_written() {
    let (masked, marks) = Masker::default().mask_marked(br#"{"a":"[redacted]","pin":1234,"secret":"x"}"#);
    assert_eq!(*masked, *br#"{"a":"[redacted]","pin":"[redacted]","secret":"[redacted]"}"#);
    assert_eq!(marks, [25..25 + MASK.len(), 47..47 + MASK.len()]);
}

#[test]
fn deep_nesting_is_followed_and_deeper_escaping_is_masked() {
    let (open, close) = (r#"{"a":["#.repeat(100_000), "]}".repeat(100_000));
    let (input, expected) = split(&format!(r#"{open}{{"secret":"«x»"}}{close}"#));
    assert!(Masker::default().mask_str(&input) == expected);
    let quote = |text: String| format!("\"{}\"", text.replace('\\', "\\u005c").replace('"', "\\u0022"));
    for levels in [15, 40] {
        let escaped = (0..levels).fold(r#"{"password":"QQ","user":"ZZ"}"#.to_owned(), |text, _| quote(text));
        let masked = Masker::default().mask_str(&escaped);
        assert_eq!((masked.contains("QQ"), masked.contains("ZZ")), (false, levels == 15));
    }
}
