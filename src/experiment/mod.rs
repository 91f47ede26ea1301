//! Many runs, in parallel, reduced in run order.

pub(crate) mod summary;
