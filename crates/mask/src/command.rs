//! What is removed from a command line before it is stored.

use std::ops::Range;

use crate::MASK;
use crate::hits::{self, Hit};
use crate::names::{Kind, built_in};
use crate::policy::{Policy, Purpose};
use crate::text::{Quoted, byte_at, has_digit, is_among, is_blank, is_word, skip};
use crate::values::{is_folder, is_random, is_user_flag, password_of_user, secret_part};

/// The arguments without their secrets. Flags and the names of variables and headers stay.
pub fn scrub_command(args: &[String]) -> Vec<String> {
    let scrub =
        |(arg, hits): (&String, _)| hits::into_text(arg, hits::apply(arg.as_bytes(), hits).0).into_owned();
    args.iter().zip(find_in_arguments(args)).map(scrub).collect()
}

/// The hits in each argument.
pub(crate) fn find_in_arguments(args: &[String]) -> impl Iterator<Item = Vec<Hit>> {
    let policy = Policy::default().with_purpose(Purpose::Command);
    let mut flag: Option<PasswordFlag> = None;
    args.iter().enumerate().map(move |(index, arg)| {
        let arg = arg.as_bytes();
        let before = |count| index.checked_sub(count).map_or(&[][..], |index| args[index].as_bytes());
        let mut hits = policy.find(arg);
        let start = secret_start(arg, before(1), before(2))
            .or_else(|| flag?.password_start(before(1), arg))
            .or_else(|| (index > 0 && !before(1).starts_with(b"-") && is_bare_key(arg)).then_some(0));
        flag = PasswordFlag::of(arg.rsplit(|&byte| byte == b'/').next().unwrap_or_default())
            .or(flag.filter(|_| start.is_none()));
        if let Some(start) = start {
            hits::add(&mut hits, arg, start..arg.len());
        }
        hits
    })
}

/// A positional argument that can only be a key: too random for a name, and no path, version or UUID.
fn is_bare_key(arg: &[u8]) -> bool {
    let is_long_part = |part: &[u8]| part.len() >= 20 && has_digit(part) && is_random(part);
    arg.iter().all(|&byte| is_word(byte) && byte != b'.')
        && arg.split(|byte| b"-_".contains(byte)).any(is_long_part)
}

/// The one-letter flag by which a well-known program takes a password.
#[derive(Clone, Copy)]
pub(crate) struct PasswordFlag {
    flag: &'static [u8],
    /// After MySQL's `-p` and a space comes a database.
    is_always_joined: bool,
}

impl PasswordFlag {
    pub fn of(program: &[u8]) -> Option<Self> {
        let (flag, is_always_joined) = match program {
            b"mysql" | b"mysqldump" | b"mysqladmin" | b"mariadb" => (b"-p", true),
            b"sshpass" | b"mongosh" | b"mongodump" => (b"-p", false),
            b"redis-cli" => (b"-a", false),
            b"sqlcmd" => (b"-P", false),
            _ => return None,
        };
        Some(Self { flag, is_always_joined })
    }

    fn password_start(self, previous: &[u8], arg: &[u8]) -> Option<usize> {
        let is_apart = previous == self.flag && !self.is_always_joined;
        let start = if is_apart { 0 } else { arg.starts_with(self.flag).then_some(self.flag.len())? };
        // A mask counts, so that the search ends there. A later `-p` is another program's.
        let password = &arg[start..];
        (password == MASK.as_bytes() || secret_part(Kind::Secret, password).is_some()).then_some(start)
    }

    /// The password among the words of a shell's line that follow the program, which ends at `at`.
    pub fn find_in_line(self, text: &[u8], mut at: usize) -> Option<Range<usize>> {
        const MAX_WORDS: usize = 12;
        let mut previous: &[u8] = &[];
        for _ in 0..MAX_WORDS {
            let start = skip(text, at, is_blank);
            at = skip(text, start, |byte| byte > b' ' && !b"\"'`|;".contains(&byte));
            let word = &text[start..at];
            if let quote @ (b'"' | b'\'') = byte_at(text, at) {
                let string = Quoted::read(text, at + 1, quote);
                let is_password =
                    word == self.flag || word.is_empty() && self.password_start(previous, b"x").is_some();
                let is_secret = secret_part(Kind::Secret, &text[string.content.clone()]).is_some();
                return (is_password && is_secret).then_some(string.content);
            }
            if let Some(offset) = self.password_start(previous, word) {
                return Some(start + offset..at);
            }
            previous = word;
        }
        None
    }
}

/// Where a secret starts that runs to the end of its argument, whatever characters it holds.
fn secret_start(arg: &[u8], previous: &[u8], before_previous: &[u8]) -> Option<usize> {
    if is_user_flag(previous) {
        return password_of_user(arg);
    }
    let is_flag = previous.starts_with(b"-") && previous.iter().all(|&byte| is_word(byte));
    // `--headers Authorization VALUE` and `--env API_KEY VALUE` give the name an argument of its own.
    let is_name = matches!(before_previous, b"--header" | b"--headers" | b"-H")
        && previous.iter().all(|&byte| is_word(byte));
    if (is_flag || is_name)
        && !arg.starts_with(b"--")
        && let Some(start) = value_start(previous, arg)
    {
        return Some(start);
    }
    // `sh -c "TOKEN=x server"` is a script, where the value ends with its word.
    let is_script = matches!(previous, b"-c" | b"-lc" | b"-ic" | b"-ec" | b"/c" | b"/C" | b"-Command");
    if is_script && arg.contains(&b' ') {
        return None;
    }
    // Twice, for `--env=API_KEY=x` and `--header=X-Api-Key: x`.
    let mut name = 0;
    for _ in 0..2 {
        let end = skip(arg, name, is_word);
        if !matches!(byte_at(arg, end), b'=' | b':') {
            return None;
        }
        let value = skip(arg, end + 1, |byte| byte == b' ');
        if let Some(start) = value_start(&arg[name..end], &arg[value..]) {
            return Some(value + start);
        }
        name = value;
    }
    None
}

/// Where the secret starts in the value of a flag or a variable.
pub(crate) fn value_start(name: &[u8], value: &[u8]) -> Option<usize> {
    let kind = built_in(name)?;
    // `--credentials ./service-account.json` names a file. Base64 may start with a slash too.
    let file_name = value.rsplit(|&byte| byte == b'/' || byte == b'\\').next().unwrap_or_default();
    let extension = memchr::memrchr(b'.', file_name).map(|dot| &file_name[dot + 1..]);
    if is_folder(value) && (extension.is_some() || !is_random(value))
        || extension.is_some_and(|it| is_among(it, "json pem p12 p8 txt yaml yml toml ini pickle"))
            && value.iter().all(|&byte| is_word(byte) || b"/\\".contains(&byte))
    {
        return None;
    }
    let kind = if kind == Kind::Token { Kind::Secret } else { kind };
    secret_part(kind, value).map(|part| part.start)
}
