//! The one way in which shared state is locked.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// One thread's panic must not take what the others have recorded with it.
pub fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
