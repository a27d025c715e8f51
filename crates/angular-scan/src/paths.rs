//! Absolute paths as text with `/`, which is how imports and config files spell them.

/// `base/relative` without `.` and `..`. The file system's root is the empty string.
pub fn join(base: &str, relative: &str) -> String {
    let mut path = String::with_capacity(base.len() + relative.len() + 10);
    if !(relative.starts_with('/') || std::path::Path::new(relative).is_absolute()) {
        path.push_str(base);
    }
    for part in relative.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => path.truncate(path.rfind('/').unwrap_or(0)),
            drive if cfg!(windows) && path.is_empty() && drive.ends_with(':') => path.push_str(drive),
            _ => path.extend(["/", part]),
        }
    }
    path
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// `folder`, then each folder above it.
pub fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| Some(parent(folder))).take_while(|it| !it.is_empty())
}

/// The part of `path` below `folder`.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder)?.strip_prefix('/')
}

pub fn relative(path: &str, root: &str) -> String {
    if let Some(rest) = below(path, root) {
        return rest.to_owned();
    }
    let from = |(ups, folder): (usize, &str)| {
        let rest = if path == folder { Some(".") } else { below(path, folder) };
        Some("../".repeat(ups) + rest?)
    };
    ancestors(root).chain([""]).enumerate().find_map(from).unwrap_or_else(|| path.to_owned())
}
