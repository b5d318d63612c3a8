//! A file's bytes as text.

use std::borrow::Cow;

/// UTF-8, unless a byte-order mark says UTF-16. A crate of encodings would add all their tables to the page.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units = bytes.chunks(2).map(|pair| pair.try_into().map_or(char::REPLACEMENT_CHARACTER as u16, unit));
        Cow::Owned(String::from_utf16_lossy(&Vec::from_iter(units)))
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest),
    }
}

#[test]
fn each_mark_is_obeyed_and_dropped_and_damage_is_marked() {
    for bytes in [
        &b"\xc3\xa9\xf0\x9d\x91\xa5\xff"[..],
        b"\xef\xbb\xbf\xc3\xa9\xf0\x9d\x91\xa5\xff",
        b"\xff\xfe\xe9\x00\x35\xd8\x65\xdc\x31",
        b"\xfe\xff\x00\xe9\xd8\x35\xdc\x65\xd8\x35",
    ] {
        assert_eq!(decode_text(bytes), "é𝑥\u{fffd}");
    }
}
