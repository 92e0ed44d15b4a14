//! Stores a function of the API as what finds it again.

use cudalint_base::Name;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Api, StatusType, lookup};

impl Serialize for Api {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        (self.name, self.status, self.cleanup, self.tentative).serialize(to)
    }
}

impl<'de> Deserialize<'de> for &Api {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (name, status, cleanup, tentative): (Name, Option<StatusType>, _, _) = Deserialize::deserialize(from)?;
        let api = if name.is_empty() { status.map(|it| Api::returning(it, cleanup, tentative)) } else { lookup(name) };
        api.ok_or_else(|| de::Error::custom("no such function"))
    }
}
