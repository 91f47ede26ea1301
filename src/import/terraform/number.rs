//! Terraform's arithmetic: binary, with up to 512 bits. The last bit decides whether `ceil` of a
//! share of a size is one more, so each result is rounded as Terraform rounds it.

use num_bigint::BigInt;
use num_rational::BigRational;

use crate::import::tree::{FULL_BITS, Node, Value};

/// Whole numbers up to here are exact in an `f64`.
pub(super) const LARGEST: f64 = 9e15;
/// The limit on a number's digits, and on its exponent.
const MOST_DIGITS: i32 = 400;

#[derive(Clone)]
pub(super) struct Number {
    pub exact: BigRational,
    pub bits: u64,
    /// An `f64` near it, which also keeps the sign of a zero.
    pub near: f64,
}

/// Why a value gives no number.
pub(super) enum NumberError {
    NotANumber,
    OutOfRange,
}

impl Number {
    pub fn of(node: &Node) -> Result<Self, NumberError> {
        let text = node.text().ok_or(NumberError::NotANumber)?;
        let is_unusual = || text.contains(['p', 'P']) && text.starts_with(char::is_numeric);
        let near: f64 = match text.parse() {
            Ok(near) => near,
            Err(_) if is_unusual() => return Err(NumberError::OutOfRange),
            Err(_) => return Err(NumberError::NotANumber),
        };
        let exact =
            decimal(&text).filter(|_| near.abs() <= LARGEST).ok_or(NumberError::OutOfRange)?;
        let bits = if node.is_text() { FULL_BITS } else { node.bits };
        Ok(Self::rounded(exact, bits, near))
    }

    pub fn rounded(exact: BigRational, bits: u64, near: f64) -> Self {
        Self { exact: round(exact, bits), bits, near }
    }

    pub fn plus(&self, other: &Self) -> Self {
        Self::rounded(&self.exact + &other.exact, self.bits.max(other.bits), self.near + other.near)
    }

    pub fn negated(&self) -> Self {
        Self { exact: -&self.exact, bits: self.bits, near: -self.near }
    }

    /// A product takes as many bits as it needs.
    pub fn times(&self, other: &Self) -> Self {
        let product = Self::rounded(&self.exact * &other.exact, FULL_BITS, self.near * other.near);
        Self { bits: product.exact.numer().bits().max(self.bits).max(other.bits), ..product }
    }

    /// `other` is not zero.
    pub fn over(&self, other: &Self) -> Self {
        Self::rounded(&self.exact / &other.exact, self.bits.max(other.bits), self.near / other.near)
    }

    /// `other` is not zero.
    pub fn modulo(&self, other: &Self) -> Self {
        let taken = round(&other.exact * self.over(other).exact.trunc(), self.bits);
        Self::rounded(&self.exact - taken, self.bits, 0.0_f64.copysign(self.sign_of_zero()))
    }

    fn sign_of_zero(&self) -> f64 {
        if self.is_zero() { self.near } else { 1.0 }
    }

    pub fn is_zero(&self) -> bool {
        *self.exact.numer() == BigInt::ZERO
    }

    /// The shortest decimal that stands for it.
    pub fn value(&self) -> Value {
        if self.is_zero() {
            return Value::Number(if self.near == 0.0 { self.near } else { 0.0 });
        }
        let scaled = |places| (&self.exact * power(10, places)).round();
        let is_too_few =
            |places: &i32| round(scaled(*places) / power(10, *places), self.bits) != self.exact;
        let places = match self.exact.is_integer() {
            true => 0,
            false => Vec::from_iter(0..MOST_DIGITS).partition_point(is_too_few),
        };
        let digits = scaled(places as i32).to_integer().magnitude().to_string();
        let digits = format!("{digits:0>width$}", width = places + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places);
        let sign = if *self.exact.numer() < BigInt::ZERO { "-" } else { "" };
        let text = format!("{sign}{whole}{}{fraction}", if places > 0 { "." } else { "" });
        match text.parse::<f64>() {
            Ok(short) if short.to_string() == text => Value::Number(short),
            _ => Value::LongNumber(text.into()),
        }
    }
}

fn power(base: u8, exponent: i32) -> BigRational {
    BigRational::from(BigInt::from(base)).pow(exponent)
}

fn decimal(text: &str) -> Option<BigRational> {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - i32::try_from(fraction.len()).ok()?;
    if exponent.abs() > MOST_DIGITS || whole.len() > MOST_DIGITS as usize {
        return None;
    }
    let digits: BigInt = format!("{whole}{fraction}").parse().ok()?;
    Some(power(10, exponent) * digits)
}

/// To the nearest number of so many bits, and to the even one of two.
fn round(exact: BigRational, bits: u64) -> BigRational {
    if exact.is_integer() && exact.numer().bits() <= bits {
        return exact;
    }
    let size = exact.numer().bits() as i32 - exact.denom().bits() as i32;
    let mut scale = power(2, bits as i32 - size);
    if (&exact * &scale).to_integer().bits() > bits {
        scale /= BigInt::from(2);
    }
    let scaled = exact * &scale;
    let nearest = scaled.round();
    let is_odd_tie = *scaled.denom() == BigInt::from(2) && nearest.numer().bit(0);
    (if is_odd_tie { scaled.trunc() } else { nearest }) / scale
}
