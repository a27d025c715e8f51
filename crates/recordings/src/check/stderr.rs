//! The server's last lines on stderr.

use std::collections::VecDeque;

use crate::transcript::Spot;

const KEPT_LINES: usize = 30;
const LINE_CHARS: usize = 300;

/// Stack frames in these say nothing about a server, and would push out those that do.
const PLUMBING: [&str; 8] = [
    "-packages/mcp/",
    "-packages/fastmcp/",
    "-packages/anyio/",
    "/asyncio/",
    "/@modelcontextprotocol/sdk/",
    "/@modelcontextprotocol/server/",
    "/@modelcontextprotocol/core/",
    "node:internal/",
];
const LEFT_OUT: &str = "  … frames of the SDK and the runtime";

#[derive(Default)]
pub(super) struct Stderr {
    lines: VecDeque<(Spot, String)>,
    /// Python quotes a frame's code on the lines after it.
    is_in_plumbing: bool,
}

impl Stderr {
    pub fn push(&mut self, spot: Spot, line: &[u8]) {
        let line = String::from_utf8_lossy(line);
        let line = line.trim_end();
        let is_frame =
            line.starts_with(' ') && ["File \"", "at "].iter().any(|it| line.trim_start().starts_with(it));
        let was_in_plumbing = self.is_in_plumbing;
        self.is_in_plumbing = match is_frame {
            true => PLUMBING.iter().any(|it| line.replace('\\', "/").contains(it)),
            false => was_in_plumbing && line.starts_with("    "),
        };
        match self.is_in_plumbing {
            true if !was_in_plumbing => self.lines.push_back((spot, LEFT_OUT.into())),
            false if !line.is_empty() => {
                self.lines.push_back((spot, line.chars().take(LINE_CHARS).collect()))
            }
            _ => {}
        }
        if self.lines.len() > KEPT_LINES {
            self.lines.pop_front();
        }
    }

    pub fn after(&self, frame: u64) -> Vec<String> {
        self.lines.iter().filter(|(spot, _)| spot.frame > frame).map(|(_, line)| line.clone()).collect()
    }

    pub fn spot_of(&self, line: &str) -> Option<Spot> {
        self.lines.iter().rfind(|it| it.1 == line).map(|it| it.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_only_the_frames_of_the_server() {
        let text = r#"Traceback (most recent call last):
  File "/v/site-packages/mcp/server/base.py", line 2, in run
    result = await call()
             ^^^^^^^^^^^^
  File "C:\v\site-packages\anyio\to_thread.py", line 6, in run_sync
  File "/v/site-packages/mcp_notes/server.py", line 21, in sync
    return token()
KeyError: 'a'
    at read (/n/@modelcontextprotocol/server-filesystem/index.js:1:2)
    at process.tick (node:internal/process/task_queues:1:5)"#;
        let (mut stderr, lines) = (Stderr::default(), Vec::from_iter(text.lines()));
        lines.iter().for_each(|line| stderr.push(Spot { frame: 1, ..Spot::default() }, line.as_bytes()));
        assert_eq!(stderr.after(0), [&[lines[0], LEFT_OUT], &lines[5..9], &[LEFT_OUT]].concat());
    }
}
