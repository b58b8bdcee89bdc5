//! Where compiled code finds the parts of the standard library's `Vec` and `Rc`, which do not promise a layout. They are
//! found by looking at samples, and if that fails, nothing is compiled.

use std::rc::Rc;
use std::sync::LazyLock;

use lindwurm_vm::linked::HeapOffsets;

/// In bytes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct VecOffsets {
    pub data: i32,
    pub len: i32,
    pub capacity: i32,
}

/// From where an `Rc` points.
pub(crate) const STRONG_COUNT: i32 = 0;
pub(crate) const WEAK_COUNT: i32 = 8;
pub(crate) const RC_VALUE: i32 = 16;

/// From where a reference points.
pub(crate) const fn in_heap(offset: usize) -> i32 {
    RC_VALUE + offset as i32
}

pub(crate) const LIST_LEN: i32 = in_heap(HeapOffsets::LIST_LEN);

pub(crate) static VEC: LazyLock<Option<VecOffsets>> = LazyLock::new(|| {
    let found = vec_offsets(0_u64)?;
    (has_known_rc() && vec_offsets([0_u8; 40]) == Some(found) && vec_offsets(None::<Rc<()>>) == Some(found))
        .then_some(found)
});

fn vec_offsets<T: Clone>(item: T) -> Option<VecOffsets> {
    let mut sample = Vec::with_capacity(7);
    sample.resize(3, item);
    if size_of_val(&sample) != size_of::<[u64; 3]>() {
        return None;
    }
    // SAFETY: it has that size, and its pointer, length and capacity leave no byte of that uninitialised.
    let words: [u64; 3] = unsafe { std::mem::transmute_copy(&sample) };
    let offset = |wanted: usize| Some(8 * words.iter().position(|&word| word == wanted as u64)? as i32);
    Some(VecOffsets { data: offset(sample.as_ptr().addr())?, len: offset(3)?, capacity: offset(sample.capacity())? })
}

fn has_known_rc() -> bool {
    let sample = Rc::new(77_u64);
    let _others = (sample.clone(), sample.clone(), Rc::downgrade(&sample));
    // SAFETY: an `Rc` of a sized type is one pointer.
    let start: *const [u64; 3] = unsafe { std::mem::transmute_copy(&sample) };
    // SAFETY: the value is the third word from there, so all three lie in the allocation, as its two counts and the value.
    Rc::as_ptr(&sample).addr() == start.addr() + RC_VALUE as usize && unsafe { *start } == [3, 2, 77]
}
