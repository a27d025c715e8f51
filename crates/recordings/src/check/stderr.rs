//! The server's last lines on stderr.

use std::collections::VecDeque;

use crate::transcript::Spot;

const KEPT_LINES: usize = 30;
const LINE_CHARS: usize = 300;

#[derive(Default)]
pub(super) struct Stderr(VecDeque<(Spot, String)>);

impl Stderr {
    pub fn push(&mut self, spot: Spot, line: &[u8]) {
        let line = String::from_utf8_lossy(line);
        let line = line.trim_end();
        if !line.is_empty() {
            self.0.push_back((spot, line.chars().take(LINE_CHARS).collect()));
        }
        if self.0.len() > KEPT_LINES {
            self.0.pop_front();
        }
    }

    pub fn after(&self, frame: u64) -> Vec<String> {
        self.0.iter().filter(|(spot, _)| spot.frame > frame).map(|(_, line)| line.clone()).collect()
    }

    pub fn spot_of(&self, line: &str) -> Option<Spot> {
        self.0.iter().rfind(|it| it.1 == line).map(|it| it.0)
    }
}
