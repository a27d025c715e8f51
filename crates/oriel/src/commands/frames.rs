use anyhow::Result;
use oriel_store::units::{self, Time};
use oriel_store::{Filter, MaskedFrame};
use oriel_wire::Channel;

use crate::terminal::{Cell, Output, counted, style, time_of};

#[derive(clap::Args)]
pub struct Frames {
    /// A session's id, or last
    #[arg(default_value = "last")]
    session: String,
    #[command(flatten)]
    filter: super::FilterWords,
    /// Print each frame whole, where a terminal would show one line of it
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    reading: super::Reading,
}

impl Frames {
    pub fn run(self) -> Result<()> {
        let store = self.reading.store()?;
        let session = store.session(super::parse_id(self.session.trim_start_matches("session:"))?)?;
        let filter: Filter = self.filter.parse()?;
        let mut out = Output::new();
        store.each_matching_frame(session.id, &[&filter], |frame| {
            if self.reading.json { out.json(&frame.to_row()) } else { print(&mut out, &frame, self.full) }
        })?;
        for (count, why) in [(session.missed_frames, "missed"), (session.pruned_frames, "pruned")] {
            if count > 0 && !self.reading.json {
                out.warning(&format!("{} of this session: {why}.", counted(count, "frame")))?;
            }
        }
        out.flush()
    }
}

fn print(out: &mut Output, stored: &MaskedFrame<'_>, full: bool) -> Result<()> {
    let frame = &stored.frame;
    let (source, style) = match frame.channel {
        Channel::Client => ("client →", style::CLIENT),
        Channel::Server => ("← server", style::GOOD),
        Channel::Stderr => ("  stderr", style::WAITING),
        Channel::Http => ("    http", style::DIM),
    };
    let cut =
        frame.cut_from.map(|size| format!("[cut from {}] ", units::show_size(size))).unwrap_or_default();
    let shown =
        out.width().filter(|_| !full).map_or(frame.bytes.len(), |width| frame.bytes.len().min(4 * width));
    let text = String::from_utf8_lossy(&frame.bytes[..shown]);
    let line = Cell::new(format!("{:>5} {} ", stored.number, time_of(Time(frame.at), true)), style::DIM)
        .followed_by(source, style)
        .followed_by(format!(" {cut}{}", text.strip_suffix('\n').unwrap_or(&text)), style::PLAIN);
    if full { out.cell(&line) } else { out.fitted_cell(&line) }
}
