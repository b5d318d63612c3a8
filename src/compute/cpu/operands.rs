//! An op's operands as slices. Asking for one that the op lacks is a fault in the recording, and panics.

use std::sync::Arc;

use crate::compute::{Op, Operand};

/// Shared with the program until written, since the weights and the data set are among these.
pub enum Buffer<T> {
    Reals(Arc<[T]>),
    Words(Arc<[u32]>),
}

impl<T: Clone> Buffer<T> {
    pub fn reals_mut(&mut self) -> &mut [T] {
        match self {
            Self::Reals(values) => Arc::make_mut(values),
            Self::Words(_) => panic!("the buffer holds integers"),
        }
    }
}

pub struct Reads<'a, T> {
    reals: Vec<(Operand, &'a [T])>,
    words: Vec<(Operand, &'a [u32])>,
}

pub struct Writes<'a, T> {
    reals: Vec<(Operand, &'a mut [T])>,
    words: Vec<(Operand, &'a mut [u32])>,
}

pub fn borrow<'a, T: Clone>(op: &Op, buffers: &'a mut [Buffer<T>]) -> (Reads<'a, T>, Writes<'a, T>) {
    let mut reads = Reads { reals: Vec::new(), words: Vec::new() };
    let mut writes = Writes { reals: Vec::new(), words: Vec::new() };
    for (index, buffer) in buffers.iter_mut().enumerate() {
        let mut written: Vec<_> = op.writes.iter().filter(|(_, view)| view.buffer == index).collect();
        if written.is_empty() {
            for &(name, view) in op.reads.iter().filter(|(_, view)| view.buffer == index) {
                match &*buffer {
                    Buffer::Reals(values) => reads.reals.push((name, &values[view.range()])),
                    Buffer::Words(words) => reads.words.push((name, &words[view.range()])),
                }
            }
            continue;
        }
        match buffer {
            Buffer::Words(words) => writes.words.push((written[0].0, &mut Arc::make_mut(words)[written[0].1.range()])),
            Buffer::Reals(values) => {
                written.sort_by_key(|(_, view)| std::cmp::Reverse(view.offset));
                let mut rest = Arc::make_mut(values);
                for &(name, view) in written {
                    let (before, from_view) = rest.split_at_mut(view.offset);
                    writes.reals.push((name, &mut from_view[..view.len]));
                    rest = before;
                }
            }
        }
    }
    (reads, writes)
}

fn find<S: Copy>(operands: &[(Operand, S)], name: Operand) -> Option<S> {
    operands.iter().find(|(known, _)| *known == name).map(|&(_, slice)| slice)
}

fn take<S>(operands: &mut Vec<(Operand, S)>, name: Operand) -> Option<S> {
    let index = operands.iter().position(|(known, _)| *known == name)?;
    Some(operands.swap_remove(index).1)
}

fn required<S>(operand: Option<S>, name: Operand) -> S {
    operand.unwrap_or_else(|| panic!("the op has no operand {name}"))
}

impl<'a, T> Reads<'a, T> {
    pub fn maybe(&self, name: Operand) -> Option<&'a [T]> {
        find(&self.reals, name)
    }

    pub fn reals(&self, name: Operand) -> &'a [T] {
        required(self.maybe(name), name)
    }

    pub fn maybe_words(&self, name: Operand) -> Option<&'a [u32]> {
        find(&self.words, name)
    }

    pub fn words(&self, name: Operand) -> &'a [u32] {
        required(self.maybe_words(name), name)
    }

    pub fn bytes(&self, name: Operand) -> &'a [u8] {
        bytemuck::cast_slice(self.words(name))
    }
}

impl<'a, T> Writes<'a, T> {
    pub fn maybe(&mut self, name: Operand) -> Option<&'a mut [T]> {
        take(&mut self.reals, name)
    }

    pub fn reals(&mut self, name: Operand) -> &'a mut [T] {
        required(self.maybe(name), name)
    }

    pub fn words(&mut self, name: Operand) -> &'a mut [u32] {
        required(take(&mut self.words, name), name)
    }
}
