//! Undoes `Content-Encoding` on a copy of a body, chunk by chunk.

use std::io::{self, Write};
use std::sync::Arc;

use http::HeaderMap;
use http::header::CONTENT_ENCODING;
use parking_lot::Mutex;

const MAX_CODINGS: usize = 3;
const BROTLI_BUFFER_BYTES: usize = 32 << 10;

/// Decodes one body of gzip, deflate, Brotli or zstd, or of several of them in layers.
pub struct Decoder {
    input: Box<dyn Write + Send>,
    output: Output,
}

impl Decoder {
    /// `None` for a body with no coding. One chunk may decode to at most `limit` bytes.
    pub fn for_body(headers: &HeaderMap, limit: usize) -> io::Result<Option<Self>> {
        let values = headers.get_all(CONTENT_ENCODING).iter();
        let codings: Vec<_> = values
            .flat_map(|value| value.as_bytes().split(|&byte| byte == b','))
            .map(|coding| coding.trim_ascii().to_ascii_lowercase())
            .filter(|coding| !matches!(&coding[..], b"" | b"identity"))
            .collect();
        if codings.is_empty() {
            return Ok(None);
        } else if codings.len() > MAX_CODINGS {
            return Err(io::Error::other(format!("more than {MAX_CODINGS} content codings")));
        }
        let output = Output { bytes: Arc::default(), limit };
        let mut input: Box<dyn Write + Send> = Box::new(output.clone());
        for coding in codings {
            input = match &coding[..] {
                b"gzip" | b"x-gzip" => Box::new(flate2::write::MultiGzDecoder::new(input)),
                b"deflate" => Box::new(flate2::write::ZlibDecoder::new(input)),
                b"br" => Box::new(brotli_decompressor::DecompressorWriter::new(input, BROTLI_BUFFER_BYTES)),
                b"zstd" => Box::new(zstd::stream::write::Decoder::new(input)?),
                _ => return Err(io::Error::other(format!("unknown coding `{}`", coding.escape_ascii()))),
            };
        }
        Ok(Some(Self { input, output }))
    }

    /// Returns what could be decoded, and whether decoding can go on.
    pub fn decode(&mut self, chunk: &[u8]) -> (Vec<u8>, io::Result<()>) {
        let outcome = self.input.write_all(chunk).and_then(|()| self.input.flush());
        (std::mem::take(&mut self.output.bytes.lock()), outcome)
    }
}

#[derive(Clone)]
struct Output {
    bytes: Arc<Mutex<Vec<u8>>>,
    limit: usize,
}

impl Write for Output {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        let mut bytes = self.bytes.lock();
        let room = self.limit - bytes.len();
        if room == 0 && !more.is_empty() {
            return Err(io::Error::other(format!("it decodes to more than {} bytes", self.limit)));
        }
        bytes.write(&more[..more.len().min(room)])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoder(codings: &str, limit: usize) -> io::Result<Option<Decoder>> {
        Decoder::for_body(&HeaderMap::from_iter([(CONTENT_ENCODING, codings.parse().unwrap())]), limit)
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn decodes_stacked_codings_byte_by_byte() {
        let mut decoder = decoder("GZIP, zstd", 100).unwrap().unwrap();
        let mut decoded = Vec::new();
        for byte in zstd::encode_all(&gzip(b"hello")[..], 1).unwrap() {
            let (bytes, outcome) = decoder.decode(&[byte]);
            outcome.unwrap();
            decoded.extend(bytes);
        }
        assert_eq!(decoded, b"hello");
    }

    #[test]
    fn stops_at_the_limit() {
        let (bytes, outcome) = decoder("gzip", 1000).unwrap().unwrap().decode(&gzip(&vec![0; 1 << 20]));
        assert_eq!(bytes.len(), 1000);
        assert_eq!(outcome.unwrap_err().to_string(), "it decodes to more than 1000 bytes");
    }

    #[test]
    fn knows_its_codings() {
        assert!(decoder("identity", 1).unwrap().is_none());
        assert_eq!(decoder("lzma", 1).err().unwrap().to_string(), "unknown coding `lzma`");
    }
}
