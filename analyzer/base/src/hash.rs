//! Hashes that are the same in every run, from which ids are made.

/// Combines two words into a well-spread key.
#[inline]
pub fn mix(a: u64, b: u64) -> u64 {
    let mut x = (a ^ 0x9e37_79b9_7f4a_7c15).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(29) ^ b;
    x = (x ^ (x >> 31)).wrapping_mul(0x94d0_49bb_1331_11eb);
    (x ^ (x >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) ^ (x >> 32)
}

/// A key for a name that is the same in every run.
#[inline]
pub fn name_key(name: &str) -> u64 {
    name.bytes().fold(0xcbf2_9ce4_8422_2325, |key, byte| (key ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// Declares types for hashes that name one kind of thing each, so that no two kinds can be mixed up.
#[macro_export]
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub(crate) u64);

        impl $name {
            /// The number behind it, for making other ids.
            pub fn key(self) -> u64 {
                self.0
            }
        }
    )*};
}

/// The ways in which an id is made from another. The same way from the same id names the same thing.
#[derive(Clone, Copy)]
pub enum Derived {
    /// The variable that the language declares under a name.
    BuiltIn,
    /// The scope of a class's members.
    Members,
    /// The temporary that a reference variable keeps alive.
    HeldTemporary,
    /// A closure's copy of `*this`.
    CopyOfThis,
    /// A pointer as a number.
    Address,
    /// The value of a template parameter that has no argument.
    OpenParameter,
    /// A number's bytes, read as an integer or as a floating-point number.
    BytesAsInteger,
    BytesAsFloat,
    /// The number that a text spells.
    ParsedNumber,
    /// The size of a type whose layout is not known.
    SizeOfType,
    /// The size of what a pointer of unknown type points to.
    SizeOfPointee,
    /// A loop's next pass.
    NextPass,
    /// The passes after some that were run for their events alone.
    AfterSamples,
}

impl Derived {
    #[inline]
    pub fn of(self, key: u64) -> u64 {
        mix(key, self as u64 + 1)
    }
}
