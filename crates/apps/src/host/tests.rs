//! Transcripts and properties of the reducer.
