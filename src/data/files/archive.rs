//! Zip and gzip, opened within the size limits whatever their headers claim.

use std::io::{Cursor, Read};

use super::{File, Kind, Outcome};

const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_TOTAL_BYTES: u64 = 1 << 30;

/// Refuses files by their names and sizes alone, before any is read.
pub fn check_sizes<'a>(files: impl Iterator<Item = (&'a str, u64)>) -> Outcome<()> {
    let mut total = 0;
    for (name, size) in files {
        if size > MAX_FILE_BYTES {
            return Err(format!("{name} is over the limit of 256 MiB for a file"));
        }
        total += size;
    }
    if total > MAX_TOTAL_BYTES { Err("the files together are over the limit of 1 GiB".into()) } else { Ok(()) }
}

/// What file managers leave beside people's files.
pub fn is_stray(path: &str) -> bool {
    let hidden = |part: &str| part.starts_with('.') && !matches!(part, "." | "..");
    path.split('/').any(|part| hidden(part) || matches!(part, "__MACOSX" | "Thumbs.db" | "desktop.ini"))
}

fn inflate(reader: impl Read, limit: u64) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes).map_err(|error| format!("it is cut short or damaged ({error})"))?;
    Ok(bytes)
}

pub fn gunzip(bytes: &[u8]) -> Outcome<Vec<u8>> {
    let bytes = inflate(flate2::read::MultiGzDecoder::new(bytes), MAX_FILE_BYTES)?;
    check_sizes([("once unpacked, it", bytes.len() as u64)].into_iter())?;
    Ok(bytes)
}

fn unzip(zip: &File) -> Outcome<Vec<File>> {
    let failed =
        |error: zip::result::ZipError| format!("{} cannot be read as a zip: it may be cut short ({error})", zip.name);
    let mut archive = zip::ZipArchive::new(Cursor::new(&zip.bytes)).map_err(failed)?;
    if archive.index_for_name("[Content_Types].xml").is_some() || archive.index_for_name("content.xml").is_some() {
        return Err(format!("{} is an office document; save its table as CSV", zip.name));
    }
    let mut entries = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(failed)?;
        let name = entry.name().map_err(failed)?.replace('\\', "/");
        if !name.ends_with('/') && !is_stray(&name) {
            entries.push((index, name, entry.size()));
        }
    }
    check_sizes(entries.iter().map(|(_, name, size)| (name.as_str(), *size)))?;
    let read = |(index, name, size): (usize, String, u64)| {
        let entry = archive.by_index(index).map_err(|error| format!("{name} cannot be unpacked ({error})"))?;
        let bytes = inflate(entry, size).map_err(|cause| format!("{name}: {cause}"))?;
        if bytes.len() as u64 > size {
            return Err(format!("{name} is larger than the zip claims"));
        }
        Ok(File { name, bytes })
    };
    entries.into_iter().map(read).collect()
}

/// Opens each zip and each gzipped file, and sorts all by name.
pub fn unpack(files: Vec<File>) -> Outcome<Vec<File>> {
    let mut unpacked = Vec::<File>::new();
    let several = files.len() > 1;
    let mut total = 0;
    for file in files.into_iter().filter(|file| !(several && is_stray(&file.name))) {
        for mut file in if file.kind() == Kind::Zip { unzip(&file)? } else { vec![file] } {
            if file.kind() == Kind::Gzip {
                file.bytes = gunzip(&file.bytes).map_err(|cause| format!("{}: {cause}", file.name))?;
            }
            total += file.bytes.len() as u64;
            if total > MAX_TOTAL_BYTES {
                return Err("once unpacked, the files together are over the limit of 1 GiB".into());
            }
            unpacked.push(file);
        }
    }
    unpacked.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(unpacked)
}
