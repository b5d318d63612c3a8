//! The arrays and lists in a Python pickle. It is only parsed: the classes and functions that it names are never looked up.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::File;
use super::archive::MAX_FILE_BYTES;
use super::array::npy;

const MAX_OPCODES: usize = 8_000_000;

/// Values refer to each other by their places in one list, so nothing is copied and nothing recurses.
enum Value<'a> {
    Integer(i64),
    Bytes(&'a [u8]),
    Text(&'a [u8]),
    /// A list or a tuple. A call is one too: of the function, its arguments and any state.
    Items(Vec<usize>),
    /// Keys and values in turn.
    Dictionary(Vec<usize>),
    Other,
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

fn number(rest: &mut &[u8], width: usize) -> Option<usize> {
    little_endian(rest.split_off(..width)?).try_into().ok()
}

/// The bytes that follow their own count.
fn counted<'a>(rest: &mut &'a [u8], width: usize) -> Option<&'a [u8]> {
    let len = number(rest, width)?;
    rest.split_off(..len)
}

fn line<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let end = rest.iter().position(|&byte| byte == b'\n')?;
    rest.split_off(..=end)
}

#[derive(Default)]
struct Pickle<'a> {
    values: Vec<Value<'a>>,
    stack: Vec<usize>,
    marks: Vec<usize>,
    memo: HashMap<usize, usize>,
}

impl<'a> Pickle<'a> {
    fn push(&mut self, value: Value<'a>) {
        self.stack.push(self.values.len());
        self.values.push(value);
    }

    /// The last `count` values, or else those since the last mark.
    fn pop(&mut self, count: Option<usize>) -> Option<Vec<usize>> {
        let start = count.map_or_else(|| self.marks.pop(), |count| self.stack.len().checked_sub(count))?;
        (start <= self.stack.len()).then(|| self.stack.split_off(start))
    }

    fn gather(&mut self, count: Option<usize>) -> Option<()> {
        self.pop(count).map(|items| self.push(Value::Items(items)))
    }

    fn append(&mut self, count: Option<usize>) -> Option<()> {
        let more = self.pop(count)?;
        let (Value::Items(items) | Value::Dictionary(items)) = &mut self.values[*self.stack.last()?] else {
            return None;
        };
        items.extend(more);
        Some(())
    }

    /// One opcode of protocols 2 to 5, as Python's `pickletools` lists them.
    fn step(&mut self, code: u8, rest: &mut &'a [u8]) -> Option<()> {
        let width = match code {
            b'M' => 2,
            b'J' | b'T' | b'B' | b'X' | b'r' | b'j' => 4,
            b'G' | 0x8d | 0x8e | 0x95 | 0x96 => 8,
            _ => 1,
        };
        match code {
            // The protocol, and a frame's length.
            0x80 | 0x95 => drop(rest.split_off(..width)?),
            b'(' => self.marks.push(self.stack.len()),
            b'q' | b'r' => drop(self.memo.insert(number(rest, width)?, *self.stack.last()?)),
            0x94 => drop(self.memo.insert(self.memo.len(), *self.stack.last()?)),
            b'h' | b'j' => self.stack.push(*self.memo.get(&number(rest, width)?)?),
            b'K' | b'M' | b'J' => self.push(Value::Integer((number(rest, width)? as i32).into())),
            0x88 | 0x89 => self.push(Value::Integer((code == 0x88).into())),
            0x8a => self.push(Value::Integer(little_endian(counted(rest, width)?).cast_signed())),
            b'U' | b'T' | b'C' | b'B' | 0x8e | 0x96 => self.push(Value::Bytes(counted(rest, width)?)),
            b'X' | 0x8c | 0x8d => self.push(Value::Text(counted(rest, width)?)),
            b'N' => self.push(Value::Other),
            b'G' => rest.split_off(..width).map(|_| self.push(Value::Other))?,
            // The name of a class or a function.
            b'c' => line(rest).and(line(rest)).map(|_| self.push(Value::Other))?,
            0x93 => self.pop(Some(2)).map(|_| self.push(Value::Other))?,
            b'}' => self.push(Value::Dictionary(Vec::new())),
            b']' | b')' => self.gather(Some(0))?,
            0x85..=0x87 => self.gather(Some(usize::from(code - 0x84)))?,
            b'R' | 0x81 => self.gather(Some(2))?,
            b't' => self.gather(None)?,
            b'a' | b'b' => self.append(Some(1))?,
            b's' => self.append(Some(2))?,
            b'e' | b'u' => self.append(None)?,
            _ => return None,
        }
        Some(())
    }

    fn parse(mut rest: &'a [u8]) -> Option<Self> {
        let mut pickle = Self::default();
        for _ in 0..MAX_OPCODES {
            match *rest.split_off_first()? {
                b'.' => return Some(pickle),
                code => pickle.step(code, &mut rest)?,
            }
        }
        None
    }

    fn items(&self, at: usize) -> Option<&[usize]> {
        if let Value::Items(items) = &self.values[at] { Some(items) } else { None }
    }

    fn arguments(&self, call: usize) -> Option<&[usize]> {
        self.items(*self.items(call)?.get(1)?)
    }

    fn bytes(&self, at: usize) -> Option<Cow<'a, [u8]>> {
        if let Value::Bytes(bytes) | Value::Text(bytes) = self.values[at] {
            return Some(bytes.into());
        }
        // In protocol 2, Python 3 writes bytes as a call that encodes text as Latin-1.
        let Value::Text(text) = self.values[*self.arguments(at)?.first()?] else { return None };
        str::from_utf8(text).ok()?.chars().map(|c| u8::try_from(c).ok()).collect::<Option<Vec<u8>>>().map(Cow::from)
    }

    /// A short text, such as a key.
    fn word(&self, at: usize) -> Option<String> {
        self.bytes(at).filter(|bytes| bytes.len() <= 200).map(|bytes| String::from_utf8_lossy(&bytes).into())
    }

    /// A NumPy type, as NPY spells it.
    fn dtype(&self, at: usize) -> Option<String> {
        let state = self.items(*self.items(at)?.get(2)?)?;
        Some(self.word(*state.get(1)?)? + &self.word(*self.arguments(at)?.first()?)?)
    }

    /// Python's own, or one of NumPy's.
    fn integer(&self, at: usize) -> Option<i64> {
        if let Value::Integer(value) = self.values[at] {
            return Some(value);
        }
        let &[dtype, bytes] = self.arguments(at)? else { return None };
        let bytes = self.bytes(bytes).filter(|bytes| (1..=8).contains(&bytes.len()))?;
        let spare = 64 - 8 * bytes.len();
        match self.dtype(dtype)?.get(..2)? {
            "<i" | "|i" => Some((little_endian(&bytes) << spare).cast_signed() >> spare),
            "<u" | "|u" => little_endian(&bytes).try_into().ok(),
            _ => None,
        }
    }

    fn numpy_array(&self, at: usize) -> Option<Vec<u8>> {
        let (shape, dtype, fortran, values) = match *self.items(*self.items(at)?.last()?)? {
            [_, shape, dtype, fortran, values] => (shape, dtype, self.integer(fortran)? == 1, values),
            [values, dtype, shape, order] => (shape, dtype, self.word(order)? == "F", values),
            _ => return None,
        };
        let axes = self.items(shape).filter(|axes| axes.len() <= 8)?;
        let shape = axes.iter().map(|&len| self.integer(len)?.try_into().ok()).collect::<Option<Vec<usize>>>()?;
        Some(npy(&self.dtype(dtype)?, fortran, &shape, &self.bytes(values)?))
    }

    /// Of integers or of words, which may be labels.
    fn list(&self, at: usize) -> Option<Vec<u8>> {
        let items = self.items(at).filter(|items| (1..=super::MAX_POINTS).contains(&items.len()))?;
        if let Some(numbers) = items.iter().map(|&item| self.integer(item)).collect::<Option<Vec<i64>>>() {
            return Some(npy("<i8", false, &[items.len()], bytemuck::cast_slice(&numbers)));
        }
        let words = items.iter().map(|&item| self.word(item)).collect::<Option<Vec<String>>>()?;
        let width = words.iter().map(String::len).max()?;
        let padded = words.iter().flat_map(|word| word.bytes().chain(std::iter::repeat(0)).take(width));
        Some(npy(&format!("|S{width}"), false, &[items.len()], &Vec::from_iter(padded)))
    }
}

pub fn is_pickle(bytes: &[u8]) -> bool {
    matches!(bytes, [0x80, 2..=5, ..])
}

/// Its one array, or those in its dictionary or tuple, as NPY files. None if it has none, or is no pickle.
pub fn arrays(bytes: &[u8]) -> Option<Vec<File>> {
    let pickle = is_pickle(bytes).then(|| Pickle::parse(bytes))??;
    let root = *pickle.stack.last()?;
    if let Some(bytes) = pickle.numpy_array(root) {
        return Some(vec![File { name: "arr_0".into(), bytes }]);
    }
    let named: Vec<(String, usize)> = match &pickle.values[root] {
        Value::Dictionary(items) => {
            items.as_chunks().0.iter().filter_map(|&[key, value]| Some((pickle.word(key)?, value))).collect()
        }
        Value::Items(items) if !matches!(pickle.values[*items.first()?], Value::Other) => {
            items.iter().enumerate().map(|(place, &value)| (format!("arr_{place}"), value)).collect()
        }
        _ => return None,
    };
    let mut seen = HashSet::new();
    let mut files = Vec::new();
    let mut total = 0;
    for (name, value) in named.into_iter().filter(|&(_, value)| seen.insert(value)) {
        let Some(bytes) = pickle.numpy_array(value).or_else(|| pickle.list(value)) else { continue };
        // Many arrays can share one run of bytes.
        total += bytes.len() as u64;
        if total > MAX_FILE_BYTES {
            return None;
        }
        files.push(File { name: name.replace('/', " "), bytes });
    }
    (!files.is_empty()).then_some(files)
}
