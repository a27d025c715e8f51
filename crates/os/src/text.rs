//! The one place where a file that someone saved becomes text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The input as UTF-8, without a BOM. Windows PowerShell's `>` writes UTF-16.
pub fn decoded(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(input)
}

/// Fails for bytes that are not text, since a setting or an argument that is misread does harm.
pub fn read(path: impl AsRef<Path>) -> io::Result<String> {
    io::read_to_string(decoded(File::open(path)?))
}

/// Replaces bytes that are not text, as compilers and browsers do with source.
pub fn read_source(path: impl AsRef<Path>) -> io::Result<String> {
    let file = File::open(path)?;
    source_of(&file, file.metadata()?.len())
}

/// The same, of the first `size` bytes of an open file.
pub fn source_of(file: &File, size: u64) -> io::Result<String> {
    let mut bytes = Vec::with_capacity(size as usize);
    decoded(file.take(size)).read_to_end(&mut bytes)?;
    Ok(String::from_utf8(bytes).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into_owned()))
}
