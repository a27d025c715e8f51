//! What is removed from a command line before it is stored.

use crate::hits::{self, Hit};
use crate::names::{Kind, built_in};
use crate::policy::{Policy, Purpose};
use crate::text::{byte_at, is_word, skip};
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
    args.iter().enumerate().map(move |(index, arg)| {
        let arg = arg.as_bytes();
        let before = |count| index.checked_sub(count).map_or(&[][..], |index| args[index].as_bytes());
        let mut hits = policy.find(arg);
        if let Some(start) = secret_start(arg, before(1), before(2)) {
            hits::add(&mut hits, arg, start..arg.len());
        }
        hits
    })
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
    if is_folder(value) && (file_name.contains(&b'.') || !is_random(value)) {
        return None;
    }
    let kind = if kind == Kind::Token { Kind::Secret } else { kind };
    secret_part(kind, value).map(|part| part.start)
}
