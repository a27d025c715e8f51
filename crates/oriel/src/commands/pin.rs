use anyhow::Result;

#[derive(clap::Args)]
pub struct Pin {
    /// A session's id, or last
    session: String,
}

impl Pin {
    pub fn run(self, pinned: bool) -> Result<()> {
        let session = super::open_store(false)?.session(super::parse_id(&self.session)?)?;
        super::writer()?.set_pinned(session.id, pinned)?;
        let done = if pinned { "Pinned" } else { "Unpinned" };
        crate::terminal::tell(&format!("{done} session {} ({}).", session.id, session.server));
        Ok(())
    }
}
