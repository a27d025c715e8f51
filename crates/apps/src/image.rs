//! Compares a screenshot with the one expected.

use std::io::Cursor;

use anyhow::{Context, Result};
use png::{ColorType, Decoder, Encoder, Transformations};

/// Of 255. Smoothing differs by a little from one build of a browser to the next.
const CHANNEL_TOLERANCE: u8 = 16;
const MARK: [u8; 3] = [255, 0, 64];

/// How a screenshot departs from the one expected. Pixels are compared only if the sizes agree.
pub enum Difference {
    Size {
        actual: (u32, u32),
        expected: (u32, u32),
    },
    /// `picture` is a PNG of the screenshot, faded, with those pixels in red.
    Pixels {
        count: usize,
        total: usize,
        picture: Vec<u8>,
    },
}

struct Picture {
    size: (u32, u32),
    pixels: Vec<[u8; 3]>,
}

/// Both are PNGs.
pub fn compare(actual: &[u8], expected: &[u8]) -> Result<Option<Difference>> {
    let (actual, expected) = (decode(actual)?, decode(expected).context("it is not a PNG")?);
    if actual.size != expected.size {
        return Ok(Some(Difference::Size { actual: actual.size, expected: expected.size }));
    }
    let mut count = 0;
    let mark = |(own, other): (&[u8; 3], &[u8; 3])| {
        if own.iter().zip(other).all(|(a, b)| a.abs_diff(*b) <= CHANNEL_TOLERANCE) {
            return own.map(|channel| 192 + channel / 4);
        }
        count += 1;
        MARK
    };
    let marked: Vec<u8> = actual.pixels.iter().zip(&expected.pixels).flat_map(mark).collect();
    if count == 0 {
        return Ok(None);
    }
    let mut picture = Vec::new();
    let mut encoder = Encoder::new(&mut picture, actual.size.0, actual.size.1);
    encoder.set_color(ColorType::Rgb);
    encoder.write_header()?.write_image_data(&marked)?;
    Ok(Some(Difference::Pixels { count, total: actual.pixels.len(), picture }))
}

fn decode(bytes: &[u8]) -> Result<Picture> {
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let mut samples =
        vec![0; reader.output_buffer_size().filter(|size| *size < 1 << 30).context("it is too large")?];
    let frame = reader.next_frame(&mut samples)?;
    let pixels = samples[..frame.buffer_size()].chunks_exact(frame.color_type.samples());
    let pixels = pixels.map(|it| if it.len() < 3 { [it[0]; 3] } else { [it[0], it[1], it[2]] }).collect();
    Ok(Picture { size: (frame.width, frame.height), pixels })
}
