//! Strings, lists and maps. They are shared until written to, and hold their items flat.

mod bulk;
mod deep_copy;
mod meter;

use std::rc::Rc;
use std::sync::Arc;

use compact_str::CompactString;
use lindwurm_program::Size;
use lindwurm_program::{Site, Variable};

pub(crate) use self::bulk::{Bulk, check_bulk};
pub use self::deep_copy::DeepCopier;
pub use self::meter::{Account, MAX_LENGTH};
pub(crate) use self::meter::{check_held, check_length, take_copied};
use crate::ObjectId;
use crate::map::{Key, Map};

/// A string, list, map or function value. The default is the empty one of any kind.
#[derive(Clone, Debug, Default)]
#[repr(transparent)]
pub struct Ref(Option<Rc<Metered>>);

/// Counts towards its account with the size that it had before its latest change.
#[derive(Debug)]
struct Metered {
    heap: Heap,
    bytes: usize,
    account: Account,
    /// Of a string, once it has been asked.
    is_ascii: std::cell::Cell<Option<bool>>,
    /// Zero until it has been asked.
    bulk: std::cell::Cell<Bulk>,
}

impl Metered {
    #[inline(always)]
    fn new(heap: Heap, account: Account) -> Self {
        let mut metered = Self { heap, bytes: 0, account, is_ascii: None.into(), bulk: Default::default() };
        metered.recount();
        metered
    }

    #[inline(always)]
    fn recount(&mut self) {
        let flat = |flat: &Flat| 8 * (flat.words.capacity() + flat.refs.capacity());
        let bytes = size_of::<Self>()
            + match &self.heap {
                Heap::Text(text) => text.capacity(),
                Heap::List(list) => flat(list),
                Heap::Map(map) => flat(&map.values) + map.bytes_of_keys(),
                Heap::Closure(closure) => flat(&closure.values),
            };
        if bytes != self.bytes {
            self.account.resize(std::mem::replace(&mut self.bytes, bytes), bytes);
        }
    }
}

/// Only a write to a shared value clones it.
impl Clone for Metered {
    fn clone(&self) -> Self {
        let copy = Self::new(self.heap.clone(), Account::Scripts);
        meter::note_copy(copy.bytes);
        copy
    }
}

impl Drop for Metered {
    #[inline]
    fn drop(&mut self) {
        self.account.resize(self.bytes, 0);
    }
}

#[derive(Clone, Debug)]
#[repr(u8)]
enum Heap {
    Text(CompactString),
    List(Flat) = HeapOffsets::LIST_KIND,
    Map(Box<Map>),
    Closure(Box<Closure>),
}

/// Where what a [`Ref`] holds has its parts, in bytes, for compiled script.
pub struct HeapOffsets;

impl HeapOffsets {
    /// A byte.
    pub const KIND: usize = std::mem::offset_of!(Metered, heap);
    pub const LIST_KIND: u8 = 1;
    /// Each variant of a `repr(u8)` enum lies as a C struct of the tag and its fields.
    const LIST: usize = Self::KIND + align_of::<Flat>();
    pub const LIST_LEN: usize = Self::LIST + std::mem::offset_of!(Flat, len);
    /// These two are `Vec`s.
    pub const LIST_WORDS: usize = Self::LIST + std::mem::offset_of!(Flat, words);
    pub const LIST_REFS: usize = Self::LIST + std::mem::offset_of!(Flat, refs);
}

/// A site with the values of its variables, side by side.
#[derive(Clone, Debug)]
pub struct Closure {
    pub site: Arc<Site>,
    pub values: Flat,
}

impl Closure {
    pub fn variables(&self) -> impl Iterator<Item = (&Variable, Cell<'_>)> {
        self.site.variables.iter().scan(Size::ZERO, |next, variable| {
            let size = variable.ty.size();
            Some((variable, self.values.whole().at(std::mem::replace(next, *next + size)).first(size)))
        })
    }

    /// The `self` of its code, if it has and needs one.
    pub fn object(&self) -> Option<ObjectId> {
        let (_, cell) = self.variables().find(|(variable, _)| variable.name == lindwurm_base::name!("self"))?;
        cell.words.first().map(|&word| ObjectId(word))
    }
}

/// One value, or the start of one, where it lies.
#[derive(Clone, Copy, Default)]
pub struct Cell<'a> {
    pub words: &'a [u64],
    pub refs: &'a [Ref],
}

pub struct CellMut<'a> {
    pub words: &'a mut [u64],
    pub refs: &'a mut [Ref],
}

/// Values of one type, side by side: a list, a map's values, or a class's column.
#[derive(Clone, Debug, Default)]
pub struct Flat {
    pub len: usize,
    pub words: Vec<u64>,
    pub refs: Vec<Ref>,
}

impl Ref {
    pub fn from_text(text: impl Into<CompactString>) -> Self {
        Self(Some(Rc::new(Metered::new(Heap::Text(text.into()), Account::Scripts))))
    }

    pub fn from_list(list: Flat) -> Self {
        Self(Some(Rc::new(Metered::new(Heap::List(list), Account::Scripts))))
    }

    pub fn from_closure(site: Arc<Site>, values: Flat) -> Self {
        Self(Some(Rc::new(Metered::new(Heap::Closure(Box::new(Closure { site, values })), Account::Scripts))))
    }

    #[inline]
    pub fn closure(&self) -> Option<&Closure> {
        if let Some(Heap::Closure(closure)) = self.heap() { Some(closure) } else { None }
    }

    #[inline]
    pub fn text(&self) -> &str {
        if let Some(Heap::Text(text)) = self.heap() { text } else { "" }
    }

    /// Whether each of the string's characters is one byte, so that they can be counted and found at once.
    pub(crate) fn is_ascii(&self) -> bool {
        let Some(metered) = &self.0 else { return true };
        let is_ascii = metered.is_ascii.get().unwrap_or_else(|| self.text().is_ascii());
        metered.is_ascii.set(Some(is_ascii));
        is_ascii
    }

    #[inline]
    pub fn list(&self) -> Option<&Flat> {
        if let Some(Heap::List(list)) = self.heap() { Some(list) } else { None }
    }

    #[inline]
    pub fn list_len(&self) -> usize {
        self.list().map_or(0, |list| list.len)
    }

    /// Whether the string, list or map has nothing in it.
    #[inline]
    pub fn is_empty(&self) -> bool {
        match self.heap() {
            None => true,
            Some(Heap::Text(text)) => text.is_empty(),
            Some(Heap::List(list)) => list.len == 0,
            Some(Heap::Map(map)) => map.len() == 0,
            Some(Heap::Closure(_)) => false,
        }
    }

    /// Whether the two share one allocation, and so are equal.
    #[inline]
    pub fn is_same(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    /// Whether a write would have to copy it first.
    #[inline]
    pub(crate) fn is_shared(&self) -> bool {
        self.0.as_ref().is_some_and(|metered| Rc::strong_count(metered) > 1)
    }

    /// Where it lies, if it is shared and has at least so many bytes or items. One that holds others may be large anyway.
    pub(crate) fn address_if_shared(&self, least_length: usize) -> Option<usize> {
        let may_be_large = match self.heap()? {
            Heap::Text(text) => text.len() >= least_length,
            Heap::List(list) => list.len >= least_length || !list.refs.is_empty(),
            Heap::Map(_) | Heap::Closure(_) => true,
        };
        self.0.as_ref().filter(|_| self.is_shared() && may_be_large).map(|metered| Rc::as_ptr(metered).addr())
    }

    /// The plain words of a list's items.
    #[inline]
    pub fn words(&self) -> &[u64] {
        self.list().map_or(&[], |list| &list.words)
    }

    /// What a map has for a string.
    pub fn entry(&self, key: &Self, stride: Size) -> Option<Cell<'_>> {
        let map = self.map()?;
        Some(map.values.cell(map.find(&Key::text(key))?, stride))
    }

    pub fn items(&self, stride: Size) -> impl DoubleEndedIterator<Item = Cell<'_>> + Clone {
        let list = self.list();
        (0..self.list_len()).filter_map(move |index| Some(list?.cell(index, stride)))
    }

    pub(crate) fn map(&self) -> Option<&Map> {
        if let Some(Heap::Map(map)) = self.heap() { Some(map) } else { None }
    }

    #[inline]
    fn unshared(&mut self, empty: impl FnOnce() -> Heap) -> &mut Heap {
        let metered = Rc::make_mut(self.0.get_or_insert_with(|| Rc::new(Metered::new(empty(), Account::Scripts))));
        metered.recount();
        metered.is_ascii.set(None);
        metered.bulk.take();
        &mut metered.heap
    }

    #[inline]
    fn heap(&self) -> Option<&Heap> {
        self.0.as_deref().map(|metered| &metered.heap)
    }

    pub(crate) fn text_mut(&mut self) -> &mut CompactString {
        let Heap::Text(text) = self.unshared(|| Heap::Text(CompactString::default())) else {
            unreachable!("checked as a string")
        };
        text
    }

    #[inline]
    pub fn list_mut(&mut self) -> &mut Flat {
        let Heap::List(list) = self.unshared(|| Heap::List(Flat::default())) else { unreachable!("checked as a list") };
        list
    }

    /// Changes a list, which may get so many items longer. The limit on all memory counts only if that takes more of it.
    #[inline]
    pub(crate) fn change_list(
        &mut self,
        growth: usize,
        stride: Size,
        change: impl FnOnce(&mut Flat),
    ) -> crate::Outcome {
        let length = self.list_len() + growth;
        let has_room = |list: &Flat| {
            length * usize::from(stride.words) <= list.words.capacity()
                && length * usize::from(stride.refs) <= list.refs.capacity()
        };
        if !self.is_shared() && self.list().is_some_and(has_room) {
            meter::check_count(length, stride)?;
            change(self.items_mut());
        } else {
            check_length(length, stride)?;
            change(self.list_mut());
            if let Some(metered) = self.0.as_mut().and_then(Rc::get_mut) {
                metered.recount();
            }
        }
        Ok(())
    }

    /// A list whose items are to be replaced, and none added, so that what it holds need not be counted again.
    #[inline]
    pub(crate) fn items_mut(&mut self) -> &mut Flat {
        if self.0.as_mut().and_then(Rc::get_mut).is_none() {
            self.unshare_list();
        }
        match self.0.as_mut().and_then(Rc::get_mut) {
            Some(Metered { heap: Heap::List(list), bulk, .. }) => {
                bulk.take();
                list
            }
            _ => unreachable!("checked as a list"),
        }
    }

    #[cold]
    pub(crate) fn unshare_list(&mut self) {
        self.list_mut();
    }

    #[inline]
    pub(crate) fn map_mut(&mut self) -> &mut Map {
        let Heap::Map(map) = self.unshared(|| Heap::Map(Box::default())) else { unreachable!("checked as a map") };
        map
    }
}

/// Most values are one or two words, for which a call of `memcpy` costs more than the copy.
#[inline]
pub(crate) fn copy(to: &mut [u64], from: &[u64]) {
    match (to, from) {
        ([], []) => {}
        ([to], [from]) => *to = *from,
        ([to_a, to_b], [a, b]) => (*to_a, *to_b) = (*a, *b),
        (to, from) => to.copy_from_slice(from),
    }
}

impl<'a> Cell<'a> {
    #[inline]
    pub fn words(words: &'a [u64]) -> Self {
        Self { words, refs: &[] }
    }

    #[inline]
    pub fn at(self, offset: Size) -> Self {
        Self { words: &self.words[offset.words.into()..], refs: &self.refs[offset.refs.into()..] }
    }

    #[inline]
    pub fn first(self, size: Size) -> Self {
        Self { words: &self.words[..size.words.into()], refs: &self.refs[..size.refs.into()] }
    }
}

impl<'a> CellMut<'a> {
    #[inline]
    pub fn at(self, offset: Size) -> Self {
        Self { words: &mut self.words[offset.words.into()..], refs: &mut self.refs[offset.refs.into()..] }
    }

    #[inline]
    pub fn again(&mut self) -> CellMut<'_> {
        CellMut { words: self.words, refs: self.refs }
    }

    #[inline]
    pub fn set(&mut self, value: Cell) {
        copy(&mut self.words[..value.words.len()], value.words);
        self.refs[..value.refs.len()].clone_from_slice(value.refs);
    }

    pub fn clear(&mut self, size: Size) {
        self.words[..size.words.into()].fill(0);
        self.refs[..size.refs.into()].fill(Ref::default());
    }
}

impl Flat {
    /// One value with every bit zero.
    pub fn blank(stride: Size) -> Self {
        Self { len: 1, words: vec![0; stride.words.into()], refs: vec![Ref::default(); stride.refs.into()] }
    }

    /// All of it as one value.
    pub fn whole(&self) -> Cell<'_> {
        Cell { words: &self.words, refs: &self.refs }
    }

    #[inline(always)]
    pub fn cell(&self, index: usize, stride: Size) -> Cell<'_> {
        let (words, refs) = (usize::from(stride.words), usize::from(stride.refs));
        Cell { words: &self.words[index * words..][..words], refs: &self.refs[index * refs..][..refs] }
    }

    #[inline(always)]
    pub fn cell_mut(&mut self, index: usize, stride: Size) -> CellMut<'_> {
        let (words, refs) = (usize::from(stride.words), usize::from(stride.refs));
        CellMut { words: &mut self.words[index * words..][..words], refs: &mut self.refs[index * refs..][..refs] }
    }

    #[inline]
    pub fn push(&mut self, value: Cell) {
        self.words.extend_from_slice(value.words);
        self.refs.extend_from_slice(value.refs);
        self.len += 1;
    }

    pub fn push_blank(&mut self, stride: Size) -> CellMut<'_> {
        self.resize(self.len + 1, stride);
        self.cell_mut(self.len - 1, stride)
    }

    pub fn resize(&mut self, len: usize, stride: Size) {
        self.words.resize(len * usize::from(stride.words), 0);
        self.refs.resize(len * usize::from(stride.refs), Ref::default());
        self.len = len;
    }

    pub fn fill(&mut self, indexes: std::ops::Range<usize>, value: Cell) {
        fn fill<T: Clone>(bank: &mut [T], indexes: &std::ops::Range<usize>, value: &[T]) {
            let part = &mut bank[indexes.start * value.len()..indexes.end * value.len()];
            match value {
                [] => {}
                [one] => part.fill(one.clone()),
                _ => part.chunks_exact_mut(value.len()).for_each(|item| item.clone_from_slice(value)),
            }
        }
        fill(&mut self.words, &indexes, value.words);
        fill(&mut self.refs, &indexes, value.refs);
    }

    pub(crate) fn swap(&mut self, a: usize, b: usize, stride: Size) {
        let (words, refs) = (usize::from(stride.words), usize::from(stride.refs));
        for word in 0..words {
            self.words.swap(a * words + word, b * words + word);
        }
        for one in 0..refs {
            self.refs.swap(a * refs + one, b * refs + one);
        }
    }

    pub(crate) fn insert(&mut self, index: usize, value: Cell) {
        let (word, reference) = (index * value.words.len(), index * value.refs.len());
        self.words.splice(word..word, value.words.iter().copied());
        self.refs.splice(reference..reference, value.refs.iter().cloned());
        self.len += 1;
    }

    pub(crate) fn remove(&mut self, index: usize, stride: Size) {
        let (words, refs) = (usize::from(stride.words), usize::from(stride.refs));
        self.words.drain(index * words..(index + 1) * words);
        self.refs.drain(index * refs..(index + 1) * refs);
        self.len -= 1;
    }

    /// Moves the values at these indexes, which must ascend, side by side from `to` on, which is not above them.
    pub fn move_down(&mut self, indexes: impl IntoIterator<Item = usize>, to: usize, stride: Size) {
        let (words, refs) = (usize::from(stride.words), usize::from(stride.refs));
        for (from, to) in indexes.into_iter().zip(to..) {
            for word in 0..words {
                self.words[to * words + word] = self.words[from * words + word];
            }
            for one in 0..refs {
                self.refs.swap(to * refs + one, from * refs + one);
            }
        }
    }

    /// The values at these indexes, in that order.
    pub fn picked(&self, indexes: impl IntoIterator<Item = usize>, stride: Size) -> Self {
        indexes.into_iter().map(|index| self.cell(index, stride)).collect()
    }
}

impl<'a> FromIterator<Cell<'a>> for Flat {
    fn from_iter<I: IntoIterator<Item = Cell<'a>>>(cells: I) -> Self {
        let mut flat = Self::default();
        for cell in cells {
            flat.push(cell);
        }
        flat
    }
}
