//! The type through which jaq's interpreter sees JSON. It keeps jaq's storage and ordering, and leaves arithmetic,
//! indexing and printing to the modules beside it.

use std::{fmt, iter, ops};

use jaq_core::box_iter::BoxIter;
use jaq_core::path::Opt;
use jaq_core::val::Range;
use jaq_core::{Error, ValR, ValX};
use jaq_json::{Map, Val};

use super::json_text::{self, describe};
use super::val::{JqResult, object, string};
use super::{arithmetic, numbers, paths};

/// A JSON value that behaves as in jq.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct JqValue(pub Val);

/// Turns a result of ours into one for jaq's interpreter.
pub(super) fn to_result(result: JqResult) -> ValR<JqValue> {
    result.map(JqValue).map_err(Error::str)
}

impl JqValue {
    fn is_iterable(&self) -> bool {
        matches!(self.0, Val::Arr(_) | Val::Obj(_))
    }

    /// Returns jq's error for iterating over this value, as the only item.
    fn cannot_iterate<T: 'static>(&self) -> BoxIter<'static, ValR<T, Self>> {
        let error = Error::str(format_args!("Cannot iterate over {}", describe(&self.0)));
        Box::new(iter::once(Err(error)))
    }
}

/// The error for jaq's own updates, of which the rewriter leaves none in a filter.
fn no_update<'a>() -> ValX<'a, JqValue> {
    Err(Error::str("This kind of assignment is not supported").into())
}

impl jaq_core::ValT for JqValue {
    fn from_num(literal: &str) -> ValR<Self> {
        to_result(numbers::parse(literal).ok_or_else(|| format!("{literal} is not a number")))
    }

    fn from_map<I: IntoIterator<Item = (Self, Self)>>(members: I) -> ValR<Self> {
        let members = members.into_iter().map(|(Self(key), Self(value))| match key {
            Val::TStr(_) => Ok((key, value)),
            _ => Err(format!("Cannot use {} as object key", describe(&key))),
        });
        to_result(members.collect::<JqResult<Map>>().map(Val::obj))
    }

    fn key_values(self) -> BoxIter<'static, ValR<(Self, Self), Self>> {
        if !self.is_iterable() {
            return self.cannot_iterate();
        }
        Box::new(self.0.key_values().map(|entry| {
            let (key, value) = entry.unwrap_or_default();
            Ok((Self(key), Self(value)))
        }))
    }

    fn values(self) -> Box<dyn Iterator<Item = ValR<Self>>> {
        if !self.is_iterable() {
            return self.cannot_iterate();
        }
        Box::new(self.0.values().map(|value| Ok(Self(value.unwrap_or_default()))))
    }

    fn index(self, key: &Self) -> ValR<Self> {
        to_result(paths::index(&self.0, &key.0))
    }

    fn range(self, range: Range<&Self>) -> ValR<Self> {
        self.index(&Self::from(range.start.cloned()..range.end.cloned()))
    }

    fn map_values<'a, I: Iterator<Item = ValX<'a, Self>>>(self, _: Opt, _: impl Fn(Self) -> I) -> ValX<'a, Self> {
        no_update()
    }

    fn map_index<'a, I>(self, _: &Self, _: Opt, _: impl Fn(Self) -> I) -> ValX<'a, Self>
    where
        I: Iterator<Item = ValX<'a, Self>>,
    {
        no_update()
    }

    fn map_range<'a, I>(self, _: Range<&Self>, _: Opt, _: impl Fn(Self) -> I) -> ValX<'a, Self>
    where
        I: Iterator<Item = ValX<'a, Self>>,
    {
        no_update()
    }

    fn as_bool(&self) -> bool {
        self.0.as_bool()
    }

    fn into_string(self) -> Self {
        if matches!(self.0, Val::TStr(_)) { self } else { Self::from(self.to_string()) }
    }
}

impl jaq_std::ValT for JqValue {
    fn into_seq<S: FromIterator<Self>>(self) -> Result<S, Self> {
        let items: Vec<Val> = self.0.into_seq().map_err(Self)?;
        Ok(items.into_iter().map(Self).collect())
    }

    fn is_int(&self) -> bool {
        self.0.is_int()
    }

    /// Cuts the fraction off, as jq does where it needs a whole number.
    fn as_isize(&self) -> Option<isize> {
        self.as_f64().map(|number| number as isize)
    }

    fn as_f64(&self) -> Option<f64> {
        numbers::as_double(&self.0)
    }

    fn is_utf8_str(&self) -> bool {
        self.0.is_utf8_str()
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        self.0.as_bytes()
    }

    fn as_sub_str(&self, part: &[u8]) -> Self {
        Self(self.0.as_sub_str(part))
    }

    fn from_utf8_bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Self {
        Self(string(&String::from_utf8_lossy(bytes.as_ref())))
    }
}

impl fmt::Display for JqValue {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        json_text::write(formatter, &self.0)
    }
}

impl From<f64> for JqValue {
    fn from(number: f64) -> Self {
        Self(numbers::computed(number))
    }
}

/// Makes the step of a path that stands for a slice.
impl From<Range<Self>> for JqValue {
    fn from(range: Range<Self>) -> Self {
        Self(object([("start", range.start.unwrap_or_default().0), ("end", range.end.unwrap_or_default().0)]))
    }
}

impl FromIterator<Self> for JqValue {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Self(items.into_iter().map(|item| item.0).collect())
    }
}

impl ops::Neg for JqValue {
    type Output = ValR<Self>;

    fn neg(self) -> ValR<Self> {
        to_result(arithmetic::negate(self.0))
    }
}

macro_rules! from_as_in_jaq {
    ($($source:ty),*) => {$(
        impl From<$source> for JqValue {
            fn from(source: $source) -> Self {
                Self(source.into())
            }
        }
    )*};
}

from_as_in_jaq!(bool, isize, usize, String);

macro_rules! operators {
    ($($operator:ident::$method:ident => $function:ident),*) => {$(
        impl ops::$operator for JqValue {
            type Output = ValR<Self>;

            fn $method(self, right: Self) -> ValR<Self> {
                to_result(arithmetic::$function(self.0, right.0))
            }
        }
    )*};
}

operators!(Add::add => add, Sub::sub => subtract, Mul::mul => multiply, Div::div => divide, Rem::rem => remainder);
