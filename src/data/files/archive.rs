//! Zip, tar and gzip, opened within the size limits whatever their headers claim.

use std::io::{Cursor, Read};

use super::names::{INSIDE, stem};
use super::splits::Split;
use super::{File, Kind, Outcome, cifar, pickle};

pub const MAX_FILE_BYTES: u64 = 256 << 20;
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

fn untar(tar: &File) -> Outcome<Vec<File>> {
    let failed = |error| format!("{} is cut short or damaged ({error})", tar.name);
    let mut files = Vec::new();
    for entry in tar::Archive::new(&tar.bytes[..]).entries().map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).trim_start_matches("./").to_owned();
        if entry.header().entry_type().is_file() && !is_stray(&name) {
            files.push(File { name, bytes: inflate(entry, MAX_FILE_BYTES)? });
        }
    }
    Ok(files)
}

fn gunzipped(mut file: File) -> Outcome<File> {
    if file.kind() == Kind::Gzip {
        file.bytes = gunzip(&file.bytes).map_err(|cause| format!("{}: {cause}", file.name))?;
    }
    Ok(file)
}

fn is_npz(file: &File) -> bool {
    file.kind() == Kind::Zip && file.name.to_lowercase().ends_with(".npz")
}

fn prefixed(prefix: &str, files: Vec<File>) -> Vec<File> {
    files.into_iter().map(|file| File { name: format!("{prefix}{}", file.name), ..file }).collect()
}

/// What a zip or a tar holds, or else the file itself. Among other files, an archive is unpacked where it lies: into a
/// folder of its name, unless it brings folders of its own and that name is no split's.
fn members(file: File, alone: bool) -> Outcome<Vec<File>> {
    let members = match file.kind() {
        Kind::Zip if !is_npz(&file) => unzip(&file)?,
        Kind::Tar => untar(&file)?,
        _ => return Ok(vec![file]),
    };
    let title = stem(&file.name);
    let has_folder = |member: &File| {
        member.name.split_once('/').is_some_and(|(folder, _)| folder == title || Split::named_in(title).is_none())
    };
    let place = &file.name[..file.name.rfind('/').map_or(0, |slash| slash + 1)];
    Ok(match members.iter().all(has_folder) {
        _ if alone => members,
        true => prefixed(place, members),
        false => prefixed(&format!("{place}{title}/"), members),
    })
}

/// The arrays in a file of several, or else the file itself. Among other files they keep its name before theirs.
fn arrays(file: File, alone: bool) -> Outcome<Vec<File>> {
    let arrays = match file.kind() {
        _ if is_npz(&file) => Some(unzip(&file)?),
        Kind::Other | Kind::Text => pickle::arrays(&file.bytes).or_else(|| cifar::arrays(&file.bytes)),
        _ => None,
    };
    Ok(match arrays {
        Some(arrays) if alone => arrays,
        Some(arrays) => prefixed(&format!("{}{INSIDE}", file.name), arrays),
        None => vec![file],
    })
}

/// Opens each archive and each file of several arrays, and sorts all by name.
pub fn unpack(mut files: Vec<File>) -> Outcome<Vec<File>> {
    let alone = files.len() == 1;
    files.retain(|file| alone || !is_stray(&file.name));
    let mut unpacked = Vec::<File>::new();
    let mut total = 0;
    for file in files {
        let members = members(gunzipped(file)?, alone)?;
        let alone = alone && members.len() == 1;
        for member in members {
            let more = arrays(gunzipped(member)?, alone)?;
            total += more.iter().map(|file| file.bytes.len() as u64).sum::<u64>();
            if total > MAX_TOTAL_BYTES {
                return Err("once unpacked, the files together are over the limit of 1 GiB".into());
            }
            unpacked.extend(more);
        }
    }
    unpacked.sort_by(|a, b| a.name.cmp(&b.name));
    // A download is often kept beside what was unpacked from it.
    unpacked.dedup_by(|a, b| a.name.trim_end_matches(".gz") == b.name && a.bytes == b.bytes);
    Ok(unpacked)
}
