//! IDX, the format of MNIST: two zero bytes, a type, a rank, big-endian sizes, then the values.

use std::io::Read as _;

pub struct Idx {
    pub shape: Vec<usize>,
    pub values: Vec<u8>,
}

pub fn read_gzipped(file: &[u8]) -> Result<Idx, String> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(file).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    let [0, 0, 8, rank, rest @ ..] = bytes.as_slice() else { return Err("not an IDX file of bytes".into()) };
    let (sizes, values) = rest.split_at_checked(4 * usize::from(*rank)).ok_or("the header is cut short")?;
    let shape: Vec<usize> = sizes.as_chunks().0.iter().map(|&size| u32::from_be_bytes(size) as usize).collect();
    if shape.iter().try_fold(1_usize, |len, &size| len.checked_mul(size)) != Some(values.len()) {
        return Err(format!("the header promises {shape:?} values, but {} follow", values.len()));
    }
    bytes.drain(..bytes.len() - values.len());
    Ok(Idx { shape, values: bytes })
}
