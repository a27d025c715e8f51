//! Keys by name, on a US keyboard.

use std::str::FromStr;

use serde::Serialize;

use crate::Error;

const ALT: u8 = 1;
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;

const NAMED: [(&str, u32); 14] = [
    ("Backspace", 8),
    ("Tab", 9),
    ("Enter", 13),
    ("Escape", 27),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("Insert", 45),
    ("Delete", 46),
];

/// A key with its modifiers, such as `Enter` or `Control+a`. It serializes as the protocol's key event.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Chord {
    key: String,
    code: String,
    windows_virtual_key_code: u32,
    modifiers: u8,
    /// What the key types.
    text: String,
    /// On macOS, editing shortcuts belong to the menu, which a headless browser lacks.
    commands: Vec<&'static str>,
}

impl FromStr for Chord {
    type Err = Error;

    fn from_str(chord: &str) -> Result<Self, Error> {
        let unknown = || Error::Key(chord.to_owned());
        let (mut name, mut modifiers) = (chord, 0);
        while let Some((modifier, rest)) = name.split_once('+').filter(|(_, rest)| !rest.is_empty()) {
            modifiers |= match modifier.to_lowercase().as_str() {
                "alt" | "option" => ALT,
                "control" | "ctrl" => CONTROL,
                "meta" | "cmd" | "command" => META,
                "shift" => SHIFT,
                _ => return Err(unknown()),
            };
            name = rest;
        }
        let name = if name.eq_ignore_ascii_case("space") { " " } else { name };
        let function = name
            .strip_prefix(['F', 'f'])
            .and_then(|it| it.parse::<u32>().ok())
            .filter(|n| (1..=12).contains(n));
        let (key, code, number, text) = if let Ok(character) = name.parse::<char>() {
            let upper = character.to_ascii_uppercase();
            let (code, number) = match upper {
                'A'..='Z' => (format!("Key{upper}"), upper.into()),
                '0'..='9' => (format!("Digit{upper}"), upper.into()),
                ' ' => ("Space".into(), 32),
                _ => (String::new(), 0),
            };
            let key = if modifiers & SHIFT == 0 { character } else { upper }.to_string();
            (key.clone(), code, number, key)
        } else if let Some(number) = function {
            (format!("F{number}"), format!("F{number}"), 111 + number, String::new())
        } else {
            let (key, number) =
                NAMED.into_iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).ok_or_else(unknown)?;
            (key.into(), key.into(), number, if key == "Enter" { "\r" } else { "" }.into())
        };
        Ok(Self {
            commands: if code == "KeyA" && matches!(modifiers, CONTROL | META) {
                vec!["selectAll"]
            } else {
                vec![]
            },
            text: if modifiers & !SHIFT == 0 { text } else { String::new() },
            key,
            code,
            windows_virtual_key_code: number,
            modifiers,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_chords() {
        for (chord, key, modifiers, text) in [
            ("enter", "Enter", 0, "\r"),
            ("Shift+a", "A", SHIFT, "A"),
            ("Ctrl+Shift+Tab", "Tab", CONTROL | SHIFT, ""),
            ("Control++", "+", CONTROL, ""),
            ("+", "+", 0, "+"),
            ("Space", " ", 0, " "),
            ("F2", "F2", 0, ""),
            ("é", "é", 0, "é"),
        ] {
            let read: Chord = chord.parse().unwrap();
            assert_eq!((&*read.key, read.modifiers, &*read.text), (key, modifiers, text));
        }
        for chord in ["", "Enterr", "Hyper+a", "F13", "Control+"] {
            assert!(chord.parse::<Chord>().is_err(), "{chord}");
        }
    }
}
