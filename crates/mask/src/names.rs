//! Which names announce a secret. A name is read from its end, because the last word says what the
//! value is: `token_count` is a count, and `github_token` a token.

use crate::Rules;
use crate::text::{has_digit, is_among, is_upper_case, is_word, skip_back};

const MAX_NAME: usize = 96;

/// How much a name says about its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// Any value is secret.
    Secret,
    /// Like `Secret`, and the value runs to the end of its line.
    Header,
    /// A credential, unless it is a parser's token.
    Token,
    /// A password, unless it is a test count, a verdict or a folder.
    Pass,
    /// Secret if it has four digits or more: a PIN, or the number of a card or an account.
    Pin,
    /// Secret if it looks generated.
    Opaque,
    /// In an object named `tokens`, which may hold counts, a theme or credentials. Secret if it is random.
    AmongTokens,
}

/// Whether values under this name (of a key, variable, header or flag) are secret as a rule.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.as_bytes();
    built_in(name).is_some_and(|kind| kind != Kind::Opaque || !is_among(name, "auth signature"))
}

/// The built-in names with a project's changes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    pub secret: Vec<Vec<u8>>,
    unmasked: Vec<Vec<u8>>,
    /// Only a value's own name counts, and only if it leaves no doubt.
    pub is_strict: bool,
}

impl Names {
    pub fn new(rules: &Rules) -> Self {
        let fold_all = |names: &[String]| {
            let folded = names.iter().map(|name| folded(name.as_bytes()).collect::<Vec<u8>>());
            folded.filter(|name| !name.is_empty()).collect()
        };
        Self { secret: fold_all(&rules.secret_names), unmasked: fold_all(&rules.unmask), is_strict: false }
    }

    pub fn strict(&self) -> Self {
        Self { is_strict: true, ..self.clone() }
    }

    pub fn kind(&self, name: &[u8]) -> Option<Kind> {
        if self.is_unmasked(name) {
            None
        } else if self.secret.iter().any(|secret| ends_with_words(name, secret)) {
            Some(Kind::Secret)
        } else {
            built_in(name).and_then(|kind| match kind {
                Kind::Token if self.is_strict => Some(Kind::Opaque),
                // A cookie may be a mere setting, and a signature or a nonce is often public.
                Kind::Header if self.is_strict && is_among(last_word(name), "cookie cookies") => None,
                Kind::Pin | Kind::Opaque if self.is_strict => None,
                _ => Some(kind),
            })
        }
    }

    pub fn is_unmasked(&self, name: &[u8]) -> bool {
        self.unmasked.iter().any(|unmasked| folded(name).eq(unmasked.iter().copied()))
    }
}

fn is_letter_or_digit(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

pub(crate) fn folded(name: &[u8]) -> impl DoubleEndedIterator<Item = u8> {
    name.iter().filter(|&&byte| is_letter_or_digit(byte)).map(u8::to_ascii_lowercase)
}

fn ends_with_words(name: &[u8], suffix: &[u8]) -> bool {
    if !folded(name).rev().take(suffix.len()).eq(suffix.iter().rev().copied()) {
        return false;
    }
    let letters = name.iter().enumerate().filter(|&(_, &byte)| is_letter_or_digit(byte));
    letters.rev().nth(suffix.len() - 1).is_some_and(|(at, first)| {
        at == 0 || !is_letter_or_digit(name[at - 1]) || first.is_ascii_uppercase() && !is_upper_case(name)
    })
}

/// Splits off the last word, at punctuation, digits or a change of case.
fn split_last_word(name: &[u8]) -> (&[u8], &[u8]) {
    let end = skip_back(name, name.len(), |byte| !byte.is_ascii_alphabetic());
    let mut start = skip_back(name, end, |byte| byte.is_ascii_lowercase());
    if start == end {
        start = skip_back(name, end, |byte| byte.is_ascii_uppercase());
    } else if start > 0 && name[start - 1].is_ascii_uppercase() {
        start -= 1;
    }
    (&name[..start], &name[start..end])
}

pub(crate) fn last_word(name: &[u8]) -> &[u8] {
    split_last_word(name).1
}

pub(crate) fn built_in(name: &[u8]) -> Option<Kind> {
    if name.len() < 3 || name.len() > MAX_NAME {
        return None;
    }
    let mut rest = name;
    let kind = loop {
        let (before, word) = split_last_word(rest);
        let mut buffer = [0; 32];
        let lower = buffer.get_mut(..word.len())?;
        lower.iter_mut().zip(word).for_each(|(lower, byte)| *lower = byte | 0x20);
        rest = before;
        if !is_variant(lower) {
            break by_last_word(lower, before, name).or_else(|| by_inner_word(word, before, name))?;
        }
    };
    let is_switch = is_among(last_word(rest), "no has is use show hide ask skip with without require forgot");
    let is_sentence = name.iter().filter(|&&byte| byte == b' ').count() > 3;
    // `example.com/token` is a namespaced key. Files, packages and routes are not.
    let is_path = name.contains(&b'/') && (!name[0].is_ascii_alphabetic() || !name.contains(&b'.'));
    (!is_switch && !is_sentence).then_some(if is_path { Kind::Opaque } else { kind })
}

/// A last word that leaves the meaning to the word before it, as in `password_confirmation`.
#[rustfmt::skip]
fn is_variant(word: &[u8]) -> bool {
    matches!(
        word,
        b"value" | b"confirm" | b"confirmation" | b"repeat" | b"again" | b"hash" | b"raw" | b"plain"
            | b"plaintext" | b"base" | b"b" | b"v" | b"hex" | b"pem" | b"json" | b"old" | b"new" | b"prod"
            | b"production" | b"dev" | b"staging" | b"live" | b"str" | b"string"
    )
}

fn by_last_word(word: &[u8], before: &[u8], name: &[u8]) -> Option<Kind> {
    let after = |list| is_among(last_word(before), list);
    match word {
        b"passphrase" | b"passcode" | b"passwords" | b"secrets" | b"credential" | b"credentials"
        | b"creds" | b"otp" | b"totp" | b"cvv" | b"cvc" | b"jwt" | b"privkey" => Some(Kind::Secret),
        b"authorization" | b"cookie" | b"cookies" => Some(Kind::Header),
        b"bearer" => Some(Kind::Token),
        b"pin" | b"pincode" | b"csc" | b"ssn" | b"iban" | b"cardnumber" | b"creditcard" => Some(Kind::Pin),
        b"pwd" if name == b"PWD" || name == b"OLD_PWD" => None,
        b"pass" | b"pwd" | b"pw" if after(PASSWORD_OWNERS) => Some(Kind::Secret),
        b"pass" | b"pwd" => (!after(OTHER_PASSES)).then_some(Kind::Pass),
        b"signature" | b"sig" | b"salt" | b"nonce" | b"sid" | b"auth" | b"dpop" | b"sessionid"
        | b"jsessionid" | b"phpsessid" => Some(Kind::Opaque),
        b"id" => after("session").then_some(Kind::Opaque),
        b"pat" if after(TOKEN_OWNERS) => Some(Kind::Secret),
        b"pat" | b"dsn" => Some(Kind::Opaque),
        b"tokens" => after(TOKEN_OWNERS).then_some(Kind::Secret),
        b"code" if after("pin") => Some(Kind::Pin),
        b"code" | b"codes" => after(SECRET_CODES).then_some(Kind::Secret),
        b"verifier" => after("code pkce").then_some(Kind::Secret),
        b"assertion" => after("client saml jwt").then_some(Kind::Secret),
        b"phrase" => after("pass seed recovery secret").then_some(Kind::Secret),
        b"word" => after("pass").then_some(Kind::Secret),
        b"number" | b"num" => after("card cc security").then_some(Kind::Pin),
        b"card" => after("credit debit").then_some(Kind::Pin),
        // A kubeconfig's private key.
        b"data" => (before == b"client-key-").then_some(Kind::Secret),
        b"header" => after("auth authorization cookie").then_some(Kind::Header),
        b"key" | b"keys" if after(SECRET_KEYS) => Some(Kind::Secret),
        b"key" => {
            let is_setting = is_upper_case(name)
                || name.starts_with(b"--")
                || is_extension_header(name)
                || after(SERVICES);
            (is_setting && !before.is_empty() && !after(OTHER_KEYS)).then_some(Kind::Opaque)
        }
        _ => by_ending(word, before),
    }
}

/// Words that are often run together with the one before: `PGPASSWORD`, `authtoken`, `apikey`.
fn by_ending(word: &[u8], before: &[u8]) -> Option<Kind> {
    if let Some(glued) = word.strip_suffix(b"token") {
        let owner = if glued.is_empty() { last_word(before) } else { glued };
        if is_among(owner, TOKEN_OWNERS) {
            return Some(Kind::Secret);
        }
        return (!is_among(owner, OTHER_TOKENS)).then_some(Kind::Token);
    }
    let is_secret = word.ends_with(b"password")
        || word.ends_with(b"passwd")
        || word.ends_with(b"secret")
        || word.ends_with(b"apikey")
        || word.strip_suffix(b"key").is_some_and(|owner| is_among(owner, SECRET_KEYS));
    is_secret.then_some(Kind::Secret)
}

/// Environment variables often end in a label: `API_KEY_OPENAI`, `GITHUB_TOKEN_WORK`.
fn by_inner_word(last: &[u8], before: &[u8], name: &[u8]) -> Option<Kind> {
    if !before.ends_with(b"_") || !is_upper_case(name) || is_among(last, DESCRIPTIONS) {
        return None;
    }
    let (before, word) = split_last_word(before);
    let kind = by_last_word(&word.to_ascii_lowercase(), before, name)?;
    matches!(kind, Kind::Secret | Kind::Token).then_some(Kind::Opaque)
}

/// `access`, `refresh`, `github`: a word that makes a token a credential.
pub(crate) fn is_token_owner(name: &[u8]) -> bool {
    is_among(last_word(name), TOKEN_OWNERS)
}

pub(crate) fn is_extension_header(name: &[u8]) -> bool {
    matches!(name, [b'x' | b'X', b'-', ..])
}

/// Could be the name of a field or a header.
pub(crate) fn is_plain_name(text: &[u8]) -> bool {
    text.iter().all(|&byte| is_word(byte)) && !has_digit(text)
}

/// Keys that describe a secret without giving it away: JSON Schema's words, and a credential's metadata.
pub(crate) fn describes(key: &[u8]) -> bool {
    key.starts_with(b"$") || is_among(key, DESCRIBING_KEYS) || {
        let (before, word) = split_last_word(key);
        !before.is_empty() && is_among(word, "type at in count length")
    }
}

const PASSWORD_OWNERS: &str = "db database user admin root smtp mail email ftp ssh mysql pg postgres redis \
    mongo proxy auth login key store";
const OTHER_PASSES: &str = "first second last next render compile compiler test tests single multi low high \
    band must should did all num";
const TOKEN_OWNERS: &str = "access refresh id auth oauth api bearer session bot csrf xsrf security secret \
    private personal github gh gitlab npm slack";
const OTHER_TOKENS: &str = "progress page nextpage next prev previous continuation continue cursor paging \
    pagination sync delta resume resumption scroll cancel cancellation idempotency max min per eos bos pad \
    unk sep cls mask stop start end first last injection di provider design color theme unexpected expected \
    semantic lexer syntax";
const SECRET_CODES: &str = "auth authorization recovery security backup verification otp totp mfa device";
const SECRET_KEYS: &str = "api private priv secret access signing encryption decryption master auth license \
    subscription session shared hmac account admin consumer role";
const SERVICES: &str = "app application service openai anthropic gemini stripe supabase aws azure";
const OTHER_KEYS: &str = "public pub publishable primary foreign sort partition hash range cache storage \
    idempotency object project issue routing row group gpg host";
const DESCRIPTIONS: &str = "file path dir url uri endpoint id name type kind header env var arn length limit \
    count ttl expiry timeout prefix mode method helper command store provider backend sock";
const DESCRIBING_KEYS: &str = "type title description format pattern required enum enumNames minLength \
    maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems minProperties \
    maxProperties contentEncoding contentMediaType markdownDescription dependentRequired discriminator name \
    label kind status scope scopes expires domain path sameSite x-mcp-header";
