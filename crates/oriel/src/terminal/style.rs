//! The terminal's own palette, so that output suits any theme.

use anstyle::{AnsiColor, Style};

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const WAITING: Style = AnsiColor::Yellow.on_default();
pub const CLIENT: Style = AnsiColor::Cyan.on_default();

/// The same name always gets the same colour.
pub fn server(name: &str) -> Style {
    use AnsiColor::{Blue, BrightBlue, BrightMagenta, Cyan, Magenta};
    let colours = [Cyan, Magenta, Blue, BrightMagenta, BrightBlue];
    colours[name.bytes().map(usize::from).sum::<usize>() % colours.len()].on_default()
}
