//! What HTML says of particular elements.

use std::borrow::Cow;

pub fn lowercase(name: &str) -> Cow<'_, str> {
    if name.bytes().any(|it| it.is_ascii_uppercase()) {
        name.to_ascii_lowercase().into()
    } else {
        name.into()
    }
}

fn is_in(list: &str, name: &str) -> bool {
    !name.contains('-') && list.split(' ').any(|known| known.eq_ignore_ascii_case(name))
}

pub fn is_void(name: &str) -> bool {
    matches!(
        name,
        "area"
            | "base"
            | "br"
            | "col"
            | "embed"
            | "hr"
            | "img"
            | "input"
            | "link"
            | "meta"
            | "param"
            | "source"
            | "track"
            | "wbr"
    )
}

/// Common elements that may not be written `<div />`.
pub fn needs_end_tag(name: &str) -> bool {
    is_in(
        "a button div form h1 h2 h3 h4 h5 h6 i label li p section select span table td textarea tr ul",
        name,
    )
}

pub fn is_closed_by_parent(name: &str) -> bool {
    is_in("p tbody tfoot tr td th li dd rb rt rtc rp optgroup option", name)
}

pub fn is_closed_by_child(open: &str, child: &str) -> bool {
    let children = match open {
        "p" => {
            "address article aside blockquote div dl fieldset footer form h1 h2 h3 h4 h5 h6 header hgroup hr \
             main nav ol p pre section table ul"
        }
        "thead" | "tbody" => "tbody tfoot",
        "tfoot" => "tbody",
        "tr" | "li" | "optgroup" => open,
        "td" | "th" => "td th",
        "dt" | "dd" => "dt dd",
        "rb" | "rt" | "rp" => "rb rt rtc rp",
        "rtc" => "rb rtc rp",
        "option" => "option optgroup",
        _ => return false,
    };
    is_in(children, child)
}
