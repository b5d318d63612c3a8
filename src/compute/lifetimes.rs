//! Lets temporary values whose lifetimes do not overlap take turns with one buffer.

use super::{BufferContents, BufferView, Program};

impl Program {
    /// The same computation in less memory. Of the [`BufferContents::Temporary`] values, only those in `keep` can
    /// still be read afterwards. It comes after [`Program::fused`], which tells values apart by their buffers.
    pub fn planned(mut self, keep: &[BufferView]) -> Self {
        let mut last_use = vec![None; self.buffers.len()];
        for (index, op) in self.ops.iter().enumerate() {
            for (_, view) in op.operands() {
                let is_temporary = matches!(self.buffers[view.buffer], BufferContents::Temporary(_));
                last_use[view.buffer] = is_temporary.then_some(index);
            }
        }
        keep.iter().for_each(|view| last_use[view.buffer] = None);

        let mut homes = vec![None; self.buffers.len()];
        let mut free = Vec::<usize>::new();
        for (index, op) in self.ops.iter_mut().enumerate() {
            let mut ended = Vec::new();
            for (_, view) in op.reads.iter_mut().chain(&mut op.writes) {
                let own = view.buffer;
                let Some(last) = last_use[own] else { continue };
                view.buffer = *homes[own].get_or_insert_with(|| take_home(&mut self.buffers, &mut free, own));
                if last == index && !ended.contains(&view.buffer) {
                    ended.push(view.buffer);
                }
            }
            free.extend(ended);
        }
        self
    }
}

/// The smallest free buffer that can hold the values of `own`, or else the largest, which grows. With none free, `own`.
fn take_home(buffers: &mut [BufferContents], free: &mut Vec<usize>, own: usize) -> usize {
    let len = buffers[own].len();
    let misfit = |&place: &usize| (buffers[free[place]].len() < len, buffers[free[place]].len().abs_diff(len));
    let Some(place) = (0..free.len()).min_by_key(misfit) else { return own };
    let home = free.swap_remove(place);
    buffers[home] = BufferContents::Temporary(buffers[home].len().max(len));
    buffers[own] = BufferContents::Zeros(0);
    home
}
