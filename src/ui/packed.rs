//! Bytes as text that an address can hold: compressed, in base 64.

use std::io::{Read as _, Write as _};

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

pub fn pack(bytes: &[u8]) -> String {
    let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::best());
    packer.write_all(bytes).expect("memory takes any write");
    URL_SAFE_NO_PAD.encode(packer.finish().expect("memory takes any write"))
}

/// It stops after `most` bytes.
pub fn unpack(text: &str, most: usize) -> Result<Vec<u8>, String> {
    const CAUSE: &str = "some of its characters are missing or changed";
    let packed = URL_SAFE_NO_PAD.decode(text).map_err(|_| CAUSE)?;
    let mut bytes = Vec::new();
    flate2::read::ZlibDecoder::new(&packed[..]).take(most as u64).read_to_end(&mut bytes).map_err(|_| CAUSE)?;
    Ok(bytes)
}

/// Such a field is left out, to keep a link short.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
