//! What every saved model or state shares: a format version, and a check on loading.

#[cfg(feature = "serde")]
pub use serde;

/// Serializable, when the `serde` feature is on.
#[cfg(feature = "serde")]
pub trait Storable: serde::Serialize + serde::de::DeserializeOwned {}
#[cfg(feature = "serde")]
impl<T: serde::Serialize + serde::de::DeserializeOwned> Storable for T {}

/// Serializable, when the `serde` feature is on.
#[cfg(not(feature = "serde"))]
pub trait Storable {}
#[cfg(not(feature = "serde"))]
impl<T> Storable for T {}

/// A field that is saved as the number `VERSION`, and refuses to load any other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(into = "u32", try_from = "u32"))]
pub struct Format<const VERSION: u32>;

impl<const VERSION: u32> From<Format<VERSION>> for u32 {
    fn from(_: Format<VERSION>) -> u32 {
        VERSION
    }
}

impl<const VERSION: u32> TryFrom<u32> for Format<VERSION> {
    type Error = crate::Error;

    fn try_from(version: u32) -> crate::Result<Self> {
        let allowed = format!("{VERSION}, the format that this release reads");
        crate::check::that("the format version", version, version == VERSION, &allowed).map(|_| Self)
    }
}

/// Implements serde's traits for a type that derives them with `#[serde(remote = "Self")]`, so that
/// loading ends with the type's own `fn check(&self) -> Result<()>`.
///
/// Call it as `checked_serde!([T: Sample] Model<T>)`, under `#[cfg(feature = "serde")]`.
#[doc(hidden)]
#[macro_export]
macro_rules! checked_serde {
    ([$($generics:tt)*] $type:ty) => {
        const _: () = {
            use ::std::result::Result;
            use $crate::saved::serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

            impl<$($generics)*> Serialize for $type {
                fn serialize<To: Serializer>(&self, to: To) -> Result<To::Ok, To::Error> {
                    Self::serialize(self, to)
                }
            }

            impl<'de, $($generics)*> Deserialize<'de> for $type {
                fn deserialize<From: Deserializer<'de>>(from: From) -> Result<Self, From::Error> {
                    let loaded = Self::deserialize(from)?;
                    loaded.check().map_err(Error::custom)?;
                    Ok(loaded)
                }
            }
        };
    };
}
