use glam::{IVec2, IVec4, Quat, Vec2, Vec3, Vec4};
use lindwurm_base::Name;
use lindwurm_program::{Size, Type, Value};

use crate::link::Native;
use crate::{Cell, CellMut, Flat, ObjectId, Objects, Outcome, Ref, values};

/// A Rust type that stands for a script's value.
pub trait Word: Sized {
    const SIZE: Size;

    fn read(cell: Cell) -> Self;
    fn write(self, cell: CellMut);

    /// Reads one of several values that lie side by side, and moves `offset` past it.
    #[inline]
    fn read_next(cell: Cell, offset: &mut Size) -> Self {
        Self::read(cell.at(std::mem::replace(offset, *offset + Self::SIZE)))
    }

    /// Writes one of several values that lie side by side, and moves `offset` past it.
    #[inline]
    fn write_next(self, cell: CellMut, offset: &mut Size) {
        self.write(cell.at(std::mem::replace(offset, *offset + Self::SIZE)));
    }
}

macro_rules! words {
    ($($ty:ty, $size:expr, |$cell:ident| $read:expr, |$value:ident, $to:ident| $write:expr;)*) => {$(
        impl Word for $ty {
            const SIZE: Size = $size;

            #[inline]
            fn read($cell: Cell) -> Self { $read }
            #[inline]
            fn write(self, $to: CellMut) { let $value = self; $write }
        }
    )*};
}

const VECTOR: Size = Size { words: 2, refs: 0 };

words! {
    (), Size::ZERO, |_cell| (), |_value, _to| ();
    bool, Size::WORD, |cell| cell.words[0] != 0, |value, to| to.words[0] = value.into();
    i64, Size::WORD, |cell| cell.words[0] as i64, |value, to| to.words[0] = value as u64;
    f64, Size::WORD, |cell| f64::from_bits(cell.words[0]), |value, to| to.words[0] = value.to_bits();
    f32, Size::WORD, |cell| f64::read(cell) as f32, |value, to| f64::from(value).write(to);
    ObjectId, Size::WORD, |cell| ObjectId(cell.words[0]), |value, to| to.words[0] = value.0;
    Option<Name>, Size::WORD, |cell| Name::from_word(cell.words[0]), |value, to| to.words[0] = value.map_or(0, Name::to_word);
    Ref, Size::REF, |cell| cell.refs[0].clone(), |value, to| to.refs[0] = value;
    String, Size::REF, |cell| cell.refs[0].text().to_owned(), |value, to| Ref::from_text(value).write(to);
    IVec4, VECTOR, |cell| IVec4::from_array(lanes(cell.words).map(|lane| lane as i32)), |value, to| set_lanes(to.words, value.to_array().map(|lane| lane as u32));
    Vec4, VECTOR, |cell| bytemuck::cast([cell.words[0], cell.words[1]]), |value, to| to.words[..2].copy_from_slice(&bytemuck::cast::<_, [u64; 2]>(value));
    Vec3, VECTOR, |cell| Vec4::read(cell).truncate(), |value, to| value.extend(0.0).write(to);
    Vec2, VECTOR, |cell| Vec3::read(cell).truncate(), |value, to| value.extend(0.0).write(to);
    Quat, VECTOR, |cell| Quat::from_vec4(Vec4::read(cell)), |value, to| Vec4::from(value).write(to);
    IVec2, VECTOR, |cell| IVec4::read(cell).truncate().truncate(), |value, to| value.extend(0).extend(0).write(to);
}

/// These optionals have a flag before their value.
macro_rules! flagged {
    ($($ty:ty),*) => {$(
        impl Word for Option<$ty> {
            const SIZE: Size = Size { words: 1 + <$ty>::SIZE.words, refs: 0 };

            #[inline]
            fn read(cell: Cell) -> Self {
                bool::read(cell).then(|| <$ty>::read(cell.at(Size::WORD)))
            }

            #[inline]
            fn write(self, mut cell: CellMut) {
                self.is_some().write(cell.again());
                self.unwrap_or_default().write(cell.at(Size::WORD));
            }
        }
    )*};
}

flagged!(bool, i64, f32, f64, IVec2, Vec2, Vec3, Vec4);

#[inline]
pub(crate) fn lanes(words: &[u64]) -> [u32; 4] {
    [words[0] as u32, (words[0] >> 32) as u32, words[1] as u32, (words[1] >> 32) as u32]
}

#[inline]
pub(crate) fn set_lanes(words: &mut [u64], lanes: [u32; 4]) {
    words[1] = u64::from(lanes[2]) | u64::from(lanes[3]) << 32;
    words[0] = u64::from(lanes[0]) | u64::from(lanes[1]) << 32;
}

/// Work in bulk, which counts against the budget as about the loop turns that would take as long.
pub enum Work {
    Turns(usize),
    Items(usize),
    /// Bytes of text, letter by letter.
    Read(usize),
    /// Bytes, moved or searched as a block.
    Copied(usize),
}

impl Work {
    pub fn turns(self) -> u64 {
        (match self {
            Self::Turns(turns) => turns,
            Self::Items(items) => items / 2,
            Self::Read(bytes) => bytes / 16,
            Self::Copied(bytes) => bytes / 256,
        }) as u64
    }
}

/// What a library function takes at the least.
pub(crate) const TURNS_OF_A_CALL: u64 = 1;
/// What making a string or a list takes, whatever its length.
pub(crate) const ALLOCATION: Work = Work::Turns(3);

/// A native function's frame: its arguments, by number, and the room for its result.
pub struct Arguments<'a> {
    pub(crate) native: &'a Native,
    pub(crate) parameters: CellMut<'a>,
    pub(crate) result: CellMut<'a>,
    /// Counts the turns that the call has taken.
    turns: &'a std::cell::Cell<u64>,
}

impl<'a> Arguments<'a> {
    #[inline]
    pub(crate) fn new(native: &'a Native, frame: CellMut<'a>, turns: &'a std::cell::Cell<u64>) -> Self {
        let (words, result_words) = frame.words.split_at_mut(native.size.words.into());
        let (refs, result_refs) = frame.refs.split_at_mut(native.size.refs.into());
        let result = CellMut { words: result_words, refs: result_refs };
        Self { native, parameters: CellMut { words, refs }, result, turns }
    }

    /// Counts work against the budget.
    pub fn spend(&self, work: Work) {
        self.turns.set(self.turns.get() + work.turns());
    }

    /// A string that will be gone through, as `work` tells.
    pub(crate) fn whole_text(&self, index: usize, work: fn(usize) -> Work) -> &str {
        self.spend(work(self.text(index).len()));
        self.text(index)
    }

    pub fn ty(&self, index: usize) -> &'a Type {
        &self.native.call.parameters[index]
    }

    pub fn result_type(&self) -> &'a Type {
        &self.native.call.result
    }

    #[inline]
    pub fn cell(&self, index: usize) -> Cell<'_> {
        let (offset, size) = self.native.slots[index];
        Cell { words: self.parameters.words, refs: self.parameters.refs }.at(offset).first(size)
    }

    #[inline]
    pub fn get<T: Word>(&self, index: usize) -> T {
        T::read(Cell { words: self.parameters.words, refs: self.parameters.refs }.at(self.native.slots[index].0))
    }

    pub fn text(&self, index: usize) -> &str {
        self.cell(index).refs[0].text()
    }

    /// An argument as `print` and `'{}'` show it.
    pub fn shown(&self, index: usize, objects: &dyn Objects) -> Outcome<String> {
        self.show(self.cell(index), self.ty(index), objects)
    }

    /// Any value as `print` and `'{}'` show it.
    pub fn show(&self, cell: Cell, ty: &Type, objects: &dyn Objects) -> Outcome<String> {
        self.spend(crate::text::work_of_showing(cell, ty)?);
        Ok(shown(cell, ty, objects))
    }

    /// The list or map that an `inout self` function changes. It is put back with [`Self::put_back`].
    pub(crate) fn take_receiver(&mut self) -> Ref {
        std::mem::take(&mut self.parameters.refs[0])
    }

    pub(crate) fn put_back(&mut self, receiver: Ref) {
        self.parameters.refs[0] = receiver;
    }

    /// Reorders the list that is the first argument.
    pub fn reorder(&mut self, order: impl IntoIterator<Item = usize>) {
        let stride = self.stride();
        self.spend(Work::Items(self.parameters.refs[0].list_len()));
        if let Some(list) = self.parameters.refs[0].list() {
            self.parameters.refs[0] = Ref::from_list(list.picked(order, stride));
        }
    }

    /// The size of one item, or one map value, of the first argument.
    pub fn stride(&self) -> Size {
        self.native.stride
    }

    #[inline]
    pub fn give(&mut self, value: impl Word) -> Outcome {
        value.write(self.result.again());
        Ok(())
    }

    pub fn give_value(&mut self, value: &Value) -> Outcome {
        values::write(self.result.again(), &self.native.call.result, value, &mut values::live);
        Ok(())
    }

    pub fn give_list(&mut self, items: Flat) -> Outcome {
        self.spend(ALLOCATION);
        self.spend(Work::Items(items.len));
        self.give(Ref::from_list(items))
    }

    pub(crate) fn give_text(&mut self, text: String) -> Outcome {
        self.spend(ALLOCATION);
        self.spend(Work::Copied(text.len()));
        self.give(text)
    }

    /// Gives a value of type `item`, or none, as the optional result.
    pub fn give_optional(&mut self, value: Option<Cell>, item: &Type) -> Outcome {
        match value {
            None => self.result.clear(self.native.call.result.size()),
            Some(value) if item.has_niche() || item.is_optional() => self.result.set(value),
            Some(value) => {
                self.result.words[0] = 1;
                self.result.again().at(Size::WORD).set(value);
            }
        }
        Ok(())
    }
}

/// A value as `print` and `'{}'` show it.
pub fn shown(cell: Cell, ty: &Type, objects: &dyn Objects) -> String {
    let mut text = String::new();
    crate::text::append(&mut text, cell, ty, Default::default(), objects);
    text
}
