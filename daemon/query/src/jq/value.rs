//! The type through which jaq's interpreter sees JSON. It keeps jaq's storage and ordering, and leaves arithmetic,
//! indexing and printing to the modules beside it.

use std::borrow::Cow;
use std::{fmt, iter, ops};

use jaq_core::box_iter::BoxIter;
use jaq_core::path::Opt;
use jaq_core::val::Range;
use jaq_core::{Error, ValR, ValX};
use jaq_json::{Map, Val};

use super::json_text::{self, describe};
use super::{arithmetic, numbers, paths};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Value(pub Val);

/// A value, or the message of an error that a filter can catch.
pub(super) type Outcome<T = Val> = Result<T, String>;

pub(super) fn to_result(outcome: Outcome) -> ValR<Value> {
    outcome.map(Value).map_err(Error::str)
}

pub(super) fn type_name(value: &Val) -> &'static str {
    match value {
        Val::Null => "null",
        Val::Bool(_) => "boolean",
        Val::Num(_) => "number",
        Val::BStr(_) | Val::TStr(_) => "string",
        Val::Arr(_) => "array",
        Val::Obj(_) => "object",
    }
}

/// As in jq, bytes that are not UTF-8 read as U+FFFD.
pub(super) fn as_text(value: &Val) -> Option<Cow<'_, str>> {
    jaq_std::ValT::as_bytes(value).map(String::from_utf8_lossy)
}

pub(super) fn string(text: &str) -> Val {
    Val::utf8_str(text.to_owned())
}

pub(super) fn object<const N: usize>(members: [(&'static str, Val); N]) -> Val {
    Val::obj(members.into_iter().map(|(key, value)| (Val::utf8_str(key), value)).collect())
}

impl Value {
    fn not_iterable<T: 'static>(&self) -> Option<BoxIter<'static, ValR<T, Self>>> {
        if matches!(self.0, Val::Arr(_) | Val::Obj(_)) {
            return None;
        }
        Some(Box::new(iter::once(Err(Error::str(format_args!("Cannot iterate over {}", describe(&self.0)))))))
    }
}

/// The rewriter leaves none of jaq's own updates in a filter.
fn no_update<'a>() -> ValX<'a, Value> {
    Err(Error::str("This kind of assignment is not supported").into())
}

impl jaq_core::ValT for Value {
    fn from_num(literal: &str) -> ValR<Self> {
        to_result(numbers::parse(literal).ok_or_else(|| format!("{literal} is not a number")))
    }

    fn from_map<I: IntoIterator<Item = (Self, Self)>>(members: I) -> ValR<Self> {
        let members = members.into_iter().map(|(Self(key), Self(value))| match key {
            Val::TStr(_) => Ok((key, value)),
            _ => Err(format!("Cannot use {} as object key", describe(&key))),
        });
        to_result(members.collect::<Outcome<Map>>().map(Val::obj))
    }

    fn key_values(self) -> BoxIter<'static, ValR<(Self, Self), Self>> {
        let wrap = |(key, value)| Ok((Self(key), Self(value)));
        self.not_iterable().unwrap_or_else(|| Box::new(self.0.key_values().map(move |it| wrap(it.unwrap_or_default()))))
    }

    fn values(self) -> Box<dyn Iterator<Item = ValR<Self>>> {
        self.not_iterable().unwrap_or_else(|| Box::new(self.0.values().map(|it| Ok(Self(it.unwrap_or_default())))))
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

impl jaq_std::ValT for Value {
    fn into_seq<S: FromIterator<Self>>(self) -> Result<S, Self> {
        let items: Vec<Val> = self.0.into_seq().map_err(Self)?;
        Ok(items.into_iter().map(Self).collect())
    }

    fn is_int(&self) -> bool {
        self.0.is_int()
    }

    /// Where jq needs a whole number, it cuts the fraction off.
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

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        json_text::write(formatter, &self.0)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self(numbers::computed(number))
    }
}

/// The step of a path that stands for a slice.
impl From<Range<Self>> for Value {
    fn from(range: Range<Self>) -> Self {
        Self(object([("start", range.start.unwrap_or_default().0), ("end", range.end.unwrap_or_default().0)]))
    }
}

impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Self(items.into_iter().map(|item| item.0).collect())
    }
}

impl ops::Neg for Value {
    type Output = ValR<Self>;

    fn neg(self) -> ValR<Self> {
        to_result(arithmetic::negate(self.0))
    }
}

macro_rules! from_as_in_jaq {
    ($($source:ty),*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                Self(source.into())
            }
        }
    )*};
}

from_as_in_jaq!(bool, isize, usize, String);

macro_rules! operators {
    ($($operator:ident::$method:ident => $function:ident),*) => {$(
        impl ops::$operator for Value {
            type Output = ValR<Self>;

            fn $method(self, right: Self) -> ValR<Self> {
                to_result(arithmetic::$function(self.0, right.0))
            }
        }
    )*};
}

operators!(Add::add => add, Sub::sub => subtract, Mul::mul => multiply, Div::div => divide, Rem::rem => remainder);
