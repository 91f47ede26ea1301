//! Many runs in parallel, and what they come to.
