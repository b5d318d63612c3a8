//! The NPY and IDX formats.

use npyz::{DType, Endianness, Order, TypeChar};

use super::labels::one_hot;
use super::{Outcome, check_sizes};
use crate::compute::MAX_CLASSES;

/// An NPY file. `dtype` is as NumPy spells it, such as `<f4`.
pub fn npy(dtype: &str, fortran: bool, shape: &[usize], values: &[u8]) -> Vec<u8> {
    let shape: String = shape.iter().map(|len| format!("{len},")).collect();
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), values].concat()
}

pub struct Array<'a> {
    pub shape: Vec<usize>,
    /// In values, for each axis.
    pub strides: Vec<usize>,
    kind: TypeChar,
    size: usize,
    big_endian: bool,
    values: &'a [u8],
}

impl<'a> Array<'a> {
    /// Reads only the header, so the values may be cut short.
    pub fn claimed(file: &'a [u8]) -> Outcome<Self> {
        let (shape, order, (kind, size, big_endian), values): (Vec<u64>, _, _, _) =
            if let [0, 0, code, rank, rest @ ..] = file {
                let (sizes, values) =
                    rest.split_at_checked(4 * usize::from(*rank)).ok_or("its IDX header is cut short")?;
                let (kind, size) = match code {
                    8 => (TypeChar::Uint, 1),
                    9 => (TypeChar::Int, 1),
                    11 => (TypeChar::Int, 2),
                    12 => (TypeChar::Int, 4),
                    13 => (TypeChar::Float, 4),
                    _ => (TypeChar::Float, 8),
                };
                (
                    sizes.as_chunks().0.iter().map(|&size| u32::from_be_bytes(size).into()).collect(),
                    Order::C,
                    (kind, size, true),
                    values,
                )
            } else {
                let mut values = file;
                let header = npyz::NpyHeader::from_reader(&mut values)
                    .map_err(|error| format!("its NPY header is cut short or damaged ({error})"))?;
                let DType::Plain(dtype) = header.dtype() else {
                    return Err("it is a structured array; save a plain array of numbers".into());
                };
                let size = match (dtype.type_char(), dtype.size_field()) {
                    (TypeChar::Bool | TypeChar::Int | TypeChar::Uint, size @ 1..=8)
                    | (TypeChar::Float, size @ (2 | 4 | 8)) => size,
                    (TypeChar::UnicodeStr, length @ 1..=1000) if header.shape().len() <= 1 => 4 * length,
                    (TypeChar::ByteStr, length @ 1..=1000) if header.shape().len() <= 1 => length,
                    _ => return Err(format!("its values are of type {dtype}; save an array of real numbers")),
                };
                (
                    header.shape().to_vec(),
                    header.order(),
                    (dtype.type_char(), size as usize, dtype.endianness() == Endianness::Big),
                    values,
                )
            };
        let shape = if shape.is_empty() { vec![1] } else { shape };
        if shape.contains(&0) {
            return Err(format!("it is an empty array, of shape {shape:?}"));
        }
        let bytes = shape.iter().fold(size as u64, |bytes, &len| bytes.saturating_mul(len));
        check_sizes([(format!("by its header, an array of shape {shape:?}, which").as_str(), bytes)].into_iter())
            .map_err(|cause| format!("it is, {cause}"))?;
        let shape: Vec<usize> = shape.into_iter().map(|len| len as usize).collect();
        let strides = (0..shape.len())
            .map(|axis| if order == Order::C { &shape[axis + 1..] } else { &shape[..axis] }.iter().product())
            .collect();
        Ok(Self { shape, strides, kind, size, big_endian, values })
    }

    /// Whether its header is sound, though its values may be Python's objects or of another type that is not read.
    pub fn has_header(file: &[u8]) -> bool {
        npyz::NpyHeader::from_reader(file).is_ok()
    }

    pub fn new(file: &'a [u8]) -> Outcome<Self> {
        let array = Self::claimed(file)?;
        array.check_whole().map(|()| array)
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn check_whole(&self) -> Outcome<()> {
        let promised = self.len() * self.size;
        let present = self.values.len();
        let fault = if present < promised { "cut short" } else { "longer than one array" };
        if promised == present {
            Ok(())
        } else {
            Err(format!("it is {fault}: its header promises {promised} bytes of values, and {present} follow"))
        }
    }

    pub fn as_bytes(&self) -> Option<&'a [u8]> {
        (self.kind == TypeChar::Uint && self.size == 1).then_some(self.values)
    }

    fn word(&self, bytes: &[u8]) -> u64 {
        let join = |word: u64, byte: &u8| word << 8 | u64::from(*byte);
        if self.big_endian { bytes.iter().fold(0, join) } else { bytes.iter().rev().fold(0, join) }
    }

    #[inline]
    pub fn number(&self, at: usize) -> f64 {
        self.as_bytes().map_or_else(|| self.wide_number(at), |bytes| bytes[at].into())
    }

    fn wide_number(&self, at: usize) -> f64 {
        let word = self.word(&self.values[at * self.size..][..self.size]);
        match (self.kind, self.size) {
            (TypeChar::Float, 2) => half::f16::from_bits(word as u16).into(),
            (TypeChar::Float, 4) => f32::from_bits(word as u32).into(),
            (TypeChar::Float, _) => f64::from_bits(word),
            (TypeChar::Int, size) => ((word << (64 - 8 * size)).cast_signed() >> (64 - 8 * size)) as f64,
            _ => word as f64,
        }
    }

    /// How many labels it holds, if it is one row or one column, or one-hot.
    pub fn label_count(&self) -> Option<usize> {
        match self.shape[..] {
            [count] | [count, 1] | [1, count] => Some(count),
            [count, ..=MAX_CLASSES] if self.check_whole().is_ok() => {
                (0..count).all(|item| self.label(item).is_some()).then_some(count)
            }
            _ => None,
        }
    }

    pub fn label(&self, item: usize) -> Option<String> {
        if let [(2..), classes @ (2..)] = self.shape[..] {
            let row = (0..classes).map(|class| self.number(item * self.strides[0] + class * self.strides[1]));
            return one_hot(row).map(|class| class.to_string());
        }
        let bytes = &self.values[item * self.size..][..self.size];
        match self.kind {
            TypeChar::UnicodeStr => {
                let codes = bytes.chunks_exact(4).map(|bytes| self.word(bytes) as u32);
                Some(codes.take_while(|&code| code != 0).filter_map(char::from_u32).collect())
            }
            TypeChar::ByteStr => Some(String::from_utf8_lossy(bytes).trim_end_matches('\0').into()),
            _ => self.number_label(item),
        }
    }

    pub fn number_label(&self, at: usize) -> Option<String> {
        Some(self.number(at)).filter(|value| value.is_finite()).map(|value| value.to_string())
    }
}
